package reports

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"atajo/internal/core/abuse"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

const (
	// maxNamedBlocks and maxNamedLength bound the blocks that a sentence names.
	maxNamedBlocks = 3
	maxNamedLength = 60
)

// Plan is what an action comes to for one report.
//
// An action goes by the targets and the owner that the link had when it was reported. Otherwise its owner could point
// it at another site, or give it to another user, and have the admin punish them. If that leaves the link itself
// working, the plan locks it too.
type Plan struct {
	Blocks []link.Block // to add
	Maker  string       // the anonymous maker to stop
	User   string       // the name of the user to suspend
	Locks  bool
	Notes  []string // sentences on what an admin might not expect

	urls map[link.Block]string // the URL from which each block of a URL was made
}

// NameBlocks returns a phrase such as "a.example/login and b.example".
func (p Plan) NameBlocks() string {
	var names []string
	for _, block := range p.Blocks[:min(len(p.Blocks), maxNamedBlocks)] {
		name := []rune(string(block))
		if len(name) > maxNamedLength {
			name = append(name[:maxNamedLength], '…')
		}
		names = append(names, string(name))
	}
	if others := len(p.Blocks) - len(names); others > 0 {
		names = append(names, fmt.Sprintf("%d more", others))
	}
	return english.WordSeries(names, "and")
}

// covers reports whether one of the plan's blocks covers a target.
func (p Plan) covers(target string) bool {
	return slices.ContainsFunc(p.Blocks, func(b link.Block) bool { return b.Covers(target) })
}

// Preview returns what an action would do, and the links that its blocks or its suspension would stop.
func (s *Service) Preview(
	ctx context.Context, p auth.Principal, id int64, decision Decision,
) (Plan, link.Count, error) {
	c, err := s.Get(ctx, p, id)
	if err != nil {
		return Plan{}, link.Count{}, err
	}
	plan, err := s.plan(ctx, p, c, decision)
	if err != nil {
		return Plan{}, link.Count{}, err
	}
	count, err := s.countLinks(ctx, p, plan)
	return plan, count, err
}

func (s *Service) countLinks(ctx context.Context, p auth.Principal, plan Plan) (link.Count, error) {
	switch {
	case plan.Maker != "":
		maker, err := s.config.Makers.Get(ctx, p, plan.Maker)
		return link.Count{Total: int(maker.Links), Active: int(maker.Links)}, err
	case plan.User != "":
		user, err := s.config.Users.Get(ctx, p, plan.User)
		if err != nil {
			return link.Count{}, err
		}
		return s.config.Users.CountLinks(ctx, p, user)
	case len(plan.Blocks) == 1:
		return s.config.Blocks.CountBlockLinks(ctx, p, plan.Blocks[0])
	case len(plan.Blocks) > 1: // One scan counts a link once, however many of the blocks cover it.
		query := sqldb.CountQuery{Owners: auth.AllOwners(), LeadsTo: plan.covers, Policy: s.config.Caches.Policy()}
		return s.config.DB.Links.CountAffected(ctx, query), nil
	default:
		return link.Count{}, nil
	}
}

func (s *Service) plan(ctx context.Context, p auth.Principal, c Case, decision Decision) (Plan, error) {
	switch action := decision.Action; action {
	case abuse.ActionLock:
		if c.Link == nil {
			return Plan{}, errGone(c)
		}
		if !c.CanLock() {
			return Plan{}, errs.Conflict("",
				"the reported link has been deleted, and the link that has its code now is somebody else's")
		}
		return Plan{Locks: true}, nil
	case abuse.ActionBlockURL, abuse.ActionBlockPath, abuse.ActionBlockHost:
		return s.planBlocks(p, c, action, decision.Targets)
	case abuse.ActionStopMaker:
		return s.planStop(ctx, p, c)
	default:
		return Plan{}, errs.Invalid("action",
			"%.80q is not an action; use lock, blockUrl, blockPath, blockHost or stopMaker", action)
	}
}

// errGone is the error for an action that needs the reported link.
func errGone(c Case) error {
	if !c.IsMatched() {
		return errs.Conflict("", "the report's address led to no link, so there is nothing to act on")
	}
	return errs.Conflict("", "the reported link has been deleted, and its targets with it")
}

func (s *Service) planBlocks(p auth.Principal, c Case, action abuse.Action, choices []string) (Plan, error) {
	if len(c.ReportedTargets) == 0 {
		return Plan{}, errGone(c)
	}
	targets, err := c.chooseTargets(choices)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{urls: map[link.Block]string{}}
	for _, target := range targets {
		url := urlToBlock(target, action)
		block, err := blockOf(url, action)
		if err != nil {
			plan.Notes = append(plan.Notes, fmt.Sprintf("No such block can cover %.60s.", target))
			continue
		}
		if !slices.Contains(plan.Blocks, block) {
			plan.Blocks = append(plan.Blocks, block)
			plan.urls[block] = url
			plan.Notes = append(plan.Notes, s.describeWidth(p, block)...)
		}
	}
	if len(plan.Blocks) == 0 {
		return Plan{}, errs.Conflict("", "no such block can cover %.60s; lock the link instead", targets[0])
	}
	if c.IsRetargeted() {
		plan.Notes = append(plan.Notes, "The link was edited after the report; this goes by where it led then.")
	}
	plan.Locks = !c.Link.Locked && c.Link.FindURL(plan.covers) == ""
	return plan, nil
}

// describeWidth returns a sentence if a block is wider than an admin may expect.
func (s *Service) describeWidth(p auth.Principal, block link.Block) []string {
	if block.IsURL() {
		if string(block) == block.Host()+"/" {
			return []string{"The block of " + string(block) + " has no path, so it covers every page of that host."}
		}
		return nil
	}
	coverage, err := s.config.Blocks.Coverage(p, block.Host())
	if err != nil || coverage.SuffixWarning() == "" {
		return nil
	}
	return []string{coverage.SuffixWarning()}
}

// urlToBlock returns the part of a target that an action blocks. Visitors fill in a placeholder, so the result ends
// before the fragment, the query or the segment that has one.
func urlToBlock(target string, action abuse.Action) string {
	rest, fragment, _ := strings.Cut(target, "#")
	url, query, _ := strings.Cut(rest, "?")
	if before, _, found := strings.Cut(url, link.PathPlaceholder); found {
		return before[:strings.LastIndexByte(before, '/')+1]
	}
	if query != "" && action == abuse.ActionBlockURL && !link.HasPathPlaceholder(query) {
		url += "?" + query
	}
	if fragment != "" && !link.HasPathPlaceholder(fragment) {
		url += "#" + fragment
	}
	return url
}

// blockOf returns the block that an action makes of a URL. It fails for one that is no web address.
func blockOf(url string, action abuse.Action) (link.Block, error) {
	target, err := link.ParseTarget("", url)
	switch {
	case err != nil:
		return "", err
	case action == abuse.ActionBlockHost:
		return link.ParseBlockedHost("", target.Host)
	default:
		return link.ParseBlockedURL("", url)
	}
}

func (s *Service) planStop(ctx context.Context, p auth.Principal, c Case) (Plan, error) {
	if c.OwnerName == "" {
		return planMakerStop(c)
	}
	owner, err := s.config.DB.Accounts.Find(ctx, c.OwnerName)
	if err != nil {
		return Plan{}, err
	}
	const instead = "lock the link or block its target instead"
	switch {
	case owner.IsTeam():
		return Plan{}, errs.Conflict("",
			"the link belongs to the team %q, and a team cannot be suspended; %s", owner.Name, instead)
	case owner.ID == p.Account.ID:
		return Plan{}, errs.Conflict("", "the link is your own, and a report does not suspend you; %s", instead)
	case owner.Role == auth.RoleAdmin:
		return Plan{}, errs.Conflict("",
			"the link belongs to the admin %q, whom a report does not suspend; %s", owner.Name, instead)
	}
	plan := Plan{User: owner.Name}
	if c.Link != nil && c.Link.ID == c.LinkID && c.Link.Owner != owner.ID {
		plan.Locks = !c.Link.Locked
		plan.Notes = []string{"The link has changed hands since the report; this goes by who owned it then."}
	}
	return plan, nil
}

// planMakerStop is planStop for a link that had no owner, or whose owner has been deleted.
func planMakerStop(c Case) (Plan, error) {
	switch {
	case c.Link == nil || c.Link.ID != c.LinkID:
		return Plan{}, errGone(c)
	case c.Link.Maker == "":
		return Plan{}, errs.Conflict("", "it is not known, or no longer, who made this link; "+
			"lock it or block its target instead")
	default:
		return Plan{Maker: c.Link.Maker}, nil
	}
}

package reports

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"atajo/internal/core/abuse"
	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/accounts"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
)

// closeTimeout limits the steps that follow an action, which may have used up the request's own time.
const closeTimeout = 10 * time.Second

// Decision is what an admin wants done about a report. It needs a Status or an Action.
type Decision struct {
	Status abuse.Status // resolved, unless it is given
	Action abuse.Action
	// Targets names the reported targets that the action is to block, each by its URL or its host. It may be left
	// empty, for all of them, only if they are on one host.
	Targets []string
	// SameLink gives the status also to the link's other open reports of the same targets and owner, as an action
	// always does.
	SameLink bool
}

// Outcome is the result of a Decision.
type Outcome struct {
	Case          // as it is afterwards
	Done   Plan   // zero if the decision had no action
	Others int    // how many other reports were closed
	Text   string // says in sentences what was done
}

// Decide takes an action, if the decision has one, and then sets the report's status. Each step does no harm if it is
// repeated, and the status comes last, so a decision that fails halfway leaves the report in the queue.
func (s *Service) Decide(ctx context.Context, p auth.Principal, id int64, decision Decision) (Outcome, error) {
	c, err := s.Get(ctx, p, id)
	if err != nil {
		return Outcome{}, err
	}
	if err := decision.check(c); err != nil {
		return Outcome{}, err
	}
	var (
		outcome   Outcome
		sentences []string
	)
	if decision.Action != "" {
		outcome.Done, err = s.plan(ctx, p, c, decision)
		if err != nil {
			return Outcome{}, err
		}
		sentences, err = s.carryOut(ctx, p, c, outcome.Done)
		if err != nil {
			return Outcome{}, err
		}
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()
	change := sqldb.ReportChange{
		Status: cmp.Or(decision.Status, abuse.StatusResolved),
		Action: decision.Action,
	}
	if change.Status != abuse.StatusOpen && (decision.SameLink || decision.Action != "") {
		change.Others, err = s.reportsLike(ctx, c)
		if err != nil {
			return Outcome{}, err
		}
	}
	outcome.Others, err = s.config.DB.Reports.Update(ctx, audit.ActorOf(p), id, change)
	if err != nil {
		return Outcome{}, err
	}
	s.noteChange()
	outcome.Text = strings.Join(append(sentences, describeStatus(id, change.Status, outcome.Others)), " ")
	outcome.Case, err = s.Get(ctx, p, id)
	return outcome, err
}

// reportsLike returns the IDs of the link's other open reports that were made of the same targets and owner. A
// decision about a case says nothing about the rest.
func (s *Service) reportsLike(ctx context.Context, c Case) ([]int64, error) {
	open, err := s.config.DB.Reports.OpenOfLink(ctx, c.LinkID)
	if err != nil {
		return nil, err
	}
	var ids []int64
	for _, other := range open {
		if other.ID == c.ID || other.OwnerName != c.OwnerName {
			continue
		}
		isAlike := other.LinkVersion == c.LinkVersion
		if !isAlike && len(c.ReportedTargets) > 0 { // The versions of a deleted link cannot be compared.
			targets, err := s.targetsAt(ctx, c.Link, other.LinkVersion)
			if err != nil && !errors.Is(err, link.ErrNotFound) {
				return nil, err
			}
			isAlike = slices.Equal(targets, c.ReportedTargets)
		}
		if isAlike {
			ids = append(ids, other.ID)
		}
	}
	return ids, nil
}

func (d Decision) check(c Case) error {
	if len(d.Targets) > 0 && !d.Action.Blocks() {
		return errs.Invalid("targets", "needs the action blockUrl, blockPath or blockHost")
	}
	switch d.Status {
	case abuse.StatusResolved, abuse.StatusDismissed:
	case abuse.StatusOpen:
		if d.SameLink {
			return errs.Invalid("sameLink", "only closes reports; reopen each one by itself")
		}
		if !c.IsMatched() {
			return errs.Conflict("status", "cannot be open, because the report's address led to no link")
		}
	case "":
		if d.Action == "" {
			return errs.Invalid("status", "is required unless there is an action; use open, resolved or dismissed")
		}
	default:
		return errs.Invalid("status", "%.80q cannot be set; use open, resolved or dismissed", d.Status)
	}
	return nil
}

// carryOut takes the steps of a plan, and returns a sentence for each.
func (s *Service) carryOut(ctx context.Context, p auth.Principal, c Case, plan Plan) ([]string, error) {
	var sentences []string
	if len(plan.Blocks) > 0 {
		if err := s.addBlocks(ctx, p, plan); err != nil {
			return nil, err
		}
		sentences = append(sentences, "Blocked "+plan.NameBlocks()+".")
	}
	if plan.Maker != "" {
		sentence, err := s.stopMaker(ctx, p, plan.Maker)
		if err != nil {
			return nil, err
		}
		sentences = append(sentences, sentence)
	}
	if plan.User != "" {
		if _, err := s.config.Users.Edit(ctx, p, plan.User, accounts.UserFields{Suspended: new(true)}); err != nil {
			return nil, err
		}
		sentences = append(sentences, "Suspended "+plan.User+", whose links and keys have stopped.")
	}
	if plan.Locks {
		ref := link.Ref{Domain: c.Link.DomainName, Code: c.Link.Code}
		if _, err := s.config.Links.Edit(ctx, p, ref, links.Fields{Locked: new(true)}); err != nil {
			return nil, err
		}
		sentences = append(sentences, "Locked "+s.config.Domains.NameOf(c.Link)+"/"+c.Link.Code+".")
	}
	return append(sentences, plan.Notes...), nil
}

func (s *Service) addBlocks(ctx context.Context, p auth.Principal, plan Plan) error {
	for _, block := range plan.Blocks {
		var err error
		if block.IsURL() {
			_, err = s.config.Blocks.AddURL(ctx, p, plan.urls[block])
		} else {
			_, err = s.config.Blocks.Add(ctx, p, block.Host())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// stopMaker stops an anonymous maker, and says so in a sentence.
func (s *Service) stopMaker(ctx context.Context, p auth.Principal, maker string) (string, error) {
	if _, hasDeadline := ctx.Deadline(); hasDeadline {
		ctx = context.WithoutCancel(ctx) // A maker may have more links than can be locked before a request's deadline.
	}
	result, err := s.config.Makers.Stop(ctx, p, maker)
	if err != nil {
		return "", err
	}
	locked := link.Count{Total: int(result.Changed)}
	if result.Failed > 0 {
		return "", errs.Unavailable("the maker is refused, and %s locked, but %d could not be; try again",
			locked, result.Failed)
	}
	return fmt.Sprintf("Locked %s of the maker %s, whose new links are refused until %s.",
		locked, maker, result.Maker.RefusedUntil.Format(time.DateOnly)), nil
}

func describeStatus(id int64, status abuse.Status, others int) string {
	if others == 0 {
		return fmt.Sprintf("Report %d is %s.", id, status)
	}
	return fmt.Sprintf("Report %d and %s of this link are %s.", id, english.Plural(others, "other", ""), status)
}

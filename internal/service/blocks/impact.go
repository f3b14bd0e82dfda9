package blocks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

// maxNamedBlocks is the most blocks that a message lists by name.
const maxNamedBlocks = 3

// Coverage says how the current blocks bear on a host.
type Coverage struct {
	Host   string // in its stored form
	Listed bool   // The host has a single block of its own.
	// Wider are the other blocks that cover all of the host, closest first: its parents, and entries of blocklists.
	Wider []link.BlockMatch
}

// Coverage returns how the current blocks bear on a host, which need not be blocked.
func (s *Service) Coverage(p auth.Principal, host string) (Coverage, error) {
	if err := authz.Authorize(p, authz.ManageBlocks); err != nil {
		return Coverage{}, err
	}
	host, err := parseHost(host)
	if err != nil {
		return Coverage{}, err
	}
	own := link.BlockMatch{Block: link.Block(host)}
	isListed := slices.Contains(s.caches.Policy().BlocksOf("https://"+host), own)
	return Coverage{Host: host, Listed: isListed, Wider: s.Wider(host)}, nil
}

// Wider returns Coverage.Wider for a host in its stored form. It checks no permission.
func (s *Service) Wider(host string) []link.BlockMatch {
	own := link.BlockMatch{Block: link.Block(host)}
	return slices.DeleteFunc(s.caches.Policy().BlocksOf("https://"+host), func(match link.BlockMatch) bool {
		return match == own || match.Block.IsURL()
	})
}

// Stops reports whether a block covers a URL, which may lack its scheme. It checks no permission.
func (s *Service) Stops(url string) bool {
	target, err := link.ParseTarget("", link.WithScheme(url))
	return err == nil && s.caches.Policy().Blocks(target.URL)
}

// CountLinks counts the links that a block of the host stops, whether or not there is one.
func (s *Service) CountLinks(ctx context.Context, p auth.Principal, host string) (link.Count, error) {
	coverage, err := s.Coverage(p, host)
	if err != nil {
		return link.Count{}, err
	}
	return s.CountBlockLinks(ctx, p, link.Block(coverage.Host))
}

// CountBlockLinks counts the links that a block stops, whether or not it exists.
func (s *Service) CountBlockLinks(ctx context.Context, p auth.Principal, block link.Block) (link.Count, error) {
	if err := authz.Authorize(p, authz.ManageBlocks); err != nil {
		return link.Count{}, err
	}
	return s.db.Links.CountAffected(ctx, sqldb.CountQuery{
		Owners:  auth.AllOwners(),
		LeadsTo: block.Covers,
		Host:    block.Host(),
		Policy:  s.caches.Policy(),
	}), nil
}

// Includes reports whether a block of the host covers a stored URL.
func (c Coverage) Includes(url string) bool { return link.Block(c.Host).Covers(url) }

// SuffixWarning returns a warning if the host is a public suffix, such as "com" or "github.io", under which the
// sites of unrelated owners are registered. For any other host it returns "".
func (c Coverage) SuffixWarning() string {
	if !isPublicSuffix(c.Host) || c.Host == "localhost" {
		return ""
	}
	return fmt.Sprintf("%[1]s is a public suffix, not one site. "+
		"The block covers every site whose name ends in .%[1]s, whoever owns it.", link.DisplayHost(c.Host))
}

// DescribeWider names the wider blocks in a sentence. It returns "" if there is none.
func (c Coverage) DescribeWider() string { return describeCovering(c.Wider) }

// DescribeAddition says what blocking the host changes, for a Coverage from before the block.
func (c Coverage) DescribeAddition() string {
	name := link.DisplayHostWithASCII(c.Host)
	if c.Listed {
		return name + " is already blocked."
	}
	return strings.TrimSpace("Blocked " + name + " and its subdomains. " + c.DescribeWider())
}

// DescribeRemoval says what has become of a host and its links, after Remove has ended its block.
func (s *Service) DescribeRemoval(ctx context.Context, p auth.Principal, host string) (string, error) {
	coverage, err := s.Coverage(p, host)
	if err != nil {
		return "", err
	}
	name := link.DisplayHostWithASCII(coverage.Host)
	if len(coverage.Wider) > 0 {
		wider := nameBlocks(coverage.Wider)
		return fmt.Sprintf("Removed the block of %s, but it is still covered by %s.", name, wider), nil
	}
	narrower, err := s.findNarrower(ctx, coverage.Host)
	if err != nil {
		return "", err
	}
	message := "Unblocked " + name + "."
	if len(narrower) > 0 {
		message += " Parts of it are still covered by " + nameBlocks(narrower) + "."
	}
	count, err := s.CountLinks(ctx, p, coverage.Host)
	return strings.TrimSpace(message + " " + count.DescribeResumed()), err
}

// findNarrower returns the blocks of a host's subdomains and URLs, by name.
func (s *Service) findNarrower(ctx context.Context, host string) ([]link.BlockMatch, error) {
	var narrower []link.BlockMatch
	suffix := "." + host
	err := s.db.Blocks.EachEntry(ctx, func(entry sqldb.BlockEntry) {
		if blocked := entry.Block.Host(); blocked == host || strings.HasSuffix(blocked, suffix) {
			narrower = append(narrower, link.BlockMatch{Block: entry.Block, List: entry.List})
		}
	})
	slices.SortFunc(narrower, func(a, b link.BlockMatch) int { return cmp.Compare(a.Block, b.Block) })
	return narrower, err
}

// describeCovering names in a sentence the blocks that cover a host or a URL. It returns "" if there is none.
func describeCovering(blocks []link.BlockMatch) string {
	if len(blocks) == 0 {
		return ""
	}
	return "It is already covered by " + nameBlocks(blocks) + "."
}

// nameBlocks returns a phrase such as "the blocks of a.example and b.example".
func nameBlocks(blocks []link.BlockMatch) string {
	var names []string
	for _, block := range blocks[:min(len(blocks), maxNamedBlocks)] {
		names = append(names, block.String())
	}
	if others := len(blocks) - len(names); others > 0 {
		names = append(names, fmt.Sprintf("%d more", others))
	}
	return "the " + english.PluralWord(len(blocks), "block", "") + " of " + english.WordSeries(names, "and")
}

package blocks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

// ListCoverage is what a blocklist covers at one moment. It stays so when the list is replaced or removed.
type ListCoverage struct {
	name   string
	policy *link.Policy
}

// ListCoverage returns what a list covers now. It checks no permission.
func (s *Service) ListCoverage(list sqldb.Blocklist) ListCoverage {
	return ListCoverage{name: list.Name, policy: s.caches.Policy()}
}

// Includes reports whether an entry of the list covers a stored URL.
func (c ListCoverage) Includes(url string) bool {
	return slices.ContainsFunc(c.policy.BlocksOf(url), func(m link.BlockMatch) bool { return m.List == c.name })
}

// CountListLinks counts the links that a list covers.
func (s *Service) CountListLinks(ctx context.Context, p auth.Principal, coverage ListCoverage) (link.Count, error) {
	if err := authz.Authorize(p, authz.ManageBlocks); err != nil {
		return link.Count{}, err
	}
	return s.db.Links.CountAffected(ctx, sqldb.CountQuery{
		Owners:  auth.AllOwners(),
		LeadsTo: coverage.Includes,
		Policy:  s.caches.Policy(),
	}), nil
}

// DescribeLoad says what a list holds and how many links it stops, after LoadList.
func (s *Service) DescribeLoad(ctx context.Context, p auth.Principal, list sqldb.Blocklist) (string, error) {
	message := fmt.Sprintf("Loaded %s into the blocklist %s", DescribeSize(list), list.Name)
	if list.ErrorCount > 0 {
		message += ", and left out " + countOf(list.ErrorCount, "bad line", "bad lines")
	}
	count, err := s.CountListLinks(ctx, p, s.ListCoverage(list))
	return message + ". It stops " + count.String() + ".", err
}

// DescribeListRemoval says what has become of a list's links after RemoveList, for a ListCoverage from before that.
func (s *Service) DescribeListRemoval(ctx context.Context, p auth.Principal, before ListCoverage) (string, error) {
	count, err := s.CountListLinks(ctx, p, before)
	return strings.TrimSpace("Removed the blocklist " + before.name + ". " + count.DescribeResumed()), err
}

// DescribeSize returns a phrase such as "1,200 entries".
func DescribeSize(list sqldb.Blocklist) string { return countOf(list.Entries, "entry", "entries") }

func countOf(n int, singular, plural string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, singular, plural)
}

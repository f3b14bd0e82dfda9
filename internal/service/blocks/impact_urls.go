package blocks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/storage/sqldb"
)

// NamesURL reports whether an input that takes a host or a URL has a URL, which is if a path, a query or a route such
// as "#/page" follows the host. "https://spam.example/" names a host.
func NamesURL(text string) bool {
	text = strings.TrimSpace(text)
	end := strings.IndexAny(text, `/\?`)
	if end > 0 && strings.HasPrefix(text[end-1:], "://") {
		text = text[end+len("//"):]
	}
	// Most fragments are no part of a block, which would then cover all of the host.
	text, fragment, _ := strings.Cut(text, "#")
	isRoute := strings.HasPrefix(fragment, "/") || strings.HasPrefix(fragment, "!")
	return isRoute || strings.ContainsAny(strings.TrimSuffix(text, "/"), `/\?`)
}

// URLCoverage says how the current blocks bear on a URL.
type URLCoverage struct {
	Block  link.Block        // The block that the URL has or would get.
	Listed bool              // The URL has a block of its own.
	Others []link.BlockMatch // The other blocks that cover it.
}

// URLCoverage returns how the current blocks bear on a URL, which need not be blocked. An error names field.
func (s *Service) URLCoverage(p auth.Principal, field, url string) (URLCoverage, error) {
	block, err := link.ParseBlockedURL(field, url)
	if err != nil {
		return URLCoverage{}, err
	}
	matches, err := s.Covering(p, url)
	if err != nil {
		return URLCoverage{}, err
	}
	own := link.BlockMatch{Block: block}
	coverage := URLCoverage{Block: block, Listed: slices.Contains(matches, own)}
	coverage.Others = slices.DeleteFunc(matches, func(m link.BlockMatch) bool { return m == own })
	return coverage, nil
}

// DescribeOthers names the other blocks in a sentence. It returns "" if there is none.
func (c URLCoverage) DescribeOthers() string { return describeCovering(c.Others) }

// DescribeAddition says what blocking the URL changes, for a URLCoverage from before the block.
func (c URLCoverage) DescribeAddition() string {
	if c.Listed {
		return Name(c.Block) + " is already blocked."
	}
	return strings.TrimSpace("Blocked " + Name(c.Block) + " and what lies under it. " + c.DescribeOthers())
}

// FindURL returns the block of a URL, in any spelling. If there is none, the error names what else covers the URL.
func (s *Service) FindURL(ctx context.Context, p auth.Principal, url string) (sqldb.BlockedURL, error) {
	coverage, err := s.URLCoverage(p, "url", url)
	if err != nil {
		return sqldb.BlockedURL{}, err
	}
	all, err := paging.All(func(page paging.Request) (paging.Page[sqldb.BlockedURL], error) {
		return s.ListURLs(ctx, p, page)
	})
	if err != nil {
		return sqldb.BlockedURL{}, err
	}
	i := slices.IndexFunc(all, func(b sqldb.BlockedURL) bool { return b.Block == coverage.Block })
	switch {
	case i >= 0:
		return all[i], nil
	case len(coverage.Others) > 0:
		return sqldb.BlockedURL{}, errs.NotFound("%s has no block of its own, but is covered by %s",
			Name(coverage.Block), nameBlocks(coverage.Others))
	default:
		return sqldb.BlockedURL{}, errs.NotFound("%s is not blocked", Name(coverage.Block))
	}
}

// DescribeURLRemoval says what has become of a URL and its links, after RemoveURL has ended its block.
func (s *Service) DescribeURLRemoval(ctx context.Context, p auth.Principal, removed sqldb.BlockedURL) (string, error) {
	name := Name(removed.Block)
	remaining, err := s.Covering(p, removed.URL)
	if err != nil {
		return "", err
	}
	if len(remaining) > 0 {
		return fmt.Sprintf("Removed the block of %s, but it is still covered by %s.", name, nameBlocks(remaining)), nil
	}
	count, err := s.CountBlockLinks(ctx, p, removed.Block)
	return strings.TrimSpace("Unblocked " + name + ". " + count.DescribeResumed()), err
}

// Name returns a block as a message shows it. A long URL is cut short.
func Name(block link.Block) string {
	const maxLength = 120
	switch {
	case !block.IsURL():
		return link.DisplayHostWithASCII(block.Host())
	case len(block) > maxLength:
		return fmt.Sprintf("%.*s…", maxLength, block)
	default:
		return string(block)
	}
}

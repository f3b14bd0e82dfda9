package blocks

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/core/validate"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

// Search returns a page of the blocks that contain a text or that cover it, in order of their stored form. It goes
// through the single hosts, the single URLs and all blocklists.
func (s *Service) Search(
	ctx context.Context, p auth.Principal, text string, request paging.Request,
) (paging.Page[sqldb.BlockEntry], error) {
	if err := authz.Authorize(p, authz.ManageBlocks); err != nil {
		return paging.Page[sqldb.BlockEntry]{}, err
	}
	text = strings.TrimSpace(text)
	if err := validate.Search(text); err != nil {
		return paging.Page[sqldb.BlockEntry]{}, err
	}
	matches := s.matcherFor(text)
	list := paging.List[sqldb.BlockEntry, string]{
		Name: "blocks",
		Key:  positionOf,
		Fetch: func(after string, limit int) ([]sqldb.BlockEntry, error) {
			return s.findEntries(ctx, matches, strings.Compare, after, limit)
		},
		FetchBefore: func(before string, limit int) ([]sqldb.BlockEntry, error) {
			inReverse := func(a, b string) int { return strings.Compare(b, a) }
			return s.findEntries(ctx, matches, inReverse, before, limit)
		},
	}
	return list.Page(request)
}

// matcherFor returns a function that reports whether a search for the text finds a block.
func (s *Service) matcherFor(text string) func(link.Block) bool {
	var covering []link.BlockMatch
	if target, err := link.ParseReportedURL("", text); err == nil {
		covering = s.caches.Policy().BlocksOf(target.URL)
	}
	part := strings.ToLower(storedSpelling(text))
	return func(block link.Block) bool {
		return strings.Contains(strings.ToLower(string(block)), part) ||
			slices.ContainsFunc(covering, func(match link.BlockMatch) bool { return match.Block == block })
	}
}

// storedSpelling returns a URL or a Unicode host as blocks spell it. Any other text may be part of a name, and stays.
func storedSpelling(text string) string {
	isOutsideASCII := func(r rune) bool { return r > unicode.MaxASCII }
	if !strings.Contains(text, "/") && !strings.ContainsFunc(text, isOutsideASCII) {
		return text
	}
	if host, err := link.ParseBlockedHost("", text); err == nil {
		return string(host)
	}
	if url, err := link.ParseBlockedURL("", text); err == nil {
		return string(url)
	}
	return text
}

// positionOf returns a text by which entries sort, and that is short enough for a cursor.
func positionOf(entry sqldb.BlockEntry) string {
	const maxLength = 300
	block := string(entry.Block)
	if len(block) > maxLength {
		block = fmt.Sprintf("%s%x", block[:maxLength], sha256.Sum256([]byte(block)))
	}
	return block + " " + entry.List
}

// findEntries returns the first matching entries that follow a position in the given order. An empty position is the
// start. It holds no more than twice the limit at any time.
func (s *Service) findEntries(
	ctx context.Context, matches func(link.Block) bool, compare func(a, b string) int, after string, limit int,
) ([]sqldb.BlockEntry, error) {
	var (
		found []sqldb.BlockEntry
		last  string // the position beyond which no entry is among the first, once that is known
	)
	keepFirst := func() {
		slices.SortFunc(found, func(a, b sqldb.BlockEntry) int { return compare(positionOf(a), positionOf(b)) })
		found = found[:min(len(found), limit)]
	}
	err := s.db.Blocks.EachEntry(ctx, func(entry sqldb.BlockEntry) {
		if !matches(entry.Block) {
			return
		}
		position := positionOf(entry)
		if (after != "" && compare(position, after) <= 0) || (last != "" && compare(position, last) > 0) {
			return
		}
		found = append(found, entry)
		if len(found) == 2*limit {
			keepFirst()
			last = positionOf(found[limit-1])
		}
	})
	keepFirst()
	return found, err
}

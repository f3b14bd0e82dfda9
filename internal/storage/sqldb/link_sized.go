package sqldb

// This file reads many links in bounded memory. One link can take megabytes, so a limit on rows is no bound. A query
// for many links therefore leaves out the text of the large ones, and those are read afterwards, a few at a time.
// Ordinary links cost no second query.

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/core/paging"
)

const (
	// maxInlineBytes is the most text that a link may have and still be read whole by a query for many links.
	maxInlineBytes = paging.MaxBytes / paging.MaxLimit
	// textBytes is the size of a link's text. Neither database reads a value to measure it.
	textBytes = `(octet_length(l.url) + octet_length(l.options) + octet_length(l.title) + octet_length(l.tags))`
	// partialReadTimeout is for reading a few large links. It matters to exports, which have no timeout of their own.
	partialReadTimeout = time.Minute
)

// errEnough ends a loop over rows or links early. It is no failure.
var errEnough = errors.New("enough links have been read")

// ignoreEnough returns err, or nil if that is errEnough.
func ignoreEnough(err error) error {
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// sizedLink is a link from a query for many links.
type sizedLink struct {
	*link.Link
	textBytes int
}

// isPartial reports whether the link lacks its URL, options, title and tags.
func (l sizedLink) isPartial() bool { return l.textBytes > maxInlineBytes }

// sizedLinkColumns returns linkColumns with empty text for a large link, and with one more column at its end, for
// sizedLink.textBytes.
func sizedLinkColumns() string {
	columns := linkColumns
	for _, column := range []string{`l.url,`, `l.options,`, `l.title,`, `l.tags,`} {
		ifSmall := fmt.Sprintf(`CASE WHEN %s > %d THEN '' ELSE %s END,`,
			textBytes, maxInlineBytes, strings.TrimSuffix(column, `,`))
		columns = strings.Replace(columns, column, ifSmall, 1)
	}
	return columns + `, ` + textBytes
}

// scanSizedLink reads a row of sizedLinkColumns.
func scanSizedLink(row scanner) (l sizedLink, err error) {
	l.Link, err = scanLink(longerRow{row, []any{&l.textBytes}})
	return l, err
}

// eachWhole calls visit with each of the links, in order, after it has read the text of those that are partial. It
// holds about paging.MaxBytes of that at a time, and no connection while visit runs. It skips a partial link that has
// been deleted since.
func eachWhole(ctx context.Context, q querier, d *dialect, links []sizedLink, visit func(*link.Link) error) error {
	for len(links) > 0 {
		count := paging.CountThatFit(links, func(l sizedLink) int { return l.textBytes })
		whole, err := readPartial(ctx, q, d, links[:count])
		if err != nil {
			return err
		}
		for _, l := range links[:count] {
			found := l.Link
			if l.isPartial() {
				found = whole[l.ID]
				if found == nil {
					continue
				}
				// The link must keep the place that the query gave it in a list by clicks.
				found.Clicks = l.Clicks
				found.Bots = l.Bots
			}
			if err := visit(found); err != nil {
				return err
			}
		}
		links = links[count:]
	}
	return nil
}

// readPartial reads those of the links that are partial again, and returns them by ID.
func readPartial(ctx context.Context, q querier, d *dialect, links []sizedLink) (map[int64]*link.Link, error) {
	var ids []int64
	for _, l := range links {
		if l.isPartial() {
			ids = append(ids, l.ID)
		}
	}
	byID := map[int64]*link.Link{}
	if len(ids) == 0 {
		return byID, nil
	}
	ctx, cancel := context.WithTimeout(ctx, partialReadTimeout)
	defer cancel()
	found, err := readLinksByID(ctx, q, d, ids)
	for _, l := range found {
		byID[l.ID] = l
	}
	return byID, wrap("read large links", err)
}

// readLinksByID returns the links that have the given IDs and are not deleted, in no particular order.
func readLinksByID(ctx context.Context, q querier, d *dialect, ids []int64) ([]*link.Link, error) {
	query := `SELECT ` + linkColumns + ` FROM links l ` + linkJoins +
		` WHERE l.id ` + d.inIntegerArray + ` AND NOT l.deleted`
	return collect(ctx, q, scanLink, query, jsonArray(ids))
}

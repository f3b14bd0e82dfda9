package sqldb

import (
	"context"
	"fmt"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
)

const (
	// countTimeout bounds CountAffected, for which somebody waits who may be dealing with abuse.
	countTimeout = 3 * time.Second
	// maxExamples is the most examples that a link.Count gets.
	maxExamples = 5
)

// CountQuery selects the links that a change to the policy affects.
type CountQuery struct {
	Owners auth.Owners
	// LeadsTo selects the links that have a URL for which it is true. If it is nil, all links of the owners count.
	LeadsTo func(url string) bool
	// Host is in every URL that LeadsTo accepts, in any case. It lets the database skip most other links.
	Host string
	// Policy decides which of the links are active.
	Policy *link.Policy
}

// CountAffected counts links for a few seconds at most, newest first. The count only informs a decision, and must not
// stand in its way. So it has no error: if it cannot finish, for whatever reason, the result is marked as partial.
func (s *LinkStore) CountAffected(ctx context.Context, q CountQuery) link.Count {
	ctx, cancel := context.WithTimeout(ctx, countTimeout)
	defer cancel()

	var count link.Count
	index, _ := indexFor(LinkFilter{Owners: q.Owners})
	err := s.runScan(ctx, func(ctx context.Context, sc *scan) error {
		return sc.eachChunk(ctx, index, nil, func(c chunk) (bool, error) {
			return false, sc.countChunk(ctx, q, c, &count)
		})
	})
	count.Partial = err != nil
	return count
}

// countChunk adds the matching links of a chunk to count.
func (sc *scan) countChunk(ctx context.Context, q CountQuery, c chunk, count *link.Count) error {
	w := c.where(sc.dialect)
	if q.Host != "" {
		pattern := w.bind(likePattern(q.Host))
		inURL := like(`l.url`, sc.dialect.likeNoCase, pattern)
		inOptions := like(`l.options`, sc.dialect.likeNoCase, pattern)
		w.add(`(` + inURL + ` OR ` + inOptions + `)`)
	}
	// The order keeps PostgreSQL on the chunk's index.
	query := fmt.Sprintf(
		`SELECT %s, (SELECT name FROM domains WHERE id = l.domain_id) FROM %s WHERE %s ORDER BY %s DESC, %s DESC`,
		routeColumns, c.table, w, c.rank, c.id)

	now := time.Now()
	return each(ctx, sc.db, func(row scanner) error {
		l, err := scanRouteAndDomain(row)
		if err != nil {
			return err
		}
		url := l.URL
		if q.LeadsTo != nil {
			url = l.FindURL(q.LeadsTo)
		}
		if url == "" {
			return nil
		}
		count.Total++
		if q.Policy.Status(&l.Route, now) == link.StatusActive {
			count.Active++
		}
		if len(count.Examples) < maxExamples {
			count.Examples = append(count.Examples, link.Example{Link: l, URL: url})
		}
		return nil
	}, query, w.args...)
}

// scanRouteAndDomain reads a row of routeColumns that ends with the name of the link's domain.
func scanRouteAndDomain(row scanner) (*link.Link, error) {
	var (
		r          routeRow
		domainName string
	)
	if err := row.Scan(append(r.fields(), &domainName)...); err != nil {
		return nil, err
	}
	route, err := r.route()
	return &link.Link{Route: route, DomainName: domainName}, err
}

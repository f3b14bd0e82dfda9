package dashboard

import (
	"slices"

	"atajo/internal/core/paging"
)

// maxTrail bounds how many pages "Previous" remembers. Beyond that it leads to the first.
const maxTrail = 30

// pager has the addresses of a list's neighbouring pages, where there are any.
// A cursor only leads forward, so the address holds those of the pages before.
type pager struct{ Previous, Next string }

func (c *call) paging(limit int) paging.Request {
	p := paging.Request{Limit: limit}
	if trail := c.r.URL.Query()["after"]; len(trail) > 0 {
		p.Cursor = trail[len(trail)-1]
	}
	return p
}

func (c *call) pager(next string) (p pager) {
	query := c.r.URL.Query()
	query.Del("created")
	trail := query["after"]
	at := func(trail []string) string {
		query["after"] = trail[max(0, len(trail)-maxTrail):]
		return withQuery(c.r.URL.EscapedPath(), query)
	}
	if len(trail) > 0 {
		p.Previous = at(trail[:len(trail)-1])
	}
	if next != "" {
		p.Next = at(append(slices.Clone(trail), next))
	}
	return p
}

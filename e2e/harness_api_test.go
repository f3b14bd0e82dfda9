package e2e

import (
	"fmt"
	"net/url"
	"time"
)

// target is for links whose target does not matter. No test contacts a target.
const target = "https://shop.example/sale"

// The API's shapes are written out here, so that a change to them fails a test.
type (
	link struct {
		Code, ShortURL, URL, Title, Domain, Owner, Status string

		Tags      []string
		CreatedAt time.Time
		ExpiresAt *time.Time
		Disabled  bool
		Clicks    int
	}
	apiKey struct {
		ID                     int
		User, Name, Scope, Key string
	}
	user struct {
		Name, Role string
	}
	problem struct {
		Status        int
		Title, Detail string
	}
	page[T any] struct {
		Items      []T
		NextCursor string
	}
	batchResult struct {
		Link  *link
		Error *problem
	}
	statistics struct {
		From, To time.Time
		Clicks   int
		Series   []struct {
			Start  time.Time
			Clicks int
		}
	}
)

func linkPath(code string) string { return "/api/links/" + url.PathEscape(code) }

func keyPath(id int) string { return fmt.Sprint("/api/keys/", id) }

// create makes a link, to target unless the fields have a url.
func (c client) create(fields object) link {
	c.node.t.Helper()
	body := object{"url": target}
	for name, value := range fields {
		body[name] = value
	}
	return decode[link](c.post("/api/links", body).is(201))
}

func (c client) batch(links ...any) []batchResult {
	c.node.t.Helper()
	results := decode[struct{ Results []batchResult }](c.post("/api/links/batch", object{"links": links}).is(200)).Results
	if len(results) != len(links) {
		c.node.t.Fatalf("a batch of %d links has %d results", len(links), len(results))
	}
	return results
}

func (c client) link(code string) link {
	c.node.t.Helper()
	return decode[link](c.get(linkPath(code)).is(200))
}

func (c client) edit(code string, fields object) link {
	c.node.t.Helper()
	return decode[link](c.patch(linkPath(code), fields).is(200))
}

// list lists links through all pages.
func (c client) list(query string) []link {
	c.node.t.Helper()
	var links []link
	for cursor := ""; ; {
		p := decode[page[link]](c.get("/api/links?" + query + "&cursor=" + cursor).is(200))
		links = append(links, p.Items...)
		if cursor = p.NextCursor; cursor == "" {
			return links
		}
	}
}

func (c client) codes(query string) (codes []string) {
	c.node.t.Helper()
	for _, l := range c.list(query) {
		codes = append(codes, l.Code)
	}
	return codes
}

func (c client) stats(code, query string) statistics {
	c.node.t.Helper()
	return decode[statistics](c.get(linkPath(code) + "/stats?" + query).is(200))
}

// awaitClicks waits until a link has reached a total, and expects no more.
func (c client) awaitClicks(code string, want int) {
	c.node.t.Helper()
	eventually(c.node.t, fmt.Sprintf("%s has %d clicks", code, want), func() bool { return c.link(code).Clicks >= want })
	equal(c.node.t, "the clicks of "+code, c.link(code).Clicks, want)
}

func (c client) newKey(user, scope string) apiKey {
	c.node.t.Helper()
	return decode[apiKey](c.post("/api/keys", object{"user": user, "scope": scope}).is(201))
}

// member makes a user, and returns a client with a write key of theirs.
func (n *node) member(name string) client {
	n.t.Helper()
	n.admin.post("/api/users", object{"name": name, "role": "member"}).is(201)
	return n.as(n.admin.newKey(name, "write").Key)
}

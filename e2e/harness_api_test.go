package e2e

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/url"
	"time"
)

// The API's types are declared again here instead of being imported, so that a
// change to the JSON fails a test. encoding/json matches the field names without
// regard to case.
type (
	link struct {
		Code      string
		ShortURL  string
		URL       string
		Title     string
		Domain    string
		Owner     string
		Status    string
		Tags      []string
		CreatedAt time.Time
		ExpiresAt *time.Time
		Disabled  bool
		Clicks    int
	}
	apiKey struct {
		ID    int
		User  string
		Name  string
		Scope string
		Key   string // The secret, which only the response to a create has.
	}
	user struct {
		Name string
		Role string
	}
	// problem is an error in the format of RFC 9457.
	problem struct {
		Status int
		Code   string
		Title  string
		Detail string
	}
	listPage[T any] struct {
		Items      []T
		NextCursor string
	}
	// batchResult has either a link or an error.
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

// create creates a link. Its URL is target unless the fields, which may be nil, have a "url".
func (c client) create(fields object) link {
	c.node.t.Helper()
	body := object{"url": target}
	maps.Copy(body, fields)
	return decode[link](c.post("/api/links", body).expect(201))
}

// batch posts a batch and returns one result for each link. Single links may have failed.
func (c client) batch(links ...any) []batchResult {
	c.node.t.Helper()
	r := c.post("/api/links/batch", object{"links": links}).expect(200)
	results := decode[struct{ Results []batchResult }](r).Results
	if len(results) != len(links) {
		c.node.t.Fatalf("a batch of %d links has %d results", len(links), len(results))
	}
	return results
}

// createMany creates links with generated codes and distinct targets, in one batch.
func (c client) createMany(count int) []link {
	c.node.t.Helper()
	requests := make([]any, count)
	for i := range requests {
		requests[i] = object{"url": target + "/" + rand.Text()}
	}
	links := make([]link, count)
	for i, result := range c.batch(requests...) {
		if result.Link == nil {
			c.node.t.Fatalf("link %d was rejected: %+v", i, result.Error)
		}
		links[i] = *result.Link
	}
	return links
}

func (c client) getLink(code string) link {
	c.node.t.Helper()
	return decode[link](c.get(linkPath(code)).expect(200))
}

// linkFields returns a link's whole JSON object, including the fields that the link type omits.
func (c client) linkFields(code string) object {
	c.node.t.Helper()
	return decode[object](c.get(linkPath(code)).expect(200))
}

// linkField returns one field of a link's JSON object.
func (c client) linkField(code, name string) any {
	c.node.t.Helper()
	return c.linkFields(code)[name]
}

// expectFields expects a link to have the given fields. It ignores the others.
func (c client) expectFields(code string, want object) {
	c.node.t.Helper()
	got := c.linkFields(code)
	for name, value := range want {
		equal(c.node.t, name, got[name], asJSON(c.node.t, value))
	}
}

// edit patches a link and returns the result.
func (c client) edit(code string, fields object) link {
	c.node.t.Helper()
	return decode[link](c.patch(linkPath(code), fields).expect(200))
}

// expectInvalid expects a create, a batch and an edit of the given link all to
// reject the fields, with an error that contains each of the parts.
func (c client) expectInvalid(code string, fields object, parts ...string) {
	t := c.node.t
	t.Helper()
	body := object{"url": target}
	maps.Copy(body, fields)
	c.post("/api/links", body).expectProblem(422, parts...)

	batchError := c.batch(body)[0].Error
	if batchError == nil {
		t.Errorf("a batch accepted %.200v", fields)
	} else {
		contains(t, "the error in a batch", batchError.Detail, parts...)
	}

	c.patch(linkPath(code), fields).expectProblem(422, parts...)
}

// listLinks returns the links on all pages of a query such as "tag=print&limit=2".
func (c client) listLinks(query string) []link {
	c.node.t.Helper()
	var links []link
	cursor := ""
	for {
		page := decode[listPage[link]](c.get("/api/links?" + query + "&cursor=" + cursor).expect(200))
		links = append(links, page.Items...)
		if page.NextCursor == "" {
			return links
		}
		cursor = page.NextCursor
	}
}

// listCodes returns the codes of the links that listLinks returns, or nil if there are none.
func (c client) listCodes(query string) []string {
	c.node.t.Helper()
	var codes []string
	for _, l := range c.listLinks(query) {
		codes = append(codes, l.Code)
	}
	return codes
}

func (c client) stats(code, query string) statistics {
	c.node.t.Helper()
	return decode[statistics](c.get(linkPath(code) + "/stats?" + query).expect(200))
}

// allClicks returns the clicks on all links that the client's user may see.
func (c client) allClicks() int {
	c.node.t.Helper()
	return decode[statistics](c.get("/api/stats").expect(200)).Clicks
}

// awaitClicks waits until a link has at least want clicks, and then expects
// exactly that many. Clicks reach the database some time after their redirects.
func (c client) awaitClicks(code string, want int) {
	t := c.node.t
	t.Helper()
	eventually(t, fmt.Sprintf("%s has %d clicks", code, want), func() bool { return c.getLink(code).Clicks >= want })
	equal(t, "the clicks of "+code, c.getLink(code).Clicks, want)
}

// awaitMoreClicks waits until allClicks has grown.
func (c client) awaitMoreClicks() {
	c.node.t.Helper()
	before := c.allClicks()
	eventually(c.node.t, "more clicks are stored", func() bool { return c.allClicks() > before })
}

func (c client) newKey(user, scope string) apiKey {
	c.node.t.Helper()
	return decode[apiKey](c.post("/api/keys", object{"user": user, "scope": scope}).expect(201))
}

// newMember creates a user with the member role, and returns a client that has a
// write key of theirs.
func (n *node) newMember(name string) client {
	n.t.Helper()
	n.admin.post("/api/users", object{"name": name, "role": "member"}).expect(201)
	return n.withKey(n.admin.newKey(name, "write").Key)
}

package api_test

import (
	"fmt"
	"maps"
	"net/url"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/http/api"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

// target is the default target of new links.
const target = "https://shop.example/sale"

type object = apitest.Object

// server is the API on a new installation.
type server struct {
	*servicetest.Site
	api       *api.API
	admin     client
	anonymous client
}

func newServer(t *testing.T, site *servicetest.Site) *server {
	t.Helper()
	handler := api.New(api.Config{
		Services: site.Services,
		Version:  "test",
	})
	checked := failOnUndocumentedError(t, handler)
	s := &server{Site: site, api: handler, anonymous: client{apitest.Client{T: t, Handler: checked}}}
	s.admin = s.clientFor(site.Admin, auth.ScopeAdmin)
	return s
}

// onEachEngine runs a test whose outcome depends on SQL once for each kind of database.
func onEachEngine(t *testing.T, test func(*testing.T, *server)) {
	t.Helper()
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) { test(t, newServer(t, servicetest.On(t, db))) })
}

// client adds shortcuts for this API to an apitest.Client.
type client struct{ apitest.Client }

func (s *server) withKey(key string) client { return client{s.anonymous.WithKey(key)} }

// clientFor returns a client that has a new API key of a principal's user.
func (s *server) clientFor(p auth.Principal, scope auth.Scope) client {
	return s.withKey(s.AddKey(p, scope))
}

// newMember creates a member, and returns a client that has a write key of theirs.
func (s *server) newMember(name string) client {
	return s.clientFor(s.AddMember(name), auth.ScopeWrite)
}

// The JSON types are declared again here, so that a change to those of the API fails a test. encoding/json matches the
// names of fields in any case.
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
		ID   int
		User string
		Key  string
	}
	listPage[T any] struct {
		Items      []T
		NextCursor string
	}
	batchResult struct {
		Link   *link
		Reused bool
		Error  *struct{ Status int }
	}
)

func linkPath(code string) string { return "/api/links/" + url.PathEscape(code) }

func keyPath(id int) string { return fmt.Sprint("/api/keys/", id) }

// create creates a link. Its URL is target unless the fields, which may be nil, have a "url".
func (c client) create(fields object) link {
	c.T.Helper()
	body := object{"url": target}
	maps.Copy(body, fields)
	return apitest.Decode[link](c.Post("/api/links", body).Expect(201))
}

// batch posts a batch, and returns one result for each link.
func (c client) batch(items ...any) []batchResult {
	c.T.Helper()
	r := c.Post("/api/links/batch", object{"links": items}).Expect(200)
	results := apitest.Decode[struct{ Results []batchResult }](r).Results
	if len(results) != len(items) {
		c.T.Fatalf("a batch of %d links has %d results", len(items), len(results))
	}
	return results
}

func (c client) getLink(code string) link {
	c.T.Helper()
	return apitest.Decode[link](c.Get(linkPath(code)).Expect(200))
}

func (c client) edit(code string, fields object) link {
	c.T.Helper()
	return apitest.Decode[link](c.Patch(linkPath(code), fields).Expect(200))
}

// listCodes returns the codes on all pages of a query such as "tag=print&limit=2", or nil if there are none.
func (c client) listCodes(query string) []string {
	c.T.Helper()
	var codes []string
	cursor := ""
	for {
		page := apitest.Decode[listPage[link]](c.Get("/api/links?" + query + "&cursor=" + cursor).Expect(200))
		for _, l := range page.Items {
			codes = append(codes, l.Code)
		}
		if page.NextCursor == "" {
			return codes
		}
		cursor = page.NextCursor
	}
}

func (c client) newKey(user, scope string) apiKey {
	c.T.Helper()
	return apitest.Decode[apiKey](c.Post("/api/keys", object{"user": user, "scope": scope}).Expect(201))
}

package shlink_test

import (
	"maps"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/code"
	"atajo/internal/core/paging"
	"atajo/internal/http/compat/shlink"
	"atajo/internal/service/links"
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
	admin     client
	anonymous client
}

func newServer(t *testing.T, site *servicetest.Site) *server {
	t.Helper()
	handler := shlink.New(shlink.Config{
		Services:   site.Services,
		CodeLength: code.MinLength,
	})
	s := &server{Site: site, anonymous: client{apitest.Client{T: t, Handler: handler}}}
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

// countLinks returns how many links there are.
func (s *server) countLinks(t *testing.T) int64 {
	t.Helper()
	found, err := s.Links.ListByOffset(t.Context(), s.Admin, links.Filter{}, paging.OffsetRequest{})
	servicetest.Check(t, err)
	return found.Total
}

const shortURLs = "/rest/v3/short-urls"

type shortURL struct{ ShortCode string }

// withLongURL returns a copy of the fields in which "longUrl" defaults to target.
func withLongURL(fields object) object {
	body := object{"longUrl": target}
	maps.Copy(body, fields)
	return body
}

// create creates a short URL. Its target is target unless the fields, which may be nil, have a "longUrl".
func (c client) create(fields object) shortURL {
	c.T.Helper()
	return apitest.Decode[shortURL](c.Post(shortURLs, withLongURL(fields)).Expect(200))
}

type problem struct {
	Type            string
	InvalidElements []string
}

// expectError expects a problem with one of Shlink's error types, whose detail contains each of the parts. It also
// expects the CORS header that lets a page of any origin read the problem.
func expectError(r apitest.Response, status int, name string, parts ...string) problem {
	r.T.Helper()
	r.ExpectProblem(status, parts...).ExpectHeader("Access-Control-Allow-Origin", "*")
	p := apitest.Decode[problem](r)
	apitest.Equal(r.T, r.Request+": the type", p.Type, "https://shlink.io/api/error/"+name)
	return p
}

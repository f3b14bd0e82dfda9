package yourls_test

import (
	"strconv"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/paging"
	"atajo/internal/http/compat/yourls"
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
	handler := yourls.New(yourls.Config{
		Services: site.Services,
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

// countLinks returns how many links there are.
func (s *server) countLinks(t *testing.T) int64 {
	t.Helper()
	found, err := s.Links.ListByOffset(t.Context(), s.Admin, links.Filter{}, paging.OffsetRequest{})
	servicetest.Check(t, err)
	return found.Total
}

const apiPath = "/yourls-api.php"

// call sends a GET with the client's key as the signature. The format is JSON unless the query sets another.
func (c client) call(query string) apitest.Response {
	c.T.Helper()
	return c.WithKey("").Get(apiPath + "?format=json&signature=" + c.Key + "&" + query)
}

// expectError expects a failure in the form of YOURLS, whose message contains the given text.
func expectError(r apitest.Response, status int, code, text string) apitest.Response {
	r.T.Helper()
	got := apitest.Decode[map[string]string](r.Expect(status))
	apitest.Contains(r.T, r.Request+": the message", got["message"], text)
	apitest.Equal(r.T, r.Request, got, map[string]string{
		"status":     "fail",
		"code":       code,
		"message":    got["message"],
		"errorCode":  strconv.Itoa(status),
		"statusCode": strconv.Itoa(status),
	})
	return r
}

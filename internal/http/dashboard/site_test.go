package dashboard

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service"
	"atajo/internal/service/accounts"
	"atajo/internal/service/domains"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

// These are target URLs for links. No test connects to them.
const (
	target      = "https://shop.example/sale"
	otherTarget = "https://other.example/page"
	thirdTarget = "https://third.example/page"
)

const (
	otherDomain  = "brand.example"
	userPassword = "correct horse battery"
	nextPassword = "another long password"
)

// site is a dashboard on real services and a real database. Its methods fail the test on an error.
type site struct {
	*servicetest.Site
	t         *testing.T
	dashboard *Dashboard
}

func newSite(t *testing.T, options ...func(*service.Config)) *site {
	t.Helper()
	return newSiteOn(t, dbtest.Open(t), options...)
}

func newSiteOn(t *testing.T, db *sqldb.DB, options ...func(*service.Config)) *site {
	t.Helper()
	services := servicetest.On(t, db, options...)
	return &site{Site: services, t: t, dashboard: New(Config{Services: services.Services})}
}

func allowAnonymous(config *service.Config) { config.AllowAnonymous = true }

// browserOf returns a browser in which a user without a password is signed in. It stores the session directly,
// because hashing a password is slow.
func (s *site) browserOf(p auth.Principal) browser {
	s.t.Helper()
	token := auth.NewToken()
	session := sqldb.Token{
		Hash:      auth.HashSecret(token),
		Purpose:   sqldb.PurposeSession,
		ExpiresAt: time.Now().Add(time.Hour),
	}
	servicetest.Check(s.t, s.DB.Tokens.Create(s.t.Context(), sqldb.Credentials{Account: p.Account}, session))
	return s.newBrowser().withCookie(sessionCookie, token)
}

// resetURL removes a user's password, and returns the one-time link that sets a new one.
func (s *site) resetURL(userName string) string {
	s.t.Helper()
	reset, err := s.Passwords.Recover(s.t.Context(), s.Admin, accounts.ResetRequest{User: userName})
	servicetest.Check(s.t, err)
	return reset.URL
}

func (s *site) setPassword(userName string) {
	s.t.Helper()
	servicetest.Check(s.t, s.Passwords.Set(s.t.Context(), s.Admin, userName, userPassword))
}

func (s *site) addOtherDomain() {
	s.t.Helper()
	_, err := s.Domains.Create(s.t.Context(), s.Admin, otherDomain, domains.Fields{})
	servicetest.Check(s.t, err)
}

func (s *site) addBlock(host string) {
	s.t.Helper()
	_, err := s.Blocks.Add(s.t.Context(), s.Admin, host)
	servicetest.Check(s.t, err)
}

// addClicks records clicks on a link, made now, and rolls them up.
func (s *site) addClicks(l *link.Link, clicks ...click.Click) {
	s.t.Helper()
	now := time.Now().Unix()
	for i := range clicks {
		clicks[i].Route = &l.Route
		clicks[i].At = now
	}
	dbtest.Record(s.t, s.DB, clicks)
	dbtest.RollUpAll(s.t, s.DB)
}

// link returns the link that has a code on the default domain.
func (s *site) link(code string) *link.Link {
	s.t.Helper()
	l, err := s.Links.Get(s.t.Context(), s.Admin, link.Ref{Code: code})
	servicetest.Check(s.t, err)
	return l
}

func (s *site) editLink(code string, fields links.Fields) {
	s.t.Helper()
	_, err := s.Links.Edit(s.t.Context(), s.Admin, link.Ref{Code: code}, fields)
	servicetest.Check(s.t, err)
}

// allLinks returns everybody's links, newest first.
func (s *site) allLinks() []*link.Link {
	s.t.Helper()
	request := links.ListRequest{Page: paging.Request{Limit: paging.MaxLimit}}
	found, err := s.Links.List(s.t.Context(), s.Admin, request)
	servicetest.Check(s.t, err)
	return found.Items
}

// codes returns the codes of allLinks.
func (s *site) codes() []string {
	s.t.Helper()
	var codes []string
	for _, l := range s.allLinks() {
		codes = append(codes, l.Code)
	}
	return codes
}

// equal reports an error unless got and want are deeply equal. The test continues.
func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// contains reports an error for each part that text lacks. The test continues.
func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q: %.500s", what, part, text)
		}
	}
}

func expectNotFound(t *testing.T, err error) {
	t.Helper()
	servicetest.WantError(t, err, errs.KindNotFound, "")
}

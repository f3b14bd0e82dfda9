package dashboard

// This file makes every kind of change through every front end. It is in this package because only its tests can
// submit the dashboard's forms.

import (
	"database/sql"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/paging"
	"atajo/internal/http/api"
	"atajo/internal/http/compat/shlink"
	"atajo/internal/http/compat/yourls"
	"atajo/internal/service/auditlog"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
	"atajo/internal/testutil/servicetest"
)

// auditedUser is a user with the means to reach every front end.
type auditedUser struct {
	principal auth.Principal // for the command line
	key       string
	browser   browser
	csrfToken string
}

func (s *site) newAuditedUser(p auth.Principal) auditedUser {
	b := s.browserOf(p)
	user := auditedUser{principal: p, key: s.AddKey(p, p.Scope), browser: b, csrfToken: b.csrfToken()}
	user.principal.FrontEnd = auth.FrontEndCLI
	return user
}

// frontEndSender returns the function that asks a front end for a change, or nil if it does not offer that change.
func (s *site) frontEndSender(frontEnd auth.FrontEnd, handler http.Handler, c auditedChange) func(auditedUser) {
	request := map[auth.FrontEnd]string{
		auth.FrontEndAPI:       c.api,
		auth.FrontEndDashboard: c.dashboard,
		auth.FrontEndShlink:    c.shlink,
		auth.FrontEndYOURLS:    c.yourls,
	}[frontEnd]
	switch {
	case frontEnd == auth.FrontEndCLI:
		return func(user auditedUser) { _ = c.call(s.t.Context(), user.principal) }
	case request == "":
		return nil
	case frontEnd == auth.FrontEndDashboard:
		if strings.HasSuffix(request, "seen=") {
			request += seenState(s.link("sale"))
		}
		path, query, _ := strings.Cut(request, " ")
		return func(user auditedUser) {
			values, err := url.ParseQuery(query + "&confirmed=&token=" + url.QueryEscape(user.csrfToken))
			servicetest.Check(s.t, err)
			user.browser.post(path, values)
		}
	default:
		method, rest, _ := strings.Cut(request, " ")
		path, body, _ := strings.Cut(rest, " ")
		client := apitest.Client{T: s.t, Handler: handler}.WithHeader("Content-Type", "application/json")
		return func(user auditedUser) {
			if frontEnd == auth.FrontEndYOURLS {
				client.Do(method, path+"&signature="+user.key, nil)
			} else {
				client.WithHeader("X-Api-Key", user.key).Do(method, path, body)
			}
		}
	}
}

// entriesAfter returns the few entries that are newer than the one with the given ID, newest first.
func (s *site) entriesAfter(id int64) []audit.Entry {
	s.t.Helper()
	page, err := s.Audit.List(s.t.Context(), s.Admin, auditlog.Filter{}, paging.Request{Limit: 3})
	servicetest.Check(s.t, err)
	return slices.DeleteFunc(page.Items, func(entry audit.Entry) bool { return entry.ID <= id })
}

func TestEveryChangeIsCommittedWithExactlyOneAuditEntry(t *testing.T) {
	t.Run("sqlite", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "atajo.db")
		s := newSiteOn(t, dbtest.OpenFile(t, path))
		s.checkAuditedChanges("sqlite", path,
			`CREATE TRIGGER broken BEFORE INSERT ON audit_events BEGIN SELECT RAISE(ABORT, 'broken'); END`,
			`DROP TRIGGER broken`)
	})
	t.Run("postgres", func(t *testing.T) {
		address := servers.Postgres(t)
		s := newSiteOn(t, dbtest.OpenPostgres(t, sqldb.Postgres{URL: address}))
		s.checkAuditedChanges("pgx", address,
			`ALTER TABLE audit_events ADD CONSTRAINT broken CHECK (FALSE) NOT VALID`,
			`ALTER TABLE audit_events DROP CONSTRAINT broken`)
	})
}

// checkAuditedChanges makes each change through each front end. The two statements break and mend the audit log.
func (s *site) checkAuditedChanges(driver, dataSource, breakLog, mendLog string) {
	t := s.t
	db, err := sql.Open(driver, dataSource)
	servicetest.Check(t, err)
	defer db.Close()
	exec := func(statement string) { servicetest.Check(t, errorOf(db.ExecContext(t.Context(), statement))) }
	admin := s.newAuditedUser(s.Admin)
	s.AddMember("bob")
	member := s.newAuditedUser(s.AddMember("eve"))

	for frontEnd, handler := range map[auth.FrontEnd]http.Handler{
		auth.FrontEndCLI:       nil,
		auth.FrontEndDashboard: s.dashboard,
		auth.FrontEndAPI:       api.New(api.Config{Services: s.Services}),
		auth.FrontEndShlink:    shlink.New(shlink.Config{Services: s.Services}),
		auth.FrontEndYOURLS:    yourls.New(yourls.Config{Services: s.Services}),
	} {
		want := audit.Actor{Name: auth.AdminName, FrontEnd: frontEnd, KeyID: 1}
		if frontEnd == auth.FrontEndCLI || frontEnd == auth.FrontEndDashboard {
			want.KeyID = 0
		}
		if frontEnd == auth.FrontEndCLI {
			want.Name = audit.CommandLineActor
		}
		for _, c := range s.auditedChanges() {
			send := s.frontEndSender(frontEnd, handler, c)
			if send == nil {
				servicetest.Check(t, c.call(t.Context(), admin.principal))
				continue
			}
			lastID := s.entriesAfter(0)[0].ID
			if c.action != audit.LinkCreated {
				send(member) // This is refused.
			}
			// If the change were committed without its entry, the next attempt would have nothing to do.
			exec(breakLog)
			send(admin)
			exec(mendLog)
			send(admin)
			if c.action != audit.LinkClicksErased {
				send(admin) // This is refused, or changes nothing.
			}

			entries := s.entriesAfter(lastID)
			if len(entries) != 1 {
				t.Fatalf("%s through %s gives the entries %+v", c.action, frontEnd, entries)
			}
			equal(t, "the entry", []any{entries[0].Action, entries[0].Subject, entries[0].Actor},
				[]any{c.action, c.subject, want})
		}
	}
}

package transfer_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/code"
	"atajo/internal/core/link"
	"atajo/internal/service"
	"atajo/internal/service/links"
	"atajo/internal/service/transfer"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func says(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q lacks %q", got, part)
		}
	}
}

// site is an installation with an admin.
type site struct {
	*service.Services
	t     *testing.T
	store *sqldb.DB
	admin auth.Principal
}

func newSite(t *testing.T) *site { return siteOn(t, dbtest.Open(t)) }

func siteOn(t *testing.T, s *sqldb.DB) *site {
	m := must(service.New(t.Context(), service.Config{DB: s, BaseURL: link.BaseURL{Scheme: "https", Domain: "go.example"}, CodeLength: code.MinLength}))
	return &site{Services: m, t: t, store: s, admin: auth.Operator(must(s.Users.Create(t.Context(), auth.AdminName, auth.RoleAdmin)))}
}

func filesOf(content string) []transfer.File {
	return []transfer.File{{Content: strings.NewReader(content), Size: int64(len(content))}}
}

func (s *site) try(file string, o transfer.Options) (transfer.Report, error) {
	return s.Transfer.Import(s.t.Context(), s.admin, filesOf(file), o)
}

func (s *site) add(file string) transfer.Report { return s.addWith(file, transfer.Options{}) }

func (s *site) addWith(file string, o transfer.Options) transfer.Report {
	s.t.Helper()
	report, err := s.try(file, o)
	if err != nil {
		s.t.Fatal(err)
	}
	return report
}

func (s *site) export(c auth.Principal, format transfer.Format) string {
	s.t.Helper()
	var b strings.Builder
	if err := s.Transfer.Export(s.t.Context(), c, &b, format); err != nil {
		s.t.Fatal(err)
	}
	return b.String()
}

func (s *site) dump() string { return s.export(s.admin, transfer.JSONLines) }

// lines returns the export by code.
func (s *site) lines() map[string]map[string]any {
	lines := map[string]map[string]any{}
	for text := range strings.Lines(s.dump()) {
		var line map[string]any
		if err := json.Unmarshal([]byte(text), &line); err != nil {
			s.t.Fatal(err)
		}
		if code, ok := line["code"].(string); ok {
			lines[code] = line
		}
	}
	return lines
}

func (s *site) link(code string) *link.Link {
	s.t.Helper()
	l, err := s.Links.Get(s.t.Context(), s.admin, link.Ref{Code: code})
	if err != nil {
		s.t.Fatalf("%s: %v", code, err)
	}
	return l
}

func (s *site) member(name string) auth.Principal {
	return auth.NewPrincipal(must(s.Users.Create(s.t.Context(), s.admin, name, auth.RoleMember)), auth.ScopeWrite)
}

func (s *site) alias(c auth.Principal, alias, domain string, f links.Fields) *link.Link {
	if f.URL == nil {
		f.URL = new("https://example.com/" + alias)
	}
	return must(s.Links.Create(s.t.Context(), c, links.CreateRequest{Alias: &alias, Domain: domain, Fields: f}))
}

func (s *site) remove(domain, code string) {
	s.t.Helper()
	if err := s.Links.Delete(s.t.Context(), s.admin, link.Ref{Domain: domain, Code: code}); err != nil {
		s.t.Fatal(err)
	}
}

// counts returns created, unchanged and failed.
func counts(r transfer.Report) [3]int { return [3]int{r.Created, r.Unchanged, r.Failed} }

func linesOf(notes []transfer.Note) (lines []int) {
	for _, note := range notes {
		lines = append(lines, note.Line)
	}
	return lines
}

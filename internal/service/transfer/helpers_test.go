package transfer_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service"
	"atajo/internal/service/accounts"
	"atajo/internal/service/domains"
	"atajo/internal/service/links"
	"atajo/internal/service/transfer"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/servicetest"
)

// site adds importing and exporting to a servicetest.Site. Its methods act as the admin unless they take a
// principal. Those that return no error fail the test on one.
type site struct {
	*servicetest.Site
	t *testing.T
}

func newSite(t *testing.T) *site {
	t.Helper()
	return &site{Site: servicetest.New(t), t: t}
}

func newSiteOn(t *testing.T, db *sqldb.DB, options ...func(*service.Config)) *site {
	t.Helper()
	return &site{Site: servicetest.On(t, db, options...), t: t}
}

func oneFile(content string) []transfer.File {
	return []transfer.File{{Content: strings.NewReader(content), Size: int64(len(content))}}
}

func (s *site) tryImport(file string, options transfer.Options) (transfer.Report, error) {
	return s.Transfer.Import(s.t.Context(), s.Admin, oneFile(file), options)
}

func (s *site) importFile(file string) transfer.Report {
	s.t.Helper()
	return s.importWith(file, transfer.Options{})
}

func (s *site) importWith(file string, options transfer.Options) transfer.Report {
	s.t.Helper()
	report, err := s.tryImport(file, options)
	servicetest.Check(s.t, err)
	return report
}

func (s *site) importAs(p auth.Principal, file string, options transfer.Options) transfer.Report {
	s.t.Helper()
	report, err := s.Transfer.Import(s.t.Context(), p, oneFile(file), options)
	servicetest.Check(s.t, err)
	return report
}

// importAfterDryRun checks that a dry run changes nothing and has the report of the import that follows it.
func (s *site) importAfterDryRun(p auth.Principal, file string) transfer.Report {
	s.t.Helper()
	before := s.exportAll()
	dryRun := s.importAs(p, file, transfer.Options{DryRun: true})
	wantEqual(s.t, "the export after a dry run", s.exportAll(), before)

	report := s.importAs(p, file, transfer.Options{})
	dryRun.DryRun = false
	dryRun.FirstRows = nil
	wantEqual(s.t, "the dry run's report", dryRun, report)
	return report
}

func (s *site) export(p auth.Principal, format transfer.Format) string {
	s.t.Helper()
	return s.exportOf(p, "", format)
}

func (s *site) exportOf(p auth.Principal, owner string, format transfer.Format) string {
	s.t.Helper()
	export, err := s.Transfer.Export(s.t.Context(), p, owner, format)
	servicetest.Check(s.t, err)
	defer export.Close()
	var file strings.Builder
	servicetest.Check(s.t, export.Stream(s.t.Context(), &file))
	return file.String()
}

// exportAll returns the whole installation as JSON Lines.
func (s *site) exportAll() string {
	s.t.Helper()
	return s.export(s.Admin, transfer.JSONLines)
}

// exportedLinks returns the properties of each link in exportAll, by its code.
func (s *site) exportedLinks() map[string]map[string]any {
	s.t.Helper()
	byCode := map[string]map[string]any{}
	for line := range strings.Lines(s.exportAll()) {
		var properties map[string]any
		servicetest.Check(s.t, json.Unmarshal([]byte(line), &properties))
		if code, ok := properties["code"].(string); ok {
			byCode[code] = properties
		}
	}
	return byCode
}

func (s *site) getLink(code string) *link.Link {
	s.t.Helper()
	l, err := s.Links.Get(s.t.Context(), s.Admin, link.Ref{Code: code})
	if err != nil {
		s.t.Fatalf("%s: %v", code, err)
	}
	return l
}

// createAlias tries to create a link with an alias on a domain. The target defaults as it does in AddLink.
func (s *site) createAlias(p auth.Principal, domain, alias string, fields links.Fields) (*link.Link, error) {
	if fields.URL == nil {
		fields.URL = new("https://example.com/" + alias)
	}
	return s.Links.Create(s.t.Context(), p, links.CreateRequest{Alias: &alias, Domain: domain, Fields: fields})
}

func (s *site) deleteLink(domain, code string) {
	s.t.Helper()
	servicetest.Check(s.t, s.Links.Delete(s.t.Context(), s.Admin, link.Ref{Domain: domain, Code: code}))
}

func (s *site) addDomain(name string, fields domains.Fields) {
	s.t.Helper()
	_, err := s.Domains.Create(s.t.Context(), s.Admin, name, fields)
	servicetest.Check(s.t, err)
}

func (s *site) blockSpamHost() {
	s.t.Helper()
	_, err := s.Blocks.Add(s.t.Context(), s.Admin, "spam.example")
	servicetest.Check(s.t, err)
}

func (s *site) suspendUser(name string) {
	s.t.Helper()
	_, err := s.Users.Edit(s.t.Context(), s.Admin, name, accounts.UserFields{Suspended: new(true)})
	servicetest.Check(s.t, err)
}

// counts holds the three main counts of a Report.
type counts struct{ created, unchanged, failed int }

func countsOf(r transfer.Report) counts {
	return counts{created: r.Created, unchanged: r.Unchanged, failed: r.Failed}
}

func lineNumbers(notes []transfer.Note) []int {
	var lines []int
	for _, note := range notes {
		lines = append(lines, note.Line)
	}
	return lines
}

func messages(notes []transfer.Note) string {
	var all []string
	for _, note := range notes {
		all = append(all, note.Message)
	}
	return strings.Join(all, "\n")
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func wantContains(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q does not contain %q", got, part)
		}
	}
}

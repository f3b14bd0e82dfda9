package transfer_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"atajo/internal/core/errs"
	"atajo/internal/service/importer"
	"atajo/internal/service/links"
	"atajo/internal/service/transfer"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

// expectedImport is an entry of testdata/expected.json, which says what importing each of the other files must do.
type expectedImport struct {
	Links       map[string]map[string]any // some properties of each link's exported line, by code
	Generated   int                       // the number of further links, which get new codes
	FailedLines []int
}

func readTestdata(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	servicetest.Check(t, err)
	return content
}

func TestOtherShortenersFilesAreImportedExactlyOnce(t *testing.T) {
	var expected map[string]expectedImport
	servicetest.Check(t, json.Unmarshal(readTestdata(t, "expected.json"), &expected))
	for name, want := range expected {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			file := string(readTestdata(t, name))
			linkCount := len(want.Links) + want.Generated
			failed := len(want.FailedLines)

			report := s.importFile(file)
			wantEqual(t, "counts", countsOf(report), counts{created: linkCount, failed: failed})
			wantEqual(t, "failed lines", lineNumbers(report.Errors), want.FailedLines)
			second := s.importFile(file)
			wantEqual(t, "counts of a second import", countsOf(second), counts{unchanged: linkCount, failed: failed})

			exported := s.exportedLinks()
			wantEqual(t, "links", len(exported), linkCount)
			for code, properties := range want.Links {
				wantProperties(t, code, exported[code], properties)
			}
		})
	}
}

// wantProperties checks that an exported line has the wanted properties. Its tags may be in any order.
func wantProperties(t *testing.T, code string, line, want map[string]any) {
	t.Helper()
	if tags, ok := line["tags"].([]any); ok {
		slices.SortFunc(tags, func(a, b any) int { return strings.Compare(a.(string), b.(string)) })
	}
	for name, value := range want {
		if value == 0.0 { // An export omits a number that is 0.
			value = nil
		}
		wantEqual(t, code+" "+name, line[name], value)
	}
}

// fileWithConflicts returns a file whose rows conflict with the links that the dry-run test creates, and with each
// other. It is longer than a batch, so that its last rows conflict with rows that have already been stored.
func fileWithConflicts() string {
	var file strings.Builder
	file.WriteString(`code,url,domain
SALE,https://example.com/shadow,
Sale,https://example.com/Sale,
mine,https://example.com/back,
hers,https://example.com/stolen,
spam,https://spam.example/,
a,https://example.com/a,old.example
loop,https://old.example/other,
,https://example.com/known,
,https://example.com/new,
first,https://example.com/1,
`)
	for i := range importer.BatchSize {
		fmt.Fprintf(&file, "filler%d,https://example.com/,\n", i)
	}
	file.WriteString("first,https://example.com/2,\nFirst,https://example.com/3,\n,https://example.com/new,\n")
	return file.String()
}

func TestDryRunReportsWhatARealRunDoesAndChangesNothing(t *testing.T) {
	file := fileWithConflicts()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := newSiteOn(t, db)
		s.AddLink(s.Admin, "Sale", links.Fields{})
		s.AddLink(s.Admin, "mine", links.Fields{})
		s.AddLink(s.AddMember("ana"), "hers", links.Fields{})
		s.deleteLink("", "mine")
		s.deleteLink("", "hers")
		s.blockSpamHost()
		s.importFile("https://example.com/known")

		exportBefore := s.exportAll()
		dryRun := s.importWith(file, transfer.Options{DryRun: true, KeepDomains: true})
		wantEqual(t, "the export after a dry run", s.exportAll(), exportBefore)

		feedBefore, err := db.Feed.RecentChanges(t.Context(), 1)
		servicetest.Check(t, err)
		report := s.importWith(file, transfer.Options{KeepDomains: true})
		feedAfter, err := db.Feed.RecentChanges(t.Context(), 1)
		servicetest.Check(t, err)

		dryRun.DryRun = false
		dryRun.FirstRows = nil
		wantEqual(t, "the dry run's report", dryRun, report)
		wantEqual(t, "counts", countsOf(report), counts{created: importer.BatchSize + 5, unchanged: 3, failed: 5})
		wantEqual(t, "failed lines", lineNumbers(report.Errors), []int{2, 5, 6, 8, importer.BatchSize + 12})
		wantEqual(t, "lines with warnings", lineNumbers(report.Warnings), []int{4})
		// The feed gains one change for the deleted code that is reused, a marker for the new domain, and one for
		// each of the two batches.
		wantEqual(t, "changes in the feed", feedAfter.Head-feedBefore.Head, 4)
		wantEqual(t, "the target of the existing alias", s.getLink("SALE").URL, "https://example.com/Sale")
	})
}

func TestRowsWithoutACodeAreDistinctIfAnyOptionDiffers(t *testing.T) {
	const file = `url,expired url,forward query,locked,split
https://example.com/,,,,
https://example.com/,https://example.com/over,,,
https://example.com/,,true,,
https://example.com/,,,true,
https://example.com/,,,,"[{""url"": ""https://example.com/b"", ""weight"": 1}]"
`
	s := newSite(t)
	wantEqual(t, "counts of the first import", countsOf(s.importFile(file)), counts{created: 5})
	wantEqual(t, "counts of the second import", countsOf(s.importFile(file)), counts{unchanged: 5})
}

func TestImportOverADeletedAliasStillMatchesInAnyCase(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := newSiteOn(t, db)
		s.AddLink(s.AddMember("ana"), "Promo", links.Fields{})
		s.deleteLink("", "promo")

		report := s.importWith("code,url\nPromo,https://example.com/back", transfer.Options{Owner: "ana"})
		wantEqual(t, "counts", countsOf(report), counts{created: 1})
		wantEqual(t, "the target in another case", s.getLink("PROMO").URL, "https://example.com/back")
		_, err := s.createAlias(s.AddMember("bob"), "", "promo", links.Fields{})
		wantEqual(t, "another user takes the alias", errs.KindOf(err), errs.KindConflict)
	})
}

func TestSettingsThatAffectExistingLinksCauseWarnings(t *testing.T) {
	const file = `{"atajo": 1, "type": "blockedHost", "host": "example.com"}
{"atajo": 1, "type": "domain", "rootUrl": "https://example.org/"}
`
	s := newSite(t)
	s.AddLink(s.Admin, "sale", links.Fields{})
	for _, dryRun := range []bool{true, false} {
		report := s.importWith(file, transfer.Options{DryRun: dryRun})
		wantContains(t, messages(report.Warnings), "example.com is now blocked", "go.example now has")
	}
	wantEqual(t, "warnings of a second import", len(s.importFile(file).Warnings), 0)
}

func TestImportIsOnlyForAnOwnerWhoExists(t *testing.T) {
	s := newSite(t)
	s.AddMember("ana")
	_, err := s.tryImport("https://example.com/,a", transfer.Options{Owner: "bob"})
	wantEqual(t, "an import for an unknown owner", errs.KindOf(err), errs.KindInvalid)

	s.importWith("https://example.com/,a", transfer.Options{Owner: "ANA"})
	wantEqual(t, "the owner", s.getLink("a").OwnerName, "ana")
}

package transfer_test

import (
	"strings"
	"testing"

	"atajo/internal/service/transfer"
)

func TestEveryFailedRowIsCountedAndPassedToOnNoteBeyondMaxNotes(t *testing.T) {
	const rows = transfer.MaxNotes + 5
	notes := 0
	options := transfer.Options{OnNote: func(transfer.Note, bool) { notes++ }}
	report := newSite(t).importWith("code,url\n"+strings.Repeat("a,nowhere\n", rows), options)
	wantEqual(t, "failed rows", report.Failed, rows)
	wantEqual(t, "calls of OnNote", notes, rows)
	wantEqual(t, "errors in the report", len(report.Errors), transfer.MaxNotes)
}

func TestReportNamesWhatIsNotImported(t *testing.T) {
	s := newSite(t)
	report := s.importFile("url,title,notes,owner,colour,code\nhttps://example.com/,a,b,ana,red,x")
	wantEqual(t, "ignored columns", report.IgnoredColumns, []string{"notes", "owner", "colour"})

	report = s.importFile(`["https://example.com/", "faq"]`)
	wantContains(t, messages(report.Errors), `"faq" must begin with`)

	report = s.importFile("https://a.example/\nhttps://b.example/\nLinks\nhttps://c.example/")
	wantEqual(t, "counts of a list with a heading in it", countsOf(report), counts{created: 3, failed: 1})
}

func TestReportDescribesColumnsButShowsNoPassword(t *testing.T) {
	const file = "slug,url,Password,x y\na,https://t.example/,hunter2,"
	report := newSite(t).importWith(file, transfer.Options{DryRun: true})
	wantEqual(t, "columns", report.Columns, []transfer.Column{
		{Number: 1, Name: "slug", Field: "code", Example: "a"},
		{Number: 2, Name: "url", Field: "target", Example: "https://t.example/"},
		{Number: 3, Name: "Password", Field: "password"},
		{Number: 4, Name: "x y", Field: "ignore"},
	})
	wantEqual(t, "first rows", report.FirstRows, []transfer.Preview{
		{Line: 2, Code: "a", URL: "https://t.example/", Disabled: true},
	})
}

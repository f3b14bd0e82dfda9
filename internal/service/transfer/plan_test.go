package transfer_test

import (
	"fmt"
	"strings"
	"testing"

	"atajo/internal/core/errs"
	"atajo/internal/service/transfer"
	"atajo/internal/testutil/servicetest"
)

// minuteLayout formats a time in the test cases.
const minuteLayout = "2006-01-02 15:04"

func TestOrderOfDayAndMonthIsDecidedByTheWholeColumn(t *testing.T) {
	tests := []struct {
		name        string
		first, last string // the cells "created" and "expires" of the two rows
		options     transfer.Options
		wantCreated string // of the first row
		wantError   string
	}{
		{name: "by a later row", first: "03/04/2024,", last: "25/04/2024,", wantCreated: "2024-04-03 00:00"},
		{
			name:        "by a later row, against the option",
			first:       "03/04/2024,",
			last:        "4/25/24,",
			options:     transfer.Options{DateOrder: "day-first"},
			wantCreated: "2024-03-04 00:00",
		},
		{name: "by another column", first: "03/04/2024,", last: ",25/04/2099", wantCreated: "2024-04-03 00:00"},
		{name: "by the dots", first: "03.04.2024,", last: ",", wantCreated: "2024-04-03 00:00"},
		{name: "day and month are equal", first: "04/04/2024,", last: ",", wantCreated: "2024-04-04 00:00"},
		{
			name:        "by the option, in a time zone",
			first:       "03/04/2024 1:30 PM,",
			last:        ",",
			options:     transfer.Options{DateOrder: "month-first", TimeZone: "America/New_York"},
			wantCreated: "2024-03-04 18:30",
		},
		{
			name:      "ambiguous dates",
			first:     "03/04/2024,",
			last:      "05/06/2024,",
			wantError: `dateOrder: the date "03/04/2024" on line 2 is ambiguous`,
		},
		{name: "both orders", first: "25/04/2024,", last: "04/25/2024,", wantError: "dateOrder: the dates disagree"},
		{
			name:      "unknown time zone",
			first:     ",",
			last:      ",",
			options:   transfer.Options{TimeZone: "Mars"},
			wantError: `timeZone: "Mars"`,
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s := newSite(t)
			file := fmt.Sprintf("code,url,created,expires\na,https://example.com/,%s\nb,https://example.com/,%s",
				test.first, test.last)
			_, err := s.tryImport(file, test.options)
			if test.wantError != "" {
				servicetest.WantError(t, err, errs.KindInvalid, test.wantError)
				wantEqual(t, "the export after a rejected import", s.exportAll(), "")
				return
			}
			servicetest.Check(t, err)
			wantEqual(t, "createdAt", s.getLink("a").CreatedAt.Format(minuteLayout), test.wantCreated)
		})
	}
}

func TestLinkToAnotherRowGetsThatRowsTarget(t *testing.T) {
	tests := []struct{ name, file, want string }{
		{
			"two hops",
			"code,url\na,@go.example/b\nb,@go.example/c\nc,@t.example/",
			"a>t.example/ b>t.example/ c>t.example/",
		},
		{
			"on the old host",
			"short url,url\n@s.example/b,@t.example/\n@s.example/a,http://s.example/b/",
			"a>t.example/ b>t.example/",
		},
		{"a bare path", "/a /b\n/b @t.example/", "a>t.example/ b>t.example/"},
		{"an unrelated host", "code,url\na,@other.example/b\nb,@t.example/", "a>other.example/b b>t.example/"},
		{"a loop", "code,url\na,@go.example/b\nb,@go.example/a", "!2 !3"},
		{"a restricted link", "code,url,password\na,@go.example/b,\nb,@t.example/,secret", "b>t.example/ !2"},
		{"its own old address", "old url,new url\nhttp://t.example/a,@t.example/a", "a>t.example/a"},
	}
	for _, test := range tests {
		wantEqual(t, test.name, importSummary(t, test.file, transfer.Options{}), test.want)
	}
}

func TestRedirectChainIsFoundAmongMoreHostsThanAColumnLists(t *testing.T) {
	var file strings.Builder
	file.WriteString("code,url\n")
	for i := range 1100 {
		fmt.Fprintf(&file, "c%d,https://site%[1]d.example/\n", i)
	}
	file.WriteString("last,@go.example/c7")
	wantContains(t, importSummary(t, file.String(), transfer.Options{}), "last>site7.example/")
}

func TestRedirectChainDoesNotSkipAConfirmationPage(t *testing.T) {
	s := newSite(t)
	s.importFile("short url,url,confirm\ns.example/a,https://s.example/b,\ns.example/b,https://t.example/,yes")
	wantEqual(t, "confirm", s.getLink("b").Opts().Confirm, true)
	wantEqual(t, "the target", s.getLink("a").URL, "https://s.example/b")
}

func TestLinkWhoseChainWasNotCollapsedEarlierIsUnchanged(t *testing.T) {
	s := newSite(t)
	// This file does not say that s.example is the old host, so the link "a" keeps its target.
	s.importFile("code,url\na,https://s.example/b\nb,https://t.example/")
	report := s.importFile("short url,url\ns.example/a,https://s.example/b\ns.example/b,https://t.example/")
	wantEqual(t, "counts", countsOf(report), counts{unchanged: 2})
}

func TestOnePageOfALongerResponseIsIncomplete(t *testing.T) {
	const records = `[{"shortCode": "a", "longUrl": "https://t.example/"}]`
	for file, wantWarning := range map[string]string{
		`{"shortUrls": {"data": ` + records + `, "pagination": {"totalItems": 1234}}}`: "1 of 1234",
		`{"links": ` + records + `, "pagination": {"next": "https://api.example/2"}}`:  "a next page",
		`{"total": 1, "data": ` + records + `}`:                                        "",
		`{"links": ` + records + `, "pagination": {"next": ""}}`:                       "",
	} {
		report := newSite(t).importFile(file)
		wantEqual(t, file+": created", report.Created, 1)
		wantEqual(t, file+": incomplete", report.Incomplete, wantWarning != "")
		wantEqual(t, file+": has warnings", len(report.Warnings) > 0, wantWarning != "")
		wantContains(t, messages(report.Warnings), wantWarning)
	}
}

package transfer_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/importer"
	"atajo/internal/service/links"
	"atajo/internal/service/transfer"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestOtherProductsFilesComeInAndOnlyOnce(t *testing.T) {
	var cases map[string]struct {
		Links       map[string]map[string]any
		Generated   int
		FailedLines []int
	}
	must(0, json.Unmarshal(must(os.ReadFile("testdata/expected.json")), &cases))
	for name, want := range cases {
		t.Run(name, func(t *testing.T) {
			s, file := newSite(t), string(must(os.ReadFile("testdata/"+name)))
			links, failed := len(want.Links)+want.Generated, len(want.FailedLines)
			report := s.add(file)
			equal(t, "counts", counts(report), [3]int{links, 0, failed})
			equal(t, "failed lines", linesOf(report.Errors), want.FailedLines)
			equal(t, "a second run", counts(s.add(file)), [3]int{0, links, failed})

			lines := s.lines()
			equal(t, "links", len(lines), links)
			for code, fields := range want.Links {
				if tags, ok := lines[code]["tags"].([]any); ok {
					slices.SortFunc(tags, func(a, b any) int { return strings.Compare(a.(string), b.(string)) })
				}
				for field, value := range fields {
					if value == 0.0 { // an export leaves it out
						value = nil
					}
					equal(t, code+" "+field, lines[code][field], value)
				}
			}
		})
	}
}

func TestDryRunReportsWhatARealRunDoesAndChangesNothing(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := siteOn(t, db)
		s.alias(s.admin, "Sale", "", links.Fields{})
		s.alias(s.admin, "mine", "", links.Fields{})
		s.alias(s.member("ana"), "hers", "", links.Fields{})
		s.remove("", "mine")
		s.remove("", "hers")
		must(s.Blocks.Add(t.Context(), s.admin, "spam.example"))
		s.add("https://example.com/known")

		file := `code,url,domain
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
`
		for i := range importer.BatchSize { // so that the rest meets an earlier batch
			file += fmt.Sprintf("filler%d,https://example.com/,\n", i)
		}
		file += "first,https://example.com/2,\nFirst,https://example.com/3,\n,https://example.com/new,\n"

		before := s.dump()
		dry := s.addWith(file, transfer.Options{DryRun: true, KeepDomains: true})
		equal(t, "the export after a dry run", s.dump(), before)
		head := must(db.Feed.RecentChanges(t.Context(), 1)).Head
		report := s.addWith(file, transfer.Options{KeepDomains: true})
		dry.DryRun, dry.FirstRows = false, nil
		equal(t, "the dry run's report", dry, report)
		equal(t, "counts", counts(report), [3]int{importer.BatchSize + 5, 3, 5})
		equal(t, "failed lines", linesOf(report.Errors), []int{2, 5, 6, 8, importer.BatchSize + 12})
		equal(t, "warned lines", linesOf(report.Warnings), []int{4})
		equal(t, "changes: the revived code, and a marker for each batch", must(db.Feed.RecentChanges(t.Context(), 1)).Head-head, 3)
		equal(t, "the alias", s.link("SALE").URL, "https://example.com/Sale")
	})
}

func TestRestrictionsAreKeptOrTheLinkIsDisabledWithAWarning(t *testing.T) {
	s := newSite(t)
	for i, c := range []struct {
		columns, cells string
		status         link.Status
		warning        string
	}{
		{"Password", "hunter2", link.StatusDisabled, "password"},
		{"Password", "FALSE", link.StatusActive, ""},
		{"Link password", "hunter2", link.StatusDisabled, "password"},
		{"passwordEnabled", "false", link.StatusActive, ""},
		{"Disabled by admin", "yes", link.StatusDisabled, "Disabled by admin"},
		{"Archived", "true", link.StatusDisabled, "Archived"},
		{"banned,archived", "1,0", link.StatusDisabled, "banned"},
		{"Is active", "no", link.StatusDisabled, "Is active"},
		{"Status", "Quarantined", link.StatusDisabled, "Quarantined"},
		{"Status", "ACTIVE.", link.StatusActive, ""},
		{"Expiry date", "2020-01-01", link.StatusExpired, ""},
		{"validSince", "2099-01-01", link.StatusScheduled, ""},
		{"maxVisits,visits", "5,5", link.StatusExhausted, ""},
		{"maxVisits,visits", "5,4", link.StatusActive, ""},
		{"iphoneURL", "https://example.com/ios", link.StatusActive, "does not carry over"},
		{"Limited to", "staff", link.StatusDisabled, "Limited to"},
		{"Expire", "2020-01-01", link.StatusExpired, ""},
		{"Valid to", "2020-01-01", link.StatusExpired, ""},
		{"Expired", "yes", link.StatusDisabled, "Expired"},
		{"maxVisits", "0", link.StatusDisabled, "allows no visit"},
		{"Max clicks", "0", link.StatusActive, "no limit"},
		{"Maximum number of uses,clicks", "2,2", link.StatusExhausted, ""},
		{"Clicks left", "0", link.StatusDisabled, "no clicks left"},
		{"HTTP status", "410", link.StatusDisabled, "410"},
	} {
		code := fmt.Sprint("c", i)
		report := s.add(fmt.Sprintf("code,url,%s\n%s,https://example.com/,%s", c.columns, code, c.cells))
		equal(t, c.columns+" "+c.cells, s.Links.Status(s.link(code)), c.status)
		equal(t, c.columns+" warns", len(report.Warnings) > 0, c.warning != "")
		says(t, fmt.Sprint(report.Warnings), c.warning)
	}
	says(t, fmt.Sprint(s.add("code,url,expires\nc1,https://example.com/,2030-01-01").Warnings), "stays as it is", "expiry")
	says(t, fmt.Sprint(s.add("code,url,expires\nlater,https://example.com/,next week").Errors), "next week")
}

func TestDayAndMonthAreSettledByTheWholeColumn(t *testing.T) {
	const header = "code,url,created,expires\n"
	for _, c := range []struct {
		first, last string
		options     transfer.Options
		want        string
	}{
		{"03/04/2024,", "25/04/2024,", transfer.Options{}, "2024-04-03 00:00"},
		{"03/04/2024,", "4/25/24,", transfer.Options{DateOrder: "day-first"}, "2024-03-04 00:00"},
		{"03/04/2024,", ",25/04/2099", transfer.Options{}, "2024-04-03 00:00"},
		{"03.04.2024,", ",", transfer.Options{}, "2024-04-03 00:00"},
		{"04/04/2024,", ",", transfer.Options{}, "2024-04-04 00:00"},
		{"03/04/2024 1:30 PM,", ",", transfer.Options{DateOrder: "month-first", TimeZone: "America/New_York"}, "2024-03-04 18:30"},
		{"03/04/2024,", "05/06/2024,", transfer.Options{}, `dateOrder: the date "03/04/2024" on line 2 is ambiguous`},
		{"25/04/2024,", "04/25/2024,", transfer.Options{}, "dateOrder: the dates disagree"},
		{",", ",", transfer.Options{TimeZone: "Mars"}, `timeZone: "Mars"`},
	} {
		s := newSite(t)
		if _, err := s.try(header+"a,https://example.com/,"+c.first+"\nb,https://example.com/,"+c.last, c.options); err != nil {
			says(t, err.Error(), c.want)
			equal(t, "links after a refusal", s.dump(), "")
		} else {
			equal(t, c.first, s.link("a").CreatedAt.Format("2006-01-02 15:04"), c.want)
		}
	}
}

func TestEveryFailedRowIsCountedAndToldThoughTheReportIsBounded(t *testing.T) {
	const rows = transfer.MaxNotes + 5
	told := 0
	report := newSite(t).addWith("code,url\n"+strings.Repeat("a,nowhere\n", rows), transfer.Options{OnNote: func(transfer.Note, bool) { told++ }})
	equal(t, "failed, told and kept", []int{report.Failed, told, len(report.Errors)}, []int{rows, rows, transfer.MaxNotes})
}

func TestColumnsAreFoundInEveryShape(t *testing.T) {
	for _, file := range []string{
		"Long URL;Tags;Domain;Short code;Title\nhttps://example.com/a;;;007;",
		"Bitlink,Custom Bitlink,Long URL,Clicks\nbit.ly/007,,https://example.com/a,0",
		"Short URL,Original URL,path\nhttps://s.example/007,https://example.com/a,7",
		"Destination (required),URL\nhttps://example.com/a,s.example/007",
		"slug,link\n\"=\"\"007\"\"\",https://example.com/a",
		"007\thttps://example.com/a",
		"URL (short),URL (long)\nhttps://s.example/007,https://example.com/a",
		"Link [original],Link [short]\nhttps://example.com/a,https://s.example/007",
		"code,alias,url\n,007,https://example.com/a",
		`[{"code": "007", "url": "https://example.com/a", "links": []}]`,
		`[{"code": "007", "url": "https://example.com/a", "links": [{"rel": "self", "href": "https://api.example/1"}]}]`,
		`{"shortUrls": {"data": [{"shortCode": "007", "longUrl": "https://example.com/a", "meta": {"validUntil": null}}], "pagination": {}}}`,
		`{"links": {"link_1": {"shorturl": "https://s.example/007", "url": "https://example.com/a"}}, "stats": {"total_links": "1"}}`,
		`[{"type": "header"}, {"type": "table", "data": [{"keyword": "007", "url": "https://example.com/a"}]}]`,
		`{"007": {"url": "https://example.com/a"}}`,
		`{"key": "007", "url": "https://example.com/a", "tags": [{"name": "x"}], "webhooks": [{"url": "https://example.com/hook"}]}`,
	} {
		s := newSite(t)
		equal(t, file, counts(s.add(file)), [3]int{1, 0, 0})
		equal(t, file, s.lines()["007"]["url"], any("https://example.com/a"))
	}
}

func TestWhatCannotComeInIsNamed(t *testing.T) {
	for file, want := range map[string]string{
		"url,title,notes,owner,colour,code\nhttps://example.com/,a,b,ana,red,x": "[notes owner colour]",
		`["https://example.com/", "faq"]`:                                       `"faq" must begin with`,
		"https://a.example/\nhttps://b.example/\nLinks\nhttps://c.example/":     "Created:3 Unchanged:0 Failed:1",
	} {
		report, err := newSite(t).try(file, transfer.Options{})
		says(t, fmt.Sprintf("%+v %v", report, err), want)
	}
}

func TestRowsWithoutACodeStayApartIfAnyOptionDiffers(t *testing.T) {
	const file = `url,expired url,forward query,locked,split
https://example.com/,,,,
https://example.com/,https://example.com/over,,,
https://example.com/,,true,,
https://example.com/,,,true,
https://example.com/,,,,"[{""url"": ""https://example.com/b"", ""weight"": 1}]"
`
	s := newSite(t)
	equal(t, "the first run", counts(s.add(file)), [3]int{5, 0, 0})
	equal(t, "the second", counts(s.add(file)), [3]int{0, 5, 0})
}

func TestRevivedAliasKeepsAllItsSpellings(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := siteOn(t, db)
		s.alias(s.member("ana"), "Promo", "", links.Fields{})
		s.remove("", "promo")
		equal(t, "counts", counts(s.addWith("code,url\nPromo,https://example.com/back", transfer.Options{Owner: "ana"})), [3]int{1, 0, 0})
		equal(t, "in another case", s.link("PROMO").URL, "https://example.com/back")
		_, err := s.Links.Create(t.Context(), s.member("bob"), links.CreateRequest{Alias: new("promo"), Fields: links.Fields{URL: new("https://example.com/")}})
		equal(t, "another user takes it", errs.KindOf(err), errs.KindConflict)
	})
}

func TestSettingsThatAffectExistingLinksAreWarnedOf(t *testing.T) {
	const file = `{"atajo": 1, "type": "blockedHost", "host": "example.com"}
{"atajo": 1, "type": "domain", "rootUrl": "https://example.org/"}
`
	s := newSite(t)
	s.alias(s.admin, "sale", "", links.Fields{})
	for _, dry := range []bool{true, false} {
		says(t, fmt.Sprint(s.addWith(file, transfer.Options{DryRun: dry}).Warnings), "example.com is now blocked", "go.example now has")
	}
	equal(t, "warnings of a second run", len(s.add(file).Warnings), 0)
}

func TestOnlyAnAdminImportsAndOnlyForAUserWhoExists(t *testing.T) {
	s := newSite(t)
	ana := s.member("ana")
	_, err := s.Transfer.Import(t.Context(), ana, filesOf("x"), transfer.Options{})
	equal(t, "a member", errs.KindOf(err), errs.KindForbidden)
	_, err = s.try("https://example.com/,a", transfer.Options{Owner: "bob"})
	equal(t, "an unknown owner", errs.KindOf(err), errs.KindInvalid)
	s.addWith("https://example.com/,a", transfer.Options{Owner: "ANA"})
	equal(t, "the owner", s.link("a").OwnerName, "ana")
}

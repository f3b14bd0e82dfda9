package transfer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/service/links"
	"atajo/internal/service/transfer"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func (s *site) loadList(name, text string) {
	s.t.Helper()
	list, err := s.Blocks.LoadList(s.t.Context(), s.Admin, name, strings.NewReader(text), false)
	servicetest.Check(s.t, err)
	wantEqual(s.t, "bad lines", len(list.Errors), 0)
}

func (s *site) blocks(target string) bool {
	s.t.Helper()
	matches, err := s.Blocks.Covering(s.Admin, target)
	servicetest.Check(s.t, err)
	return len(matches) > 0
}

// threePartList returns a list of which an export makes three lines.
func threePartList() string {
	var text strings.Builder
	for i := range 500 {
		fmt.Fprintf(&text, "https://docs.example/%s/%d\n", strings.Repeat("x", 150), i)
	}
	return text.String()
}

func listPartLine(name string, part int, isLast bool, entries string) string {
	return fmt.Sprintf(`{"atajo":4,"type":"blocklist","blocklistName":%q,"blocklistPart":%d,`+
		`"blocklistEnds":%t,"blocklistEntries":%q}`+"\n", name, part, isLast, entries)
}

func TestImportOfAnExportRestoresEveryKindOfBlock(t *testing.T) {
	statuses := map[string]link.Status{
		"https://spam.example/":                  link.StatusBlocked,
		"https://sites.example/view/bank/login":  link.StatusBlocked,
		"https://sites.example/view/bakery":      link.StatusActive,
		"https://a.listed.example/":              link.StatusBlocked,
		"https://forms.example/f?x=1&id=a%26b":   link.StatusBlocked,
		"https://forms.example/f?id=a":           link.StatusActive,
		"https://odd.example/a%20b/%23/%2525/ñ":  link.StatusBlocked,
		"https://odd.example/a%20b/other":        link.StatusActive,
		"https://www.www.twice.example/a%0Ab%3F": link.StatusBlocked,
		"https://[2001:db8::1]/":                 link.StatusBlocked,
	}
	from := newSite(t)
	wantStatus := map[string]link.Status{}
	for target, status := range statuses {
		code := fmt.Sprint("link", len(wantStatus))
		from.AddLink(from.Admin, code, links.Fields{URL: &target})
		wantStatus[code] = status
	}
	from.blockSpamHost()
	_, err := from.Blocks.AddURL(t.Context(), from.Admin, "http://www.sites.example/view/bank/")
	servicetest.Check(t, err)
	from.loadList("long", threePartList())
	from.loadList("mixed", `0.0.0.0 listed.example
https://forms.example/f?id=a%26b
https://odd.example/a%20b/%23/%2525/ñ
https://www.www.twice.example/a%0Ab%3F
[2001:db8::1]
https://[2001:db8::2]/x
https://under_score.example/#/route
https://long.example/`+strings.Repeat("!", link.MaxTargetBytes/2))
	file := from.exportAll()
	wantEqual(t, "lines of version 4", strings.Count(file, `{"atajo":4,`), 1+3+2) // a URL, two lists

	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		to := newSiteOn(t, db)
		report := to.importAfterDryRun(to.Admin, file)
		wantEqual(t, "counts", countsOf(report), counts{created: len(statuses)})
		wantEqual(t, "warnings", messages(report.Warnings), "")
		wantEqual(t, "added blocks", report.AddedBlocks, 2)
		wantEqual(t, "added lists", report.AddedBlocklists, []string{"long", "mixed"})
		for code, status := range wantStatus {
			l := to.getLink(code)
			wantEqual(t, l.URL, to.Links.Status(l), status)
		}

		version := to.policyVersion()
		second := to.importAfterDryRun(to.Admin, file)
		wantEqual(t, "counts of a second import", countsOf(second), counts{unchanged: len(statuses)})
		wantEqual(t, "its warnings", messages(second.Warnings), "")
		wantEqual(t, "what it added", second.AddedBlocks+len(second.AddedBlocklists), 0)
		wantEqual(t, "the policy's version", to.policyVersion(), version)
		wantEqual(t, "the export", to.exportAll(), file)

		// The blocks that are here reject a new link, in a dry run too.
		refused := to.importAfterDryRun(to.Admin, "url\nhttps://listed.example/\nhttps://sites.example/view/bank")
		wantEqual(t, "counts of links to blocked targets", countsOf(refused), counts{failed: 2})
	})
}

func TestBlocklistIsImportedWholeOrNotAtAll(t *testing.T) {
	first := listPartLine("feed", 1, false, "a.example\n")
	second := listPartLine("feed", 2, false, "b.example")
	last := listPartLine("feed", 3, true, "c.example\n")
	other := listPartLine("other", 1, true, "d.example\n")
	tests := []struct {
		name      string
		file      string
		wantError string
		wantLists []string
	}{
		{"whole", first + second + last, "", []string{"feed"}},
		{"no end", first + second, "cut off after part 2", nil},
		{"no start", second + last, "part 2 where part 1 should be", nil},
		{"no middle", first + last, "part 3 where part 2 should be", nil},
		{"a part twice", first + second + second + last, "part 2 where part 3 should be", nil},
		{"an unreadable part", first + strings.Replace(second, "false", "7", 1) + last, "part 3 where", nil},
		{"another list follows", first + other, "cut off after part 1", []string{"other"}},
		{"a whole copy follows", first + first + second + last, "cut off after part 1", []string{"feed"}},
		{"no entries", listPartLine("feed", 1, true, ""), "feed", nil},
		{"a bad entry", listPartLine("feed", 1, true, "a.example\nb.example/../x"), "b.example/../x", nil},
		{"a bad host", listPartLine("feed", 1, true, "a.example\nB.example:80"), "B.example:80", nil},
		{"a bad name", listPartLine("a\nb", 1, true, "a.example"), "name", nil},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s := newSite(t)
			report := s.importFile(test.file)
			wantEqual(t, "a row failed", report.Failed > 0, test.wantError != "")
			wantContains(t, messages(report.Errors), test.wantError)
			wantEqual(t, "added lists", report.AddedBlocklists, test.wantLists)
			for _, host := range []string{"a.example", "b.example", "c.example"} {
				wantEqual(t, host, s.blocks("https://"+host+"/"), slices.Contains(test.wantLists, "feed"))
			}
		})
	}
}

func TestImportKeepsABlocklistThatIsHere(t *testing.T) {
	s := newSite(t)
	s.loadList("feed", "a.example\nb.example\n")
	before := s.exportAll()

	report := s.importAfterDryRun(s.Admin, listPartLine("feed", 1, true, "a.example\nc.example\n"))
	wantContains(t, messages(report.Warnings), `"feed"`, "stays as it is")
	report = s.importAfterDryRun(s.Admin, listPartLine("feed", 1, false, "c.example\n"))
	wantContains(t, messages(report.Errors), "cut off")
	wantEqual(t, "the export", s.exportAll(), before)
}

func TestBadBlockFailsAloneAndNewOnesWarn(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "here", links.Fields{})
	report := s.importAfterDryRun(s.Admin, `{"atajo":1,"type":"blockedHost","host":"a.example"}
{"atajo":1,"type":"blockedHost","host":"not a host"}
{"atajo":1,"type":"blockedHost","host":"A.example"}
{"atajo":4,"type":"blockedUrl","url":"javascript:alert(1)"}
{"atajo":4,"type":"blockedUrl","url":"https://b.example/x"}
{"atajo":1,"code":"late","url":"https://b.example/x/y"}
`+listPartLine("feed", 1, true, "c.example\n"))

	wantEqual(t, "lines with errors", lineNumbers(report.Errors), []int{2, 4, 6})
	wantEqual(t, "lines with warnings", lineNumbers(report.Warnings), []int{1, 5, 7})
	wantContains(t, messages(report.Warnings), "b.example/x is now blocked", `"feed" now applies`)
	wantEqual(t, "added blocks", report.AddedBlocks, 2)
}

func TestOnlyAnAdminMovesBlocks(t *testing.T) {
	s := newSite(t)
	ana := s.AddMember("ana")
	file := `{"atajo":4,"type":"blockedUrl","url":"https://b.example/x"}` + "\n" +
		listPartLine("feed", 1, false, "a.example\n") + listPartLine("feed", 2, true, "c.example\n")

	report := s.importAfterDryRun(ana, file)
	wantEqual(t, "refusals", strings.Count(messages(report.Errors), "only an admin"), 3)
	wantEqual(t, "the export", s.exportAll(), "")

	s.importFile(file)
	wantEqual(t, "a member's export", s.export(ana, transfer.JSONLines), "")
}

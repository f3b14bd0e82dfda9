package e2e

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
	"time"
)

// codes returns the codes of the links that the page lists.
func (p htmlPage) codes() []string { return p.texts(".links .short bdi") }

func TestListPagesForwardAndBackAndKeepsItsPlace(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	browser := n.setUpAdmin()
	n.admin.createMany(60)
	all := n.admin.listCodes("")
	n.admin.create(object{"url": otherTarget})

	first := browser.open("/-/").submit("Search", formInput{"q": "shop.example"})
	second := first.follow("Next")
	last := second.follow("Next")
	equal(t, "the three pages", slices.Concat(first.codes(), second.codes(), last.codes()), all)
	equal(t, "the pager on the first and last page", first.text(".pager a")+" "+last.text(".pager a"), "Next Previous")
	equal(t, "two pages back", last.follow("Previous").follow("Previous").codes(), first.codes())

	code := second.codes()[3]
	page := second.row(code).submit("Disable", nil).expectText("Disabled")
	equal(t, "the page after disabling", page.codes(), second.codes())
	n.visit(code).expect(404)
	confirmation := page.row(code).submit("Enable", nil).row(code).submit("Delete…", nil).expectText(code + "?")
	equal(t, "the page after cancelling", confirmation.follow("Cancel").codes(), second.codes())
	n.visit(code).expect(302)
	equal(t, "the page after deleting", confirmation.submit("Delete the link", nil).codes(),
		slices.Concat(all[25:28], all[29:51]))
	n.visit(code).expect(404)
}

func TestListFiltersAndSorts(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	browser := n.setUpAdmin()
	n.admin.post("/api/domains", object{"name": "go.example"}).expect(201)
	n.admin.create(object{"alias": "a", "title": "Spring sale", "tags": []string{"two  words"}})
	n.newMember("ana").create(object{"alias": "b", "tags": []string{"two  words"}, "disabled": true})
	n.admin.create(object{"alias": "c", "domain": "go.example"})
	n.visit("a").expect(302)
	n.admin.awaitClicks("a", 1)

	for want, filter := range map[string]formInput{
		"c b a": nil,
		"a":     {"q": "SPRING"},
		"b a":   {"tag": "two  words"},
		"b":     {"status": "disabled"},
		"c":     {"domain": "go.example"},
		"a b":   {"tag": "two  words", "sort": "clicks"},
	} {
		page := browser.open("/-/").submit("Search", filter)
		equal(t, "the links", page.codes(), strings.Fields(want))
		equal(t, "the links after searching again", page.submit("Search", nil).codes(), strings.Fields(want))
	}
	equal(t, "the links of a tag", browser.open("/-/").follow("two words").codes(), []string{"b", "a"})
	anasLinks := browser.open("/-/users").row("ana").follow("Show their links").submit("Search", nil)
	equal(t, "the links of a user", anasLinks.codes(), []string{"b"})
	browser.open("/-/?q=nothing").expectOK().expectText("No link matches")
	browser.open("/-/?after=nonsense").expect(422).expectText("is not from this list")
}

func TestReportsShowEachRangeAndSaveAsCSV(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	browser := n.setUpAdmin().with("Cookie", "atajo_zone=Asia%2FKolkata")
	n.admin.create(object{"alias": "docs/setup"})
	n.visitor().with("User-Agent", linuxFirefox).with("Referer", "https://news.example/").get("/docs/setup").expect(302)
	n.visit("docs/setup").expect(302)
	n.admin.awaitClicks("docs/setup", 2)

	fileNames := map[string]string{
		"/-/links/docs%2Fsetup": "docs-setup-statistics.csv",
		"/-/overview":           "statistics.csv",
	}
	columnsByRange := map[string]int{"24 hours": 24, "7 days": 7, "30 days": 30, "90 days": 90, "12 months": 12}
	for path, file := range fileNames {
		page := browser.open(path).expectText("news.example", "Firefox", "Linux")
		for label, columns := range columnsByRange {
			ranged := page.follow(label).expectOK()
			equal(t, "the totals of "+label, ranged.texts("#totals dd"), []string{"2", "1", "1", "1"})
			equal(t, "the columns of "+label, len(ranged.texts(".column")), columns)
		}
		past := page.submit("Show", formInput{"from": "2020-01-01", "to": "2020-01-10"}).
			expectText("No clicks in this range")
		equal(t, "the columns of ten days", len(past.texts(".column")), 10)
		page.submit("Show", formInput{"from": time.Now().AddDate(1, 0, 0).Format(time.DateOnly)}).expect(422)
		contains(t, "the CSV of the past", past.follow("CSV").body,
			"total,2020-01-01T00:00:00+05:30/2020-01-11T00:00:00+05:30,0,0,0\n")

		saved := page.follow("CSV").expectOK()
		equal(t, "the file", saved.header.Get("Content-Disposition"), "attachment; filename="+file)
		rows, err := csv.NewReader(strings.NewReader(saved.body)).ReadAll()
		must(t, err)
		equal(t, "the totals in the file", rows[1][2:], []string{"2", "1", "1"})
		contains(t, "the file", saved.body, "referrers,news.example,1,")
	}
}

package e2e

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
	"time"
)

func (p screen) codes() []string { return p.texts(".links .short bdi") }

func TestListPagesForwardAndBackAndKeepsItsPlace(t *testing.T) {
	t.Parallel()
	n := start(t)
	s := n.firstAdmin()
	n.admin.createMany(60)
	all := n.admin.codes("")
	n.admin.create(object{"url": elsewhere})

	first := s.open("/-/").press("Search", typed{"q": "shop.example"})
	second := first.follow("Next")
	last := second.follow("Next")
	equal(t, "the three pages", slices.Concat(first.codes(), second.codes(), last.codes()), all)
	equal(t, "the ways on from both ends", first.text(".pager a")+" "+last.text(".pager a"), "Next Previous")
	equal(t, "two pages back", last.follow("Previous").follow("Previous").codes(), first.codes())

	code := second.codes()[3]
	p := second.row(code).press("Disable", nil).says("Disabled")
	equal(t, "the page after disabling", p.codes(), second.codes())
	n.visit(code).is(404)
	question := p.row(code).press("Enable", nil).row(code).press("Delete…", nil).says(code + "?")
	equal(t, "the page after cancelling", question.follow("Cancel").codes(), second.codes())
	n.visit(code).is(302)
	equal(t, "the page after deleting", question.press("Delete the link", nil).codes(), slices.Concat(all[25:28], all[29:51]))
	n.visit(code).is(404)
}

func TestListFiltersAndSorts(t *testing.T) {
	t.Parallel()
	n := start(t)
	s := n.firstAdmin()
	n.admin.post("/api/domains", object{"name": "go.example"}).is(201)
	n.admin.create(object{"alias": "a", "title": "Spring sale", "tags": []string{"two  words"}})
	n.member("ana").create(object{"alias": "b", "tags": []string{"two  words"}, "disabled": true})
	n.admin.create(object{"alias": "c", "domain": "go.example"})
	n.visit("a").is(302)
	n.admin.awaitClicks("a", 1)

	for want, filter := range map[string]typed{
		"c b a": nil, "a": {"q": "SPRING"}, "b a": {"tag": "two  words"}, "b": {"status": "disabled"}, "c": {"domain": "go.example"},
		"a b": {"tag": "two  words", "sort": "clicks"},
	} {
		p := s.open("/-/").press("Search", filter)
		equal(t, "the links", p.codes(), strings.Fields(want))
		equal(t, "the links after searching again", p.press("Search", nil).codes(), strings.Fields(want))
	}
	equal(t, "the links of a tag", s.open("/-/").follow("two words").codes(), []string{"b", "a"})
	equal(t, "the links of a user", s.open("/-/users").row("ana").follow("Show their links").press("Search", nil).codes(), []string{"b"})
	s.open("/-/?q=nothing").ok().says("No link matches")
	s.open("/-/?after=nonsense").has(422).says("is not from this list")
}

func TestReportsShowEachRangeAndSaveAsCSV(t *testing.T) {
	t.Parallel()
	n := start(t)
	s := n.firstAdmin().sending("Cookie", "atajo_zone=Asia%2FKolkata")
	n.admin.create(object{"alias": "docs/setup"})
	n.visitor().with("User-Agent", linuxFirefox).with("Referer", "https://news.example/").get("/docs/setup").is(302)
	n.visit("docs/setup").is(302)
	n.admin.awaitClicks("docs/setup", 2)

	for path, file := range map[string]string{"/-/links/docs%2Fsetup": "docs-setup-statistics.csv", "/-/overview": "statistics.csv"} {
		p := s.open(path).says("news.example", "Firefox", "Linux")
		for label, columns := range map[string]int{"24 hours": 24, "7 days": 7, "30 days": 30, "90 days": 90, "12 months": 12} {
			ranged := p.follow(label).ok()
			equal(t, "the totals of "+label, ranged.texts("#totals dd"), []string{"2", "1", "1", "1"})
			equal(t, "the columns of "+label, len(ranged.texts(".column")), columns)
		}
		past := p.press("Show", typed{"from": "2020-01-01", "to": "2020-01-10"}).says("No clicks in this range")
		equal(t, "the columns of ten days", len(past.texts(".column")), 10)
		p.press("Show", typed{"from": time.Now().AddDate(1, 0, 0).Format(time.DateOnly)}).has(422)
		contains(t, "the CSV of the past", past.follow("CSV").body, "total,2020-01-01T00:00:00+05:30/2020-01-11T00:00:00+05:30,0,0,0\n")

		saved := p.follow("CSV").ok()
		equal(t, "the file", saved.header.Get("Content-Disposition"), "attachment; filename="+file)
		rows, err := csv.NewReader(strings.NewReader(saved.body)).ReadAll()
		must(t, err)
		equal(t, "the totals in the file", rows[1][2:], []string{"2", "1", "1"})
		contains(t, "the file", saved.body, "referrers,news.example,1,")
	}
}

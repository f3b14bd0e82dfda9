package dashboard

import (
	"net/url"
	"testing"

	"atajo/internal/service/links"
)

// anchoredCode returns the code in the row that the anchor of the page's URL scrolls to.
func (r response) anchoredCode() string {
	return textOf(r.dom.Find(`[id="` + r.url.Fragment + `"]`).Closest("li").Find(".short bdi"))
}

func TestActionsReturnToTheirRowOrItsNeighbour(t *testing.T) {
	for _, sort := range []string{links.SortByCreated, links.SortByClicks} {
		s := newSite(t)
		s.addSales(4 * linksPerPage)
		b := s.browserOf(s.Admin)
		third := b.open("/-/?tag=sale&sort=" + sort).follow("Next").follow("Next")
		codes := third.codes()

		page := third.row(codes[10]).submit("Disable", nil)
		equal(t, "the page after disabling", page.codes(), codes)
		equal(t, "the row after disabling", page.anchoredCode(), codes[10])
		page = page.row(codes[10]).submit("Enable", nil)
		equal(t, "the row after enabling", page.anchoredCode(), codes[10])

		question := page.row(codes[12]).submit("Delete…", nil)
		equal(t, "the row after cancelling", question.follow("Cancel").anchoredCode(), codes[12])
		page = question.submit("Delete the link", nil)
		equal(t, "the row after deleting", page.anchoredCode(), codes[13])
		equal(t, "the top of the page after deleting", page.codes()[0], codes[0])
		equal(t, "the filter", page.value("tag"), "sale")

		page = b.open("/-/?status=active&sort=" + sort)
		codes = page.codes()
		page = page.row(codes[20]).submit("Disable", nil)
		equal(t, "the row after its link has left the filter", page.anchoredCode(), codes[21])
	}
}

func TestNothingTakesTheFocusAfterAReturnToTheFirstPage(t *testing.T) {
	s := newSite(t)
	s.addSales(2)
	page := s.browserOf(s.Admin).open("/-/")
	equal(t, "inputs with autofocus at first", page.dom.Find("[autofocus]").Length(), 1)
	equal(t, "inputs with autofocus on return", page.submit("Disable", nil).dom.Find("[autofocus]").Length(), 0)
}

func TestLinksFromARowCarryTheListsURL(t *testing.T) {
	s := newSite(t)
	s.addSales(linksPerPage + 1)
	page := s.browserOf(s.Admin).open("/-/?q=sale").follow("Next")
	anchors := page.dom.Find(`.links .short, .links .count, .links [href*="/edit"]`)
	equal(t, "the number of links", anchors.Length(), 3)
	for _, a := range anchors.EachIter() {
		address, _ := url.Parse(a.AttrOr("href", ""))
		equal(t, "the way back from "+address.Path, address.Query().Get("back"), page.url.RequestURI())
	}
}

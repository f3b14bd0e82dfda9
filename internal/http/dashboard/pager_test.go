package dashboard

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/domains"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

// addSales adds links of the admin's that have the tag "sale", and whose codes count up from "sale-000".
func (s *site) addSales(count int) {
	s.t.Helper()
	for i := range count {
		s.AddLink(s.Admin, fmt.Sprintf("sale-%03d", i), links.Fields{Tags: &[]string{"sale"}})
	}
}

func (s *site) deleteLinks(codes ...string) {
	s.t.Helper()
	for _, code := range codes {
		servicetest.Check(s.t, s.Links.Delete(s.t.Context(), s.Admin, link.Ref{Code: code}))
	}
}

func (r response) hasNext() bool { return r.dom.Find(".pager [rel=next]").Length() > 0 }

func TestPreviousRetracesEveryPageAndURLsDoNotGrow(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		const pageCount = 13
		s := newSiteOn(t, db)
		s.addSales(pageCount*linksPerPage - 3)
		var clicks []click.Click
		for i, l := range s.allLinks()[100:160] {
			visit := click.Click{Route: &l.Route, At: l.CreatedAt.Unix()}
			clicks = append(clicks, slices.Repeat([]click.Click{visit}, 1+i%3)...)
		}
		dbtest.Record(t, db, clicks)

		b := s.browserOf(s.Admin)
		for _, query := range []string{"", "sort=clicks", "q=sale&status=active", "tag=sale&owner=admin&sort=clicks"} {
			page := b.open("/-/?" + query)
			pages := [][]string{page.codes()}
			for page.hasNext() {
				page = page.follow("Next")
				pages = append(pages, page.codes())
				equal(t, "the number of cursors in the URL", len(page.url.Query()[afterParam]), 1)
			}
			equal(t, query+": the number of pages", len(pages), pageCount)
			equal(t, query+": the first page", page.follow("First page").codes(), pages[0])
			for _, want := range slices.Backward(pages[:len(pages)-1]) {
				page = page.follow("Previous")
				equal(t, query+": the previous page", page.codes(), want)
			}
			equal(t, query+": the pager of the first page", page.text(".pager a"), "Next")
		}
	})
}

func TestPreviousEndsOnAFullFirstPageAfterChanges(t *testing.T) {
	s := newSite(t)
	s.addSales(3 * linksPerPage)
	first := s.browserOf(s.Admin).open("/-/")
	second := first.follow("Next")

	s.AddLink(s.Admin, "new", links.Fields{})
	previous := second.follow("Previous")
	equal(t, "the page before the second", previous.codes(), first.codes())
	equal(t, "the page before that", previous.follow("Previous").codes(), s.codes()[:linksPerPage])

	s.deleteLinks(first.codes()[:5]...)
	equal(t, "the first page after deletes", second.follow("Previous").codes(), s.codes()[:linksPerPage])
}

func TestPageThatHasBecomeEmptyShowsTheOneBeforeIt(t *testing.T) {
	s := newSite(t)
	s.addSales(2*linksPerPage + 1)
	second := s.browserOf(s.Admin).open("/-/?q=sale").follow("Next")
	page := second.follow("Next").submit("Delete…", nil).submit("Delete the link", nil)
	equal(t, "the page", page.codes(), second.codes())
	equal(t, "the pager", page.text(".pager a"), "First page Previous")
	equal(t, "the row in view", page.anchoredCode(), "sale-001")

	s.deleteLinks(s.codes()...)
	page.browser.open(strings.Replace(page.url.RequestURI(), "q=sale", "", 1)).expectText("No links yet")
}

func TestSettingsListsPageBothWays(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := newSiteOn(t, db)
		for i := range 2*paging.DefaultLimit + 1 {
			name := fmt.Sprintf("n%03d", i)
			s.AddMember(name)
			s.addBlock(name + ".blocked.example")
			_, err := s.Domains.Create(t.Context(), s.Admin, name+".example", domains.Fields{})
			servicetest.Check(t, err)
			s.AddKey(s.Admin, auth.ScopeRead)
		}
		b := s.browserOf(s.Admin)
		for _, path := range []string{usersPath, blocksPath, domainsPath, keysPath} {
			first := b.open(path)
			second := first.follow("Next")
			back := second.follow("Next").follow("Previous")
			equal(t, path+": the second page", back.texts("main li"), second.texts("main li"))
			back = back.follow("Previous")
			equal(t, path+": the first page", back.texts("main li"), first.texts("main li"))
			equal(t, path+": the pager of the first page", back.text(".pager a"), "Next")
		}
	})
}

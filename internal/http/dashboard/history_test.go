package dashboard

import (
	"fmt"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

const saleHistory = "/-/links/sale/history"

func TestHistoryShowsChangesInWordsAndRevertsWithOneClick(t *testing.T) {
	s := newSite(t)
	team := s.AddTeam("shop")
	ana := s.Join(s.AddMember("ana"), team, auth.TeamEditor)
	viewer := s.browserOf(s.Join(s.AddMember("ben"), team, auth.TeamViewer))
	s.AddLink(ana, "sale", links.Fields{URL: new(target), Owner: &team.Name})
	s.editLink("sale", links.Fields{URL: new(otherTarget), Title: new("<b>Sale</b>"), OptionFields: links.OptionFields{
		UTM:   &link.UTM{Source: "poster"},
		Rules: &[]link.Rule{{If: link.Conditions{Country: []string{"DE"}}, URL: thirdTarget}},
		Split: &[]link.Variant{{URL: target, Weight: 3}, {URL: otherTarget, Weight: 1}},
	}})

	page := s.browserOf(ana).get("/-/links/sale").expectText("Last changed", "by admin").follow("History")
	equal(t, "the fields", page.texts("#version-2 dt"), []string{"Destination", "Rules", "Split", "Title", "Campaign"})
	equal(t, "the old values", page.texts("#version-2 del bdi"), []string{target})
	equal(t, "the new values", page.texts("#version-2 ins bdi"), []string{
		otherTarget, "Visitors in Germany: " + thirdTarget, "75% (weight 3): " + target,
		"25% (weight 1): " + otherTarget, "<b>Sale</b>", "Source: poster",
	})
	contains(t, "version 1", page.text("#version-1"), "Made by ana", target, "shop")
	equal(t, "a viewer's buttons", viewer.get(saleHistory).expectText("Version 2").text("main button"), "")

	page = page.submit("Revert to version 1", nil).expectPath(saleHistory)
	contains(t, "version 3", page.text("#version-3"), "Reverted to version 1 by ana in the dashboard")
	equal(t, "the buttons", page.texts("main button"), []string{"Revert to version 2"})
	equal(t, "the target", s.link("sale").URL, target)
}

func TestStaleHistoryPageUndoesNoNewerChange(t *testing.T) {
	s := newSite(t)
	b := s.browserOf(s.Admin)
	addEditedLink := func() {
		s.AddLink(s.Admin, "sale", links.Fields{URL: new(target)})
		s.editLink("sale", links.Fields{URL: new(otherTarget)})
	}
	addEditedLink()
	page := b.get(saleHistory)
	s.editLink("sale", links.Fields{URL: new(thirdTarget)})

	refused := page.submit("Revert to version 1", nil).expect(409).expectText("has changed since", thirdTarget)
	equal(t, "the target", s.link("sale").URL, thirdTarget)
	refused.submit("Revert to version 1", nil).expect(200)
	equal(t, "the target", s.link("sale").URL, target)

	servicetest.Check(t, s.Links.Delete(t.Context(), s.Admin, link.Ref{Code: "sale"}))
	addEditedLink() // Another link now has the code and the version that the first page saw.
	page.submit("Revert to version 1", nil).expect(409)
}

func TestHistoryWarnsOfWhatARevertWouldDo(t *testing.T) {
	s := newSite(t)
	b := s.browserOf(s.Admin)
	password := func(text string) links.Fields {
		return links.Fields{OptionFields: links.OptionFields{Password: &text}}
	}
	s.AddLink(s.Admin, "sale", links.Fields{})
	s.editLink("sale", links.Fields{ExpiresAt: new(time.Date(2020, 5, 1, 9, 0, 0, 0, time.UTC))})
	s.editLink("sale", links.Fields{ExpiresAt: &time.Time{}, Disabled: new(true)})
	s.editLink("sale", links.Fields{Disabled: new(false)})
	s.editLink("sale", password("secret"))
	const removal = "Reverting removes the link’s password."
	equal(t, "the warnings", b.get(saleHistory).texts(".log .warning"), []string{
		removal,
		removal + " Reverting disables the link.",
		removal + " Reverting brings back an expiry that has passed: 1 May 2020, 09:00.",
		removal,
	})

	s.editLink("sale", password(""))
	page := b.get(saleHistory)
	contains(t, "version 5", page.text("#version-5 .warning"), "set a password first")
	equal(t, "its button", page.text("#version-5 button"), "")
}

func TestHistoryPagesInBothDirections(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "sale", links.Fields{Disabled: new(true)})
	for i := range versionsPerPage {
		s.editLink("sale", links.Fields{Title: new(fmt.Sprint(i)), Disabled: new(false)})
	}
	first := s.browserOf(s.Admin).get(saleHistory)
	last := first.follow("Next").expectText("Reverting disables the link.")
	equal(t, "the last page", last.texts("main h2"), []string{"Version 1"})
	equal(t, "the page before it", last.follow("Previous").texts("main h2"), first.texts("main h2"))
}

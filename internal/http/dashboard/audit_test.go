package dashboard

import (
	"slices"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

func TestAuditPageFiltersAManagersEntries(t *testing.T) {
	s := newSite(t)
	team := s.AddTeam("shop")
	mia := s.Join(s.AddMember("mia"), team, auth.TeamManager)
	s.AddLink(mia, "own", links.Fields{})
	s.AddLink(mia, "gone", links.Fields{Owner: &team.Name})
	servicetest.Check(t, s.Links.Delete(t.Context(), mia, link.Ref{Code: "gone"}))
	s.AddLink(mia, "sale", links.Fields{URL: new(target), Owner: &team.Name})
	s.editLink("sale", links.Fields{URL: new(otherTarget)})

	page := s.browserOf(mia).get("/-/keys").follow("Audit log")
	equal(t, "the entries", page.texts(".log h2"), []string{
		"link.updated sale", "link.created sale", "link.deleted gone", "link.created gone",
		"team.member_added shop", "team.created shop",
	})
	contains(t, "the edit", page.text(".log > li:first-child"), "By admin", "for shop", target, otherTarget)

	page = page.submit("Filter", inputs{"actor": "MIA", "action": "link.created", "owner": "shop"})
	equal(t, "the filtered entries", page.texts(".log h2"), []string{"link.created sale", "link.created gone"})
	contains(t, "the deleted link", page.text(".log > li:last-child"), "the values are not shown")
	equal(t, "the selected action", page.value("action"), "link.created")
	page.submit("Filter", inputs{"to": "2020-01-01"}).expectText("No entries match the filters")
	page.submit("Filter", inputs{"from": "soon"}).expectInputError(422, "from", "")
	page.submit("Filter", inputs{"owner": "admin"}).expect(403).expectText("not a team that you manage")

	s.Join(mia, team, auth.TeamViewer)
	page = s.browserOf(s.Admin).get("/-/audit?action=team.member_updated")
	equal(t, "the old values", page.texts(".log del bdi"), []string{"manager"})
	equal(t, "the new values", page.texts(".log ins bdi"), []string{"mia", "viewer"})
}

func TestAuditPagePagesWithinABatch(t *testing.T) {
	s := newSite(t)
	batch := slices.Repeat([]links.CreateRequest{{Fields: links.Fields{URL: new(target)}}}, 2*paging.DefaultLimit+1)
	_, err := s.Links.CreateBatch(t.Context(), s.Admin, batch)
	servicetest.Check(t, err)

	second := s.browserOf(s.Admin).get("/-/audit?action=link.created").follow("Next")
	last := second.follow("Next")
	equal(t, "the entries on the last page", len(last.texts(".log h2")), 1)
	equal(t, "the page before it", last.follow("Previous").texts(".log h2"), second.texts(".log h2"))
}

func TestAuditPageNamesAMisspeltParameterAndShowsNoEntries(t *testing.T) {
	s := newSite(t)
	s.AddMember("ana")
	page := s.browserOf(s.Admin).open("/-/audit?acter=ana").expect(422).expectText(`"acter"`, "actor, action")
	equal(t, "the entries", page.text(".log"), "")
	page.submit("Filter", nil).expect(200).expectText("user.created ana")
}

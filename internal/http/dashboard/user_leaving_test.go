package dashboard

import (
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/accounts"
	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

func TestDeactivationIsConfirmedAndLeavesTheLinksWorking(t *testing.T) {
	s := newSite(t)
	ana := s.AddMember("ana")
	l := s.AddLink(ana, "sale", links.Fields{})
	browser := s.browserOf(ana)

	users := s.browserOf(s.Admin).open("/-/users").userRow("ana").submit("Deactivate…", nil).
		expectText("They own 1 link").submit("Deactivate the user", nil).expectText("Deactivated ana.")
	contains(t, "the row", users.userRow("ana").text(".badge"), "deactivated")
	equal(t, "ana is signed in", browser.isSignedIn(), false)
	equal(t, "the status", s.Links.Status(l), link.StatusActive)

	users.userRow("ana").submit("Reactivate…", nil).expectText("They own 1 link").submit("Reactivate the user", nil)
	equal(t, "ana is active", s.user("ana").IsActive(), true)
}

func TestDeletionAsksWhoGetsTheLinks(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.AddMember("ana"), "sale", links.Fields{})
	s.AddTeam("sales")
	_, err := s.Users.Edit(t.Context(), s.Admin, "ana", accounts.UserFields{Suspended: new(true)})
	servicetest.Check(t, err)

	question := s.browserOf(s.Admin).open("/-/users").userRow("ana").submit("Delete…", nil).
		expectText("This moves 1 link", "the links work again")
	equal(t, "the suggestions", len(question.texts("option[value=sales], option[value=admin]")), 2)
	equal(t, "ana among them", question.texts("option[value=ana]"), nil)
	question.submit("Delete the user", inputs{"transferTo": "nobody"}).expectInputError(422, "transferTo", "nobody").
		submit("Delete the user", inputs{"transferTo": "sales"}).expectPath("/-/users").
		expectText("Deleted ana and their keys. Their links now belong to sales.")
	equal(t, "the status", s.Links.Status(s.link("sale")), link.StatusActive)
}

func TestUsersPageShowsATransferThatIsUnderWay(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.AddMember("ana"), "sale", links.Fields{})
	s.AddTeam("sales")
	_, err := s.Reassignments.StartDeletion(t.Context(), s.Admin, "ana", "sales")
	servicetest.Check(t, err)

	users := s.browserOf(s.Admin).open("/-/users")
	contains(t, "the live list", users.text("[data-live]"), "Moving the links to sales", "deleted at the end")
	users = users.userRow("ana").submit("Reactivate…", nil).expectText("This cancels their deletion.").
		submit("Reactivate the user", nil)
	equal(t, "the live list afterwards", users.text("[data-live]"), "")
}

func TestManagerGivesAllLinksOfATeamAway(t *testing.T) {
	s := newSite(t)
	manager := s.Join(s.AddMember("ana"), s.AddTeam("sales"), auth.TeamManager)
	s.AddLink(manager, "sale", links.Fields{Owner: new("sales")})
	s.browserOf(manager).open("/-/teams/sales").follow("Transfer the links…").expectText("This moves 1 link").
		submit("Transfer the links", inputs{"transferTo": "admin"}).expectInputError(403, "transferTo", "neither").
		submit("Transfer the links", inputs{"transferTo": "ana"}).expectText("The links of sales now belong to ana.")
	equal(t, "the owner", s.link("sale").OwnerName, "ana")
}

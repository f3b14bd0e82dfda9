package dashboard

import (
	"slices"
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/service/accounts"
	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

func TestMoveIsOfferedWithTheRecipientsThatAreAllowed(t *testing.T) {
	s := newTeamSite(t)
	watched := s.AddTeam("watched")
	s.edda = s.Join(s.edda, watched, auth.TeamViewer)
	s.Join(s.AddMember("wanda"), watched, auth.TeamEditor)
	s.AddTeam("unknown")
	s.AddLink(s.otto, "lone", links.Fields{})

	edda := s.browserOf(s.edda)
	for _, page := range []response{edda.open("/-/links/shared"), s.browserOf(s.otto).open("/-/links/lone")} {
		equal(t, "the offers on "+page.url.Path, strings.Count(page.body, "/move"), 0)
	}
	edda.open("/-/links/shared/move").expect(403)
	offered := edda.open("/-/links/mine").follow("Move…").attrs("optgroup option", "value")
	equal(t, "the recipients", offered, []string{teamName, "mani", "vera", "wanda"})

	for _, name := range []string{teamName, "watched", "unknown", "admin", "mani", "otto", "vera", "wanda"} {
		_, err := s.Owners.Recipient(t.Context(), s.edda, name)
		equal(t, "whether "+name+" is offered", slices.Contains(offered, name), err == nil)
	}

	_, err := s.Users.Edit(t.Context(), s.Admin, "vera", accounts.UserFields{Deactivated: new(true)})
	servicetest.Check(t, err)
	ofAdmin := s.browserOf(s.Admin).open("/-/links/shared/move").attrs("optgroup option", "value")
	equal(t, "an admin's recipients", ofAdmin, []string{"unknown", "watched", "admin", "edda", "mani", "otto", "wanda"})
	for _, p := range []auth.Principal{s.Admin, s.edda} {
		some, isComplete, err := s.Owners.Recipients(t.Context(), p, 2)
		equal(t, "a list that is cut short", []any{len(some), isComplete, err}, []any{2, false, nil})
	}
}

func TestMoveLeadsToAPageThatTheMoverCanSee(t *testing.T) {
	s := newTeamSite(t)
	s.browserOf(s.edda).open("/-/links/mine").follow("Move…").submit("Move the link", inputs{"owner": teamName}).
		expectPath("/-/links/mine").expectTeam().expectText("Moved go.example/mine to "+teamName, "by edda")

	mani := s.browserOf(s.mani)
	list := mani.open(s.list)
	after := mani.open("/-/links/mine").follow("Move…").submit("Move the link", inputs{"owner": "vera"}).
		expectPath("/-/").expectTeam().expectText("no longer see it")
	equal(t, "the team's links", after.text(".short bdi"), "shared")
	mani.open(list.dom.Find("[data-live-url]").AttrOr("data-live-url", "")).expectText("moved to another owner")
	s.browserOf(s.vera).open("/-/links/mine").expectText("by edda", "Belongs to you")
}

func TestMoveThatCannotBeDoneSaysWhy(t *testing.T) {
	s := newTeamSite(t)
	form := s.browserOf(s.mani).open("/-/links/shared/move")
	form.submit("Move the link", nil).expectInputError(422, "owner", "required")
	servicetest.Check(t, s.Teams.RemoveMember(t.Context(), s.Admin, teamName, "vera"))
	form.submit("Move the link", inputs{"owner": "vera"}).expect(403).expectText("neither one of your teams")

	s.editLink("shared", links.Fields{Owner: new("mani")})
	again := form.submit("Move the link", inputs{"owner": "edda"}).expect(409).expectText("has moved this link")
	equal(t, "the owner", s.link("shared").OwnerName, "mani")
	again.submit("Move the link", nil).expect(200)
	equal(t, "the owner after a second try", s.link("shared").OwnerName, "edda")
}

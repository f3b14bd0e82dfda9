package dashboard

import (
	"net/url"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/service/accounts"
	"atajo/internal/testutil/servicetest"
)

func (s *site) addKey(p auth.Principal, request accounts.KeyRequest) string {
	s.t.Helper()
	_, secret, err := s.Keys.Create(s.t.Context(), p, request)
	servicetest.Check(s.t, err)
	return secret
}

func (s *site) keyWorks(secret string) bool {
	s.t.Helper()
	_, err := s.Keys.Authenticate(s.t.Context(), secret)
	if errs.KindOf(err) != errs.KindUnauthenticated {
		servicetest.Check(s.t, err)
	}
	return err == nil
}

func TestKeyIsMadeWithAnEndDateInTheBrowsersZoneAndALimit(t *testing.T) {
	s := newSite(t)
	b := s.browserOf(s.AddMember("ana")).withCookie(zoneCookie, "Asia/Tokyo")
	b.open(keysPath).submit("Make the key", inputs{"rateLimit": "100"}).expectInputError(422, "rateLimit", "N/m").
		submit("Make the key", inputs{"rateLimit": "100/m", "expiresAt": "2001-01-01T09:00"}).
		expectInputError(422, "expiresAt", "in the past")

	page := b.open(keysPath).submit("Make the key", inputs{"rateLimit": "100/m", "expiresAt": "2099-01-01T09:00"})
	secret := page.text(".copyable code")
	contains(t, "the key's row", page.text(".entries li"),
		auth.SecretPrefix(secret)+"…", "by ana", "Never used", "Expires 1 Jan 2099, 09:00", "Limit 100/m")
	p, err := s.Keys.Authenticate(t.Context(), secret)
	servicetest.Check(t, err)
	equal(t, "the hour of the expiry in UTC", p.KeyLimits.ExpiresAt.Hour(), 0)
	b.open(keysPath).expectText("Last used")
}

func TestAdminSeesAndRevokesEverybodysKeys(t *testing.T) {
	s := newSite(t)
	ana := s.AddMember("ana")
	s.addKey(s.Admin, accounts.KeyRequest{Name: "Backups"})
	anasKey := s.addKey(ana, accounts.KeyRequest{Name: "Reports"})
	const names = ".entries b"
	equal(t, "ana's page", s.browserOf(ana).open(keysPath).texts(names), []string{"Reports"})
	s.browserOf(ana).get("/-/keys?owner=admin").expect(404)

	all := s.browserOf(s.Admin).open(keysPath)
	equal(t, "everybody's keys", all.texts(names), []string{"Backups", "Reports"})
	equal(t, "the admin's own", all.follow("Show only yours").texts(names), []string{"Backups"})
	anas := all.row("Reports").follow("ana").submit("Make the key", inputs{"name": "Second"})
	equal(t, "ana's keys", anas.texts(names), []string{"Reports", "Second"})
	anas = anas.row("Reports").submit("Revoke…", nil).expectText("belongs to ana").submit("Revoke the key", nil)
	equal(t, "ana's keys afterwards", anas.texts(names), []string{"Second"})
	equal(t, "the revoked key works", s.keyWorks(anasKey), false)
}

func TestOnlyManagersHandleATeamsKeys(t *testing.T) {
	const path = "/-/keys?team=R%26D"
	s := newSite(t)
	team := s.AddTeam("R&D")
	manager := s.browserOf(s.Join(s.AddMember("mia"), team, auth.TeamManager))
	page := manager.open(path).submit("Make the key", inputs{"name": "Shop"}).expectText("The keys of R&D", "by mia")
	p, err := s.Keys.Authenticate(t.Context(), page.text(".copyable code"))
	servicetest.Check(t, err)
	equal(t, "the key's account", p.Account.ID, team.ID)
	equal(t, "the scopes for an admin", len(s.browserOf(s.Admin).open(path).texts("#scope option")), 3)

	editor := s.browserOf(s.Join(s.AddMember("eva"), team, auth.TeamEditor))
	editor.open("/-/keys?owner=R%26D").expectText("Your keys. Only the managers of R&D", "No keys yet")
	for status, b := range map[int]browser{403: editor, 404: s.browserOf(s.AddMember("otto"))} {
		values := url.Values{"token": {b.csrfToken()}, "confirmed": {""}}
		b.get(path).expect(status)
		b.post(path, values).expect(status)
		b.get("/-/keys/1/revoke").expect(status)
		b.post("/-/keys/1/revoke", values).expect(status)
	}
	manager.open("/-/keys/1/revoke").submit("Revoke the key", nil).expectText("The keys of R&D", "No keys yet")
}

func TestPasswordResetRevokesTheUsersKeysUnlessTheyAreKept(t *testing.T) {
	s := newSite(t)
	ana := s.Join(s.AddMember("ana"), s.AddTeam("sales"), auth.TeamManager)
	own := s.addKey(ana, accounts.KeyRequest{Name: "Reports"})
	teams := s.addKey(ana, accounts.KeyRequest{Name: "Shop", Team: "sales"})
	b := s.browserOf(s.Admin)

	question := b.open("/-/users/ana/reset")
	equal(t, "the keys in the question", question.texts(".keys b"), []string{"Reports", "Shop"})
	question.submit("Reset the password", inputs{"keepKeys": "on"}).expectText("Send this link to ana")
	equal(t, "the kept key works", s.keyWorks(own), true)

	b.open("/-/users/ana/reset").submit("Reset the password", nil).
		expectText("Send this link to ana", "Revoked 1 key of ana.")
	equal(t, "her key and the team's work", []bool{s.keyWorks(own), s.keyWorks(teams)}, []bool{false, true})
}

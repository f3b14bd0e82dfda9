package dashboard

import (
	"net/url"
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/service/accounts"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/oidctest"
	"atajo/internal/testutil/servicetest"
)

func TestAllowListIsCheckedAtEverySignOn(t *testing.T) {
	s := newSignOnSite(t, allow(t, "work.example"), adminGroup)
	ana := oidctest.Employee("ana")
	outsider := ana.With("email", "ana@home.example")
	s.signOn(outsider).expectRefusal(403, "is allowed here")
	s.signOn(outsider.With("groups", "admins")).expectRefusal(403, "is allowed here")
	s.signOn(ana.With("email_verified", false)).expectRefusal(403, "is verified")
	s.signOn(ana.With("email_verified", nil)).expectRefusal(403, "is verified")
	equal(t, "the users", s.userNames(), []string{"admin"})

	s.signOn(ana).expectUser("ana")
	s.signOn(outsider).expectRefusal(403, "is allowed here")
}

func TestWithoutAnAllowListOnlyLinkedUsersSignOn(t *testing.T) {
	s := newSignOnSite(t)
	s.signOn(oidctest.Employee("ana")).expectRefusal(403, `your subject, which is "id-ana"`)
	s.linkUser("admin", "id-ana")
	b := s.signOn(oidctest.Employee("ana")).expectUser("admin").browser
	b.get(usersPath).expectText("single sign-on through " + s.provider.Issuer() + ", as id-ana")

	_, err := s.SignOn.Unlink(t.Context(), s.Admin, "admin")
	servicetest.WantError(t, err, errs.KindConflict, "last admin who can sign in")
	s.linkUser("admin", "id-ben")
	equal(t, "the session of the former identity", b.isSignedIn(), false)
}

func TestIdentityNeverTakesOverAnAccountByItsNameOrAddress(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := newSignOnSiteOn(t, db, oidctest.Start(t), allow(t, "work.example"))
		s.AddMember("ben@work.example")
		s.AddTeam("sales")
		s.signOn(oidctest.Employee("ADMIN")).expectRefusal(403, `already a user named "admin"`)
		s.signOn(oidctest.Employee("ben")).expectRefusal(403, `already a user named "ben@work.example"`)
		s.signOn(oidctest.Employee("sales")).expectUser("sales@work.example")
		s.signOn(oidctest.Employee("eva").With("preferred_username", "(server)")).expectUser("eva@work.example")

		ana := oidctest.Employee("ana")
		for _, want := range []string{"ana", "ana@work.example", "ana-2", "ana-3"} {
			ana.Subject = "subject of " + want
			s.signOn(ana).expectUser(want)
		}
		renamed := oidctest.Employee("admin")
		renamed.Subject = "subject of ana"
		s.signOn(renamed).expectUser("ana")

		// The same subject is somebody else at another provider, whose server takes no session of the first.
		b := s.signOn(ana).browser
		moved := newSignOnSiteOn(t, db, oidctest.Start(t), allow(t, "work.example"))
		moved.signOn(ana).expectRefusal(403, `already a user named "ana"`)
		b.site = moved.site
		equal(t, "signed in", b.isSignedIn(), false)
	})
}

func TestAdminGroupGivesAndTakesTheRoleButNotFromTheLastAdmin(t *testing.T) {
	s := newSignOnSite(t, allow(t, "work.example"), adminGroup)
	roleAfter := func(name string, groups ...string) auth.Role {
		t.Helper()
		s.signOn(oidctest.Employee(name, groups...)).expectUser(name)
		return s.user(name).Role
	}
	s.newBrowser().get(signInPath).expectText("The admin has no password yet")
	equal(t, "ana in the group", roleAfter("ana", "staff", "admins"), auth.RoleAdmin)
	equal(t, "the notices", s.newBrowser().get(signInPath).text(".notice"), "")
	equal(t, "ana as the last admin who can sign in", roleAfter("ana"), auth.RoleAdmin)
	err := s.editUser("ana", accounts.UserFields{Deactivated: new(true)})
	servicetest.WantError(t, err, errs.KindConflict, "last admin who can sign in")

	equal(t, "ben outside the group", roleAfter("ben", "Admins"), auth.RoleMember)
	equal(t, "ben in the group", roleAfter("ben", "admins"), auth.RoleAdmin)
	equal(t, "ana beside ben", roleAfter("ana"), auth.RoleMember)

	equal(t, "ana in the group again", roleAfter("ana", "admins"), auth.RoleAdmin)
	s.signOn(oidctest.Employee("ana", "admins").With("email", "ana@home.example")).expect(403)
	equal(t, "ana when she is not allowed", s.user("ana").Role, auth.RoleMember)
}

func TestSignOnLeavesRolesAloneWithoutAnAdminGroup(t *testing.T) {
	s := newSignOnSite(t, allow(t, "work.example"))
	s.allowSignIn("admin")
	s.signOn(oidctest.Employee("ana", ""))
	equal(t, "the first role", s.user("ana").Role, auth.RoleMember)
	servicetest.Check(t, s.editUser("ana", accounts.UserFields{Role: new(auth.RoleAdmin)}))
	s.signOn(oidctest.Employee("ana")).follow("Users").expect(200)
}

func TestInactiveUserStaysOutAndDeletedOneStartsAnew(t *testing.T) {
	s := newSignOnSite(t, allow(t, "work.example"))
	ana := oidctest.Employee("ana")
	for reason, fields := range map[string]accounts.UserFields{
		"suspended":   {Suspended: new(true)},
		"deactivated": {Deactivated: new(true)},
	} {
		b := s.signOn(ana).expectUser("ana").browser
		servicetest.Check(t, s.editUser("ana", fields))
		s.signOn(ana).expectRefusal(403, reason)
		servicetest.Check(t, s.editUser("ana", accounts.UserFields{Suspended: new(false), Deactivated: new(false)}))
		equal(t, "the session from before", b.isSignedIn(), false)
	}

	before := s.user("ana").ID
	s.browserOf(s.Admin).get(usersPath+"/ana/delete").submit("Delete the user", nil).expectText("Deleted ana")
	s.signOn(ana).expectUser("ana")
	equal(t, "it is the same user", s.user("ana").ID == before, false)
}

// beginLink submits the form that links the admin, and returns the provider's address.
func (b browser) beginLink() string {
	b.site.t.Helper()
	page := b.get(passwordPath).submit("Link my account", inputs{"confirmation": userPassword}).expect(200)
	address := page.control("a", "Go to the provider").AttrOr("href", "")
	equal(b.site.t, "the refresh", page.header.Get("Refresh"), "0; url="+address)
	return address
}

func TestUserLinksTheirIdentityWithTheirPassword(t *testing.T) {
	s := newSignOnSite(t, allow(t, "work.example"))
	s.setPassword("admin")
	b := s.newBrowser().open(signInPath).signIn().browser
	ana := oidctest.Employee("ana")
	b.get(passwordPath).submit("Link my account", inputs{"confirmation": "wrong"}).
		expectInputError(422, "confirmation", "not your present password")
	b.open(s.provider.Approve(b.beginLink(), ana.With("email", "ana@home.example"))).expect(403)

	ben := s.signOn(oidctest.Employee("ben")).browser
	b.open(s.provider.Approve(b.beginLink(), oidctest.Employee("ben"))).
		expect(409).expectText(`belongs to the user "ben"`)

	// A flow that one user has begun links nothing to the next user of the browser.
	callback := s.provider.Approve(b.beginLink(), ana)
	b.withCookie(sessionCookie, ben.cookies[sessionCookie]).open(callback).expect(403).expectText("another user")
	equal(t, "ben's subject", s.user("ben").External.Subject, "id-ben")
	equal(t, "the admin's subject", s.user("admin").External.Subject, "")

	page := b.open(s.provider.Approve(b.beginLink(), ana)).expectPath(passwordPath).expectText("is linked", "as id-ana")
	equal(t, "the buttons", page.texts("main button.primary, main .actions button"), []string{"Change it"})
	s.signOn(ana).expectUser("admin")
}

func TestUserFromOutsideCannotGiveThemselvesAPassword(t *testing.T) {
	s := newSignOnSite(t, allow(t, "work.example"))
	b := s.signOn(oidctest.Employee("ana")).browser
	page := b.get(passwordPath).expectText("You have no password here")
	equal(t, "the number of forms", page.dom.Find("main form").Length(), 0)
	b.post(passwordPath, url.Values{"token": {b.csrfToken()}, "password": {nextPassword}}).expect(422)
	equal(t, "ana has a password", s.user("ana").HasPassword, false)
}

func TestPasswordsThatAreTurnedOffAreNeitherAcceptedNorOffered(t *testing.T) {
	before := newSite(t)
	before.setPassword("admin")
	earlier := before.newBrowser().open(signInPath).signIn().browser
	before.AddMember("ben")
	resetURL := before.resetURL("ben")
	s := newSignOnSiteOn(t, before.DB, oidctest.Start(t), allow(t, "work.example"), adminGroup, noPasswords)

	const reason = "asswords are turned off"
	earlier.site = s.site
	equal(t, "the session that a password began", earlier.isSignedIn(), false)
	values := url.Values{"name": {"admin"}, "current": {userPassword}, "password": {userPassword}}
	s.newBrowser().post(signInPath, values).expectRefusal(403, reason)
	s.newBrowser().get(resetURL).expectRefusal(403, reason)
	s.newBrowser().post(resetURL, values).expectRefusal(403, reason)
	servicetest.WantError(t, s.Passwords.Set(t.Context(), s.Admin, "ben", userPassword), errs.KindForbidden, reason)

	home := s.signOn(oidctest.Employee("ana", "admins"))
	b := home.browser
	values.Set("token", home.value("token"))
	values.Set("confirmed", "")
	for _, route := range []string{"GET /-/password", "POST /-/password", "POST /-/users/ben/reset"} {
		b.call(route, values).expect(403).expectText(reason)
	}
	users := b.get(usersPath).submit("Add the user", inputs{"name": "cat"}).expectText("Added cat", "not linked")
	for _, page := range []response{users, s.newBrowser().get(signInPath)} {
		if text := page.text("body"); strings.Contains(strings.ToLower(text), "password") {
			t.Errorf("%s speaks of passwords: %s", page.url, text)
		}
	}

	// The first admin's password no longer counts as a way in.
	err := s.editUser("ana", accounts.UserFields{Role: new(auth.RoleMember)})
	servicetest.WantError(t, err, errs.KindConflict, "last admin who can sign in")
}

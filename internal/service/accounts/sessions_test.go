package accounts_test

import (
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/visitor"
	"atajo/internal/service/accounts"
	"atajo/internal/testutil/servicetest"
)

const password = "a long password"

// wantSession checks whose session a token is. An empty name means that the session has ended.
func wantSession(t *testing.T, site *servicetest.Site, token, name string) {
	t.Helper()
	p, err := site.Sessions.Authenticate(t.Context(), token, "")
	if err != nil || p.Account.Name != name || p.Anonymous() != (name == "") {
		t.Errorf("the session is that of %+v, %v; want %q", p, err, name)
	}
}

func TestSessionLastsUntilSignOutOrSuspension(t *testing.T) {
	site := servicetest.New(t)
	site.AddMember("ana")
	servicetest.Check(t, site.Passwords.Set(t.Context(), site.Admin, "ana", password))
	signIn := func(name, password string) (string, error) {
		return site.Sessions.SignIn(t.Context(), name, password, visitor.ClientAddress{})
	}

	// The same error for both, so that it does not reveal which names exist.
	servicetest.WantError(t, errorOf(signIn("ana", "wrong")), errs.KindUnauthenticated, "the name or the password")
	servicetest.WantError(t, errorOf(signIn("eve", password)), errs.KindUnauthenticated, "the name or the password")

	first, err := signIn(" ANA ", password)
	servicetest.Check(t, err)
	second, err := signIn("ana", password)
	servicetest.Check(t, err)
	servicetest.Check(t, site.Sessions.SignOut(t.Context(), first))
	wantSession(t, site, first, "")
	wantSession(t, site, second, "ana")

	_, err = site.Users.Edit(t.Context(), site.Admin, "ana", accounts.UserFields{Suspended: new(true)})
	servicetest.Check(t, err)
	wantSession(t, site, second, "")
	servicetest.WantError(t, errorOf(signIn("ana", password)), errs.KindForbidden, "suspended")
}

func TestResetTokenWorksOnceAndANewPasswordEndsOtherSessions(t *testing.T) {
	site := servicetest.New(t)
	url, err := site.Passwords.FirstResetURL(t.Context())
	servicetest.Check(t, err)
	token, ok := strings.CutPrefix(url, "https://"+servicetest.Domain+accounts.ResetPath)
	if !ok {
		t.Fatalf("the URL is %q", url)
	}
	wantSession(t, site, token, "") // a reset token is no session

	_, err = site.Passwords.CompleteReset(t.Context(), token, "short")
	servicetest.WantError(t, err, errs.KindInvalid, "needs 10 or more")
	first, err := site.Passwords.CompleteReset(t.Context(), token, password)
	servicetest.Check(t, err)
	wantSession(t, site, first, auth.AdminName)
	_, err = site.Passwords.CompleteReset(t.Context(), token, password)
	servicetest.WantError(t, err, errs.KindNotFound, "has been used")
	if url, err := site.Passwords.FirstResetURL(t.Context()); url != "" || err != nil {
		t.Errorf("an admin with a password still gets %q, %v", url, err)
	}

	readKey := auth.NewPrincipal(site.Admin.Account, auth.ScopeRead)
	_, err = site.Passwords.Change(t.Context(), readKey, password, "another password")
	servicetest.WantError(t, err, errs.KindForbidden, "write scope")
	_, err = site.Passwords.Change(t.Context(), site.Admin, "wrong", "another password")
	servicetest.WantError(t, err, errs.KindInvalid, "current: ")
	second, err := site.Passwords.Change(t.Context(), site.Admin, password, "another password")
	servicetest.Check(t, err)
	wantSession(t, site, first, "")
	wantSession(t, site, second, auth.AdminName)

	servicetest.Check(t, errorOf(
		site.Passwords.Recover(t.Context(), site.Admin, accounts.ResetRequest{User: auth.AdminName})))
	wantSession(t, site, second, "")
}

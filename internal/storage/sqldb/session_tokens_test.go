package sqldb_test

import (
	"context"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func newSession(method auth.SignInMethod) sqldb.Token {
	return sqldb.Token{
		Hash:      auth.HashSecret(auth.NewToken()),
		Purpose:   sqldb.PurposeSession,
		ExpiresAt: time.Now().Add(time.Hour),
		Method:    method,
	}
}

func TestSignInWithCredentialsThatNoLongerHoldGetsNoSession(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ctx := t.Context()
		update := func(edit func(*auth.Account)) func(auth.Account) error {
			return func(user auth.Account) error {
				_, err := db.Users.Update(ctx, audit.Server(), user.Name, edit)
				return err
			}
		}
		for name, c := range map[string]struct {
			method auth.SignInMethod
			change func(auth.Account) error
		}{
			"suspended":   {auth.SignInPassword, update(func(u *auth.Account) { u.Suspended = true })},
			"deactivated": {auth.SignInProxy, update(func(u *auth.Account) { u.Deactivated = true })},
			"new password": {auth.SignInPassword, func(user auth.Account) error {
				credentials := sqldb.Credentials{Account: user, PasswordHash: "new"}
				return db.Users.SavePassword(ctx, audit.Server(), credentials, nil)
			}},
			"unlinked": {auth.SignInProxy, func(user auth.Account) error {
				_, err := db.Users.SetIdentity(ctx, audit.Server(), user.Name, auth.ExternalIdentity{}, nil)
				return err
			}},
		} {
			identity := auth.ExternalIdentity{Issuer: auth.ProxyIssuer, Subject: name}
			user, err := db.Users.CreateWithIdentity(ctx, identity, []string{name}, auth.RoleMember)
			check(t, err)
			before := newSession(c.method)
			after := newSession(c.method)
			check(t, db.Tokens.SignIn(ctx, sqldb.Credentials{Account: user}, before))
			check(t, c.change(user))
			err = db.Tokens.SignIn(ctx, sqldb.Credentials{Account: user}, after)
			if errs.KindOf(err) != errs.KindUnauthenticated {
				t.Errorf("%s: the sign-in ends in %v", name, err)
			}
			for _, session := range []sqldb.Token{before, after} {
				found, err := db.Tokens.Identify(ctx, session.Hash, sqldb.PurposeSession)
				if err != nil || !found.Anonymous() {
					t.Errorf("%s: a session is that of %+v, %v", name, found, err)
				}
			}
		}
	})
}

func TestSignInWaitsForAChangeOfItsUserAndNotForTheFeed(t *testing.T) {
	eachLockFixture(t, func(t *testing.T, f *lockFixture) {
		signIn := func(ctx context.Context, user auth.Account, session sqldb.Token) error {
			return f.db.Tokens.SignIn(ctx, sqldb.Credentials{Account: user}, session)
		}
		change := dbtest.Hold(t, f.url, `
			SELECT FROM feed_state FOR UPDATE;
			UPDATE users SET deactivated = TRUE WHERE name = 'held';
			DELETE FROM passes`)
		session := newSession(auth.SignInPassword)
		check(t, signIn(t.Context(), f.free, session))
		check(t, f.db.Tokens.SignOut(t.Context(), session.Hash))

		result := make(chan error, 1)
		go func() { result <- signIn(t.Context(), f.held, session) }()
		change.AwaitWaiter()
		change.Commit()
		if err := <-result; errs.KindOf(err) != errs.KindUnauthenticated {
			t.Errorf("the sign-in that raced with a deactivation ends in %v", err)
		}
	})
}

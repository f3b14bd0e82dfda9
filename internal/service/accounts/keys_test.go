package accounts_test

import (
	"reflect"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/service/accounts"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func TestKeyIsNeverStrongerThanItsMakerOrItsUser(t *testing.T) {
	site := servicetest.New(t)
	ana := site.AddMember("ana")
	for _, test := range []struct {
		who     auth.Principal
		request accounts.KeyRequest
		kind    errs.Kind
		text    string
	}{
		{ana, accounts.KeyRequest{Scope: auth.ScopeAdmin}, errs.KindForbidden, "cannot make one with the admin scope"},
		{ana, accounts.KeyRequest{User: auth.AdminName}, errs.KindForbidden, "admin scope"},
		{ana, accounts.KeyRequest{Scope: "root"}, errs.KindInvalid, "is not a scope"},
		{ana, accounts.KeyRequest{Name: "two\nlines"}, errs.KindInvalid, "name: "},
		{auth.NewPrincipal(ana.Account, auth.ScopeRead), accounts.KeyRequest{}, errs.KindForbidden, "write scope"},
		{site.Admin, accounts.KeyRequest{User: "ana", Scope: auth.ScopeAdmin}, errs.KindInvalid, "only an admin"},
		{site.Admin, accounts.KeyRequest{User: "nobody"}, errs.KindInvalid, "create the user first"},
	} {
		_, _, err := site.Keys.Create(t.Context(), test.who, test.request)
		servicetest.WantError(t, err, test.kind, test.text)
	}
}

func TestKeysAreListedAndRevokedByTheirUserOrAnAdmin(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		site := servicetest.On(t, db)
		ana := site.AddMember("ana")
		ben := site.AddMember("ben")
		site.AddKey(ben, auth.ScopeRead)
		key, secret, err := site.Keys.Create(t.Context(), site.Admin, accounts.KeyRequest{User: "ANA"})
		servicetest.Check(t, err)
		ana.KeyID = key.ID
		if p, err := site.Keys.Authenticate(t.Context(), secret); err != nil || !reflect.DeepEqual(p, ana) {
			t.Errorf("the key stands for %+v, %v; want %+v", p, err, ana)
		}

		for _, test := range []struct {
			who  auth.Principal
			user string
			want int
		}{
			{site.Admin, "", 2},
			{site.Admin, "ana", 1},
			{site.Admin, "nobody", 0},
			{ana, "", 1},
			{ana, "ben", 0},
		} {
			page, err := site.Keys.List(t.Context(), test.who, accounts.KeyFilter{User: test.user}, paging.Request{})
			if err != nil || len(page.Items) != test.want {
				t.Errorf("%s lists %+v, %v for %q; want %d",
					test.who.Account.Name, page.Items, err, test.user, test.want)
			}
		}

		servicetest.WantError(t, site.Keys.Revoke(t.Context(), ben, key.ID), errs.KindNotFound, "there is no key")
		servicetest.Check(t, site.Keys.Revoke(t.Context(), ana, key.ID))
		_, err = site.Keys.Authenticate(t.Context(), secret)
		servicetest.WantError(t, err, errs.KindUnauthenticated, "unknown or revoked")
	})
}

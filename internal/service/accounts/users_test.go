package accounts_test

import (
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/accounts"
	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

// errorOf drops the first result of a call.
func errorOf[T any](_ T, err error) error { return err }

func TestInvalidUserIsRejected(t *testing.T) {
	site := servicetest.New(t)
	for _, test := range []struct {
		name string
		role auth.Role
		kind errs.Kind
		text string
	}{
		{"", "", errs.KindInvalid, "name: is required"},
		{" ana", "", errs.KindInvalid, "white space"},
		{"../", "", errs.KindInvalid, "dots and slashes"},
		{strings.Repeat("a", accounts.MaxNameLength+1), "", errs.KindInvalid, "shorten it to 100"},
		{"ana", "owner", errs.KindInvalid, "role: "},
		{"ADMIN", "", errs.KindConflict, "name: "},
	} {
		_, err := site.Users.Create(t.Context(), site.Admin, test.name, test.role)
		servicetest.WantError(t, err, test.kind, test.text)
	}
}

func TestOnlyAnAdminManagesUsers(t *testing.T) {
	site := servicetest.New(t)
	ana := site.AddMember("ana")
	for _, err := range []error{
		errorOf(site.Users.Get(t.Context(), ana, "ana")),
		errorOf(site.Users.List(t.Context(), ana, paging.Request{})),
		errorOf(site.Users.Create(t.Context(), ana, "ben", "")),
		errorOf(site.Users.Edit(t.Context(), ana, "ana", accounts.UserFields{Role: new(auth.RoleAdmin)})),
		errorOf(site.Passwords.Reset(t.Context(), ana, accounts.ResetRequest{User: auth.AdminName})),
		site.Passwords.Set(t.Context(), ana, auth.AdminName, password),
		site.Users.Delete(t.Context(), ana, "ana"),
	} {
		servicetest.WantError(t, err, errs.KindForbidden, "admin scope")
	}
}

func TestSuspensionStopsAUsersKeysAndLinksOnEveryNode(t *testing.T) {
	site := servicetest.New(t)
	otherNode := servicetest.On(t, site.DB)
	ana := site.AddMember("ana")
	anasKey := site.AddKey(ana, auth.ScopeWrite)
	adminKey := site.AddKey(site.Admin, auth.ScopeAdmin)
	l := site.AddLink(ana, "sale", links.Fields{})

	_, err := site.Users.Edit(t.Context(), site.Admin, "ana", accounts.UserFields{Suspended: new(true)})
	servicetest.Check(t, err)
	_, err = otherNode.Keys.Authenticate(t.Context(), anasKey)
	servicetest.WantError(t, err, errs.KindForbidden, "suspended")
	// Authenticating anybody brings a node's policy up to date.
	servicetest.Check(t, errorOf(otherNode.Keys.Authenticate(t.Context(), adminKey)))
	for _, node := range []*servicetest.Site{site, otherNode} {
		if status := node.Links.Status(l); status != link.StatusSuspended {
			t.Errorf("her link is %s", status)
		}
	}
}

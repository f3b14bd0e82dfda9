package dashboard

import (
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

func TestKeyIsShownOnceAndRevokedOnlyAfterConfirmation(t *testing.T) {
	s := newSite(t)
	b := s.browserOf(s.Admin)
	secret := b.open("/-/keys").
		submit("Make the key", inputs{"name": "Reports", "scope": "read"}).text(".copyable code")
	keys := b.open("/-/keys")
	equal(t, "the key on the next page", keys.text(".copyable"), "")

	confirmation := keys.row("Reports").submit("Revoke…", nil)
	holder, err := s.Keys.Authenticate(t.Context(), secret)
	servicetest.Check(t, err)
	equal(t, "the key's scope", holder.Scope, auth.ScopeRead)

	confirmation.submit("Revoke the key", nil).expectPath("/-/keys")
	_, err = s.Keys.Authenticate(t.Context(), secret)
	servicetest.WantError(t, err, errs.KindUnauthenticated, "")
}

func TestAdminAddsChangesAndDeletesAUser(t *testing.T) {
	const name = "a/b c" // This needs escaping in a path.
	s := newSite(t)
	b := s.browserOf(s.Admin)
	users := b.open("/-/users").submit("Add the user", inputs{"name": "ADMIN", "role": "admin"}).
		expectInputError(409, "name", "already")
	users.submit("Add the user", inputs{"name": name}).expectText("Send this link to " + name)

	users = b.open("/-/users").row(name).submit("Make a member", nil).expectPath("/-/users")
	users.row(name).submit("Reset the password…", nil).submit("Reset the password", nil).expectText("/-/set-password/")
	users = users.row(name).submit("Suspend…", nil).submit("Suspend the user", nil).expectPath("/-/users")
	user, err := s.Users.Get(t.Context(), s.Admin, name)
	servicetest.Check(t, err)
	equal(t, "the user", []any{user.Name, user.Role, user.Suspended}, []any{name, auth.RoleMember, true})

	users.row(name).submit("Delete…", nil).submit("Delete the user", nil).expectPath("/-/users")
	_, err = s.Users.Get(t.Context(), s.Admin, name)
	expectNotFound(t, err)
}

func TestAdminAddsChangesAndDeletesADomain(t *testing.T) {
	s := newSite(t)
	page := s.browserOf(s.Admin).open("/-/domains").
		submit("Add the domain", inputs{"name": "go example"}).expectInputError(422, "name", "").
		submit("Add the domain", inputs{"name": otherDomain})
	page = page.row(otherDomain).follow("Edit").
		submit("Save", inputs{"rootUrl": "other.example/page", "notFoundUrl": "nowhere"}).
		expectInputError(422, "notFoundUrl", "").
		submit("Save", inputs{"notFoundUrl": thirdTarget}).expectPath("/-/domains")
	domain, err := s.Domains.Get(s.Admin, otherDomain)
	servicetest.Check(t, err)
	equal(t, "the domain's URLs", []string{domain.RootURL, domain.NotFoundURL}, []string{otherTarget, thirdTarget})

	edit := page.row(otherDomain).follow("Edit")
	equal(t, "the prefilled root URL", edit.value("rootUrl"), otherTarget)
	edit.submit("Delete…", nil).submit("Delete the domain", nil).expectPath("/-/domains")
	_, err = s.Domains.Get(s.Admin, otherDomain)
	expectNotFound(t, err)
}

func TestAdminBlocksAndUnblocksAHost(t *testing.T) {
	s := newSite(t)
	l := s.AddLink(s.Admin, "sale", links.Fields{URL: new(target)})
	page := s.browserOf(s.Admin).open("/-/blocked-hosts").expectText("No host has a block").
		submit("Block it…", inputs{"host": "a b"}).expectInputError(422, "host", "").
		submit("Block it…", inputs{"host": "shop.example"}).submit("Block the host", nil)
	equal(t, "the status during the block", s.Links.Status(l), link.StatusBlocked)
	page.row("shop.example").submit("Unblock", nil).expectText("No host has a block")
	equal(t, "the status after the block", s.Links.Status(l), link.StatusActive)
}

func TestConfirmationShowsTheEndOfALongTarget(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "sale", links.Fields{URL: new(target + strings.Repeat("/spring", 100) + "?recipient=17")})
	s.browserOf(s.Admin).open("/-/blocked-hosts/shop.example/add").expectText("shop.example/sale", "recipient=17")
}

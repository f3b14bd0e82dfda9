package dashboard

import (
	"fmt"
	"net/url"
	"testing"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/domains"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/servicetest"
)

// allowSignIn gives a user a password, and returns a browser in which they are signed in. Unlike setPassword, it
// hashes nothing.
func (s *site) allowSignIn(name string) browser {
	s.t.Helper()
	credentials := sqldb.Credentials{Account: s.user(name), PasswordHash: "hash"}
	servicetest.Check(s.t, s.DB.Users.SavePassword(s.t.Context(), audit.Server(), credentials, nil))
	token := auth.NewToken()
	session := sqldb.Token{
		Hash:      auth.HashSecret(token),
		Purpose:   sqldb.PurposeSession,
		ExpiresAt: credentials.CreatedAt.AddDate(0, 0, 1),
	}
	servicetest.Check(s.t, s.DB.Tokens.Create(s.t.Context(), credentials, session))
	return s.newBrowser().withCookie(sessionCookie, token)
}

func (s *site) user(name string) auth.Account {
	s.t.Helper()
	user, err := s.Users.Get(s.t.Context(), s.Admin, name)
	servicetest.Check(s.t, err)
	return user
}

func (s *site) addAdmin(name string) {
	s.t.Helper()
	_, err := s.Users.Create(s.t.Context(), s.Admin, name, auth.RoleAdmin)
	servicetest.Check(s.t, err)
}

// userRow narrows the list of users to the row of one.
func (r response) userRow(name string) response {
	r.dom = r.dom.Find(`[aria-label="Actions for ` + name + `"]`).Closest("li")
	return r
}

func TestSuspensionIsCountedConfirmedAndEndedTruthfully(t *testing.T) {
	s := newSite(t)
	ana := s.AddMember("ana")
	s.AddLink(s.Admin, "other", links.Fields{})
	s.AddLink(ana, "spam", links.Fields{URL: new("https://spam.example/")})
	l := s.AddLink(ana, "sale", links.Fields{})
	s.addBlock("spam.example")

	question := s.browserOf(s.Admin).open("/-/users").userRow("ana").submit("Suspend…", nil).
		expectText("Suspend ana?", "This stops 2 links.", "1 link is inactive already.")
	equal(t, "the examples", question.texts(".affected bdi"), []string{"go.example/sale", "go.example/spam"})
	equal(t, "the status before the answer", s.Links.Status(l), link.StatusActive)

	users := question.submit("Suspend the user", nil).expectPath("/-/users").expectText("Suspended ana.")
	equal(t, "the status", s.Links.Status(l), link.StatusSuspended)
	equal(t, "the actions", users.userRow("ana").texts("button"),
		[]string{"Transfer their links…", "Make an admin…", "End the suspension", "Deactivate…", "Delete…"})
	users.browser.get("/-/users/ana/reset").expect(409).expectText("end the suspension first")
	users.userRow("ana").submit("End the suspension", nil).
		expectText("Ended the suspension of ana. 1 link works again. 1 link stays inactive for another reason.")
}

func TestConfirmedActionOnAUserIgnoresOtherInputs(t *testing.T) {
	s := newSite(t)
	s.AddMember("ana")
	b := s.browserOf(s.Admin)
	b.post("/-/users/ana/suspend", url.Values{"token": {b.csrfToken()}, "role": {"admin"}}).followRedirects().
		submit("Suspend the user", nil).expectPath("/-/users")
	equal(t, "the role", s.user("ana").Role, auth.RoleMember)
}

func TestLastAdminWhoCanSignInIsOfferedAndAllowedNoWayOut(t *testing.T) {
	s := newSite(t)
	s.addAdmin("invited")
	b := s.allowSignIn("admin")
	row := b.open("/-/users").userRow("admin")
	equal(t, "the actions", row.texts("button"), nil)
	contains(t, "the hint", row.text(".menu .hint"), "last admin who can sign in")

	before := s.user("admin")
	confirmed := url.Values{"token": {b.csrfToken()}, "confirmed": {""}}
	for _, action := range []string{"demote", "suspend", "deactivate", "delete"} {
		path := "/-/users/admin/" + action
		b.get(path).expect(409)
		b.post(path, confirmed).expect(409).expectText("last admin who can sign in").
			follow("Back to the users").expectPath("/-/users")
	}
	b.post("/-/users/admin/reset", confirmed).expect(409).follow("Change your password").expectPath("/-/password")
	equal(t, "the admin", s.user("admin"), before)
}

func TestQuestionThatWasOpenedWithTwoAdminsIsRefusedOnceOneIsLeft(t *testing.T) {
	s := newSite(t)
	s.addAdmin("ana")
	admin := s.allowSignIn("admin")
	ana := s.allowSignIn("ana")
	question := admin.open("/-/users").userRow("admin").submit("Make a member…", nil).
		expectText("Make admin a member?", "This is your own account.")
	ana.open("/-/users").userRow("ana").submit("Make a member…", nil).submit("Make me a member", nil).
		expectPath("/-/").expectText("ana is now a member.")
	question.submit("Make me a member", nil).expect(409)
	equal(t, "the role", s.user("admin").Role, auth.RoleAdmin)
}

func TestPromotionAndSuspendingOneselfAskFirst(t *testing.T) {
	s := newSite(t)
	s.AddMember("ana")
	s.allowSignIn("ana")
	question := s.allowSignIn("admin").open("/-/users").userRow("ana").submit("Make an admin…", nil).
		expectText("Make ana an admin?")
	equal(t, "the role before the answer", s.user("ana").Role, auth.RoleMember)
	question.submit("Make them an admin", nil).expectText("ana is now an admin.").
		userRow("admin").submit("Suspend…", nil).expectText("This is your own account.").
		submit("Suspend the user", nil).expectPath("/-/sign-in").expectText("Suspended admin.")
}

func TestDeletionIsRefusedIfAUserOrDomainHasGotLinksSinceTheQuestion(t *testing.T) {
	s := newSite(t)
	ana := s.AddMember("ana")
	s.addOtherDomain()
	b := s.browserOf(s.Admin)
	deleteUser := b.open("/-/users").userRow("ana").submit("Delete…", nil)
	deleteDomain := b.open("/-/domains/"+otherDomain).submit("Delete…", nil)
	request := links.CreateRequest{Domain: otherDomain, Alias: new("sale"), Fields: links.Fields{URL: new(target)}}
	_, err := s.Links.Create(t.Context(), ana, request)
	servicetest.Check(t, err)

	refused := deleteUser.submit("Delete the user", nil).expect(409).expectText("still owns links")
	refused.follow("Show their links").expectText("sale")
	refused.follow("Choose who gets them…").expectText("This moves 1 link")
	refused.follow("Deactivate them instead…").expectText("Deactivate ana?")
	deleteDomain.submit("Delete the domain", nil).expect(409).follow("Show its links").expectText("sale")

	page := b.open("/-/domains/" + otherDomain).expectText("A domain that has links cannot be deleted.")
	equal(t, "the domain's buttons", page.texts("main button"), []string{"Save"})
}

func TestBlockIsCountedAndConfirmed(t *testing.T) {
	s := newSite(t)
	l := s.AddLink(s.Admin, "sale", links.Fields{URL: new("https://www.shop.example/sale")})
	options := links.OptionFields{ExpiredURL: new(target), MaxClicks: new(int64(5))}
	s.AddLink(s.Admin, "late", links.Fields{OptionFields: options})
	s.AddLink(s.Admin, "like", links.Fields{URL: new("https://myshop.example/shop.example")})
	_, err := s.Domains.Edit(t.Context(), s.Admin, "", domains.Fields{NotFoundURL: new(target)})
	servicetest.Check(t, err)

	b := s.browserOf(s.Admin)
	question := b.open("/-/blocked-hosts").submit("Block it…", inputs{"host": "*.Shop.example"}).
		expectText("Block shop.example?", "This stops 2 links.", "Unknown codes on go.example no longer go to "+target)
	equal(t, "the examples", question.texts(".affected bdi"), []string{"go.example/late", "go.example/sale"})
	equal(t, "the status before the answer", s.Links.Status(l), link.StatusActive)

	question.submit("Block the host", nil).expectText("Blocked shop.example and its subdomains.").
		submit("Block it…", inputs{"host": "shop.example"}).expectInputError(409, "host", "already blocked")
	equal(t, "the status", s.Links.Status(l), link.StatusBlocked)
	b.open("/-/domains").expectText("blocked, so ignored").follow("Edit").follow("blocked hosts").expect(200)
}

func TestOnlyAPublicSuffixGetsAWarning(t *testing.T) {
	s := newSite(t)
	page := s.browserOf(s.Admin).open("/-/blocked-hosts")
	for host, want := range map[string]bool{
		"com": true, "co.uk": true, "github.io": true, "рф": true,
		"spam.com": false, "spam.github.io": false, "192.0.2.1": false, "[2001:db8::1]": false, "localhost": false,
	} {
		question := page.submit("Block it…", inputs{"host": host}).expectText("This stops no links.")
		equal(t, "a warning for "+host, question.text(".warning") != "", want)
	}
}

func TestOverlappingBlocksAreNamed(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "top", links.Fields{URL: new("https://spam.example/")})
	s.AddLink(s.Admin, "deep", links.Fields{URL: new("https://b.spam.example/")})
	s.addBlock("spam.example")
	s.addBlock("b.spam.example")
	b := s.browserOf(s.Admin)
	page := b.open("/-/blocked-hosts").submit("Block it…", inputs{"host": "a.spam.example"}).
		expectText("already covered by the block of spam.example").submit("Block the host", nil)

	page.row("a.spam.example").submit("Unblock", nil).
		expectText("Removed the block of a.spam.example, but it is still covered by the block of spam.example.")
	b.post("/-/blocked-hosts/spam.example/delete", url.Values{"token": {b.csrfToken()}}).followRedirects().expectText(
		"Unblocked spam.example. Parts of it are still covered by the block of b.spam.example.",
		"1 link works again. 1 link stays inactive")
}

func TestAddingADomainAsksOnlyIfLinksLeadToIt(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "sale", links.Fields{URL: new(target)})
	s.AddLink(s.Admin, "www", links.Fields{URL: new("https://www.shop.example/")})
	s.AddLink(s.Admin, "blog", links.Fields{URL: new("https://blog.shop.example/")})
	page := s.browserOf(s.Admin).open("/-/domains")
	page.submit("Add the domain", inputs{"name": "hop.example"}).
		expectPath("/-/domains").expectText("Added hop.example.")

	question := page.submit("Add the domain", inputs{"name": "Shop.example"}).
		expectText("Add shop.example?", "is the target of 2 links.", "no longer reach the site")
	equal(t, "the examples", question.texts(".affected bdi"), []string{"go.example/www", "go.example/sale"})
	_, err := s.Domains.Get(s.Admin, "shop.example")
	expectNotFound(t, err)

	question.submit("Add the domain", nil).expectText("Added shop.example.").
		submit("Add the domain", inputs{"name": "shop.example"}).expectInputError(409, "name", "already").
		follow("Edit shop.example").expectPath("/-/domains/shop.example")
}

func TestInternationalDomainIsShownInItsOwnScriptAndSubmittedInASCII(t *testing.T) {
	const (
		name  = "bücher.example"
		ascii = "xn--bcher-kva.example"
	)
	s := newSite(t)
	b := s.browserOf(s.Admin)
	edit := b.open("/-/domains").submit("Add the domain", inputs{"name": name}).
		expectText("Added "+name+".", name+" "+ascii).row(name).follow("Edit").expectPath("/-/domains/" + ascii)
	equal(t, "the heading", edit.text("h1"), name)
	edit.submit("Delete…", nil).expectText("Delete " + name + "?")

	request := links.CreateRequest{Domain: name, Alias: new("sale"), Fields: links.Fields{URL: new(target)}}
	_, err := s.Links.Create(t.Context(), s.Admin, request)
	servicetest.Check(t, err)
	list := b.open("/-/").expectText(name + "/sale")
	equal(t, "the choices", list.texts(`option[value="`+ascii+`"]`), []string{name, name})
	equal(t, "the URL to copy", list.dom.Find("[data-copy]").AttrOr("data-copy", ""), "https://"+ascii+"/sale")

	b.open("/-/blocked-hosts").submit("Block it…", inputs{"host": "ѕhop.example"}).
		expectText("Block ѕhop.example (xn--hop-ehd.example)?").
		submit("Block the host", nil).expectText("ѕhop.example xn--hop-ehd.example")
}

func TestSettingsListsKeepTheirPageAfterAnAction(t *testing.T) {
	s := newSite(t)
	for i := range paging.DefaultLimit + 3 {
		s.AddMember(fmt.Sprint("user", i))
		s.addBlock(fmt.Sprintf("spam%02d.example", i))
		_, err := s.Domains.Create(t.Context(), s.Admin, fmt.Sprintf("go%d.example", i), domains.Fields{})
		servicetest.Check(t, err)
	}
	b := s.browserOf(s.Admin)
	expectSamePage := func(page response, results ...response) {
		t.Helper()
		for _, result := range results {
			equal(t, "the page", result.expect(200).url.String(), page.url.String())
		}
	}

	users := b.open("/-/users").follow("Next")
	row := users.userRow("user51")
	expectSamePage(users,
		row.submit("Suspend…", nil).follow("Cancel"),
		row.submit("Make an admin…", nil).submit("Make them an admin", nil),
		row.submit("Reset the password…", nil).submit("Reset the password", nil).expectText("Send this link to user51"),
		row.submit("Delete…", nil).submit("Delete the user", nil),
		users.submit("Add the user", inputs{"name": "ana"}).expectText("Send this link to ana"))

	hosts := b.open("/-/blocked-hosts").follow("Next")
	expectSamePage(hosts,
		hosts.row("spam51").submit("Unblock", nil),
		hosts.submit("Block it…", inputs{"host": "spam99.example"}).submit("Block the host", nil))

	list := b.open("/-/domains").follow("Next")
	edit := list.row("go51").follow("Edit")
	expectSamePage(list,
		edit.follow("Cancel"),
		edit.submit("Save", nil),
		edit.submit("Delete…", nil).submit("Delete the domain", nil))
}

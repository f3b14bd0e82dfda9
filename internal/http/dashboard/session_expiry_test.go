package dashboard

import (
	"net/url"
	"strings"
	"testing"

	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

// newSignedInSite returns a site whose admin has a password, and a browser in which the admin is signed in.
func newSignedInSite(t *testing.T) (*site, browser) {
	t.Helper()
	s := newSite(t, allowAnonymous)
	s.setPassword("admin")
	return s, s.newBrowser().open("/-/sign-in").signIn().browser
}

// signIn submits the sign-in form as the admin.
func (r response) signIn() response {
	r.t.Helper()
	return r.submit("Sign in", inputs{"name": "admin", "password": userPassword})
}

// endSession ends the browser's session on the server. The browser keeps its cookie.
func (b browser) endSession() {
	b.site.t.Helper()
	servicetest.Check(b.site.t, b.site.Sessions.SignOut(b.site.t.Context(), b.cookies[sessionCookie]))
}

func TestFormKeepsItsInputAcrossASignIn(t *testing.T) {
	for _, c := range []struct {
		path, button string
		entered      inputs
		result       string // A text on the page after the form has been submitted again.
	}{
		{
			"/-/", "Shorten",
			inputs{
				"url": target, "alias": "new", "title": `"Sale" & <b>`, "password": "open sesame", "utm_term": "a&b=c",
				"rules[0].if.language": "de", "rules[0].url": otherTarget, "forwardQuery": "on",
			},
			"go.example/new",
		},
		{"/-/links/sale/edit", "Save", inputs{"title": "Spring", "tags": "a, b"}, "Saved go.example/sale"},
		{"/-/keys", "Make the key", inputs{"name": "Reports", "scope": "read"}, "Your new key for Reports"},
		{"/-/users", "Add the user", inputs{"name": "ana", "role": "member"}, "Send this link to ana"},
		{"/-/domains", "Add the domain", inputs{"name": otherDomain}, "Added " + otherDomain},
		{"/-/domains/" + servicetest.Domain, "Save", inputs{"rootUrl": otherTarget}, "Saved the settings"},
		{"/-/links/sale/delete", "Delete the link", nil, "Deleted go.example/sale"},
	} {
		t.Run(c.button, func(t *testing.T) {
			t.Parallel()
			s, b := newSignedInSite(t)
			s.AddLink(s.Admin, "sale", links.Fields{})
			page := b.open(c.path)
			before := accessSite{site: s}.snapshot()
			b.endSession()

			page = page.submit(c.button, c.entered).expect(403).expectText("Your sign-in has ended")
			page = page.submit("Sign in", inputs{"name": "admin", "password": "a slip"}).expect(403).expectText("wrong")
			page = page.signIn().expect(200).expectText("Nothing has been done yet")
			for name, value := range c.entered {
				equal(t, name, page.value(name), value)
			}
			equal(t, "the installation so far", accessSite{site: s}.snapshot(), before)
			page.submit(c.button, nil).expect(200).expectText(c.result)
		})
	}
}

func TestFormFromBeforeASignInInAnotherTabKeepsItsInput(t *testing.T) {
	s, b := newSignedInSite(t)
	page := b.open("/-/")
	b.endSession()
	b.open("/-/").signIn()

	page = page.submit("Shorten", inputs{"url": target, "alias": "sale"}).expect(403).expectText("earlier sign-in")
	equal(t, "the links so far", s.codes(), nil)
	page.submit("Shorten", nil).expect(200)
	equal(t, "the target", s.link("sale").URL, target)
}

func TestButtonReturnsToItsPageAfterASignIn(t *testing.T) {
	s, b := newSignedInSite(t)
	s.AddLink(s.Admin, "sale", links.Fields{})
	page := b.open("/-/?q=sale")
	b.endSession()
	page = page.submit("Disable", nil).signIn().expectText("Nothing has been done yet")
	equal(t, "the search", page.url.Query().Get("q"), "sale")
	equal(t, "disabled", s.link("sale").Disabled, false)
}

func TestSignInPageNeverHoldsTheUsersOwnPasswords(t *testing.T) {
	_, b := newSignedInSite(t)
	page := b.open("/-/password")
	b.endSession()
	page = page.submit("Change it", inputs{"current": "presentSecret", "password": "futureSecret"}).expect(403)
	if strings.Contains(page.body, "Secret") {
		t.Errorf("the page has a password: %s", page.value("draft"))
	}
	page.signIn().expectText("Change your password")
}

func TestSigningOutWorksAfterTheSessionHasEnded(t *testing.T) {
	_, b := newSignedInSite(t)
	page := b.open("/-/")
	b.endSession()
	page.submit("Sign out", nil).expectPath("/-/sign-in").expectText("You are signed out.")
}

func TestDownloadLeadsToSignInAndBackToItsPage(t *testing.T) {
	s, b := newSignedInSite(t)
	s.AddLink(s.Admin, "sale", links.Fields{})
	for path, label := range map[string]string{
		"/-/transfer":          "JSON Lines",
		"/-/overview?range=7d": "CSV",
		"/-/links/sale":        "PNG",
		"/-/":                  "Save the QR code",
	} {
		page := b.withHeader("Referer", "https://"+servicetest.Domain+path).open(path)
		// With this attribute, a browser saves whatever it gets, even the sign-in page.
		equal(t, "links with the attribute download on "+path, page.dom.Find("[download]").Length(), 0)
		b.endSession()
		page = page.follow(label).expectText("download the file again").signIn()
		equal(t, "the page after signing in", page.url.RequestURI(), path)
	}
}

func TestImportKeepsWhatItCanAcrossASignIn(t *testing.T) {
	const file = "code,url\nsale," + target + "\n"
	s, b := newSignedInSite(t)
	dryRun := b.upload(file, inputs{"dryRun": ""})
	b.endSession()
	page := dryRun.submit("Import now", inputs{"timeZone": "Asia/Tokyo"}).signIn().expectText("nothing was changed")
	equal(t, "the option", page.value("timeZone"), "Asia/Tokyo")
	equal(t, "the links so far", s.codes(), nil)
	page.submit("Import now", nil).expectText("Imported links.csv")

	b.endSession()
	values := url.Values{"file": {"links.csv"}, "encoding": {"shift_jis"}}
	page = b.post("/-/transfer", values).signIn().expectText("The file must be chosen again")
	equal(t, "the option", page.value("encoding"), "shift_jis")
}

func TestDraftIsAPageOfItsOwnThatOnlyItsUserCanOpen(t *testing.T) {
	s, b := newSignedInSite(t)
	page := b.open("/-/")
	b.endSession()
	draftURL := page.submit("Shorten", inputs{"url": target}).signIn().url.String()
	equal(t, "the input after a reload", b.open(draftURL).value("url"), target)
	equal(t, "the input for another user", s.browserOf(s.AddMember("ana")).open(draftURL).value("url"), "")
	equal(t, "the links", s.codes(), nil)
}

func TestDraftCannotSubmitAForm(t *testing.T) {
	s, b := newSignedInSite(t)
	for _, action := range []string{"/-/", "/-/shorten", "/-/sign-out", "/-/sign-in", "/api/links", otherTarget} {
		signIn := url.Values{"name": {"admin"}, "password": {userPassword}, "draft": {action + " url=" + target}}
		b.post("/-/sign-in", signIn).followRedirects().expect(200)
		equal(t, "the state after "+action, []any{s.codes(), b.isSignedIn()}, []any{[]string(nil), true})
	}
}

func TestPublicFormAsksAUserWhoseSessionHasEndedToSignIn(t *testing.T) {
	s, b := newSignedInSite(t)
	page := b.open("/")
	b.endSession()
	page.submit("Shorten", inputs{"url": target}).expectText("Your sign-in has ended").signIn().
		submit("Shorten", nil).expectPath("/-/")
	equal(t, "the owner", s.allLinks()[0].OwnerName, "admin")
}

package dashboard

import (
	"net/url"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/service/links"
	"atajo/internal/service/shares"
	"atajo/internal/testutil/servicetest"
)

// expectNoSecretWord fails the test if the page has secretWord anywhere in its source.
func (r response) expectNoSecretWord(t *testing.T) response {
	t.Helper()
	if before, _, found := strings.Cut(r.body, secretWord); found {
		t.Errorf("the page has %q after: %s", secretWord, before[max(len(before)-100, 0):])
	}
	return r
}

func TestLinkIsSharedFromItsPageAndRevokedFromTheList(t *testing.T) {
	s := newSite(t)
	ana := s.AddMember("ana")
	s.addClicks(s.AddLink(ana, "sale", links.Fields{}), click.Click{Country: "DE"})
	b := s.browserOf(ana)

	form := b.open("/-/links/sale").follow("Share…")
	form.submit("Make the address", inputs{"expiresAt": "2001-01-01T00:00"}).
		expectInputError(422, "expiresAt", "in the past")
	list := form.submit("Make the address", inputs{"name": "<i>For Acme</i>"}).expectPath(sharesPath)
	address := list.text(".fresh code")
	page := s.newBrowser().get(address).expect(200).expectText("go.example/sale", "Germany")
	equal(t, "the heading", page.text("h1"), "<i>For Acme</i>")

	list = b.open(sharesPath)
	equal(t, "the address on a second look", list.text(".fresh"), "")
	list.submit("Revoke…", nil).submit("Revoke the share", nil).expectText("Nothing is shared")
	revoked := s.newBrowser().get(address).expect(404)
	unknown := s.newBrowser().get("/-/shared/" + auth.NewToken()).expect(404)
	equal(t, "the page of a revoked share", revoked.body, unknown.body)
	equal(t, "its headers", revoked.header, unknown.header)
}

func TestTagIsSharedFromItsStatisticsByThoseWhoMay(t *testing.T) {
	s := newSite(t)
	team := s.AddTeam("sales")
	s.addClicks(s.AddLink(s.Admin, "sale", links.Fields{Tags: &[]string{"spring"}, Owner: &team.Name}), click.Click{})
	editor := s.browserOf(s.Join(s.AddMember("ana"), team, auth.TeamEditor))
	viewer := s.browserOf(s.Join(s.AddMember("ben"), team, auth.TeamViewer))
	offersShare := func(b browser, path string) bool { return strings.Contains(b.open(path).text("main"), "Share…") }

	const ofTag = "/-/overview?owner=sales&tag=spring"
	equal(t, "for a viewer", offersShare(viewer, ofTag) || offersShare(viewer, "/-/links/sale"), false)
	equal(t, "for two tags", offersShare(editor, ofTag+"&tag=other"), false)
	address := editor.open(ofTag).follow("Share…").submit("Make the address", nil).text(".fresh code")
	equal(t, "the clicks", s.newBrowser().get(address).text("#clicks"), "1")
	equal(t, "a viewer's buttons", viewer.open("/-/shares?owner=sales").expectText("spring").text("main button"), "")

	// An admin's overview covers everybody's links, so the form asks whose are meant.
	form := s.browserOf(s.Admin).open("/-/overview?tag=spring").follow("Share…")
	form.submit("Make the address", nil).expect(422).expectText(`no link of "admin" has the tag "spring"`)
	form.submit("Make the address", inputs{"owner": "sales"}).expectText("your new share", "the links of sales")
}

// newSharedTag returns the address of the tag "spring", which has three clicks. All else has secretWord in it.
func newSharedTag(s *site) (owner auth.Principal, address string) {
	owner = s.AddMember(secretWord + "-owner")
	tagged := links.Fields{
		URL:   new("https://" + secretWord + ".example/?utm_campaign=" + secretWord),
		Title: new(secretWord),
		Tags:  &[]string{"spring", secretWord},
	}
	tagged.Confirm = new(true)
	s.addClicks(s.AddLink(owner, secretWord+"-once", tagged), click.Click{})

	tagged.Confirm = nil
	tagged.URL = new("https://" + secretWord + ".example/")
	tagged.Split = &[]link.Variant{{URL: *tagged.URL + "a", Weight: 1}, {URL: *tagged.URL + "b", Weight: 1}}
	s.addClicks(s.AddLink(owner, "sale", tagged),
		click.Click{Country: "DE", Target: *tagged.URL + "a"}, click.Click{Country: "FR", Target: *tagged.URL + "b"})

	other := click.Click{Referrer: secretWord + ".example"}
	s.addClicks(s.AddLink(owner, secretWord+"-untagged", links.Fields{Tags: &[]string{"other"}}), other)
	s.addClicks(s.AddLink(s.Admin, secretWord+"-foreign", links.Fields{Tags: &[]string{"spring"}}), other)

	_, address, err := s.Shares.Create(s.t.Context(), owner, shares.Request{Tag: "spring"})
	servicetest.Check(s.t, err)
	return owner, address
}

func TestSharedPageShowsItsFiguresAndNothingElse(t *testing.T) {
	s := newSite(t)
	owner, ofTag := newSharedTag(s)
	b := s.newBrowser()
	equal(t, "the top links", b.get(ofTag).texts("#by-links .what"), []string{"go.example/sale", "(a private link)"})

	for address, clicks := range map[string]string{
		ofTag:                         "3",
		s.AddShare(owner, "sale").URL: "2",
		s.AddShare(owner, secretWord+"-once").URL: "1",
	} {
		page := b.get(address).expect(200).expectNoSecretWord(t)
		equal(t, "the clicks", page.text("#clicks"), clicks)
		ownPath := strings.TrimPrefix(address, "https://"+servicetest.Domain)
		page.dom.Find("a, form").Each(func(_ int, control *goquery.Selection) {
			path, _, _ := strings.Cut(control.AttrOr("href", control.AttrOr("action", "")), "?")
			equal(t, "where a control leads", path, ownPath)
		})

		for _, query := range []string{"tag=other", "owner=admin", "code=x", "country=DE", "format=csv", "rows=1"} {
			refused := b.get(address + "?" + query).expect(422).expectText("takes only a range").expectNoSecretWord(t)
			equal(t, "the clicks with "+query, refused.text("#clicks"), "")
		}
		b.get(address + "/clicks").expect(404)
	}
}

func TestSharedPageIsTheSameForEverybodyAndKeepsItsAddressToItself(t *testing.T) {
	s := newSite(t)
	owner, address := newSharedTag(s)
	address += "?from=2020-01-01&to=2020-01-02"
	anonymous := s.newBrowser().get(address).expect(200)
	signedIn := s.browserOf(owner).withCookie(flashCookie, "Saved.").withCookie(zoneCookie, "Asia/Tokyo").get(address)
	equal(t, "the page of a user who is signed in", signedIn.body, anonymous.body)
	for name, want := range map[string]string{
		"Set-Cookie": "", "Referrer-Policy": "no-referrer", "Cache-Control": "no-store",
		"X-Robots-Tag": "noindex, nofollow",
	} {
		equal(t, name, signedIn.header.Get(name), want)
	}
}

func TestSharedPageKeepsItsRangeAndTimeZone(t *testing.T) {
	s := newSite(t)
	_, address := newSharedTag(s)
	page := s.newBrowser().get(address).follow("7 days").submit("Change", inputs{"tz": "Asia/Tokyo"})
	equal(t, "the range", page.expectText("Times are in Asia/Tokyo").text("[aria-current]"), "7 days")
	page = page.submit("Show", inputs{"from": "2020-01-01", "to": "2020-01-31"}).expectText("Times are in Asia/Tokyo")
	equal(t, "the clicks long ago", page.text("#clicks"), "0")

	for _, zone := range []string{"Mars/Olympus", "Local"} {
		s.newBrowser().get(address+"?tz="+url.QueryEscape(zone)).expectInputError(422, "tz", "no time zone")
	}
	s.newBrowser().get(address + "?range=5y").expect(422).expectText("no range")
}

package dashboard

import (
	"maps"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service"
	"atajo/internal/service/links"
)

func TestReuseSaysWhatBecomesOfTheOtherInputs(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "sale", links.Fields{URL: new(target), Title: new("Sale"), Tags: &[]string{"a", "b"}})
	home := s.browserOf(s.Admin).open("/-/")
	for name, value := range map[string]string{"title": "Another", "tags": "a, c"} {
		page := home.submit("Shorten", inputs{"url": target, "reuse": "on", name: value}).
			expectInputError(409, "reuse", "You already have go.example/sale")
		equal(t, name, page.value(name), value)
	}
	home.submit("Shorten", inputs{"url": target, "reuse": "on", "title": "Sale", "tags": "b"}).
		expect(200).expectText("You already had this link")
	equal(t, "the links", s.codes(), []string{"sale"})

	home.submit("Shorten", inputs{"url": target, "reuse": "on", "maxClicks": "1"}).expectText("This is a new link")
}

func TestTimeThatTheClocksSkipIsRejected(t *testing.T) {
	s := newSite(t)
	for zone, skipped := range map[string]string{
		"Europe/Berlin":       "2037-03-29T02:30",
		"America/New_York":    "2037-03-08T02:00",
		"Australia/Lord_Howe": "2036-10-05T02:15",
	} {
		home := s.browserOf(s.Admin).withCookie("atajo_zone", zone).open("/-/")
		for _, name := range []string{"expiresAt", "startsAt"} {
			home.submit("Shorten", inputs{"url": target, name: skipped}).
				expectInputError(422, name, "clocks go forward")
		}
	}
	equal(t, "the links", s.codes(), nil)
}

func TestFormKeepsItsTimeZoneWhenTheBrowsersChanges(t *testing.T) {
	s := newSite(t)
	b := s.browserOf(s.Admin).withCookie("atajo_zone", "Asia/Tokyo")
	home := b.open("/-/")
	b.cookies["atajo_zone"] = "Europe/London"
	home.submit("Shorten", inputs{"url": "nowhere", "alias": "sale", "expiresAt": "2099-03-01T09:00"}).expect(422).
		submit("Shorten", inputs{"url": target}).expect(200)
	equal(t, "the expiry", s.link("sale").ExpiresAt, time.Date(2099, 3, 1, 0, 0, 0, 0, time.UTC))
}

func TestCampaignIsKeptAndShownOnEveryDestination(t *testing.T) {
	s := newSite(t)
	b := s.browserOf(s.Admin)
	campaign := inputs{
		"utm_source": "news", "utm_medium": "mail", "utm_campaign": "spring", "utm_term": "a b", "utm_content": "top",
	}
	const query = "?utm_source=news&utm_medium=mail&utm_campaign=spring&utm_term=a+b&utm_content=top"
	entered := inputs{
		"url": target, "alias": "sale",
		"rules[0].if.language": "de", "rules[0].url": otherTarget,
		"split[0].url": thirdTarget, "split[0].weight": "1",
	}
	maps.Copy(entered, campaign)
	page := b.open("/-/").submit("Shorten", entered).expect(200)
	equal(t, "the destinations", page.texts(".fresh dd"), []string{otherTarget + query, thirdTarget + query})

	form := b.open("/-/links/sale/edit")
	for name, value := range campaign {
		equal(t, name, form.value(name), value)
	}
	form.submit("Save", inputs{"utm_term": "a\tb"}).expectInputError(422, "utm_term", "control character")
}

func TestRuleOffersNoCountryIfTheServerKnowsNone(t *testing.T) {
	for _, noCountries := range []bool{false, true} {
		s := newSite(t, func(config *service.Config) { config.NoCountries = noCountries })
		country := s.browserOf(s.Admin).open("/-/").dom.Find(`[name="rules[0].if.country"]`)
		equal(t, "read-only", country.Is("[readonly]"), noCountries)
	}
}

func TestPublicFormGivesASignedInMemberTheirLink(t *testing.T) {
	s := newSite(t, allowAnonymous)
	ana := s.AddMember("ana")
	// A browser sends the session cookie only to the paths under /-/.
	frontPage := s.newBrowser().open("/")
	frontPage.browser = s.browserOf(ana)
	page := frontPage.submit("Shorten", inputs{"url": "shop.example/sale"}).expectPath("/-/")
	created := s.allLinks()[0]
	equal(t, "the target and the owner", []any{created.URL, created.Owner}, []any{target, ana.Account.ID})
	equal(t, "the member's list", page.codes(), []string{created.Code})
}

func TestResultOfThePublicFormCanBeReloaded(t *testing.T) {
	s := newSite(t, allowAnonymous)
	b := s.newBrowser()
	page := b.open("/").submit("Shorten", inputs{"url": "shop.example/sale"}).expectPath("/-/shorten")
	page = b.open(page.url.String())
	equal(t, "the number of links", len(s.codes()), 1)
	created := s.allLinks()[0]
	equal(t, "the target and the owner", []any{created.URL, created.Owner}, []any{target, auth.NoOwner})
	equal(t, "the short URL", page.text(".copyable code"), s.Domains.ShortURL(created))
	equal(t, "the input afterwards", page.value("url"), "")

	equal(t, "a result that is no code", b.open("/-/shorten?created=/evil.example").text(".fresh"), "")
}

func TestSplitWithoutWeightsIsEven(t *testing.T) {
	s := newSite(t)
	s.browserOf(s.Admin).open("/-/").
		submit("Shorten", inputs{"url": target, "alias": "ab", "split[0].url": target, "split[1].url": otherTarget})
	want := []link.Variant{{URL: target, Weight: 1}, {URL: otherTarget, Weight: 1}}
	equal(t, "the split", s.link("ab").Opts().Split, want)
}

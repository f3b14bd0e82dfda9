package dashboard

import (
	"maps"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

// editableFields is what the link form can change, in a shape that equal can compare.
type editableFields struct {
	URL, Title, ExpiredURL         string
	Tags                           []string
	ExpiresAt, StartsAt            string // In RFC 3339 and UTC. Empty for none.
	MaxClicks                      int64
	HasPassword                    bool
	ForwardQuery, Disabled, Locked bool
	ForwardPath                    bool
	RedirectStatus                 int
	UTM                            link.UTM
	Rules                          []link.Rule
	Split                          []link.Variant
}

func fieldsOf(l *link.Link) editableFields {
	format := func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return t.UTC().Format(time.RFC3339Nano)
	}
	options := l.Opts()
	return editableFields{
		URL:          l.URL,
		Title:        l.Title,
		ExpiredURL:   options.ExpiredURL,
		Tags:         append([]string(nil), l.Tags...), // An empty slice becomes nil.
		ExpiresAt:    format(l.ExpiresAt),
		StartsAt:     format(options.StartsAt),
		MaxClicks:    options.MaxClicks,
		HasPassword:  options.PasswordHash != "",
		ForwardQuery: options.ForwardQuery,
		Disabled:     l.Disabled,
		Locked:       l.Locked,
		UTM:          options.UTM,
		Rules:        options.Rules,
		Split:        options.Split,

		ForwardPath:    options.ForwardPath,
		RedirectStatus: options.RedirectStatus,
	}
}

func TestFormSetsEveryOptionAndClearsItAgain(t *testing.T) {
	s := newSite(t)
	page := s.browserOf(s.Admin).withCookie("atajo_zone", "Asia/Tokyo").open("/-/").submit("Add a rule", inputs{
		"url":                  " shop.example/sale?utm_source=old&a=1#top ",
		"utm_source":           "news letter",
		"utm_medium":           "a&b",
		"alias":                "docs/Café",
		"title":                "Sale",
		"tags":                 "spring, mail,",
		"expiresAt":            "2099-03-01T09:00",
		"startsAt":             "2020-01-01T09:00",
		"maxClicks":            "5",
		"expiredUrl":           "other.example/page",
		"password":             "secret",
		"forwardQuery":         "on",
		"forwardPath":          "on",
		"redirectStatus":       "308",
		"rules[0].if.country":  "de, at",
		"rules[0].if.language": "de",
		"rules[0].url":         "other.example/page",
		"split[0].url":         otherTarget,
		"split[0].weight":      "70",
		"split[1].url":         thirdTarget,
		"split[1].weight":      "30",
	})
	page = page.submit("Add a destination", inputs{
		"rules[1].if.device": "mobile",
		"rules[1].if.system": "iOS",
		"rules[1].url":       thirdTarget,
	})
	equal(t, "the links before the form is done", s.codes(), nil)
	page = page.submit("Shorten", inputs{"split[2].url": target, "split[2].weight": "1"}).expectPath("/-/")

	created := s.link("docs/Café")
	equal(t, "the short URL", page.text(".copyable code"), s.Domains.ShortURL(created))
	german := link.Rule{If: link.Conditions{Country: []string{"DE", "AT"}, Language: []string{"de"}}, URL: otherTarget}
	phones := link.Rule{If: link.Conditions{Device: []string{"mobile"}, System: []string{"iOS"}}, URL: thirdTarget}
	equal(t, "the new link", fieldsOf(created), editableFields{
		URL:          target + "?utm_source=old&a=1#top",
		UTM:          link.UTM{Source: "news letter", Medium: "a&b"},
		Title:        "Sale",
		Tags:         []string{"spring", "mail"},
		ExpiresAt:    "2099-03-01T00:00:00Z",
		StartsAt:     "2020-01-01T00:00:00Z",
		MaxClicks:    5,
		ExpiredURL:   otherTarget,
		HasPassword:  true,
		ForwardQuery: true,
		Rules:        []link.Rule{german, phones},
		Split: []link.Variant{
			{URL: otherTarget, Weight: 70},
			{URL: thirdTarget, Weight: 30},
			{URL: target, Weight: 1},
		},

		ForwardPath:    true,
		RedirectStatus: 308,
	})
	equal(t, "the password matches", auth.PasswordMatches(created.Opts().PasswordHash, "secret"), true)
	page.follow("go.example/docs/Café").expectText(
		"From 1 Jan 2020, 09:00", "Until 1 Mar 2099, 09:00", "5 of 5 clicks left", "Has a password", "in Germany",
		"Forwards the path", "Redirects with status 308")

	blank := inputs{"url": target, "forwardQuery": "", "removePassword": "on", "disabled": "on", "locked": "on"}
	for _, name := range []string{
		"forwardPath", "redirectStatus",
		"title", "tags", "expiresAt", "startsAt", "maxClicks", "expiredUrl", "rules[0].if.country",
		"rules[0].if.language", "rules[0].url", "split[0].url", "split[0].weight", "split[1].url",
		"split[1].weight", "split[2].url", "split[2].weight", "utm_source", "utm_medium",
	} {
		blank[name] = ""
	}
	page.row("Café").follow("Edit").submit("Save", blank).
		expectPath("/-/").expectText("Saved go.example/docs/Café.", "Locked")
	equal(t, "the cleared link", fieldsOf(s.link("docs/Café")),
		editableFields{URL: target, Disabled: true, Locked: true, Rules: []link.Rule{phones}})
}

func TestFormCreatesPrivateAndReusedLinksAndThoseOnOtherDomains(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "sale", links.Fields{URL: new(target)})
	s.addOtherDomain()
	home := s.browserOf(s.Admin).open("/-/")
	reused := home.submit("Shorten", inputs{"url": target, "reuse": "on"})
	equal(t, "the reused link", reused.text(".copyable code"), "https://go.example/sale")
	home.submit("Shorten", inputs{"url": target, "private": "on"}).expect(200)
	equal(t, "the length of a private code", len(s.codes()[0]), 22)

	const name = otherDomain + "/sale"
	ref := link.Ref{Domain: otherDomain, Code: "sale"}
	page := home.submit("Shorten", inputs{"url": otherTarget, "alias": "sale", "domain": otherDomain})
	equal(t, "the short URL", page.text(".copyable code"), "https://"+name)
	page = page.row(name).follow("Edit").submit("Save", inputs{"url": thirdTarget}).expectText(name)
	edited, err := s.Links.Get(t.Context(), s.Admin, ref)
	servicetest.Check(t, err)
	equal(t, "the edited target", edited.URL, thirdTarget)

	page = page.follow(name).submit("Show", nil).expectText(name)
	page.submit("Delete…", nil).submit("Delete the link", nil).expectPath("/-/")
	_, err = s.Links.Get(t.Context(), s.Admin, ref)
	expectNotFound(t, err)
	equal(t, "the target on the default domain", s.link("sale").URL, target)
}

func TestFormShowsEachErrorBesideItsInputAndKeepsWhatWasTyped(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "taken", links.Fields{})
	home := s.browserOf(s.Admin).open("/-/")
	for _, c := range []struct {
		input, says string
		status      int
		wrong       inputs
	}{
		{"url", "http://", 422, inputs{"url": "javascript:alert(1)"}},
		{"url", "", 422, inputs{"url": ""}},
		{"alias", "taken", 409, inputs{"alias": "TAKEN"}},
		{"alias", "", 422, inputs{"alias": "a b"}},
		{"tags", "control character", 422, inputs{"tags": "a\tb"}},
		{"expiresAt", "in the past", 422, inputs{"expiresAt": "2001-01-01T00:00"}},
		{"startsAt", "This is not a date", 422, inputs{"startsAt": "soon"}},
		{"maxClicks", "whole number", 422, inputs{"maxClicks": "many"}},
		{"maxClicks", "whole number", 422, inputs{"maxClicks": "-1"}},
		{"expiredUrl", "http://", 422, inputs{"expiredUrl": "nowhere"}},
		{"rules[0].if.country", "", 422, inputs{"rules[0].if.country": "Germany", "rules[0].url": thirdTarget}},
		{"rules[0].if.country", "", 422, inputs{"rules[0].url": thirdTarget}},
		{"rules[0].if.device", "mobile", 422, inputs{"rules[0].if.device": "watch", "rules[0].url": thirdTarget}},
		{"rules[0].url", "", 422, inputs{"rules[0].if.country": "DE"}},
		{
			"split[1].weight", "", 422,
			inputs{"split[0].url": thirdTarget, "split[0].weight": "1", "split[1].url": otherTarget},
		},
	} {
		entered := inputs{"url": target, "title": `"Sale" <b>`, "utm_term": "shoes", "forwardQuery": "on"}
		maps.Copy(entered, c.wrong)
		page := home.submit("Shorten", entered).expectInputError(c.status, c.input, c.says)
		for name, value := range entered {
			equal(t, name+" after the error in "+c.input, page.value(name), value)
		}
	}
	equal(t, "the links", s.codes(), []string{"taken"})
}

func TestErrorInARowFollowsItWhenBlankRowsAreDropped(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "sale", links.Fields{URL: new(target)})
	page := s.browserOf(s.Admin).open("/-/links/sale/edit").
		submit("Save", inputs{"title": "New", "split[1].url": "nowhere", "split[1].weight": "1"}).
		expectInputError(422, "split[0].url", "")
	equal(t, "the title before the correction", s.link("sale").Title, "")

	page.submit("Save", inputs{"split[0].url": thirdTarget}).expectPath("/-/links/sale")
	equal(t, "the link", fieldsOf(s.link("sale")),
		editableFields{URL: target, Title: "New", Split: []link.Variant{{URL: thirdTarget, Weight: 1}}})
}

func TestEditFormSavesOnlyWhatTheUserChanged(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "sale", links.Fields{
		URL:       new("HTTPS://Shop.Example/a%2fb?utm_source=x&&"),
		Tags:      &[]string{"with, a comma"},
		ExpiresAt: new(time.Date(2099, 3, 1, 12, 34, 56, 789e6, time.UTC)),
		OptionFields: links.OptionFields{
			Password:     new("secret"),
			StartsAt:     new(time.Now().Add(-time.Hour)),
			MaxClicks:    new(int64(3)),
			ExpiredURL:   new(thirdTarget),
			ForwardQuery: new(true),
			Rules:        &[]link.Rule{{If: link.Conditions{Language: []string{"pt-BR"}}, URL: otherTarget}},
			Split:        &[]link.Variant{{URL: otherTarget, Weight: 2}, {URL: thirdTarget, Weight: 1}},
		},
	})
	b := s.browserOf(s.Admin).withCookie("atajo_zone", "America/New_York")
	staleForm := b.open("/-/links/sale/edit")
	s.editLink("sale", links.Fields{OptionFields: links.OptionFields{MaxClicks: new(int64(5))}})
	want := s.link("sale")
	want.Title = "New"
	want.Version++
	staleForm.submit("Save", inputs{"title": "New"}).expectPath("/-/links/sale")
	want.UpdatedAt = s.link("sale").UpdatedAt
	equal(t, "the link", s.link("sale"), want)

	b.open("/-/links/sale/edit").submit("Save", inputs{"tags": "first, with, a comma, last"}).
		expectPath("/-/links/sale")
	equal(t, "the tags", s.link("sale").Tags, []string{"first", "with, a comma", "last"})
}

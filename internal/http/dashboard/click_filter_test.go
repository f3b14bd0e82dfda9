package dashboard

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"testing"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/service"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/servicetest"
)

const chips = ".chip bdi"

// mixedClicks returns three clicks from Germany, two from France, one from an unknown place and one by a bot.
func mixedClicks() []click.Click {
	bonn := click.Click{
		Visitor: 1, Country: "DE", City: "Bonn", Language: "de", Referrer: "news.example",
		Browser: "Firefox", System: "Linux", Device: "desktop",
		UTM: click.UTM{Source: "poster", Medium: "print", Campaign: "a&b=c #1"},
	}
	paris := click.Click{
		Visitor: 2, Country: "FR", City: "Paris", Language: "fr", Browser: "Safari", System: "iOS", Device: "mobile",
	}
	return []click.Click{bonn, bonn, bonn, paris, paris, {Visitor: 3}, {Bot: "curl"}}
}

// newFilterSite returns a site with mixedClicks on the link "sale", tagged "spring", and the admin's browser.
func newFilterSite(t *testing.T, options ...func(*service.Config)) (*site, browser) {
	t.Helper()
	s := newSite(t, options...)
	s.addClicks(s.AddLink(s.Admin, "sale", links.Fields{Tags: &[]string{"spring"}}), mixedClicks()...)
	return s, s.browserOf(s.Admin)
}

func withLogOff(config *service.Config) {
	config.ClickLog = eventlog.NewLog(config.DB, eventlog.NewBuiltIn(config.DB), 0)
}

// unreachableLog answers as a log does whose server is down.
type unreachableLog struct{ eventlog.Backend }

func (unreachableLog) Summarize(context.Context, click.Selection) (*click.Summary, error) {
	return nil, errs.Unavailable("the click log does not answer")
}

func (l unreachableLog) List(ctx context.Context, s click.Selection, _ click.EventID, _ int) ([]*click.Event, error) {
	_, err := l.Summarize(ctx, s)
	return nil, err
}

func withLogDown(config *service.Config) {
	backend := unreachableLog{eventlog.NewBuiltIn(config.DB)}
	config.ClickLog = eventlog.NewLog(config.DB, backend, sqldb.DefaultClickRetention)
}

// within narrows the page to the elements that match a selector.
func (r response) within(selector string) response {
	r.dom = r.dom.Find(selector)
	return r
}

func (r response) addFilter(name, value string) response {
	r.t.Helper()
	return r.submit("Add", inputs{"filter": name, "value": value})
}

func (r response) removeChip(text string) response {
	r.t.Helper()
	return r.follow("Remove the filter " + text)
}

func TestEachBarFiltersThePageToItsOwnCount(t *testing.T) {
	_, b := newFilterSite(t)
	people := []string{
		"browser", "city", "country", "device", "language", "referrer", "system",
		"utmCampaign", "utmMedium", "utmSource",
	}
	for path, wantNames := range map[string][]string{
		"/-/links/sale": append([]string{"botName"}, people...),
		"/-/overview":   append([]string{"botName", "tag"}, people...),
	} {
		var names []string
		for _, row := range b.get(path).dom.Find(".breakdowns section:not(#by-links) li").EachIter() {
			filtered := b.get(row.Find("a").AttrOr("href", "/-/no-link")).expectPath(path)
			equal(t, "the clicks of "+filtered.url.String(), filtered.text("#clicks"), row.Find("b").Text())
			equal(t, "the chip of "+filtered.url.String(), filtered.text(chips), row.Find(".what").Text())
			name, _, _ := strings.Cut(filtered.url.RawQuery, "=")
			names = append(names, name)
		}
		slices.Sort(names)
		slices.Sort(wantNames)
		equal(t, "the filters of "+path, slices.Compact(names), wantNames)
	}
}

func TestFiltersAreAddedKeptAndRemoved(t *testing.T) {
	_, b := newFilterSite(t)
	for _, path := range []string{"/-/links/sale", "/-/overview"} {
		german := b.get(path + "?range=7d").follow("Germany")
		equal(t, "links to the same page", german.texts("#by-countries a"), nil)
		both := german.addFilter("country", " france ").addFilter("country", "FR")
		equal(t, "the address", both.url.RawQuery, "country=DE&country=FR&range=7d")

		for what, page := range map[string]response{
			"a preset":  both.follow("90 days"),
			"dates":     both.submit("Show", nil),
			"people":    both.follow("People").follow("Everyone"),
			"a refresh": b.withHeader(refreshHeader, "1").get(both.url.String()),
			"the list":  b.get(both.follow("All clicks").dom.Find(".way-back").AttrOr("href", "")),
		} {
			equal(t, "the chips after "+what, page.texts(chips), []string{"Germany", "France"})
			equal(t, "the clicks after "+what, page.text("#clicks"), "5")
		}
		contains(t, "the download", both.follow("CSV").body, ",5,0,2\n")

		equal(t, "two filters", both.addFilter("language", "French").text("#clicks"), "2")
		equal(t, "without Germany", both.removeChip("Country Germany").text("#clicks"), "2")
		cleared := both.follow("Clear all")
		equal(t, "the cleared address", cleared.url.RawQuery, "range=7d")
		equal(t, "people", cleared.follow("People").text("#clicks"), "6")
		equal(t, "bots", cleared.follow("Bots").text("#clicks"), "1")

		both.addFilter("city", " ").expectInputError(422, "value", "This is required.")
		b.get(path + "?filter=range&value=7d").expect(422).expectText(`This page has no filter "range"`)
	}
}

func TestDomainFiltersTheOverviewButNamesTheLinkOnItsPage(t *testing.T) {
	s, b := newFilterSite(t)
	s.addOtherDomain()
	ana := s.AddMember("ana")
	request := links.CreateRequest{Alias: new("sale"), Domain: otherDomain, Fields: links.Fields{URL: new(target)}}
	branded, err := s.Links.Create(t.Context(), ana, request)
	servicetest.Check(t, err)
	s.addClicks(branded, click.Click{Country: "DE"}, click.Click{Country: "ES"})

	german := b.get("/-/overview?country=DE")
	equal(t, "by tag", german.within(".click-filters").follow("spring").text("#clicks"), "3")
	ofAna := german.addFilter("owner", "ana")
	equal(t, "by owner", ofAna.text("#clicks"), "1")
	equal(t, "everybody's again", ofAna.follow("Show everybody’s").text("#clicks"), "4")
	german.addFilter("owner", "nobody").expect(404).expectText("no user or team named").
		follow("Show everybody’s").expect(200)

	byDomain := german.follow(otherDomain)
	equal(t, "by domain", byDomain.text("#clicks"), "1")
	for _, href := range []string{
		byDomain.dom.Find("#by-links a").AttrOr("href", ""),
		byDomain.follow("All clicks").dom.Find(".clicked-link a").AttrOr("href", ""),
	} {
		page := b.get(href)
		equal(t, "the link's chips", page.texts(chips), []string{"Germany"})
		equal(t, "the link's clicks", page.text("#clicks"), "1")
		equal(t, "the link's clicks without filters", page.follow("Clear all").text("#clicks"), "2")
	}
}

func TestFilterThatCannotBeAppliedShowsWhyAndNoFigures(t *testing.T) {
	_, working := newFilterSite(t)
	_, logOff := newFilterSite(t, withLogOff)
	_, logDown := newFilterSite(t, withLogDown)
	for _, c := range []struct {
		browser browser
		query   string
		status  int
		message string
	}{
		{working, "country=Atlantis", 422, `Country: "Atlantis" is not a country`},
		{working, "city=", 422, "City: this is empty"},
		{working, "bot=perhaps", 422, "neither true nor false"},
		{working, "referrer=(other)", 422, "cannot be selected"},
		{logOff, "country=DE", 422, "--click-retention off"},
		{logDown, "country=DE", 503, "does not answer"},
	} {
		for _, path := range []string{"/-/links/sale", "/-/overview", "/-/links/sale/clicks", "/-/overview/clicks"} {
			for _, format := range []string{"", "&format=csv"} {
				page := c.browser.get(path + "?" + c.query + format).expect(c.status)
				what := page.url.String()
				contains(t, what, page.text("[role=alert]"), c.message)
				equal(t, "the figures of "+what, page.texts("#totals dd, .column, .bars, .click-rows"), nil)
				equal(t, "the chips of "+what, len(page.texts(chips)), 1)
			}
		}
		page := c.browser.get("/-/links/sale?"+c.query).expectText("7 clicks in all", "Edit")
		equal(t, "the clicks without "+c.query, page.follow("Clear all").expect(200).text("#clicks"), "7")
	}
	working.get("/-/links/sale?tag=spring").expect(422).removeChip("Tag spring").expect(200)
	logDown.get("/-/overview?country=DE").follow("CSV").expect(503)
	contains(t, "the latest clicks", logDown.get("/-/links/sale").text("#latest-clicks"), "does not answer")
}

func TestWithoutTheLogNothingOffersAFilterOrSingleClicks(t *testing.T) {
	_, b := newFilterSite(t, withLogOff)
	for _, path := range []string{"/-/links/sale", "/-/overview"} {
		page := b.get(path).expect(200).expectText("Germany")
		const offers = `section:not(#by-links) .bars a, .click-filters, .click-list, [href*="/clicks"]`
		equal(t, "the offers of "+path, page.texts(offers), nil)
	}
}

func TestTheRestOfABreakdownIsNoLink(t *testing.T) {
	page := clickPage{HasLog: true, Address: clickAddress{query: url.Values{}}}
	spec := breakdownSpec{filter: "city", counts: []click.Count{{Name: "Bonn"}, {Name: "(other)"}}}
	bars := newFilterBars(spec, 0, page)
	equal(t, "the links", []string{bars[0].Path, bars[1].Path}, []string{"/-/overview?city=Bonn", ""})
}

func TestNamesOfCountriesAndLanguagesGiveTheirPresentCodes(t *testing.T) {
	for name, want := range map[string]string{
		"germany": "DE", "United Kingdom": "GB", "Türkiye": "TR", "Serbia": "RS", "Myanmar (Burma)": "MM",
		"DE": "DE", "Atlantis": "Atlantis",
	} {
		equal(t, name, countryCode(name), want)
	}
	for name, want := range map[string]string{"german": "de", "Hebrew": "he", "Indonesian": "id", "fil": "fil"} {
		equal(t, name, languageCode(name), want)
	}
}

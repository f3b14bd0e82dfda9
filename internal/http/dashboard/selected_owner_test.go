package dashboard

import (
	"net/url"
	"regexp"
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/service/links"
)

const (
	switchChoices = ".owner-switch a bdi"
	switchCurrent = ".owner-switch summary bdi"
)

// switchTo follows an entry of the switch.
func (r response) switchTo(label string) response {
	r.t.Helper()
	return r.browser.open(r.control(switchChoices, label).Parent().AttrOr("href", ""))
}

// expectTeam expects the page to be the team's, by its switch.
func (r response) expectTeam() response {
	r.t.Helper()
	equal(r.t, "the switch of "+r.url.String(), r.expect(200).text(switchCurrent), teamName)
	return r
}

func TestSwitchOffersEachUserTheirOwners(t *testing.T) {
	s := newTeamSite(t)
	s.AddTeam("other")
	outsider := s.browserOf(s.otto).open("/-/")
	equal(t, "the mentions of teams to a user in none", strings.Count(outsider.body, "/-/teams"), 0)

	own := s.browserOf(s.edda).open("/-/?sort=clicks")
	equal(t, "a member's choices", own.texts(switchChoices), []string{"Your links", teamName})
	equal(t, "a member's own links", own.text(switchCurrent+", .short bdi"), "Your links mine")
	team := own.switchTo(teamName).expectTeam()
	equal(t, "the team's links and order", team.text(".short bdi")+" "+team.value("sort"), "shared clicks")
	equal(t, "the way back", team.switchTo("Your links").url.String(), "/-/?sort=clicks")

	all := s.browserOf(s.Admin).open("/-/")
	want := []string{"Everybody’s links", "Your links", teamName, "other"}
	equal(t, "an admin's choices", all.texts(switchChoices), want)
	equal(t, "everybody's links", all.text(switchCurrent+", .short bdi"), "Everybody’s links mine shared")
	equal(t, "an admin's own links", all.switchTo("Your links").text(switchCurrent+", .short bdi"), "Your links")
	ofUser := all.browser.open("/-/?owner=EDDA")
	equal(t, "a user's links", ofUser.text(switchCurrent+", .short bdi"), "edda mine")
	edited := ofUser.follow("go.example/mine").follow("Edit")
	equal(t, "the switch two pages on", edited.text(switchCurrent), "edda")

	empty := newSite(t)
	equal(t, "an admin's switch without teams", empty.browserOf(empty.Admin).open("/-/").text(".owner-switch"), "")
}

func TestSelectedTeamIsKeptFromPageToPage(t *testing.T) {
	s := newTeamSite(t)
	s.addClicks(s.link("shared"), click.Click{}, click.Click{})
	s.addClicks(s.link("mine"), click.Click{})
	b := s.browserOf(s.edda)
	list := b.open(s.list)
	equal(t, "the tags to filter by", list.text("select[name=tag] option"), "All tags ours")
	list.follow("ours").expectTeam().submit("Search", inputs{"q": "none"}).expectTeam().
		follow("show all links").expectTeam()
	list.submit("Search", inputs{"q": "shared"}).follow("Clear filters").expectTeam()
	list.follow("Settings").expectTeam().follow("Password").expectTeam().follow("Links").expectTeam()
	live := b.open(list.dom.Find("[data-live-url]").AttrOr("data-live-url", ""))
	live.follow("ours").expectTeam()

	overview := list.follow("Overview").follow("7 days").expectTeam()
	equal(t, "the team's clicks", overview.text("#clicks"), "2")
	own := overview.switchTo("Your links").expectPath("/-/overview")
	equal(t, "her own clicks and the range", own.text("#clicks")+" "+own.url.RawQuery, "1 range=7d")
	contains(t, "the statistics as CSV", overview.follow("CSV").body, "/shared")
	download := overview.follow("All clicks").expectTeam().follow("JSON Lines").body
	equal(t, "the clicks in the download", strings.Count(download, `"code":"shared"`), 2)

	// These pages are opened without an owner in the URL.
	for _, below := range []string{"", "/clicks", "/history", "/edit", "/erase", "/delete"} {
		b.open("/-/links/shared" + below).expectTeam()
	}
	b.open("/-/links/shared").follow("ours").expectTeam()
	equal(t, "the switch on her own link", b.open("/-/links/mine?"+list.url.RawQuery).text(switchCurrent), "Your links")

	list.follow("Edit").submit("Save", inputs{"title": "New"}).expectPath("/-/").expectTeam()
	b.open("/-/links/shared").submit("Delete…", nil).submit("Delete the link", nil).expectPath("/-/").expectTeam()
}

func TestEveryEntryOfTheMenuWorksAndKeepsTheTeam(t *testing.T) {
	s := newTeamSite(t)
	for _, p := range []auth.Principal{s.vera, s.edda, s.mani, s.Admin} {
		b := s.browserOf(p)
		for _, address := range b.open(s.list).attrs(".top nav a", "href") {
			b.open(address).expectTeam().switchTo("Your links").expect(200)
		}
	}
	mani := s.browserOf(s.mani)
	for _, path := range []string{"/-/overview/clicks", "/-/keys", "/-/transfer", "/-/audit"} {
		mani.open(path).switchTo(teamName).expectPath(path).expectTeam()
	}
	s.browserOf(s.vera).open("/-/keys").switchTo(teamName).expectPath("/-/").expectTeam()
}

func TestOutsiderCannotTellATeamFromAnUnknownName(t *testing.T) {
	s := newTeamSite(t)
	s.AddTeam("hidden")
	s.addClicks(s.AddLink(s.Admin, "plan", links.Fields{Owner: new("hidden"), Tags: &[]string{"x"}}), click.Click{})
	formID := regexp.MustCompile(`name="form" value="\w+"`)
	for _, p := range []auth.Principal{s.otto, s.mani} {
		b := s.browserOf(p)
		token := b.csrfToken()
		for _, route := range []string{
			"GET /-/?owner=NAME", "POST /-/?owner=NAME", "GET /-/overview?owner=NAME", "GET /-/teams/NAME",
			"GET /-/overview/clicks?owner=NAME", "GET /-/overview/clicks?owner=NAME&format=csv",
			"GET /-/password?owner=NAME", "GET /-/teams/NAME/delete", "GET /-/teams/NAME/members/admin/remove",
			"GET /-/keys?team=NAME", "GET /-/transfer?owner=NAME", "GET /-/audit?owner=NAME",
		} {
			answer := func(name string) []any {
				r := b.call(strings.ReplaceAll(route, "NAME", name), url.Values{"token": {token}, "url": {target}})
				return []any{r.status, formID.ReplaceAllString(strings.ReplaceAll(r.body, name, "NAME"), "")}
			}
			// "hidden" is also a word of HTML, so the names are written in a case that no page has.
			equal(t, route+" for "+p.Account.Name, answer("HiDDen"), answer("NoBOdy"))
		}
	}
	equal(t, "the links", s.codes(), []string{"plan", "mine", "shared"})
}

func TestNewLinkBelongsToTheSelectedTeam(t *testing.T) {
	s := newTeamSite(t)
	b := s.browserOf(s.edda)
	equal(t, "her own suggestions", b.open("/-/").attrs("#known-tags option", "value"), []string{"private"})
	list := b.open(s.list).expectText("will belong to the team " + teamName)
	for _, page := range []response{list, b.open("/-/links/shared/edit")} {
		equal(t, "the team's suggestions", page.attrs("#known-tags option", "value"), []string{"ours"})
	}

	rejected := list.submit("Shorten", inputs{"url": target, "alias": "mine"}).expect(409)
	made := rejected.submit("Shorten", inputs{"alias": "new"}).expectTeam()
	equal(t, "the owner and the creator", []string{s.link("new").OwnerName, s.link("new").CreatedBy},
		[]string{teamName, "edda"})
	contains(t, "the row", made.row("/new").text(".made"), teamName+" by edda")
	b.open("/-/links/new").expectText("by edda", "Belongs to the team "+teamName)

	s.Join(s.edda, s.team, auth.TeamViewer)
	refused := list.submit("Shorten", inputs{"url": otherTarget}).expect(403).expectText("needs the role editor")
	equal(t, "the input after a demotion", refused.value("url"), otherTarget)
}

func TestViewerIsOfferedNoChange(t *testing.T) {
	s := newTeamSite(t)
	s.editLink("shared", links.Fields{Disabled: new(true)})
	b := s.browserOf(s.vera)
	list := b.open(s.list).expectText("As a viewer")
	equal(t, "the form and the row's menu", list.text(".compose, .links .menu > div"), "Save the QR code")
	page := b.open("/-/links/shared")
	equal(t, "the link's actions", page.text(".summary .actions"), "Copy History")
	equal(t, "the state", page.text(".link-state"),
		"This link is disabled, so visitors are told that it does not exist.")
	for _, action := range []string{"edit", "move", "erase", "delete"} {
		b.open("/-/links/shared/" + action).expect(403).follow("Go to the team’s links").expectTeam()
	}
}

func TestColleaguesDoNotOverwriteEachOther(t *testing.T) {
	s := newTeamSite(t)
	ofEdda := s.browserOf(s.edda).open("/-/links/shared/edit")
	ofMani := s.browserOf(s.mani).open("/-/links/shared/edit")
	ofEdda.submit("Save", inputs{"url": otherTarget}).expect(200)
	ofMani.submit("Save", inputs{"url": thirdTarget}).expect(409).expectText("changed elsewhere", otherTarget)
	ofMani.submit("Save", inputs{"title": "New"}).expectText("those changes are kept: destination")
	equal(t, "the link", []string{s.link("shared").URL, s.link("shared").Title}, []string{otherTarget, "New"})

	ofEdda = ofEdda.browser.open("/-/links/shared/edit")
	s.editLink("shared", links.Fields{Owner: new("edda")})
	ofEdda.submit("Save", inputs{"title": "Newer"}).expectText("those changes are kept: owner")
	equal(t, "the owner", s.link("shared").OwnerName, "edda")
}

func TestMisspeltFilterIsNamedAndNotIgnored(t *testing.T) {
	s := newTeamSite(t)
	s.addClicks(s.link("mine"), click.Click{})
	b := s.browserOf(s.edda)
	for _, path := range []string{"/-/overview", "/-/overview/clicks", "/-/links/mine", "/-/links/mine/clicks"} {
		b.open(path + "?contry=DE&format=csv").expect(422)
		page := b.open(path+"?contry=DE&range=7d").expect(422).expectText(`"contry"`, "country")
		equal(t, "the figures of "+path, page.text("#clicks, .click-list"), "")
		equal(t, "the way on", page.follow("Show the page without it").expect(200).url.String(), path+"?range=7d")
	}
}

package dashboard

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/service/links"
)

func TestActionOnAllThatMatchShowsTheCountAndSparesLaterLinks(t *testing.T) {
	s := newSite(t)
	ana := s.AddMember("ana")
	spring := links.Fields{Tags: &[]string{"spring"}}
	for _, code := range []string{"one", "two", "locked"} {
		s.AddLink(ana, code, spring)
	}
	s.editLink("locked", links.Fields{Locked: new(true)})
	s.AddLink(ana, "other", links.Fields{})
	list := s.browserOf(ana).open("/-/?tag=spring&q=")

	list.submit("Continue…", inputs{"action": "delete"}).expectPath("/-/").expectText(selectFirstMessage)
	question := list.submit("Continue…", inputs{"all": "on", "action": "delete"})
	question.expectText("Delete 3 links?", "An admin has locked 1 link of these")

	for newest := s.link("locked").CreatedAt; time.Since(newest) < time.Millisecond; {
		time.Sleep(time.Millisecond) // The next link must have a later time.
	}
	s.AddLink(ana, "later", spring)
	done := question.submit("Delete the links", nil).expectPath("/-/")
	done.expectText("Deleted 2 links. 1 could not be changed; for go.example/locked, an admin has locked")
	equal(t, "the list that follows", done.texts(".links .short bdi"), []string{"later", "locked"})
	equal(t, "the links that are left", len(s.codes()), 3)
}

func TestActionAsksAgainIfMoreLinksMatchThanWereCounted(t *testing.T) {
	s := newSite(t)
	spring := links.Fields{Tags: &[]string{"spring"}}
	s.AddLink(s.Admin, "older", links.Fields{})
	s.AddLink(s.Admin, "one", spring)
	question := s.browserOf(s.Admin).open("/-/?tag=spring").submit("Continue…", inputs{"all": "on", "action": "delete"})
	question.expectText("Delete 1 link?")

	s.editLink("older", spring)
	again := question.submit("Delete the links", nil).expectText("2 links match by now", "Delete 2 links?")
	equal(t, "the links that are left", len(s.codes()), 2)
	again.submit("Delete the links", nil).expectText("Deleted 2 links.")
}

func TestEachActionAppliesToTheSelectedRowsOnly(t *testing.T) {
	s := newSite(t)
	s.AddTeam("sales")
	for _, code := range []string{"one", "two", "other"} {
		s.AddLink(s.Admin, code, links.Fields{})
	}
	b := s.browserOf(s.Admin).withCookie(zoneCookie, "Europe/Berlin")
	rowID := func(code string) string {
		return b.open("/-/").row("/"+code).dom.Find(".pick input").AttrOr("value", "")
	}
	selected := "/-/bulk?id=" + rowID("one") + "&id=" + rowID("two") + "&action="
	act := func(action, button string, entered inputs) response {
		return b.open(selected+action).expectText("2 links").submit(button, entered)
	}

	act("tag", "Add the tags", inputs{"addTags": ","}).expectInputError(422, "addTags", "required")
	act("move", "Move the links", inputs{"set.owner": "nobody"}).expect(422).expectText("nobody", "Move 2 links")
	act("tag", "Add the tags", inputs{"addTags": "a, b"}).expectText("Tagged 2 links.")
	act("untag", "Remove the tags", inputs{"removeTags": "a"}).expectText("Untagged 2 links.")
	act("tag", "Add the tags", inputs{"addTags": `b\, c`}).expectText("Tagged 2 links.")
	act("untag", "Remove the tags", inputs{"removeTags": "b, c"}).expectText("Untagged 2 links.")
	act("enable", "Enable the links", nil).expectText("Enabled no links. 2 needed no change.")
	act("disable", "Disable the links", nil).expectText("Disabled 2 links.")
	act("expire", "Set the expiry", inputs{"set.expiresAt": "2099-01-01T12:00"}).expectText("expiry of 2 links.")
	act("move", "Move the links", inputs{"set.owner": "sales"}).expectText("Moved 2 links.")
	l := s.link("two")
	equal(t, "the link", fmt.Sprintln(l.Tags, l.Disabled, l.ExpiresAt.Hour(), l.OwnerName), "[b] true 11 sales\n")
	equal(t, "the version of the other link", s.link("other").Version, 1)

	for _, path := range []string{selected + "export", "/-/bulk?all=on&status=disabled&action=export"} {
		file := b.open(path).follow("JSON Lines").expect(200).body
		equal(t, "the exported lines", strings.Count(file, "\n"), 2)
		contains(t, "the export", file, `"one"`, `"two"`)
	}
	b.open("/-/bulk?all=on&tga=a&action=delete").expect(422).expectText("tga")

	viewer := s.browserOf(s.Join(s.AddMember("ana"), s.AddTeam("print"), auth.TeamViewer))
	s.editLink("one", links.Fields{Owner: new("print")})
	equal(t, "a viewer's actions", viewer.open("/-/?owner=print").text("#selection option:not(:first-child)"), "Export")
	equal(t, "a viewer's controls", viewer.open("/-/tags?owner=print").texts(".entries a"), []string{"1 link"})
}

func TestRenamingATagToAnotherAsksBeforeItMerges(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "one", links.Fields{Tags: &[]string{"..", "keep"}})
	s.AddLink(s.Admin, "two", links.Fields{Tags: &[]string{".."}})
	page := s.browserOf(s.Admin).open("/-/").follow("Tags").row("2 links").follow("Rename or merge…")
	page = page.submit("Rename the tag", inputs{"name": "keep"}).expectText("Merge “..” into “keep”?", "2 links")
	equal(t, "the tags before the answer", s.link("one").Tags, []string{"..", "keep"})
	page = page.submit("Merge the tags", nil).expectPath("/-/tags")
	equal(t, "the tags", page.text(".entries p"), "keep 2 links")
}

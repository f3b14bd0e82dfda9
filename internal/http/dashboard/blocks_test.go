package dashboard

import (
	"fmt"
	"strings"
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

func (s *site) addBlocklist(name, text string) {
	s.t.Helper()
	_, err := s.Blocks.LoadList(s.t.Context(), s.Admin, name, strings.NewReader(text), false)
	servicetest.Check(s.t, err)
}

// submitFile is submit for a form with a file, whose content is the input "file".
func (r response) submitFile(label string, entered inputs) response {
	r.t.Helper()
	return r.browser.do(r.browser.request(r.fill(label, entered))).followRedirects()
}

func TestURLIsCountedConfirmedBlockedAndUnblocked(t *testing.T) {
	s := newSite(t)
	l := s.AddLink(s.Admin, "bait", links.Fields{URL: new("https://forms.example/d/1/view")})
	s.AddLink(s.Admin, "survey", links.Fields{URL: new("https://forms.example/d/2")})
	b := s.browserOf(s.Admin)

	question := b.open(blocksPath).submit("Block it…", inputs{"host": "forms.example/d/1#top"}).
		expectText("Block forms.example/d/1?", "This stops 1 link.")
	equal(t, "the examples", question.texts(".affected bdi"), []string{"go.example/bait"})
	equal(t, "the status before the answer", s.Links.Status(l), link.StatusActive)
	question.follow("Cancel").expectPath(blocksPath)

	page := question.submit("Block the URL", nil).expectPath(blockedURLsPath).expectText("Blocked forms.example/d/1")
	page.submit("Block it…", inputs{"host": "http://forms.example/d/1/"}).expectInputError(409, "host", "already")
	page.submit("Block it…", inputs{"host": "a.example/" + strings.Repeat("x", 9000)}).
		expectInputError(422, "host", "too long")
	page.submit("Block it…", inputs{"host": "a b/c"}).expectInputError(422, "host", "")
	page.submit("Block it…", inputs{"host": "forms.example/d/1/x"}).expectText("already covered by the block of")

	b.open("/-/links/bait").expectText("the URL forms.example/d/1 is blocked.").follow("remove the block").
		row("forms.example/d/1").submit("Unblock", nil).expectText("1 link works again.", "No block matches")
	equal(t, "the status after the block", s.Links.Status(l), link.StatusActive)
}

func TestBlocklistIsLoadedShownAndRemoved(t *testing.T) {
	s := newSite(t)
	ana := s.AddMember("ana")
	l := s.AddLink(ana, "sale", links.Fields{URL: new(target)})
	b := s.browserOf(s.Admin)

	entered := inputs{"name": "feed", "file": "0.0.0.0 shop.example\n<script>\n"}
	page := b.open(blocklistsPath).submitFile("Load the list", entered).expectPath("/-/blocklists/feed").
		expectText("Loaded 1 entry into the blocklist feed, and left out 1 bad line. It stops 1 link.")
	contains(t, "the bad lines", page.text(".notes"), "Line 2", "<script>")
	equal(t, "the tab", page.text(".tabs [aria-current]"), "Blocks")
	page.submit("Search", inputs{"q": "www.shop.example"}).follow("Show the list").expectPath("/-/blocklists/feed")

	b.open("/-/links/sale").expectText("the host shop.example is blocked by the blocklist feed.").
		follow("feed").expectPath("/-/blocklists/feed")
	forOwner := s.browserOf(ana).open("/-/links/sale").text("#link-state")
	contains(t, "the owner's notice", forOwner, "because the host shop.example is blocked. Edit")

	question := page.follow("Remove…").expectText("It has 1 entry, and stops 1 link.")
	equal(t, "the status before the answer", s.Links.Status(l), link.StatusBlocked)
	question.submit("Remove the list", nil).expectText("1 link works again.", "No blocklist is loaded")
}

func TestForceIsOfferedOnlyForAnUploadThatLooksCutOff(t *testing.T) {
	s := newSite(t)
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&text, "spam%d.example\n", i)
	}
	s.addBlocklist("feed", text.String())
	page := s.browserOf(s.Admin).open("/-/blocklists/feed")

	empty := page.submitFile("Replace it", inputs{"file": ""}).expect(422).expectText("1,000 entries")
	equal(t, "offers of force for an empty file", empty.dom.Find("[name=force]").Length(), 0)
	page.submitFile("Replace it", inputs{"file": "spam0.example\n"}).expect(409).expectText("1,000 entries").
		submitFile("Load the list", inputs{"file": "spam0.example\n", "force": "on"}).
		expectText("Loaded 1 entry into the blocklist feed.")
}

func TestOnlyAnAdminMayUploadALargeBlocklist(t *testing.T) {
	s := newSite(t)
	for want, b := range map[int]browser{64 << 20: s.browserOf(s.Admin), 0: s.browserOf(s.AddMember("ana"))} {
		limit, err := s.dashboard.BodyLimit(b.newRequest("POST", blocklistsPath, nil))
		servicetest.Check(t, err)
		equal(t, "the limit", limit.Bytes, want)
	}
}

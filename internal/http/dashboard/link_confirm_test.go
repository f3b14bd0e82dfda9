package dashboard

import (
	"testing"

	"atajo/internal/service/links"
)

const whyConfirm = "a mail scanner that poses as a browser"

func TestNewLinkWithALimitOfOneGetsConfirmUnlessTheUserChose(t *testing.T) {
	s := newSite(t)
	home := s.browserOf(s.Admin).open("/-/")
	contains(t, "the hint", home.text("#confirm-note"), whyConfirm)
	for alias, c := range map[string]struct {
		entered inputs
		want    bool
	}{
		"once":     {inputs{"maxClicks": " 01"}, true},
		"twice":    {inputs{"maxClicks": "2"}, false},
		"declined": {inputs{"maxClicks": "1", "choseConfirm": "on"}, false},
		"ticked":   {inputs{"confirm": "on"}, true},
	} {
		c.entered["url"] = target
		c.entered["alias"] = alias
		home.submit("Shorten", c.entered).expect(200)
		equal(t, "confirm of "+alias, s.link(alias).Opts().Confirm, c.want)
	}

	rejected := home.submit("Shorten", inputs{"url": target, "alias": "once", "maxClicks": "1"}).expect(409)
	equal(t, "the box in a rejected form", rejected.value("confirm"), "on")
	rejected.submit("Shorten", inputs{"alias": "unticked", "confirm": ""}).expect(200)
	equal(t, "confirm after unticking it", s.link("unticked").Opts().Confirm, false)

	home.submit("Shorten", inputs{"url": target, "maxClicks": "1"}).expectText("To turn that off, edit the link")
}

func TestEditToALimitOfOneTurnsConfirmOnOnlyOnce(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "sale", links.Fields{})
	save := func(entered inputs, want bool) response {
		t.Helper()
		page := s.browserOf(s.Admin).open("/-/links/sale/edit").submit("Save", entered).expectPath("/-/links/sale")
		equal(t, "confirm", s.link("sale").Opts().Confirm, want)
		return page
	}
	save(inputs{"maxClicks": "1"}, true).expectText(whyConfirm, "Visitors confirm with a button")
	save(inputs{"confirm": ""}, false)
	save(inputs{"title": "New"}, false)
	save(inputs{"maxClicks": "5", "confirm": "on"}, true)
	save(inputs{"maxClicks": "1", "confirm": ""}, false)
}

func TestDecliningConfirmSurvivesAConflict(t *testing.T) {
	s, first, second := openTwoTabs(t, links.Fields{})
	first.submit("Save", inputs{"title": "First"}).expect(200)
	page := second.submit("Save", inputs{"title": "Second", "maxClicks": "1", "choseConfirm": "on"}).expect(409)
	page.submit("Save", nil).expect(200)
	equal(t, "the limit", s.link("sale").Opts().MaxClicks, 1)
	equal(t, "confirm", s.link("sale").Opts().Confirm, false)
}

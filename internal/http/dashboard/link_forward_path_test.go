package dashboard

import (
	"testing"

	"atajo/internal/service/links"
)

func TestFirstPlaceholderTurnsForwardPathOn(t *testing.T) {
	s := newSite(t)
	b := s.browserOf(s.Admin)
	const template = "https://bugs.example/?id={path}"
	b.open("/-/").submit("Shorten", inputs{"url": template, "alias": "new"}).expectText("a destination has {path}")
	equal(t, "forwardPath of the new link", s.link("new").ForwardsPath(), true)

	s.AddLink(s.Admin, "bug", links.Fields{})
	save := func(entered inputs, want bool) response {
		t.Helper()
		page := b.open("/-/links/bug/edit").submit("Save", entered).expectPath("/-/links/bug")
		equal(t, "forwardPath", s.link("bug").ForwardsPath(), want)
		return page
	}
	save(inputs{"url": "https://bugs.example/"}, false)
	save(inputs{"url": template}, true).expectText("a destination has {path}")
	save(inputs{"forwardPath": ""}, false)
	save(inputs{"url": template + "&a"}, false)
}

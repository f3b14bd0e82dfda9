package dashboard

import "testing"

func TestSettingsPagesNameAParameterThatTheyDoNotRead(t *testing.T) {
	s := newSite(t)
	b := s.browserOf(s.Admin)
	b.get("/-/keys?user=ana").expect(422).expectText(`"user"`, "the filters are owner and team")
	for _, path := range []string{transferPath, webhooksPath, sharesPath} {
		b.get(path+"?team=sales").expect(422).expectText(`"team"`, "the only filter is owner")
		b.get(path + "?owner=admin").expect(200)
	}
}

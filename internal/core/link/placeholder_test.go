package link

import (
	"strings"
	"testing"
)

func TestParseTargetKeepsThePathPlaceholder(t *testing.T) {
	for raw, want := range map[string]string{
		"https://a.example/x/{path}/y":          "https://a.example/x/{path}/y",
		"https://a.example/é{path}{id}{path}":   "https://a.example/%C3%A9{path}%7Bid%7D{path}",
		"https://a.example?q={path}#{path}":     "https://a.example/?q={path}#{path}",
		"https://a.example/%7Bpath%7D/a {path}": "https://a.example/%7Bpath%7D/a%20{path}",
	} {
		if got, err := ParseTarget("url", raw); got.URL != want || err != nil {
			t.Errorf("ParseTarget(%q) = %q, %v; want %q", raw, got.URL, err, want)
		}
	}
}

func TestPathPlaceholderIsRefusedWhereItCouldChooseTheHost(t *testing.T) {
	for _, target := range []string{
		"https://a.example{path}", "https://{path}.a.example/", "https://a.example:{path}/", "https:///{path}",
		"{path}://a.example/", "myapp://{path}", "myapp://{path}@item/", "mailto:ana@{path}", "myapp:/{path}/x",
		"microsoft-edge:https://a.example{path}", "microsoft-edge:{path}", "microsoft-edge:https:{path}", "sip:{path}",
		"sip:a.example{path}", "https://a.example" + strings.Repeat("/{path}", 9),
	} {
		checkInvalid(t, CheckPathPlaceholder("url", target), "url", "{path}")
	}
	for _, target := range []string{
		"https://a.example", "https://a.example/{path}", "https://a.example?{path}", "https://a.example/@{path}",
		"myapp://item/{path}", "myapp:///{path}", "mailto:{path}@a.example", "mailto:a@a.example?subject={path}",
		"tel:{path}", "spotify:track:{path}", "myapp:item/{path}",
	} {
		if err := CheckPathPlaceholder("url", target); err != nil {
			t.Errorf("%s: %v", target, err)
		}
	}
}

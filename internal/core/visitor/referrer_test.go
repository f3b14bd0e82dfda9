package visitor

import (
	"strings"
	"testing"
)

func TestOnlyAHostNameIsKeptOfAReferrer(t *testing.T) {
	longest := strings.Repeat("a.", 126) + "a"
	tests := map[string]string{
		"":                                   "",
		"https://news.example.org/item?id=1": "news.example.org",
		"HTTPS://ana:p@ss@WWW.Example.org.:8443/x": "www.example.org",
		"https://example.org?to=ana@example.net":   "example.org",
		`https://example.org\@example.net`:         "example.org",
		"https://example.org/\xff\x00":             "example.org",
		"https://example.xn--p1ai#top":             "example.xn--p1ai",
		"http://localhost:3000":                    "localhost",
		"android-app://com.slack":                  "com.slack",
		"https://" + longest:                       longest,
		"https://a" + longest:                      unknownName,
		"https://" + strings.Repeat("a", 64):       unknownName,
		"https://ana:" + strings.Repeat("1", 288):  unknownName,
		"https://ana:secret":                       unknownName,
		"http://203.0.113.9/":                      unknownName,
		"http://203.0.113.9.:80/":                  unknownName,
		"http://0xcb007109/":                       unknownName,
		"http://[2001:db8::1]:80/":                 unknownName,
		"https://ñ.example/":                       unknownName,
		"https://a\x00b.example/":                  unknownName,
		"https://a..example/":                      unknownName,
		"https://-1.example/":                      unknownName,
		"https://":                                 unknownName,
		"/page?from=https://example.org":           unknownName,
		"about:blank":                              unknownName,
	}
	for referrer, want := range tests {
		if got := ReferrerHost(referrer); got != want {
			t.Errorf("ReferrerHost(%q) = %q, want %q", referrer, got, want)
		}
	}
}

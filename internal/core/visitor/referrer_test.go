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
		"https://a" + longest:                      unknown,
		"https://" + strings.Repeat("a", 64):       unknown,
		"https://ana:" + strings.Repeat("1", 288):  unknown,
		"https://ana:secret":                       unknown,
		"http://203.0.113.9/":                      unknown,
		"http://203.0.113.9.:80/":                  unknown,
		"http://0xcb007109/":                       unknown,
		"http://[2001:db8::1]:80/":                 unknown,
		"https://ñ.example/":                       unknown,
		"https://a\x00b.example/":                  unknown,
		"https://a..example/":                      unknown,
		"https://-1.example/":                      unknown,
		"https://":                                 unknown,
		"/page?from=https://example.org":           unknown,
		"about:blank":                              unknown,
	}
	for referrer, want := range tests {
		if got := ReferrerHost(referrer); got != want {
			t.Errorf("ReferrerHost(%q) = %q, want %q", referrer, got, want)
		}
	}
}

package link

import (
	"strings"
	"testing"
)

func TestPlaceholdersAreFilledAsShlinkFillsThem(t *testing.T) {
	const to = "https://redirect-here.com"
	for _, c := range []struct{ target, host, path, want string }{
		// These are the cases of Shlink's NotFoundRedirectResolverTest.
		{"/{DOMAIN}", "s.test", "", "/s.test"},
		{"/?domain={DOMAIN}", "s.test", "", "/?domain=s.test"},
		{"/?path={ORIGINAL_PATH}", "s.test", "foo/bar", "/?path=%2Ffoo%2Fbar"},
		{"/{ORIGINAL_PATH}", "s.test", "foo", "/foo"},
		{
			"/{ORIGINAL_PATH}/{DOMAIN}/?d={DOMAIN}&p={ORIGINAL_PATH}", "s.test", "foo/bar",
			"/foo/bar/s.test/?d=s.test&p=%2Ffoo%2Fbar",
		},

		{"/{ORIGINAL_PATH}?p={ORIGINAL_PATH}#top", "s.test", "a%20b~&", "/a%20b~&?p=%2Fa%2520b%7E%26#top"},
		{"/{DOMAIN}?d={DOMAIN}", "S.test:8080", "a", "/s.test:8080?d=s.test%3A8080"},
		{"/{DOMAIN}", "s.test:443", "a", "/s.test"},
		{"/a//b", "s.test", "a", "/a//b"},

		// A visitor chooses neither the host nor a parent of the path.
		{"/{ORIGINAL_PATH}", "s.test", "//evil.example/", "/evil.example/"},
		{"/{ORIGINAL_PATH}", "s.test", "\\evil.example/é\r\n%zz?", "/%5Cevil.example/%C3%A9%0D%0A%25zz%3F"},
		{"/docs/{ORIGINAL_PATH}", "s.test", "../%2e%2E/admin", "/docs/admin"},
		{"/docs/{DOMAIN}/x", "..", "a", "/docs/x"},
		{"/docs/{DOMAIN}", "a/../../b?", "a", "/docs/a%2F..%2F..%2Fb%3F"},
		{"/{DOMAIN}", "s.test", "{DOMAIN}", "/s.test"},
	} {
		parsed, err := ParseTarget("", to+c.target)
		if err != nil {
			t.Fatal(err)
		}
		domain := &Domain{NotFoundURL: UnescapePlaceholders(parsed.URL)}
		if got := (&Policy{}).NotFoundLocation(domain, c.host, c.path); got != to+c.want {
			t.Errorf("%s for %s/%s gives %s, want %s", c.target, c.host, c.path, got, to+c.want)
		}
	}
}

func TestPathThatAServerMayResolveUpwardsIsNotRedirected(t *testing.T) {
	domain := &Domain{NotFoundURL: "https://a.example/base/" + pathPlaceholder}
	for _, path := range []string{"..%2f..%2fy", "..;/..;/y", "fw/..%5cy"} {
		if got := (&Policy{}).NotFoundLocation(domain, "s.test", path); got != "" {
			t.Errorf("%s goes to %s", path, got)
		}
	}
}

func TestPlaceholdersCannotMakeAHugeLocation(t *testing.T) {
	domain := &Domain{NotFoundURL: "https://a.example/" + strings.Repeat(pathPlaceholder, 100)}
	if got := (&Policy{}).NotFoundLocation(domain, "s.test", strings.Repeat("a", 1000)); got != "" {
		t.Errorf("the location has %d bytes, want none", len(got))
	}
}

func TestPlaceholderOutsideThePathAndQueryIsRejectedAndNeverFilled(t *testing.T) {
	for _, target := range []string{
		"https://{DOMAIN}/", "https://a.example{ORIGINAL_PATH}", "https://%7BDOMAIN%7D.a.example?x",
		"https://a.example/#{ORIGINAL_PATH}",
	} {
		if CheckPlaceholders("rootUrl", target) == nil {
			t.Errorf("%s was accepted", target)
		}
		if got := (&Policy{}).RootLocation(&Domain{RootURL: target}, "evil.example"); got != target {
			t.Errorf("%s became %s", target, got)
		}
	}
}

func TestMissedNameIsShortAndVisible(t *testing.T) {
	for path, want := range map[string]string{
		"Wiki/":                   "Wiki",
		"wiki+.":                  "wiki",
		"👩‍💻":                     "👩‍💻",
		"<b>x</b>y":               "<b>x</b>y",
		"a\x00\xff\x1b[2J\u202eb": "a%00%FF%1B[2J%E2%80%AEb",
		"...":                     "",
		strings.Repeat("é", 5000): strings.Repeat("é", MaxAliasLength) + "…",
	} {
		if got := MissedName(path); got != want {
			t.Errorf("MissedName(%.40q) = %q, want %q", path, got, want)
		}
	}
}

package link

import (
	"net/url"
	"path"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// forwarded returns the address to which a target forwards an added path, or "" if the path is refused.
func forwarded(target, added string) string {
	route := Route{URL: target}
	if added != "" && !route.AcceptsPath(added) {
		return ""
	}
	return WithPath(target, added)
}

func TestAddedPathIsEscapedAsItsPlaceNeeds(t *testing.T) {
	const site = "https://a.example"
	for _, test := range []struct{ target, added, want string }{
		{site, "a/b", site + "/a/b"},
		{site + "/x/", "a/b/", site + "/x/a/b/"},
		{site + "/x?q=/#f/", "a", site + "/x/a?q=/#f/"},
		{site + "?q", "@b.example", site + "/@b.example?q"},
		{site + "/x", "", site + "/x"},
		{site + "/x", "a%2fb%2F%7e%20%E9/..c/.../d//e;f=(1)", site + "/x/a%2fb%2F%7e%20%E9/..c/.../d//e;f=(1)"},
		{site + "/x", "é \\?#%z\r\n{path}", site + "/x/%C3%A9%20%5C%3F%23%25z%0D%0A%7Bpath%7D"},
		{site + "/x/{path}/edit", "a/b", site + "/x/a/b/edit"},
		{site + "/x/{path}?q={path}#{path}", "", site + "/x/?q=#"},
		{site + "/{path}?q={path}", "a&b=c+d;%26", site + "/a&b=c+d;%26?q=a%26b%3Dc%2Bd%3B%26"},
		{site + "/x#/y/{path}", "a/b&c", site + "/x#/y/a/b%26c"},
		{site + "/x/.{path}", "git", site + "/x/.git"},
		{site + "/%7Bpath%7D", "a", site + "/%7Bpath%7D/a"},
		{site + "{path}", ".evil.example", site + "{path}/.evil.example"},
		{"myapp://item", "a/b", "myapp://item/a/b"},
		{"myapp://", "evil.example", "myapp:///evil.example"},
		{"tel:{path}", "+1555;ext=1,2", "tel:+1555%3Bext%3D1%2C2"},
		{"mailto:a@a.example?subject={path}", "b@c&bcc=d", "mailto:a@a.example?subject=b@c%26bcc%3Dd"},
	} {
		if got := forwarded(test.target, test.added); got != test.want {
			t.Errorf("%s with %q gives %q; want %q", test.target, test.added, got, test.want)
		}
	}
}

func TestAddedPathThatCouldLeaveTheTargetIsRefused(t *testing.T) {
	for target, paths := range map[string][]string{
		"https://a.example/x": {
			"..", "a/../../b", ".", "%2e%2E/b", ".%2e", `..\b`, "..%2fb", "a%5C..%5c..", "..;/b", "..%3bx/b", ".\t./b",
			".%0a./b", "..%20/b", "..%00", "..%3f", "%252e%252e%252fb", "%25252525252e", "．．／b", "%c0%ae%c0%ae/b",
		},
		"https://a.example/?next=/{path}": {"/b.example", "%2Fb.example", `\b.example`, "%09/b.example", "../b"},
		"https://a.example/x/.{path}":     {".", "%2e", "%2fb", ";", ".;/b"},
		"https://a.example/x/..{path}":    {";/b", "%09/b", "%20"},
		"https://a.example/x/.%2{path}":   {"e", "E/b"},
		"https://a.example/x/{path}..":    {"a/"},
		"mailto:{path}@a.example":         {"b@b.example,c", "b%40b.example"},

		"https://a.example/" + strings.Repeat("{path}", 1000): {strings.Repeat("a", 100)},
	} {
		for _, added := range paths {
			if got := forwarded(target, added); got != "" {
				t.Errorf("%.50s with %q gives %.80q", target, added, got)
			}
		}
	}

	split := []Variant{{URL: "https://a.example/x/..{path}"}}
	route := Route{URL: "https://a.example/", Options: &Options{Split: split}}
	if route.AcceptsPath(";") {
		t.Error("the targets of a split are not checked")
	}
}

func TestAddedPathStaysWithinTheTarget(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		".", "..", "%2e", "%2E", "/", "//", `\`, "%2f", "%5c", "%25", "%", "2e", "e", "f", ";", "%3b", "\t", "\n", "\r",
		"%09", " ", "@", ":", "?", "#", "&", "=", "+", "a", "é", "\xff", "{path}", "evil.example",
	})
	tails := []string{
		"/x", "/x/", "/x/y?q=1#f", "/x/{path}", "/x/{path}/z?q=1", "/x/.{path}", "/x/..{path}", "/x/{path}.",
		"/x/{path}{path}", "/x/%2e{path}", "/x/.%2{path}", "/x/?q={path}&r=1", "/x/?{path}", "/x/#{path}",
	}
	pathParameters := regexp.MustCompile(`;[^/]*`)
	rapid.Check(t, func(t *rapid.T) {
		added := strings.Join(rapid.SliceOfN(pieces, 1, 6).Draw(t, "pieces"), "")
		for _, origin := range []string{"https://a.example:8443", "myapp://item"} {
			for _, tail := range tails {
				address := forwarded(origin+tail, added)
				if address == "" {
					continue
				}
				inBrowser := browserURL(address)
				if !isPrintableASCII(address) || !strings.HasPrefix(inBrowser, origin+"/x/") {
					t.Fatalf("%s gives %+q, which a browser reads as %q", tail, address, inBrowser)
				}

				gotStart, gotQuery, _ := splitURL(inBrowser)
				_, ownQuery, _ := splitURL(tail)
				for _, separator := range []string{"&", ";", "="} {
					if strings.Count(gotQuery, separator) != strings.Count(ownQuery, separator) {
						t.Fatalf("%s gives %q, whose query has other parameters", tail, address)
					}
				}
				if strings.Count(address, "#") != strings.Count(tail, "#") {
					t.Fatalf("%s gives %q, with another fragment", tail, address)
				}

				onServer := strings.TrimPrefix(gotStart, origin)
				for range 3 {
					cleaned := path.Clean(pathParameters.ReplaceAllString(strings.ReplaceAll(onServer, `\`, "/"), ""))
					if !strings.HasPrefix(cleaned+"/", "/x/") {
						t.Fatalf("%s gives %q, which a server reads as %q", tail, address, cleaned)
					}
					if decoded, err := url.PathUnescape(onServer); err == nil {
						onServer = decoded
					}
				}
			}
		}
	})
}

package link

import (
	"net/url"
	"strings"
	"testing"
)

func printable(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' })
}

// A stored target must be safe in a header, lead where the given one does,
// survive an export and import, and not slip past a block of its host.
func FuzzParseTarget(f *testing.F) {
	for _, seed := range []string{
		"https://shop.example/a%2Fb?q=1#top", " HTTP://Bücher.example:80/a/../ü b?'#`", `http:///\0x7f.1./`,
		"https://[2001:db8::1]:8443", "https://ana:secret@shop.example", "https://shop%2Eexample./", "shop.example", "http://0../",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		got, err := ParseTarget("url", raw)
		if err != nil {
			return
		}
		if !printable(got.URL) || len(got.URL) > MaxTargetBytes {
			t.Errorf("%+q is not fit for a header", got.URL)
		}
		if stored, given := href(got.URL), href(strings.TrimSpace(raw)); stored != given || stored == "" {
			t.Errorf("a browser goes to %q, and not to %q", stored, given)
		}
		if again, err := ParseTarget("url", got.URL); again != got {
			t.Errorf("%+v is read again as %+v, %v", got, again, err)
		}
		// Less its dots, a name such as "0.." is read as an address, which is another host.
		host, err := ParseHost("host", got.Host)
		if err == nil && host.Host == strings.TrimRight(got.Host, ".") && !(&Policy{Blocked: map[string]bool{host.Host: true}}).Blocks(got.URL) {
			t.Errorf("a block of %q misses %q", host.Host, got.URL)
		}
	})
}

// A host must be found again under the name that it is shown with.
func FuzzParseHost(f *testing.F) {
	for _, seed := range []string{"Go.Example.com.", "https://bücher.example:8080/", "[2001:db8::1]:1", "0300.2.1", "*.example", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		got, err := ParseHost("host", raw)
		if err != nil {
			return
		}
		again, err := ParseHost("host", got.Domain())
		if err != nil || again.Domain() != got.Domain() || !printable(got.Domain()) || strings.ContainsAny(got.Domain(), `/\?#@*`) {
			t.Errorf("the domain %+q is read again as %+q, %v", got.Domain(), again.Domain(), err)
		}
	})
}

// An accepted alias must reach the server as it is, and have one key.
func FuzzCheckAlias(f *testing.F) {
	for _, seed := range []string{"Docs/Set-up_1.0~", "Straße", "ᾼͅ", "👩🏽\u200d💻", "ＡＰＩ", "a/../b", "क्\u200dष", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, alias string) {
		key := Fold(alias)
		if appended := string(AppendFold(nil, alias)); appended != key {
			t.Errorf("Fold gives %+q, and AppendFold %+q", key, appended)
		}
		if CheckAlias(alias) != nil {
			return
		}
		if Fold(key) != key || Reserved(key) || Reserved(alias) || TrimPunctuation(alias) != alias {
			t.Errorf("the key %+q is unstable, reserved or trimmed", key)
		}
		const site = "https://sho.example/"
		for _, typed := range []string{alias, EscapeCode(alias)} {
			if arrived, err := url.PathUnescape(strings.TrimPrefix(href(site+typed), site)); arrived != alias {
				t.Errorf("%+q arrives as %+q, %v", typed, arrived, err)
			}
		}
	})
}

// A visitor's query may add to the target's query, and change nothing else.
func FuzzAppendWithQuery(f *testing.F) {
	f.Add("", "a=1")
	f.Add("/p?x=1&#top?", "y=2#z\r\nSet-Cookie: ü")
	f.Add("?", "@other.example/")
	f.Fuzz(func(t *testing.T, tail, query string) {
		target, err := ParseTarget("url", "https://shop.example"+tail)
		if err != nil {
			return
		}
		split := func(u string) (path, query, fragment string) {
			u, fragment, _ = strings.Cut(u, "#")
			path, query, _ = strings.Cut(u, "?")
			return path, query, fragment
		}
		got := string(AppendWithQuery(nil, target.URL, query))
		path, both, fragment := split(got)
		wantPath, own, wantFragment := split(target.URL)
		added, kept := strings.CutPrefix(both, own)
		if !printable(got) || path != wantPath || fragment != wantFragment || !kept || query == "" && got != target.URL {
			t.Fatalf("%q became %+q", target.URL, got)
		}
		if query != "" && own != "" && !strings.HasSuffix(own, "&") {
			if added, kept = strings.CutPrefix(added, "&"); !kept {
				t.Fatalf("%q runs on the target's last value", got)
			}
		}
		if want, err := url.PathUnescape(query); err == nil {
			if decoded, _ := url.PathUnescape(added); decoded != want {
				t.Errorf("the query arrives as %+q", added)
			}
		}
	})
}

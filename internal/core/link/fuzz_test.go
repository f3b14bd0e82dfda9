package link

import (
	"net/url"
	"strings"
	"testing"
)

// A stored target must be safe in a header, lead to the same place as the input,
// stay the same when it is exported and imported, and be blocked if its host is.
func FuzzParseTarget(f *testing.F) {
	for _, seed := range []string{
		"https://shop.example/a%2Fb?q=1#top",
		" HTTP://Bücher.example:80/a/../ü b?'#`",
		`http:///\0x7f.1./`,
		"https://[2001:db8::1]:8443",
		"https://ana:secret@shop.example",
		"https://shop%2Eexample./",
		"shop.example",
		"http://0../",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		got, err := ParseTarget("url", raw)
		if err != nil {
			return
		}
		if !isPrintableASCII(got.URL) || len(got.URL) > MaxTargetBytes {
			t.Errorf("%+q is not fit for a header", got.URL)
		}
		stored := browserURL(got.URL)
		given := browserURL(strings.TrimSpace(raw))
		if stored != given || stored == "" {
			t.Errorf("a browser goes to %q, and not to %q", stored, given)
		}
		if again, err := ParseTarget("url", got.URL); again != got {
			t.Errorf("%+v is read again as %+v, %v", got, again, err)
		}

		// Without its trailing dots, a name such as "0.." parses as an IP address. That
		// is a different host, so blocking it need not block the target.
		host, err := ParseHost("host", got.Host)
		if err != nil || host.Host != strings.TrimRight(got.Host, ".") {
			return
		}
		policy := Policy{Blocked: NewBlockSet(Block(host.Host))}
		if !policy.Blocks(got.URL) {
			t.Errorf("a block of %q misses %q", host.Host, got.URL)
		}
	})
}

// The domain name that is shown for a host must parse back to the same domain.
func FuzzParseHost(f *testing.F) {
	for _, seed := range []string{
		"Go.Example.com.", "https://bücher.example:8080/", "[2001:db8::1]:1", "0300.2.1", "*.example", "",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		got, err := ParseHost("host", raw)
		if err != nil {
			return
		}
		domain := got.Domain()
		if !isPrintableASCII(domain) || strings.ContainsAny(domain, `/\?#@*`) {
			t.Errorf("the domain %+q has characters that a host must not have", domain)
		}
		again, err := ParseHost("host", domain)
		if err != nil || again.Domain() != domain {
			t.Errorf("the domain %+q is read again as %+q, %v", domain, again.Domain(), err)
		}
	})
}

// An accepted alias must reach the server unchanged, and have a stable key.
func FuzzCheckAlias(f *testing.F) {
	for _, seed := range []string{
		"Docs/Set-up_1.0~", "Straße", "ᾼͅ", "👩🏽\u200d💻", "ＡＰＩ", "a/../b", "क्\u200dष", "\xff",
	} {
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
		if Fold(key) != key || Reserved(key) || Reserved(alias) || Trimmings(alias + ".")[1] != alias {
			t.Errorf("the key %+q is unstable, reserved or lost before a dot", key)
		}
		const site = "https://sho.example/"
		for _, typed := range []string{alias, EscapeCode(alias)} {
			path := strings.TrimPrefix(browserURL(site+typed), site)
			if arrived, err := url.PathUnescape(path); arrived != alias {
				t.Errorf("%+q arrives as %+q, %v", typed, arrived, err)
			}
		}
	})
}

// splitURL cuts a URL at its first "#", and what precedes that at its first "?".
func splitURL(u string) (beforeQuery, query, fragment string) {
	beforeFragment, fragment, _ := strings.Cut(u, "#")
	beforeQuery, query, _ = strings.Cut(beforeFragment, "?")
	return beforeQuery, query, fragment
}

// A visitor's query may add to the target's query, but must change nothing else.
func FuzzAppendWithQuery(f *testing.F) {
	f.Add("", "a=1")
	f.Add("/p?x=1&#top?", "y=2#z\r\nSet-Cookie: ü")
	f.Add("?", "@other.example/")
	f.Fuzz(func(t *testing.T, tail, query string) {
		target, err := ParseTarget("url", "https://shop.example"+tail)
		if err != nil {
			return
		}
		got := string(AppendWithQuery(nil, target.URL, query))
		if query == "" && got != target.URL {
			t.Fatalf("an empty query changed %q to %+q", target.URL, got)
		}

		gotStart, gotQuery, gotFragment := splitURL(got)
		wantStart, ownQuery, wantFragment := splitURL(target.URL)
		added, keepsOwnQuery := strings.CutPrefix(gotQuery, ownQuery)
		if !isPrintableASCII(got) || gotStart != wantStart || gotFragment != wantFragment || !keepsOwnQuery {
			t.Fatalf("%q became %+q", target.URL, got)
		}

		needsSeparator := query != "" && ownQuery != "" && !strings.HasSuffix(ownQuery, "&")
		if needsSeparator {
			if !strings.HasPrefix(added, "&") {
				t.Fatalf("%q has no & between the two queries", got)
			}
			added = added[1:]
		}

		want, err := url.PathUnescape(query)
		if err != nil {
			return // A query with a malformed escape has no decoded form to compare.
		}
		if decoded, _ := url.PathUnescape(added); decoded != want {
			t.Errorf("the query arrives as %+q", added)
		}
	})
}

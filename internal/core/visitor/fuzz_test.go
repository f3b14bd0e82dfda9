package visitor

import (
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

// What is stored must be a host name, and never an address or a secret from elsewhere in the URL.
func FuzzReferrerHost(f *testing.F) {
	for _, seed := range []string{"https://News.Example.org.:443/a?b", "android-app://com.example/", "http://ana:secret@a.example", "http://192.0.2.1/", ""} {
		f.Add(seed)
	}
	name := regexp.MustCompile(`^([a-z0-9_-]+\.)*[a-z][a-z0-9_-]*$`)
	f.Fuzz(func(t *testing.T, referrer string) {
		got := ReferrerHost(referrer)
		if got == unknown || got == "" && referrer == "" {
			return
		}
		if !name.MatchString(got) || len(got) > maxHostBytes {
			t.Errorf("%+q is not a host name", got)
		}
		if u, err := url.Parse(referrer); err == nil && strings.ToLower(strings.TrimSuffix(u.Hostname(), ".")) != got {
			t.Errorf("got %q, and net/url %q", got, u.Hostname())
		}
	})
}

// The choice is one of the tags, and a later tag of the lowest weight does not change it.
func FuzzLanguage(f *testing.F) {
	for _, seed := range []string{"de-CH, de;q=0.9, *;q=0.5", "en;q=0,fr ; q=NaN", ",;=", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, header string) {
		got := Language(header)
		if !strings.Contains(header, got) || got == "*" || strings.ContainsAny(got, ",;") || got != strings.TrimSpace(got) {
			t.Errorf("%+q is not one of the tags", got)
		}
		if longer := Language(header + ",xx;q=0"); longer != got && len(header) < 500 {
			t.Errorf("a refused language changes %+q to %+q", got, longer)
		}
	})
}

// Whatever a client writes in X-Forwarded-For, it is known by the address that the proxy adds.
func FuzzClient(f *testing.F) {
	for _, seed := range []string{"", "192.0.2.9, 10.0.0.2", "[2001:db8::1%eth0]:80,,unknown"} {
		f.Add(seed)
	}
	proxies := Proxies{netip.MustParsePrefix("10.0.0.0/8")}
	proxy, client := netip.MustParseAddr("10.0.0.1"), netip.MustParseAddr("203.0.113.7")
	f.Fuzz(func(t *testing.T, claim string) {
		if got := proxies.Client(proxy, [][]byte{[]byte(claim + ", " + client.String())}); got != client {
			t.Errorf("behind a proxy, the client passes for %v", got)
		}
		if got := proxies.Client(client, [][]byte{[]byte(claim)}); got != client {
			t.Errorf("without a proxy, the client passes for %v", got)
		}
		if got := proxies.Client(proxy, [][]byte{[]byte(claim)}); !got.IsValid() || got.Is4In6() || got.Zone() != "" {
			t.Errorf("%v is not an address in its plain form", got)
		}
	})
}

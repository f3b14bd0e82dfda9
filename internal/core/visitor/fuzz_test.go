package visitor

import (
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

// The result is stored, so it must be a host name, and never an IP address or a
// secret from another part of the URL.
func FuzzReferrerHost(f *testing.F) {
	for _, seed := range []string{
		"https://News.Example.org.:443/a?b",
		"android-app://com.example/",
		"http://ana:secret@a.example",
		"http://192.0.2.1/",
		"",
	} {
		f.Add(seed)
	}
	hostName := regexp.MustCompile(`^([a-z0-9_-]+\.)*[a-z][a-z0-9_-]*$`)
	f.Fuzz(func(t *testing.T, referrer string) {
		got := ReferrerHost(referrer)
		if got == unknownName || got == "" && referrer == "" {
			return
		}
		if !hostName.MatchString(got) || len(got) > maxHostBytes {
			t.Errorf("%+q is not a host name", got)
		}
		u, err := url.Parse(referrer)
		if err == nil && strings.ToLower(strings.TrimSuffix(u.Hostname(), ".")) != got {
			t.Errorf("got %q, but net/url finds the host %q", got, u.Hostname())
		}
	})
}

// The result is one of the tags in the header, and appending a tag with a weight of
// zero does not change it.
func FuzzLanguage(f *testing.F) {
	for _, seed := range []string{"de-CH, de;q=0.9, *;q=0.5", "en;q=0,fr ; q=NaN", ",;=", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, header string) {
		got := Language(header)
		isOneTag := got != "*" && !strings.ContainsAny(got, ",;") && got == strings.TrimSpace(got)
		if !isOneTag || !strings.Contains(header, got) {
			t.Errorf("%+q is not one of the tags", got)
		}
		if longer := Language(header + ",xx;q=0"); longer != got && len(header) < 500 {
			t.Errorf("a language of weight zero changes %+q to %+q", got, longer)
		}
	})
}

// Whatever a client writes in X-Forwarded-For, it is identified by the address that
// the proxy appends.
func FuzzClient(f *testing.F) {
	for _, seed := range []string{"", "192.0.2.9, 10.0.0.2", "[2001:db8::1%eth0]:80,,unknown"} {
		f.Add(seed)
	}
	proxies := Proxies{netip.MustParsePrefix("10.0.0.0/8")}
	proxy := netip.MustParseAddr("10.0.0.1")
	client := netip.MustParseAddr("203.0.113.7")
	f.Fuzz(func(t *testing.T, forged string) {
		if got := proxies.Client(proxy, []string{forged + ", " + client.String()}); got != client {
			t.Errorf("behind a proxy, the client is taken for %v", got)
		}
		if got := proxies.Client(client, []string{forged}); got != client {
			t.Errorf("without a proxy, the client is taken for %v", got)
		}
		got := proxies.Client(proxy, []string{forged})
		if !got.IsValid() || got.Is4In6() || got.Zone() != "" {
			t.Errorf("%v is invalid, IPv4-mapped or has a zone", got)
		}
	})
}

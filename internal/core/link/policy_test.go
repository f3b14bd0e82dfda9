package link

import (
	"strings"
	"testing"
	"time"
)

func TestHostSelectsItsDomainOrTheDefaultOrNone(t *testing.T) {
	const (
		defaultHost = "base.go.example"
		noDomain    = -1
	)
	p := Policy{Default: &Domain{ID: DefaultDomain}}
	for i, name := range []string{"go.example", "go.example:8443", "[::1]", "eu.go.example"} {
		p.SetDomain(&Domain{ID: int64(i + 1), Name: name})
	}
	for _, name := range []string{"old.example", "old.go.example", defaultHost} {
		p.DeleteDomain(name)
	}
	hostsByDomain := map[int64][]string{
		1: {"go.example", "GO.Example.", "go.example:80", "www.go.example"},
		2: {"go.example:8443", "go.example.:8443", "WWW.go.example:8443"},
		3: {"[::1]", "[::1]:80"},
		4: {"eu.go.example", "www.eu.go.example"},
		noDomain: {
			// Subdomains of registered domains:
			"a.go.example", "www.www.go.example", "a.eu.go.example:80", ".go.example",
			// Deleted domains:
			"old.example", "OLD.example:80", "www.old.example", "old.go.example",
		},
		DefaultDomain: {
			// The default host, although it is a subdomain of a registered domain and was deleted:
			"base.go.example", "base.go.example:80", "www.base.go.example",
			// Unknown hosts:
			"", ":", ".", "example", "notgo.example", "10.0.0.1:8080", strings.Repeat("a", 1000),
		},
	}
	for want, hosts := range hostsByDomain {
		for _, host := range hosts {
			got := int64(noDomain)
			if d := p.DomainOf(host, defaultHost); d != nil {
				got = d.ID
			}
			if got != want {
				t.Errorf("%.40q selects the domain %d; want %d", host, got, want)
			}
		}
	}
}

func TestBlockCoversSubdomainsButNoLookalikes(t *testing.T) {
	p := Policy{Blocked: NewBlockSet("spam.example", "[::1]")}
	for _, target := range []string{
		"https://spam.example",
		"HTTP://A.b.SPAM.example.:81/x",
		"https://spam.example..#x",
		"http://[::1]:81",
		"https://" + strings.Repeat("a.", 200) + "spam.example",
	} {
		if !p.Blocks(target) {
			t.Errorf("%.60q is not blocked", target)
		}
	}
	for _, target := range []string{
		"",
		"https://notspam.example",
		"https://spam.example.org",
		"https://a.example/.spam.example",
	} {
		if p.Blocks(target) {
			t.Errorf("%q is blocked", target)
		}
	}
}

func TestStatusIsTheReasonWithTheHighestPrecedence(t *testing.T) {
	const spam = "https://spam.example"
	p := Policy{Blocked: NewBlockSet("spam.example")}
	p.Suspended = p.Suspended.With(7, true)
	now := time.Unix(1000, 0)
	for i, c := range []struct {
		route Route
		want  Status
	}{
		{Route{URL: spam, Owner: 7, Disabled: true}, StatusBlocked},
		{Route{Options: &Options{Rules: []Rule{{URL: spam}, {}}, Split: []Variant{{}}}}, StatusBlocked},
		{Route{Options: &Options{Split: []Variant{{}, {URL: spam}}}}, StatusBlocked},
		{Route{ExpiresAt: now, Options: &Options{ExpiredURL: spam}}, StatusBlocked},
		{Route{Owner: 7, ExpiresAt: now}, StatusSuspended},
		{Route{Locked: true, ExpiresAt: now}, StatusDisabled},
		{Route{ExpiresAt: now, Options: &Options{Exhausted: true}}, StatusExpired},
		{Route{Options: &Options{Exhausted: true}}, StatusExhausted},
		{Route{Options: &Options{StartsAt: now.Add(time.Millisecond)}}, StatusScheduled},
		{Route{Owner: 8, Options: &Options{StartsAt: now}}, StatusActive},
	} {
		if got := p.Status(&c.route, now); got != c.want {
			t.Errorf("case %d is %s; want %s", i, got, c.want)
		}
	}
}

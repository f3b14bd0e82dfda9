package link

import (
	"strings"
	"testing"
	"time"
)

func TestHostNamesItsDomainTheDefaultOrNone(t *testing.T) {
	const none = -1
	p := Policy{
		Default: &Domain{},
		Domains: map[string]*Domain{"go.example": {ID: 1}, "go.example:8443": {ID: 2}, "[::1]": {ID: 3}, "eu.go.example": {ID: 4}},
		Deleted: map[string]bool{"old.example": true, "old.go.example": true, "base.go.example": true},
	}
	for host, want := range map[string]int64{
		"go.example": 1, "GO.Example.": 1, "go.example:80": 1, "go.example:8443": 2, "go.example.:8443": 2, "[::1]": 3, "[::1]:80": 3,
		"www.go.example": 1, "WWW.go.example:8443": 2, "eu.go.example": 4, "www.eu.go.example": 4,
		"a.go.example": none, "www.www.go.example": none, "a.eu.go.example:80": none, ".go.example": none,
		"old.example": none, "OLD.example:80": none, "www.old.example": none, "old.go.example": none,
		"base.go.example": 0, "base.go.example:80": 0, "www.base.go.example": 0,
		"": 0, ":": 0, ".": 0, "example": 0, "notgo.example": 0, "10.0.0.1:8080": 0, strings.Repeat("a", 1000): 0,
	} {
		got := int64(none)
		if d := p.DomainOf(host, "base.go.example"); d != nil {
			got = d.ID
		}
		if got != want {
			t.Errorf("%.40q is the domain %d; want %d", host, got, want)
		}
	}
}

func TestBlockCoversSubdomainsAndNoLookalikes(t *testing.T) {
	p := Policy{Blocked: map[string]bool{"spam.example": true, "[::1]": true}}
	for target, want := range map[string]bool{
		"https://spam.example": true, "HTTP://A.b.SPAM.example.:81/x": true, "https://spam.example..#x": true, "http://[::1]:81": true,
		"https://" + strings.Repeat("a.", 200) + "spam.example": true,

		"": false, "https://notspam.example": false, "https://spam.example.org": false, "https://a.example/.spam.example": false,
	} {
		if got := p.Blocks(target); got != want {
			t.Errorf("Blocks(%.60q) = %t", target, got)
		}
	}
}

func TestStatusGivesTheWeightiestReason(t *testing.T) {
	const spam = "https://spam.example"
	p, now := Policy{Blocked: map[string]bool{"spam.example": true}, Suspended: map[int64]bool{7: true}}, time.Unix(1000, 0)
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
		{Route{ExpiresAt: now, Options: &Options{UsedUp: true}}, StatusExpired},
		{Route{Options: &Options{UsedUp: true}}, StatusExhausted},
		{Route{Options: &Options{StartsAt: now.Add(time.Millisecond)}}, StatusScheduled},
		{Route{Owner: 8, Options: &Options{StartsAt: now}}, StatusActive},
	} {
		if got := p.Status(&c.route, now); got != c.want {
			t.Errorf("case %d is %s; want %s", i, got, c.want)
		}
	}
}

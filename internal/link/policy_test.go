package link

import (
	"strings"
	"testing"
	"time"
)

func TestHostNamesItsDomainOrTheDefault(t *testing.T) {
	p := Policy{Default: &Domain{}, Domains: map[string]*Domain{"go.example": {ID: 1}, "go.example:8443": {ID: 2}, "[::1]": {ID: 3}}}
	for host, want := range map[string]int64{
		"go.example": 1, "GO.Example.": 1, "go.example:80": 1, "go.example:8443": 2, "go.example.:8443": 2, "[::1]": 3, "[::1]:80": 3,
		"": 0, ":": 0, "www.go.example": 0, "example": 0, strings.Repeat("a", 1000): 0,
	} {
		if got := p.DomainOf(host).ID; got != want {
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
		{Route{Options: &Options{Rules: []Rule{{URL: spam}, {}}, Split: []Side{{}}}}, StatusBlocked},
		{Route{Options: &Options{Split: []Side{{}, {URL: spam}}}}, StatusBlocked},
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

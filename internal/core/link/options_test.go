package link

import (
	"testing"
	"time"
)

func TestRouteIsPlainAgainOnceEachOptionIsCleared(t *testing.T) {
	for _, o := range []Options{
		{StartsAt: time.Unix(1, 0)},
		{MaxClicks: 1},
		{ExpiredURL: "u"},
		{PasswordHash: "h"},
		{ForwardQuery: true},
		{Confirm: true},
		{UTM: UTM{Content: "c"}},
		{Rules: []Rule{{}}},
		{Split: []Variant{{}}},
	} {
		var r Route
		r.SetOptions(o)
		if r.Plain() {
			t.Errorf("a route with %+v is plain", o)
		}
		r.SetOptions(Options{Rules: []Rule{}, Split: []Variant{}})
		if !r.Plain() {
			t.Errorf("%+v was not cleared", o)
		}
	}
}

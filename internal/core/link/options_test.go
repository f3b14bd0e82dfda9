package link

import (
	"math"
	"testing"
	"time"
)

func TestQueryIsSplicedBeforeTheFragmentUnparsed(t *testing.T) {
	const page = "https://a.example/p"
	for _, c := range []struct{ target, query, want string }{
		{"", "", ""},
		{"#top", "", "#top"},
		{"", "b=2&a=1&a", "?b=2&a=1&a"},
		{"?", "a=1", "?a=1"},
		{"?x=%7e", "x=%2f+%zz", "?x=%7e&x=%2f+%zz"},
		{"?x&", "a", "?x&a"},
		{"?x=?", "a", "?x=?&a"},
		{"#top?x", "a", "?a#top?x"},
		{"?x#top#end", "a", "?x&a#top#end"},
		{"", "a b\r\n#é", "?a%20b%0D%0A%23%C3%A9"},
	} {
		if got := string(AppendWithQuery([]byte(">"), page+c.target, c.query)); got != ">"+page+c.want {
			t.Errorf("%q with %q gives %q; want %q", c.target, c.query, got, c.want)
		}
	}
}

func TestRouteIsPlainAgainOnceEachOptionIsCleared(t *testing.T) {
	for _, o := range []Options{
		{StartsAt: time.Unix(1, 0)}, {MaxClicks: 1}, {ExpiredURL: "u"}, {PasswordHash: "h"}, {ForwardQuery: true},
		{Rules: []Rule{{}}}, {Split: []Variant{{}}},
	} {
		var r Route
		if r.SetOptions(o); r.Plain() {
			t.Errorf("%+v is plain", o)
		}
		if r.SetOptions(Options{Rules: []Rule{}, Split: []Variant{}}); !r.Plain() {
			t.Errorf("%+v was not cleared", o)
		}
	}
}

func TestFirstRuleWhoseConditionsAllHoldWins(t *testing.T) {
	r := Route{URL: "own", Options: &Options{Rules: []Rule{
		{Conditions{Country: []string{"AT", "DE"}, Device: []string{"mobile"}, System: []string{"iOS"}}, "all"},
		{Conditions{Language: []string{"de", "pt-BR"}}, "language"},
	}}}
	for v, want := range map[Visitor]string{
		{Country: "DE", Device: "mobile", System: "iOS", Language: "de"}: "all",
		{Country: "FR", Device: "mobile", System: "iOS"}:                 "own",
		{Country: "DE", Device: "tablet", System: "iOS"}:                 "own",
		{Country: "DE", Device: "mobile"}:                                "own",
		{Language: "DE-ch"}:                                              "language",
		{Language: "pt-br"}:                                              "language",
		{Language: "pt"}:                                                 "own",
		{Language: "den"}:                                                "own",
		{}:                                                               "own",
	} {
		if got := r.TargetFor(&v); got != want {
			t.Errorf("%+v goes to %q; want %q", v, got, want)
		}
	}
}

func TestSplitSharesTheLotsByWeight(t *testing.T) {
	const lots = 10_000
	for _, weights := range [][3]int64{{70, 20, 10}, {1, 1, 1}, {1_000_000, 1_000_000, 1000}} {
		r := Route{URL: "own", Options: &Options{Split: []Variant{{"a", weights[0]}, {"b", weights[1]}, {"c", weights[2]}}}}
		got := map[string]float64{}
		for i := range uint64(lots) {
			got[r.TargetFor(&Visitor{SplitHash: math.MaxUint64 / lots * i})]++
		}
		for _, side := range r.Options.Split {
			if want := lots * float64(side.Weight) / float64(weights[0]+weights[1]+weights[2]); math.Abs(got[side.URL]-want) > 1 {
				t.Errorf("%v: %s got %v lots; want %v", weights, side.URL, got[side.URL], want)
			}
		}
		if last := r.TargetFor(&Visitor{SplitHash: math.MaxUint64}); last != "c" {
			t.Errorf("%v: the last lot goes to %q", weights, last)
		}
	}
}

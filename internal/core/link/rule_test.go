package link

import (
	"math"
	"testing"
)

func TestFirstRuleWhoseConditionsAllMatchWins(t *testing.T) {
	r := Route{URL: "own", Options: &Options{Rules: []Rule{
		{Conditions{Country: []string{"AT", "DE"}, Device: []string{"mobile"}, System: []string{"iOS"}}, "all"},
		{Conditions{Language: []string{"de", "pt-BR"}}, "language"},
	}}}
	for v, want := range map[VisitorTraits]string{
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

func TestSplitDividesTheHashesByWeight(t *testing.T) {
	const visitors = 10_000
	for _, weights := range [][3]int64{{70, 20, 10}, {1, 1, 1}, {1_000_000, 1_000_000, 1000}} {
		split := []Variant{{"a", weights[0]}, {"b", weights[1]}, {"c", weights[2]}}
		totalWeight := weights[0] + weights[1] + weights[2]
		r := Route{URL: "own", Options: &Options{Split: split}}

		// The hashes are spaced evenly, so the shares must be exact but for rounding.
		got := map[string]float64{}
		for i := range uint64(visitors) {
			got[r.TargetFor(&VisitorTraits{SplitHash: math.MaxUint64 / visitors * i})]++
		}
		for _, variant := range split {
			want := visitors * float64(variant.Weight) / float64(totalWeight)
			if math.Abs(got[variant.URL]-want) > 1 {
				t.Errorf("%v: %s got %v visitors; want %v", weights, variant.URL, got[variant.URL], want)
			}
		}
		if last := r.TargetFor(&VisitorTraits{SplitHash: math.MaxUint64}); last != "c" {
			t.Errorf("%v: the highest hash goes to %q; want the last variant", weights, last)
		}
	}
}

//go:build linux

package main

import (
	"strings"
	"testing"
)

func TestGrowthHoldsEachStepOfAFlatCostToTheTarget(t *testing.T) {
	at := func(page, create, search float64) []figure {
		return []figure{{label: "page", value: page, flat: true}, {label: "create", value: create, flat: true}, {label: "search", value: search}}
	}
	out := &report{w: new(strings.Builder)}
	out.growth("SQLite", []int{1, 10, 100}, [][]figure{at(1, 1, 1), at(1.9, 2.5, 10), at(3.6, 2.5, 100)})
	if len(out.missed) != 1 || !strings.Contains(out.missed[0], "create: 2.50") {
		t.Errorf("the missed targets are %q", out.missed)
	}
}

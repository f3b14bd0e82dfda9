//go:build linux

package scenarios

import (
	"io"
	"strings"
	"testing"

	"atajo/bench/harness"
)

func TestOnlyABoundedCostThatMoreThanDoublesInOneStepMissesItsTarget(t *testing.T) {
	costs := func(page, create, search float64) []cost {
		return []cost{
			{label: "page", value: page, bounded: true},
			{label: "create", value: create, bounded: true},
			{label: "search", value: search},
		}
	}
	report := harness.NewReport(io.Discard)
	costsBySize := [][]cost{costs(1, 1, 1), costs(1.9, 2.5, 10), costs(3.6, 2.5, 100)}
	printGrowth(report, "SQLite", []int{1, 10, 100}, costsBySize)

	err := report.Finish()
	if err == nil {
		t.Fatal("no target was missed")
	}
	missed := strings.Split(err.Error(), "\n")[1:]
	if len(missed) != 1 || !strings.Contains(missed[0], "create: 2.50") {
		t.Errorf("the missed targets are %q", missed)
	}
}

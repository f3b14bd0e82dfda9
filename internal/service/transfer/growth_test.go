package transfer_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"atajo/internal/service/importer"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func (s *site) policyVersion() int64 {
	s.t.Helper()
	policy, err := s.DB.Policy(s.t.Context(), nil)
	servicetest.Check(s.t, err)
	return policy.Version
}

// numberedLines returns a line for each number below count. format must have one verb, for the number.
func numberedLines(format string, count int) string {
	var file strings.Builder
	for i := range count {
		fmt.Fprintf(&file, format+"\n", i)
	}
	return file.String()
}

// bytesToImport returns how much memory an import allocates in all. That is a measure of its work which, unlike its
// time, does not depend on the machine: reading, copying or sorting the whole policy all allocate.
func (s *site) bytesToImport(file string) float64 {
	s.t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	report := s.importFile(file)
	runtime.ReadMemStats(&after)
	wantEqual(s.t, "errors", messages(report.Errors), "")
	return float64(after.TotalAlloc - before.TotalAlloc)
}

func TestWorkOfAnImportGrowsInStepWithItsSettings(t *testing.T) {
	const (
		growth   = 8
		maxRatio = 1.3 * growth
	)
	tests := []struct {
		name  string
		line  string
		count int
	}{
		{"hosts", `{"atajo":1,"type":"blockedHost","host":"h%d.example"}`, 500},
		{"URLs", `{"atajo":4,"type":"blockedUrl","url":"https://sites.example/%d"}`, 500},
		{"domains", `{"atajo":1,"type":"domain","domain":"d%d.example","rootUrl":"https://example.com/"}`, 50},
		{"suspensions", `{"atajo":1,"type":"suspendedUser","owner":"u%d"}`, 50},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			few := newSite(t).bytesToImport(numberedLines(test.line, test.count))
			many := newSite(t).bytesToImport(numberedLines(test.line, growth*test.count))
			if many/few > maxRatio {
				t.Errorf("%d times as many lines took %.1f times the work", growth, many/few)
			}
		})
	}
}

func TestSingleBlocksAreStoredInBatches(t *testing.T) {
	file := numberedLines(`{"atajo":1,"type":"blockedHost","host":"h%d.example"}`, importer.BatchSize+1) +
		numberedLines(`{"atajo":4,"type":"blockedUrl","url":"https://sites.example/%d"}`, importer.BatchSize)
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := newSiteOn(t, db)
		before := s.policyVersion()
		wantEqual(t, "added blocks", s.importFile(file).AddedBlocks, 2*importer.BatchSize+1)
		wantEqual(t, "changes of the policy", s.policyVersion()-before, 4) // The second batch has both kinds.
		wantEqual(t, "exported lines", strings.Count(s.exportAll(), "\n"), 2*importer.BatchSize+1)
	})
}

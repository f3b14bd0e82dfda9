//go:build linux

package scenarios

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"atajo/bench/dataset"
	"atajo/bench/harness"
)

// measureSearches times searches for rare words, each time for those of another link, and some other searches.
func (m *costMeter) measureSearches(ctx context.Context, admin *harness.Atajo) error {
	for _, search := range []struct {
		name    string
		wordsOf func(dataset.Link) string
	}{
		{"a code", func(l dataset.Link) string { return l.Code }},
		{"a rare word", func(l dataset.Link) string { return urlWords(l)[1] }},
		{"two words", func(l dataset.Link) string { return urlWords(l)[3] + " " + urlWords(l)[1] }},
		{"a whole target", func(l dataset.Link) string { return l.URL }},
	} {
		call := func(i int) error {
			l := m.db.Sample[i]
			return expectFound(ctx, admin, search.wordsOf(l), l.Code)
		}
		if err := m.measureIndexed("search for "+search.name, call); err != nil {
			return err
		}
	}

	common := func(int) error { return listLinks(ctx, admin, "q=newsletter", defaultPageSize) }
	if err := m.measureIndexed("search for a common word", common); err != nil {
		return err
	}
	short := func() error { return listLinks(ctx, admin, fullScanQuery, 0) }
	return m.measureScan("search for two absent characters", short)
}

// urlWords splits a dataset.RandomURL into its scheme, its host's name, "example", and the segments of its path.
func urlWords(l dataset.Link) []string {
	return strings.FieldsFunc(l.URL, func(r rune) bool { return r == '/' || r == '.' })
}

// measureIndexed is measureMedian for a request that the targets for searches apply to.
func (m *costMeter) measureIndexed(label string, call func(i int) error) error {
	latencies, err := timeCalls(label, repetitions, call)
	if err != nil {
		return err
	}
	m.costs = append(m.costs, cost{label: label + ", ms", value: latencies.PercentileMillis(50), indexed: true})
	return nil
}

// expectFound fails unless the first page of a search has the link with a code.
func expectFound(ctx context.Context, atajo *harness.Atajo, words, code string) error {
	var page struct{ Items []dataset.Link }
	if err := atajo.CallJSON(ctx, http.MethodGet, "/api/links?q="+url.QueryEscape(words), nil, &page); err != nil {
		return err
	}
	if !slices.ContainsFunc(page.Items, func(l dataset.Link) bool { return l.Code == code }) {
		return fmt.Errorf("a search for %q does not find %s", words, code)
	}
	return nil
}

// checkIndexedCosts compares the costs at the largest size with their targets, and with those at the smallest.
func checkIndexedCosts(report *harness.Report, engine string, smallest, largest []cost) {
	report.Printf("\n  At the largest size:")
	for i, c := range largest {
		if c.indexed {
			report.CheckUnder(engine+": "+c.label, c.value, maxSearchMillis)
			label := engine + ": " + strings.TrimSuffix(c.label, ", ms") + ", against the smallest size"
			report.CheckAtMost(label, c.value/smallest[i].value, maxSearchGrowthRatio)
		}
	}
}

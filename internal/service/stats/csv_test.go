package stats

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
)

func TestCSVEscapesFormulasInEverySection(t *testing.T) {
	sections := []string{
		"referrers", "countries", "cities", "languages", "browsers", "systems", "devices",
		"utmSources", "utmMediums", "utmCampaigns", "botNames", "targets", "links", "tags",
	}
	for name, wantCell := range map[string]string{
		"=1+1":        "'=1+1",
		"00123":       "'00123",
		"1e5":         "'1e5",
		"+1":          "'+1",
		"-1":          "'-1",
		"@SUM(A1)":    "'@SUM(A1)",
		"\t=1":        "'\t=1",
		"  =1":        "'  =1",
		"\n=1":        "'\n=1",
		`a,"b",=c`:    `a,"b",=c`,
		"a-b.example": "a-b.example",
		Other:         Other,
	} {
		counts := []click.Count{{Name: name, Clicks: 7}}
		report := Report{
			Referrers:    counts,
			Countries:    counts,
			Browsers:     counts,
			Systems:      counts,
			Devices:      counts,
			BotNames:     counts,
			Cities:       counts,
			Languages:    counts,
			UTMSources:   counts,
			UTMMediums:   counts,
			UTMCampaigns: counts,
			Tags:         counts,
			Notes:        []string{name},
			Targets:      counts,
			Links:        []TopLink{{InRange: 7}},
		}
		var file strings.Builder
		check(t, report.WriteCSV(&file, func(*link.Link) string { return name }))
		rows, err := csv.NewReader(strings.NewReader(file.String())).ReadAll()
		check(t, err)

		wantRows := [][]string{{"notes", wantCell, "", "", ""}}
		for _, section := range sections {
			wantRows = append(wantRows, []string{section, wantCell, "7", "", ""})
		}
		for _, want := range wantRows {
			if !slices.ContainsFunc(rows, func(row []string) bool { return slices.Equal(row, want) }) {
				t.Errorf("there is no row %q in %q", want, rows)
			}
		}
	}
}

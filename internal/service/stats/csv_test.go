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
	sections := []string{"referrers", "countries", "browsers", "systems", "devices", "botNames", "targets", "links"}
	for name, wantCell := range map[string]string{
		"=1+1":        "'=1+1",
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
			Referrers: counts,
			Countries: counts,
			Browsers:  counts,
			Systems:   counts,
			Devices:   counts,
			BotNames:  counts,
			Targets:   counts,
			Links:     []TopLink{{InRange: 7}},
		}
		var file strings.Builder
		check(t, report.WriteCSV(&file, func(*link.Link) string { return name }))
		rows, err := csv.NewReader(strings.NewReader(file.String())).ReadAll()
		check(t, err)

		for _, section := range sections {
			want := []string{section, wantCell, "7", "", ""}
			if !slices.ContainsFunc(rows, func(row []string) bool { return slices.Equal(row, want) }) {
				t.Errorf("there is no row %q in %q", want, rows)
			}
		}
	}
}

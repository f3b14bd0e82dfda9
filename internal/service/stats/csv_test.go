package stats

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
)

func TestCSVKeepsFormulasAsText(t *testing.T) {
	for name, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "\t=1": "'\t=1", "  =1": "'  =1", "\n=1": "'\n=1",
		`a,"b",=c`: `a,"b",=c`, "a-b.example": "a-b.example", Other: Other,
	} {
		counts := []click.Count{{Name: name, Clicks: 7}}
		report := Report{
			Referrers: counts, Countries: counts, Browsers: counts, Systems: counts, Devices: counts, BotNames: counts,
			Links: []TopLink{{InRange: 7}},
		}
		var text strings.Builder
		check(t, report.WriteCSV(&text, func(*link.Link) string { return name }))
		rows, err := csv.NewReader(strings.NewReader(text.String())).ReadAll()
		check(t, err)
		for _, section := range strings.Fields("referrers countries browsers systems devices botNames links") {
			if !slices.ContainsFunc(rows, func(row []string) bool { return slices.Equal(row, []string{section, want, "7", "", ""}) }) {
				t.Errorf("%s lacks %q in %q", section, want, rows)
			}
		}
	}
}

package dashboard

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"atajo/internal/core/link"
)

// columnsOf returns the inputs in each row of the "rules" or the "split". Row 2
// of the split has "split[2].url", which is also what a refusal calls it.
func columnsOf(table string) []string {
	if table == "rules" {
		return []string{"if.country", "if.language", "if.device", "if.system", "url"}
	}
	return []string{"url", "weight"}
}

func cell(table string, row int, column string) string {
	return fmt.Sprintf("%s[%d].%s", table, row, column)
}

// rows returns those that are not blank.
func (f *form) rows(table string) (rows [][]string) {
	for i := 0; f.Has(cell(table, i, "url")); i++ {
		var row []string
		for _, column := range columnsOf(table) {
			row = append(row, f.text(cell(table, i, column)))
		}
		if cmp.Or(row...) != "" {
			rows = append(rows, row)
		}
	}
	return rows
}

func (f *form) setRows(table string, rows [][]string) {
	for name := range f.Values {
		if strings.HasPrefix(name, table+"[") {
			f.Del(name)
		}
	}
	for i, row := range rows {
		for j, column := range columnsOf(table) {
			f.Set(cell(table, i, column), row[j])
		}
	}
}

// closeGaps drops blank rows, so that a refusal's row number is the form's.
func (f *form) closeGaps() {
	f.setRows("rules", f.rows("rules"))
	f.setRows("split", f.rows("split"))
}

// Rows returns the start of the input names in each row to show: those that are
// filled in and a blank one, but no fewer than least.
func (f *form) Rows(table string, least int) (prefixes []string) {
	for i := range max(least, len(f.rows(table))+1) {
		prefixes = append(prefixes, cell(table, i, ""))
	}
	return prefixes
}

func ruleRows(rules []link.Rule) (rows [][]string) {
	for _, r := range rules {
		var row []string
		for _, values := range [][]string{r.If.Country, r.If.Language, r.If.Device, r.If.System, {r.URL}} {
			row = append(row, strings.Join(values, ", "))
		}
		rows = append(rows, row)
	}
	return rows
}

func sideRows(sides []link.Variant) (rows [][]string) {
	for _, s := range sides {
		rows = append(rows, []string{s.URL, strconv.FormatInt(s.Weight, 10)})
	}
	return rows
}

func (f *form) rules(n int) (rules []link.Rule) {
	for i := range n {
		values := func(condition string) []string { return f.list(cell("rules", i, "if."+condition)) }
		rules = append(rules, link.Rule{
			If:  link.Conditions{Country: values("country"), Language: values("language"), Device: values("device"), System: values("system")},
			URL: link.WithScheme(f.text(cell("rules", i, "url"))),
		})
	}
	return rules
}

func (f *form) sides(n int) (sides []link.Variant) {
	for i := range n {
		weight, _ := strconv.ParseInt(f.text(cell("split", i, "weight")), 10, 64) // manage refuses a 0
		sides = append(sides, link.Variant{URL: link.WithScheme(f.text(cell("split", i, "url"))), Weight: weight})
	}
	return sides
}

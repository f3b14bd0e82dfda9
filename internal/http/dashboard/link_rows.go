package dashboard

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"atajo/internal/core/link"
)

// table is a part of the link form that has any number of rows of inputs. An input is named after its table, row and
// column, as in "split[2].url", which is also the field that a service names in an error.
type table string

const (
	rulesTable table = "rules"
	splitTable table = "split"
)

// columns returns the inputs of each row. Every table has the column "url".
func (t table) columns() []string {
	if t == rulesTable {
		return []string{"if.country", "if.language", "if.device", "if.system", "url"}
	}
	return []string{"url", "weight"}
}

func (t table) inputName(index int, column string) string {
	return fmt.Sprintf("%s[%d].%s", t, index, column)
}

// row holds the values of one row of a table, by column.
type row map[string]string

// rows returns the rows of a table that are not blank, with their values trimmed.
func (f *form) rows(t table) []row {
	var rows []row
	for i := 0; f.Has(t.inputName(i, "url")); i++ {
		values := row{}
		isBlank := true
		for _, column := range t.columns() {
			values[column] = f.trimmed(t.inputName(i, column))
			if values[column] != "" {
				isBlank = false
			}
		}
		if !isBlank {
			rows = append(rows, values)
		}
	}
	return rows
}

// setRows replaces all rows of a table.
func (f *form) setRows(t table, rows []row) {
	for name := range f.Values {
		if strings.HasPrefix(name, string(t)+"[") {
			f.Del(name)
		}
	}
	for i, values := range rows {
		for column, value := range values {
			f.Set(t.inputName(i, column), value)
		}
	}
}

func sameRows(a, b *form, t table) bool {
	return slices.EqualFunc(a.rows(t), b.rows(t), maps.Equal)
}

// dropBlankRows removes the blank rows of both tables and renumbers the rest. A service never sees blank rows, so
// only then does the index in its error match the row in the form.
func (f *form) dropBlankRows() {
	f.setRows(rulesTable, f.rows(rulesTable))
	f.setRows(splitTable, f.rows(splitTable))
}

// asksForRow reports whether the form was submitted with "Add a rule" or "Add a destination". Without JavaScript,
// those buttons post the form only to have it shown again with another blank row.
func (f *form) asksForRow() bool { return f.Has("more") }

// RowPrefixes returns the start of the input names, such as "split[2].", of each row that the template should show.
// Those are the rows that are filled in and one blank row, but at least minRows.
func (f *form) RowPrefixes(t table, minRows int) []string {
	prefixes := make([]string, max(minRows, len(f.rows(t))+1))
	for i := range prefixes {
		prefixes[i] = t.inputName(i, "")
	}
	return prefixes
}

func (f *form) rules() []link.Rule {
	var rules []link.Rule
	for _, values := range f.rows(rulesTable) {
		rules = append(rules, link.Rule{
			If: link.Conditions{
				Country:  splitCommas(values["if.country"]),
				Language: splitCommas(values["if.language"]),
				Device:   splitCommas(values["if.device"]),
				System:   splitCommas(values["if.system"]),
			},
			URL: link.WithScheme(values["url"]),
		})
	}
	return rules
}

func (f *form) setRules(rules []link.Rule) {
	var rows []row
	for _, rule := range rules {
		rows = append(rows, row{
			"if.country":  strings.Join(rule.If.Country, ", "),
			"if.language": strings.Join(rule.If.Language, ", "),
			"if.device":   strings.Join(rule.If.Device, ", "),
			"if.system":   strings.Join(rule.If.System, ", "),
			"url":         rule.URL,
		})
	}
	f.setRows(rulesTable, rows)
}

func (f *form) split() []link.Variant {
	rows := f.rows(splitTable)
	hasWeights := slices.ContainsFunc(rows, func(values row) bool { return values["weight"] != "" })
	var variants []link.Variant
	for _, values := range rows {
		// Text that is not a number gives the weight 0, which the service rejects.
		weight, _ := strconv.ParseInt(values["weight"], 10, 64)
		if !hasWeights {
			weight = 1
		}
		variants = append(variants, link.Variant{URL: link.WithScheme(values["url"]), Weight: weight})
	}
	return variants
}

func (f *form) setSplit(variants []link.Variant) {
	var rows []row
	for _, variant := range variants {
		rows = append(rows, row{"url": variant.URL, "weight": strconv.FormatInt(variant.Weight, 10)})
	}
	f.setRows(splitTable, rows)
}

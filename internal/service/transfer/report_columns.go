package transfer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// reportLayouts adds the sources and the columns of the tables to the report.
func (r *importRun) reportLayouts() {
	var sources []string
	for _, t := range r.tables {
		if t.skipped {
			continue
		}
		if !slices.Contains(sources, t.source.name) {
			sources = append(sources, t.source.name)
		}
		r.reportIgnoredColumns(t)
	}
	if len(sources) == 0 && len(r.files) > 0 { // The files have no rows.
		sources = append(sources, string(r.files[0].Format))
	}
	r.report.Source = strings.Join(sources, ", ")
	r.report.Columns = describeColumns(r.tables)
}

func (r *importRun) reportIgnoredColumns(t *tableLayout) {
	for _, c := range t.columns {
		if c.field != fieldUnknown || c.name == "" {
			continue
		}
		ignored := r.report.IgnoredColumns
		if len(ignored) < maxReportedColumns && !slices.Contains(ignored, c.label()) {
			r.report.IgnoredColumns = append(r.report.IgnoredColumns, c.label())
		}
	}
}

// describeColumns describes the columns of all tables that are not skipped. A column that has the same label and
// field in several tables is listed once.
func describeColumns(tables []*tableLayout) []Column {
	described := []Column{}
	for _, t := range tables {
		if t.skipped {
			continue
		}
		for _, c := range t.columns {
			if c.name == "" && !c.hasCells() {
				continue
			}
			next := c.describe()
			isListed := slices.ContainsFunc(described, func(listed Column) bool {
				return listed.Label() == next.Label() && listed.Field == next.Field
			})
			if !isListed && len(described) < maxReportedColumns {
				described = append(described, next)
			}
		}
	}
	return described
}

// describe returns the column as a report shows it. It gives no example from a column that may hold passwords.
func (c *column) describe() Column {
	described := Column{
		Number: c.index + 1,
		Name:   fmt.Sprintf("%.200s", c.name),
		Field:  cmp.Or(c.field, fieldIgnore),
	}
	mayHoldPasswords := c.field == fieldPassword || splitWords(c.name).hasSubstring("pass")
	if c.hasCells() && !mayHoldPasswords {
		described.Example = strings.ToValidUTF8(fmt.Sprintf("%.80s", c.samples[0].text), "")
	}
	return described
}

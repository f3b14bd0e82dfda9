package transfer

import (
	"slices"
	"strconv"
	"strings"

	"atajo/internal/core/errs"
)

// columnOverride is an item of Options.Columns, by which the user assigns a field to a column.
type columnOverride struct {
	field   Field
	column  string // the column's name, or its number counted from 1
	matched bool   // Some table has the column.
}

// parseColumnOverrides parses options of the form FIELD=NAME. FIELD may be any known column name of the field, so
// "slug=2" means the same as "code=2".
func parseColumnOverrides(options []string) ([]*columnOverride, error) {
	var overrides []*columnOverride
	for _, option := range options {
		fieldName, columnName, _ := strings.Cut(option, "=")
		columnName = strings.TrimSpace(columnName)
		if columnName == "" {
			return nil, errs.Invalid("column",
				"%.80q is not of the form FIELD=NAME, such as code=Slug or target=2", option)
		}
		field := knownNames()[normalizeName(fieldName)].field
		if field == fieldUnknown {
			return nil, errs.Invalid("column", "%.40q is not a field; use one of %v", fieldName, Fields())
		}
		overrides = append(overrides, &columnOverride{field: field, column: columnName})
	}
	return overrides, nil
}

// findColumn returns the column that the override names in a table, or nil. It tries the strictest comparison first.
func (o *columnOverride) findColumn(t *tableLayout) *column {
	number, _ := strconv.Atoi(o.column)
	letters := lowerAlphanumeric(o.column)
	for _, matches := range []func(*column) bool{
		func(c *column) bool { return c.name == o.column },
		func(c *column) bool { return c.index+1 == number },
		func(c *column) bool { return c.name != "" && strings.EqualFold(c.name, o.column) },
		func(c *column) bool { return letters != "" && lowerAlphanumeric(c.name) == letters },
	} {
		if i := slices.IndexFunc(t.columns, matches); i >= 0 {
			return t.columns[i]
		}
	}
	return nil
}

// applyOverrides gives the overridden columns their fields, and ranks them above all other columns.
func (t *tableLayout) applyOverrides(overrides []*columnOverride) {
	for _, o := range overrides {
		c := o.findColumn(t)
		if c == nil {
			continue
		}
		o.matched = true
		c.overridden = true
		c.fieldMatch = fieldMatch{field: o.field, rank: rankOverride}
		if c.field == fieldCode && c.holdsURLs() {
			c.field = fieldShortURL
		}
	}

	// If the user has named the target column, no other column holds targets. One other column of URLs that is named
	// like a target then holds the short URLs, unless the table has an address column already.
	targets := t.columnsFor(fieldTarget)
	if len(targets) > 1 && targets[0].overridden {
		others := filterColumns(targets[1:], func(c *column) bool { return !c.overridden })
		setField(others, fieldUnknown)
		if len(others) == 1 && others[0].holdsURLs() && len(t.addressColumns()) == 0 {
			others[0].field = fieldShortURL
		}
	}
}

// checkColumnOverrides rejects an override that has matched no column, or that conflicts with an earlier one.
func checkColumnOverrides(overrides []*columnOverride, tables []*tableLayout) error {
	for i, o := range overrides {
		if !o.matched {
			return errs.Invalid("column", "there is no column %.80q; the columns are %.500s",
				o.column, joinColumnLabels(tables))
		}
		for _, earlier := range overrides[:i] {
			if earlier.column == o.column && earlier.field != o.field {
				return errs.Invalid("column", "%.80q is given as both %s and %s; choose one",
					o.column, earlier.field, o.field)
			}
		}
	}
	return nil
}

func joinColumnLabels(tables []*tableLayout) string {
	var labels []string
	for _, c := range describeColumns(tables) {
		labels = append(labels, c.Label())
	}
	return strings.Join(labels, ", ")
}

package transfer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/lib/sheet"
)

// findLayouts makes the first pass over the files, and decides what each column means. It adds the columns to the
// report even if it then rejects a layout, so that the user can see what to override.
func (r *importRun) findLayouts(ctx context.Context) error {
	overrides, err := parseColumnOverrides(r.options.Columns)
	if err != nil {
		return err
	}
	err = r.eachRow(ctx, Checking, func(t *tableLayout, row sheet.Row) error {
		t.observe(row)
		return nil
	})
	if err != nil {
		return err
	}

	layoutErr := r.assignAllFields(overrides)
	r.reportLayouts()
	// A mistake in an override takes precedence, because it may be the cause of layoutErr.
	if err := checkColumnOverrides(overrides, r.tables); err != nil {
		return err
	}
	return layoutErr
}

// assignAllFields assigns the fields of every table, and returns the first error. A worksheet without URLs is
// skipped instead of rejected, provided that another table has some.
func (r *importRun) assignAllFields(overrides []*columnOverride) error {
	var firstErr error
	for _, t := range r.tables {
		err := t.assignFields(overrides)
		if err == nil || t.rows == 0 {
			continue
		}
		if t.location.sheet != "" && !t.hasURLs() && slices.ContainsFunc(r.tables, (*tableLayout).hasURLs) {
			t.skipped = true
		} else if firstErr == nil {
			firstErr = t.location.annotate(err)
		}
	}
	return firstErr
}

// assignFields decides what each column means, from the user's overrides, the names and the cells. If two
// interpretations remain possible, it returns an error that asks for an override, and leaves the columns with the
// likelier one.
func (t *tableLayout) assignFields(overrides []*columnOverride) error {
	t.source = t.detectSource()
	if !t.isNative() {
		for _, c := range t.columns {
			correctFieldByCells(c)
		}
		// Other products keep their UTM values in the target, and such a column only repeats them.
		if !t.hasAtajoColumns() {
			setField(t.columnsFor(fieldUTM), fieldUnknown)
		}
	}
	t.applyOverrides(overrides)
	if !t.isNative() { // Another product's status may be one such as 410, for which the link is disabled.
		setField(t.columnsFor(fieldRedirectStatus), fieldStatus)
	}

	var err error
	switch {
	case t.isNative():
		err = t.checkFormatVersion()
	case t.hasHeader():
		err = t.assignByHeader()
	default:
		err = t.assignByPosition()
	}
	t.indexColumns()
	return err
}

// correctFieldByCells changes the field that a foreign column's name suggests, if its cells contradict the name.
func correctFieldByCells(c *column) {
	switch {
	case c.field.isNativeOnly():
		c.field = fieldUnknown
	case (c.field == fieldCode || c.field == fieldShortURL) && c.count(isJSONArray) > 0:
		c.field = fieldCustomURLs
	case c.field == fieldCode && c.holdsURLs():
		c.field = fieldShortURL
		c.ambiguous = true
	case c.field == fieldExpires && c.all(sheet.IsURL):
		c.field = fieldExpiredURL
	case c.field == fieldExpires && c.all(isBool) && c.count(isTrue) > 0:
		c.field = fieldDisabled
	}
}

// checkFormatVersion rejects a native table that is in a newer format than this program knows.
func (t *tableLayout) checkFormatVersion() error {
	versions := t.columnsFor(fieldVersion)
	if len(versions) > 0 && versions[0].maxVersion > latestFormatVersion {
		return errs.Invalid("", "the file is in format %d, and this version of Atajo knows %d; upgrade Atajo",
			versions[0].maxVersion, latestFormatVersion)
	}
	return nil
}

// indexColumns fills columnsByField. For a field of which a link has only one value, it keeps only the best column.
// For any other field, all columns are read.
func (t *tableLayout) indexColumns() {
	t.columnsByField = map[Field][]*column{}
	for _, c := range t.columns {
		if t.columnsByField[c.field] == nil {
			t.columnsByField[c.field] = t.columnsFor(c.field)
		}
	}

	singleValued := []Field{fieldDomain, fieldTitle, fieldTags, fieldClicks, fieldCreated}
	if t.format != sheet.JSON { // The records of one JSON file may have different names for their targets.
		singleValued = append(singleValued, fieldTarget)
	}
	for _, field := range singleValued {
		if columns := t.columnsByField[field]; len(columns) > 1 {
			setField(columns[1:], fieldUnknown)
			t.columnsByField[field] = columns[:1]
		}
	}
}

// ambiguityError returns an error that states a problem, and asks the user which of the candidates holds a field.
func ambiguityError(problem string, field Field, candidates ...*column) error {
	var flags []string
	for _, c := range candidates {
		flags = append(flags, columnFlag(field, c))
	}
	return errs.Invalid("column", "%s; say so with %s", problem, strings.Join(flags, " or "))
}

func noTargetColumnError() error {
	return errs.Invalid("column", `there is no column of targets; name it "url", or use --column target=NAME`)
}

// columnFlag returns the command-line flag that assigns a field to a column, for use in a message.
func columnFlag(field Field, c *column) string {
	value := fmt.Sprintf("%s=%s", field, c.label())
	if strings.Contains(value, " ") {
		value = `"` + value + `"`
	}
	return "--column " + value
}

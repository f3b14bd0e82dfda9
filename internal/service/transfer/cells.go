package transfer

import (
	"encoding/json"
	"strings"
	"time"
	"unicode/utf8"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/lib/sheet"
)

// rowReader parses the cells of one row by field. Its methods return no errors. Instead it keeps the first error in
// err, so that the caller can read all fields and check once.
type rowReader struct {
	layout *tableLayout
	row    *sheet.Row
	zone   *time.Location // for times without an offset
	err    error
}

// fail keeps an error, unless there is an earlier one. A nil error has no effect.
func (r *rowReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// rejectCell fails the row because a cell is not what was expected.
func (r *rowReader) rejectCell(c *column, expected string) {
	r.fail(errs.Invalid("", "%s: %.80q is not %s", c.label(), r.cell(c), expected))
}

// cell returns the text that the user sees in a cell. It fails the row if that is a spreadsheet's error value.
func (r *rowReader) cell(c *column) string {
	t := r.layout
	text := t.cleanCell(r.row.Cell(c.index))
	mayBeError := t.format == sheet.Workbook || (t.format == sheet.Separated && !t.isNative())
	switch {
	case mayBeError && text == sheet.NoResult:
		r.fail(errs.Invalid("",
			"%s: the formula has no stored result; open the workbook in a spreadsheet, and save it", c.label()))
	case mayBeError && sheet.IsError(text):
		r.fail(errs.Invalid("", "%s: the cell holds the error %s; mend or empty it", c.label(), text))
	}
	return text
}

// rawValue is like cell, but returns a number or a date in full, even if a workbook displays it rounded or shortened.
func (r *rowReader) rawValue(c *column) string {
	text := r.cell(c) // This also checks a workbook's cell for an error value.
	if r.row.Values == nil {
		return text
	}
	return r.layout.cleanCell(r.row.Value(c.index))
}

// columns returns the columns of a field, the best first.
func (r *rowReader) columns(field Field) []*column {
	return r.layout.columnsByField[field]
}

// firstFilled returns the first of a field's columns whose cell is not empty, or nil.
func (r *rowReader) firstFilled(field Field) *column {
	for _, c := range r.columns(field) {
		if r.cell(c) != "" {
			return c
		}
	}
	return nil
}

// firstTruthy returns the first of a field's columns whose cell holds anything but a way to say "no" or "none". It
// returns nil if there is no such column.
func (r *rowReader) firstTruthy(field Field) *column {
	for _, c := range r.columns(field) {
		text := r.cell(c)
		value, isBool := sheet.ParseBool(text)
		if value || (!isBool && text != "[]" && text != "{}") {
			return c
		}
	}
	return nil
}

// text returns the first of a field's cells that is not empty, or "".
func (r *rowReader) text(field Field) string {
	if c := r.firstFilled(field); c != nil {
		return r.cell(c)
	}
	return ""
}

// checkEncoding fails the row if a text contains U+FFFD, which an earlier program has put in place of a character
// that it could not decode. errorField names the text in the error.
func (r *rowReader) checkEncoding(errorField, text string) {
	if strings.Contains(text, string(utf8.RuneError)) {
		r.fail(errs.Invalid(errorField,
			"%.80q has lost a character to a wrong encoding; export the file again as UTF-8", text))
	}
}

// count returns the whole number in a cell. ok is false if the cell is empty, holds a word such as "n/a", or is
// invalid.
func (r *rowReader) count(c *column) (n int64, ok bool) {
	text := r.rawValue(c)
	if text == "" {
		return 0, false
	}
	n, ok = sheet.ParseCount(text)
	if !ok && !sheet.IsNull(text) {
		r.rejectCell(c, "a whole number; write it as 1204, or leave it empty")
	}
	return n, ok
}

// minCount returns the lowest number in a field's columns, and whether there is any.
func (r *rowReader) minCount(field Field) (lowest int64, found bool) {
	for _, c := range r.columns(field) {
		n, ok := r.count(c)
		if ok && (!found || n < lowest) {
			lowest = n
			found = true
		}
	}
	return lowest, found
}

// boolean returns the value of a field that is true or false. An empty cell is false.
func (r *rowReader) boolean(field Field) bool {
	c := r.firstFilled(field)
	if c == nil {
		return false
	}
	value, ok := sheet.ParseBool(r.cell(c))
	if !ok {
		r.rejectCell(c, "true or false")
	}
	return value
}

// earliestTime returns the earliest time in a field's columns, or the zero time if there is none.
func (r *rowReader) earliestTime(field Field) time.Time { return r.pickTime(field, time.Time.Before) }

// latestTime returns the latest time in a field's columns, or the zero time if there is none.
func (r *rowReader) latestTime(field Field) time.Time { return r.pickTime(field, time.Time.After) }

func (r *rowReader) pickTime(field Field, isBetter func(a, b time.Time) bool) time.Time {
	var best time.Time
	for _, c := range r.columns(field) {
		t := r.parseTime(c)
		if !t.IsZero() && (best.IsZero() || isBetter(t, best)) {
			best = t
		}
	}
	return best
}

// parseTime returns the time in a cell, or the zero time if it has none. An expiry date that names the last day on
// which the link works becomes the start of the next day.
func (r *rowReader) parseTime(c *column) time.Time {
	text := r.rawValue(c)
	if text == "" {
		return time.Time{}
	}
	parser := sheet.DateParser{
		Order:     c.dateOrder,
		Zone:      r.zone,
		Workbook:  r.layout.format == sheet.Workbook,
		Since1904: r.layout.since1904,
		InRange:   link.TimeInRange,
	}
	t, hasClock, ok := parser.ParseTime(text)
	if !ok {
		r.rejectCell(c,
			"a date since 1970 in a known form; write it as 2024-03-25 14:30:00 or 2024-03-25T14:30:00+01:00")
	}
	if !t.IsZero() && !hasClock && c.field == fieldExpires && c.inclusiveEnd {
		if nextDay := t.AddDate(0, 0, 1); link.TimeInRange(nextDay) {
			return nextDay
		}
	}
	return t
}

// decodeJSON decodes a field's cell into dest, unless it is empty. It rejects unknown properties, because ignoring
// one could drop a condition from a rule.
func (r *rowReader) decodeJSON(field Field, dest any) {
	c := r.firstFilled(field)
	if c == nil {
		return
	}
	decoder := json.NewDecoder(strings.NewReader(r.cell(c)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(dest); err != nil || decoder.More() {
		r.rejectCell(c, "JSON in the form of Atajo's API")
	}
}

// splitList returns the items of a cell that holds a list, without empty ones. The cell is either a JSON array, or
// text with a separator. Each byte of separators is a candidate, and the first that occurs in the text is used.
func splitList(text, separators string) []string {
	if items, ok := parseJSONList(text); ok {
		return items
	}
	i := strings.IndexFunc(separators, func(r rune) bool { return strings.ContainsRune(text, r) })
	i = max(i, 0) // If none occurs, any of them leaves the text as one item.

	var items []string
	for item := range strings.SplitSeq(text, separators[i:i+1]) {
		item = sheet.Trim(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

// parseJSONList parses a JSON array of strings, or of objects that have a "name". It skips any other elements.
func parseJSONList(text string) (items []string, ok bool) {
	if !strings.HasPrefix(text, "[") {
		return nil, false
	}
	var values []any
	if err := json.Unmarshal([]byte(text), &values); err != nil {
		return nil, false
	}
	for _, value := range values {
		if object, ok := value.(map[string]any); ok {
			value = object["name"]
		}
		if item, ok := value.(string); ok && item != "" {
			items = append(items, item)
		}
	}
	return items, true
}

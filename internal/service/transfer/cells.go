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

// cells reads the fields of one row, and remembers the first error.
type cells struct {
	*table
	row  *sheet.Row
	zone *time.Location
	err  error
}

func (c *cells) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *cells) refuse(column *column, wanted string) {
	c.fail(errs.Invalid("", "%s: %.80q is not %s", column.label(), c.at(column), wanted))
}

// at returns a cell as the user sees it.
func (c *cells) at(column *column) string {
	text := c.clean(c.row.Cell(column.index))
	mayBeError := c.format == sheet.Workbook || (c.format == sheet.Separated && !c.own())
	switch {
	case mayBeError && text == sheet.NoResult:
		c.fail(errs.Invalid("", "%s: the formula has no stored result; open the workbook in a spreadsheet, and save it",
			column.label()))
	case mayBeError && sheet.IsError(text):
		c.fail(errs.Invalid("", "%s: the cell holds the error %s; mend or empty it", column.label(), text))
	}
	return text
}

// value returns a number or a date in full, even if a workbook shows it shortened.
func (c *cells) value(column *column) string {
	if text := c.at(column); c.row.Values == nil {
		return text
	}
	return c.clean(c.row.Value(column.index))
}

// find returns the first of a field's columns whose cell is not empty, or nil.
func (c *cells) find(field Field) *column {
	for _, column := range c.fields[field] {
		if c.at(column) != "" {
			return column
		}
	}
	return nil
}

func (c *cells) text(field Field) string {
	if column := c.find(field); column != nil {
		return c.at(column)
	}
	return ""
}

// checkCharacters refuses text that an earlier program could not decode.
func (c *cells) checkCharacters(field, text string) {
	if strings.Contains(text, string(utf8.RuneError)) {
		c.fail(errs.Invalid(field, "%.80q has lost a character to a wrong encoding; export the file again as UTF-8", text))
	}
}

// countAt returns given = false for a cell that stands for no number.
func (c *cells) countAt(column *column) (n int64, given bool) {
	text := c.value(column)
	if text == "" {
		return 0, false
	}
	n, given = sheet.ParseCount(text)
	if !given && !sheet.IsNull(text) {
		c.refuse(column, "a whole number; write it as 1204, or leave it empty")
	}
	return n, given
}

// least returns the lowest number in a field's columns.
func (c *cells) least(field Field) (least int64, given bool) {
	for _, column := range c.fields[field] {
		if n, ok := c.countAt(column); ok && (!given || n < least) {
			least, given = n, true
		}
	}
	return least, given
}

func (c *cells) flag(field Field) bool {
	column := c.find(field)
	if column == nil {
		return false
	}
	value, ok := sheet.ParseBool(c.at(column))
	if !ok {
		c.refuse(column, "true or false")
	}
	return value
}

// time returns the best of the dates in a field's columns, or the zero time.
func (c *cells) time(field Field, isBetter func(a, b time.Time) bool) (best time.Time) {
	for _, column := range c.fields[field] {
		text := c.value(column)
		if text == "" {
			continue
		}
		calendar := sheet.DateParser{
			Order: column.dateOrder, Zone: c.zone, Workbook: c.format == sheet.Workbook, Since1904: c.since1904,
			InRange: link.TimeInRange,
		}
		t, hasClock, ok := calendar.ParseTime(text)
		if !ok {
			c.refuse(column, "a date since 1970 in a known form; write it as 2024-03-25 14:30:00 or 2024-03-25T14:30:00+01:00")
		}
		if t.IsZero() {
			continue
		}
		if field == fieldExpires && column.includesLastDay && !hasClock && link.TimeInRange(t.AddDate(0, 0, 1)) {
			t = t.AddDate(0, 0, 1)
		}
		if best.IsZero() || isBetter(t, best) {
			best = t
		}
	}
	return best
}

// decode refuses unknown members, since ignoring one could drop a condition.
func (c *cells) decode(field Field, into any) {
	column := c.find(field)
	if column == nil {
		return
	}
	decoder := json.NewDecoder(strings.NewReader(c.at(column)))
	decoder.DisallowUnknownFields()
	if decoder.Decode(into) != nil || decoder.More() {
		c.refuse(column, "a JSON list in the form of Atajo's API")
	}
}

// findSet returns the first of a field's columns whose cell holds anything but a way to say no.
func (c *cells) findSet(field Field) *column {
	for _, column := range c.fields[field] {
		text := c.at(column)
		value, known := sheet.ParseBool(text)
		if value || (!known && text != "[]" && text != "{}") {
			return column
		}
	}
	return nil
}

// splitList reads a JSON array of strings or of objects with a name, or else splits
// at the first of the separators that occurs.
func splitList(text, separators string) (items []string) {
	var values []any
	if strings.HasPrefix(text, "[") && json.Unmarshal([]byte(text), &values) == nil {
		for _, value := range values {
			if object, ok := value.(map[string]any); ok {
				value = object["name"]
			}
			if item, ok := value.(string); ok && item != "" {
				items = append(items, item)
			}
		}
		return items
	}
	at := strings.IndexFunc(separators, func(r rune) bool { return strings.ContainsRune(text, r) })
	at = max(at, 0)
	for item := range strings.SplitSeq(text, separators[at:at+1]) {
		if item = sheet.Trim(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

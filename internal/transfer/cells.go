package transfer

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"atajo/internal/link"
	"atajo/internal/sheet"
)

// cells reads the fields of one row, and remembers the first that is unreadable.
type cells struct {
	*layout
	row []string
	err error
}

// exact returns a cell as it was before a spreadsheet's guards were put on it.
func (c *cells) exact(column int) string {
	if column >= len(c.row) {
		return ""
	}
	cell := c.row[column]
	if c.Literal || cell == "" {
		return cell
	}
	if inner, ok := strings.CutPrefix(cell, `="`); ok && strings.Index(inner, `"`) == len(inner)-1 { // ="007" keeps its zeros
		return strings.TrimSuffix(inner, `"`)
	}
	if !c.own() {
		cell = sheet.Trim(cell)
	}
	return sheet.FromText(cell)
}

// at returns a cell without the white space that is no part of it.
func (c *cells) at(column int) string {
	if c.own() {
		return c.exact(column)
	}
	return sheet.Trim(c.exact(column))
}

// text returns a field from the best of its columns, or "" if it has none.
func (c *cells) text(f field) string {
	text, _ := c.find(f)
	return text
}

func (c *cells) find(f field) (text string, column int) {
	for i, next := range c.columns[f] {
		if i == 0 || (text == "" && c.standsIn(f, next)) {
			text, column = c.at(next), next
		}
	}
	return text, column
}

// checkTarget refuses a row with two targets that have an equal claim.
func (c *cells) checkTarget() {
	if columns := c.columns[fieldTarget]; len(columns) > 1 {
		a, b := columns[0], columns[1]
		if c.keys[a] == c.keys[b] && c.at(b) != "" && c.at(a) != c.at(b) {
			c.err = cmp.Or(c.err, link.Invalid("", `both %.80q and %.80q may hold the target; name that one "target", and one with the old links "short url"`, c.name(a), c.name(b)))
		}
	}
}

func (c *cells) refuse(column int, wanted string) {
	c.err = cmp.Or(c.err, link.Invalid("", "%.80s: %.80q is not %s", c.name(column), c.at(column), wanted))
}

// count returns 0 for none.
func (c *cells) count(f field) int64 {
	text, column := c.find(f)
	if text == "" {
		return 0
	}
	n, ok := sheet.ParseCount(text)
	if !ok && !sheet.IsNothing(text) {
		c.refuse(column, "a whole number; write it as 1204, or leave it empty")
	}
	return n
}

func (c *cells) flag(f field) bool {
	text, column := c.find(f)
	if text == "" {
		return false
	}
	value, ok := sheet.ParseBool(text)
	if !ok {
		c.refuse(column, "true or false")
	}
	return value
}

func (c *cells) time(f field, calendar sheet.Calendar) time.Time {
	text, column := c.find(f)
	if text == "" {
		return time.Time{}
	}
	t, ok := calendar.ParseTime(text)
	if !ok {
		c.refuse(column, "a date since 1970 in a known form; write it as 2024-03-25 14:30:00 or 2024-03-25T14:30:00+01:00")
	}
	return t
}

// decode refuses unknown members, since ignoring one could drop a condition.
func (c *cells) decode(f field, into any) {
	text, column := c.find(f)
	if text == "" {
		return
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if decoder.Decode(into) != nil || decoder.More() {
		c.refuse(column, "a JSON list in the form of Atajo's API")
	}
}

// list reads a JSON array of strings or of objects with a name, or else splits
// at the first of the separators that occurs.
func (c *cells) list(f field, separators string) (items []string) {
	text := c.text(f)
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
	separator := separators[:1]
	if at := strings.IndexFunc(separators, func(r rune) bool { return strings.ContainsRune(text, r) }); at >= 0 {
		separator = separators[at : at+1]
	}
	for item := range strings.SplitSeq(text, separator) {
		if item = sheet.Trim(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// isSet reports whether a cell holds anything but a way to say no.
func (c *cells) isSet(column int) bool {
	text := c.at(column)
	value, known := sheet.ParseBool(text)
	return value || (!known && text != "[]" && text != "{}")
}

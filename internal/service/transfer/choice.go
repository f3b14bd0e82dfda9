package transfer

import (
	"strconv"
	"strings"

	"atajo/internal/core/errs"
)

// choice is a user's word on what a column means.
type choice struct {
	field   Field
	column  string // a name, or a number from 1
	matched bool
}

// parseChoices reads options of the form FIELD=NAME. A field may go by any name
// that its column could have.
func parseChoices(options []string) (choices []*choice, err error) {
	for _, option := range options {
		name, column, _ := strings.Cut(option, "=")
		field := vocabulary()[columnKey(name)].field
		column = strings.TrimSpace(column)
		switch {
		case column == "":
			return nil, errs.Invalid("column", "%.80q is not of the form FIELD=NAME, such as code=Slug or target=2", option)
		case field == fieldUnknown:
			return nil, errs.Invalid("column", "%.40q is not a field; use one of %v", name, Fields())
		}
		choices = append(choices, &choice{field: field, column: column})
	}
	return choices, nil
}

// find returns the column that the choice names in a table, or nil.
func (ch *choice) find(t *table) *column {
	number, _ := strconv.Atoi(ch.column)
	for _, matches := range []func(*column) bool{
		func(c *column) bool { return c.name == ch.column },
		func(c *column) bool { return c.index+1 == number },
		func(c *column) bool { return c.name != "" && strings.EqualFold(c.name, ch.column) },
		func(c *column) bool { return lettersOf(c.name) != "" && lettersOf(c.name) == lettersOf(ch.column) },
	} {
		if found := where(t.columns, matches); len(found) > 0 {
			return found[0]
		}
	}
	return nil
}

// applyChoices gives the chosen columns their fields, ahead of all others.
func applyChoices(t *table, choices []*choice) {
	for _, ch := range choices {
		c := ch.find(t)
		if c == nil {
			continue
		}
		ch.matched, c.chosen = true, true
		c.meaning = meaning{field: ch.field, rank: -1}
		if c.field == fieldCode && c.holdsURLs() {
			c.field = fieldShortURL
		}
	}
	// Once the target is chosen, a second column of URLs that is named as one holds the old links.
	targets := t.with(fieldTarget)
	if len(targets) > 1 && targets[0].chosen {
		others := where(targets[1:], func(c *column) bool { return !c.chosen })
		setField(others, fieldUnknown)
		if len(others) == 1 && others[0].holdsURLs() && len(t.addressColumns()) == 0 {
			others[0].field = fieldShortURL
		}
	}
}

// checkChoices refuses a choice that names no column, or the same one as another.
func checkChoices(choices []*choice, tables []*table) error {
	for i, ch := range choices {
		if !ch.matched {
			return errs.Invalid("column", "there is no column %.80q; the columns are %.500s", ch.column, labelsOf(tables))
		}
		for _, other := range choices[:i] {
			if other.column == ch.column && other.field != ch.field {
				return errs.Invalid("column", "%.80q is given as both %s and %s; choose one", ch.column, other.field, ch.field)
			}
		}
	}
	return nil
}

func labelsOf(tables []*table) string {
	var labels []string
	for _, c := range describeColumns(tables) {
		labels = append(labels, c.Label())
	}
	return strings.Join(labels, ", ")
}

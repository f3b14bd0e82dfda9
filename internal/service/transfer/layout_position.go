package transfer

import (
	"fmt"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/lib/sheet"
)

// assignByPosition reads a table without a header. It knows a target with its code
// and title, and a short URL with its target and HTTP status.
func (t *table) assignByPosition() error {
	open := func() []*column {
		return where(t.columns, func(c *column) bool { return !c.chosen && c.field == fieldUnknown && c.filled > 0 })
	}
	if len(t.with(fieldTarget)) == 0 {
		if err := t.findTargetByPosition(open()); err != nil {
			return err
		}
	}
	target := t.with(fieldTarget)[0]
	for _, c := range open() {
		switch {
		case c.index > max(1, target.index) && c.mostly(sheet.IsHTTPStatus):
			c.field = fieldStatus
		case len(t.addressColumns()) == 0 && c.holdsURLs():
			c.field = fieldShortURL
		}
	}
	if len(t.with(fieldStatus)) > 0 && len(t.addressColumns()) > 0 { // a redirect rule has no title
		return nil
	}

	if rest := open(); len(t.addressColumns()) == 0 && len(rest) > 0 {
		if err := findCodeByPosition(rest, target); err != nil {
			return err
		}
	}
	if rest := open(); len(t.with(fieldTitle)) == 0 && len(rest) > 0 {
		next := rest[0]
		if !next.all(isNumber) && !next.all(isBool) && !next.holdsURLs() && !next.mostly(datePattern.MatchString) {
			next.field = fieldTitle
		}
	}
	return nil
}

func (t *table) findTargetByPosition(open []*column) error {
	urls := where(open, (*column).holdsURLs)
	if len(urls) == 0 {
		urls = where(open, func(c *column) bool { return c.count(sheet.HasHost) > 0 || c.mostly(sheet.LacksScheme) })
	}
	if len(urls) == 0 {
		return errNoTargets()
	}
	if len(urls) == 1 {
		urls[0].field = fieldTarget
		return nil
	}

	first, second := urls[0], urls[1]
	second.field = fieldTarget
	isRule := second.index+1 < len(t.columns) && t.columns[second.index+1].mostly(sheet.IsHTTPStatus)
	onlyFirstLacksScheme := first.all(sheet.LacksScheme) && second.mostly(sheet.IsURL)
	onlyFirstIsShort := first.holdsShortURLs() && !second.holdsShortURLs()
	if isRule || (first.holdsShortURLs() && onlyFirstLacksScheme) || onlyFirstIsShort {
		return nil
	}
	return ask(fmt.Sprintf("%v and %v both hold URLs, and either may be the old links", first, second),
		fieldCode, first, second)
}

// findCodeByPosition takes the first of the remaining columns, unless that holds prose.
func findCodeByPosition(rest []*column, target *column) error {
	first := rest[0]
	isWord := func(cell string) bool { return !strings.Contains(cell, " ") && !datePattern.MatchString(cell) }
	laterCodes := where(rest[1:], func(c *column) bool { return c.holdsCodes() && !c.all(isNumber) })
	switch {
	case !first.mostly(isWord) && len(laterCodes) == 0:
		return nil
	case !first.mostly(isWord), len(laterCodes) > 0 && (laterCodes[0].index < target.index || first.all(isNumber)):
		return ask(fmt.Sprintf("%v or %v may hold the codes", first, laterCodes[0]), fieldCode, first, laterCodes[0])
	case first.all(isNumber) && (first.index > target.index || first.holdsCounter()):
		return errs.Invalid("column", "%v holds numbers, which may be the codes; use %s, or %s to give the links new codes",
			first, columnOption(fieldCode, first), columnOption(fieldIgnore, first))
	}
	first.field = fieldCode
	return nil
}

// splitsTarget reports whether a row of a text without a header has a cell after its
// target that most rows lack, and that may be the rest of a URL with a comma in it.
func (c *cells) splitsTarget() bool {
	next := c.fields[fieldTarget][0].index + 1
	if c.format != sheet.Separated || next < 2 || next >= len(c.columns) || c.hasHeader() {
		return false
	}
	column, text := c.columns[next], c.row.Cell(next)
	isWord := text != "" && !strings.Contains(text, " ") && !sheet.IsHTTPStatus(text)
	return isWord && !column.chosen && 2*column.filled <= c.rows
}

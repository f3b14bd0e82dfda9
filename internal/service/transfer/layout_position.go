package transfer

import (
	"fmt"
	"slices"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/lib/sheet"
)

// assignByPosition finds the layout of a table without a header. It recognizes two shapes: a target with an optional
// code and title, and a redirect rule, which has a short URL or a path, a target and an HTTP status.
func (t *tableLayout) assignByPosition() error {
	if len(t.columnsFor(fieldTarget)) == 0 {
		if err := t.findTargetByPosition(); err != nil {
			return err
		}
	}
	target := t.columnsFor(fieldTarget)[0]

	for _, c := range t.unassignedColumns() {
		switch {
		case c.index > max(1, target.index) && c.mostly(sheet.IsHTTPStatus):
			c.field = fieldStatus
		case len(t.addressColumns()) == 0 && c.holdsURLs():
			c.field = fieldShortURL
		}
	}

	if t.isBulkRedirectList(target) {
		t.assignBulkRedirectFields()
		return nil
	}
	if len(t.addressColumns()) == 0 {
		if err := t.findCodeByPosition(target); err != nil {
			return err
		}
	} else if len(t.columnsFor(fieldStatus)) > 0 {
		return nil // The rows are redirect rules, which have no title.
	}
	t.findTitleByPosition()
	return nil
}

// bulkRedirectFields returns the fields of the columns in a list of Cloudflare's bulk redirects, which has no header.
// A row may end after its target.
func bulkRedirectFields() []Field {
	return []Field{
		fieldShortURL, fieldTarget, fieldStatus, fieldForwardQuery, fieldSubdomains, fieldSubpaths, fieldForwardPath,
	}
}

// isBulkRedirectList reports whether the table has the shape of bulkRedirectFields, with at least one column of flags.
func (t *tableLayout) isBulkRedirectList(target *column) bool {
	const statusIndex = 2
	excess := t.columns[min(len(t.columns), len(bulkRedirectFields())):]
	if len(t.columns) <= statusIndex+1 || slices.ContainsFunc(excess, (*column).hasCells) {
		return false
	}
	status := t.columns[statusIndex]
	if t.columns[0].field != fieldShortURL || target.index != 1 || (status.hasCells() && status.field != fieldStatus) {
		return false
	}
	isFlag := func(cell string) bool { return strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false") }
	return !slices.ContainsFunc(t.columns[statusIndex+1:], func(c *column) bool {
		return c.hasCells() && !c.mostly(isFlag)
	})
}

func (t *tableLayout) assignBulkRedirectFields() {
	fields := bulkRedirectFields()
	for _, c := range t.columns[:min(len(t.columns), len(fields))] {
		if c.field == fieldUnknown && !c.overridden {
			c.field = fields[c.index]
		}
	}
}

// unassignedColumns returns the columns that have cells but no field yet, from left to right.
func (t *tableLayout) unassignedColumns() []*column {
	return filterColumns(t.columns, func(c *column) bool {
		return !c.overridden && c.field == fieldUnknown && c.hasCells()
	})
}

// findTargetByPosition takes the only column of URLs as the targets. If there are more, it takes the second, and
// returns an error unless there is a sign that the first holds the short URLs.
func (t *tableLayout) findTargetByPosition() error {
	unassigned := t.unassignedColumns()
	withURLs := filterColumns(unassigned, (*column).holdsURLs)
	if len(withURLs) == 0 {
		withURLs = filterColumns(unassigned, func(c *column) bool {
			return c.hasAnyURL() || c.mostly(sheet.LacksScheme)
		})
	}
	if len(withURLs) == 0 {
		return noTargetColumnError()
	}
	if len(withURLs) == 1 {
		withURLs[0].field = fieldTarget
		return nil
	}

	first := withURLs[0]
	second := withURLs[1]
	second.field = fieldTarget
	isRedirectRule := second.index+1 < len(t.columns) && t.columns[second.index+1].mostly(sheet.IsHTTPStatus)
	onlyFirstLacksScheme := first.all(sheet.LacksScheme) && second.mostly(sheet.IsURL)
	firstIsShort := first.holdsShortURLs() && (onlyFirstLacksScheme || !second.holdsShortURLs())
	if isRedirectRule || firstIsShort {
		return nil
	}
	problem := fmt.Sprintf("%v and %v both hold URLs, and either may be the old links", first, second)
	return ambiguityError(problem, fieldCode, first, second)
}

// findCodeByPosition takes the first unassigned column as the codes, unless it holds prose or dates. It returns an
// error if a later column is as likely to hold them, or if the column holds numbers that may mean something else.
func (t *tableLayout) findCodeByPosition(target *column) error {
	unassigned := t.unassignedColumns()
	if len(unassigned) == 0 {
		return nil
	}
	first := unassigned[0]
	holdsWords := first.mostly(func(cell string) bool { return !strings.Contains(cell, " ") && !looksLikeDate(cell) })
	holdsNumbers := first.all(isNumber)
	later := filterColumns(unassigned[1:], func(c *column) bool { return c.holdsCodes() && !c.all(isNumber) })

	if len(later) > 0 && (!holdsWords || holdsNumbers || later[0].index < target.index) {
		problem := fmt.Sprintf("%v or %v may hold the codes", first, later[0])
		return ambiguityError(problem, fieldCode, first, later[0])
	}
	if !holdsWords {
		return nil
	}
	if holdsNumbers && (first.index > target.index || first.holdsRowNumbers()) {
		return errs.Invalid("column",
			"%v holds numbers, which may be the codes; use %s, or %s to give the links new codes",
			first, columnFlag(fieldCode, first), columnFlag(fieldIgnore, first))
	}
	first.field = fieldCode
	return nil
}

// findTitleByPosition takes the first unassigned column as the titles, if it holds text.
func (t *tableLayout) findTitleByPosition() {
	unassigned := t.unassignedColumns()
	if len(unassigned) == 0 || len(t.columnsFor(fieldTitle)) > 0 {
		return
	}
	c := unassigned[0]
	if !c.all(isNumber) && !c.all(isBool) && !c.holdsURLs() && !c.mostly(looksLikeDate) {
		c.field = fieldTitle
	}
}

package transfer

import (
	"fmt"
	"slices"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/lib/sheet"
)

// assignByHeader completes the layout of a foreign table that has a header. Each column already has the field that
// its name suggests. What remains is to verify the target and the address, since a mistake in those breaks links.
func (t *tableLayout) assignByHeader() error {
	if err := t.findTargetByName(); err != nil {
		return err
	}
	if err := t.reassignFalseAddresses(); err != nil {
		return err
	}
	if !t.hasAddresses() {
		return t.checkForOverlookedCodes()
	}
	return t.checkAddressesAgree()
}

// findTargetByName decides which column holds the targets, and what any other columns that are named like it hold.
func (t *tableLayout) findTargetByName() error {
	named := t.columnsFor(fieldTarget)
	if len(named) > 0 && named[0].overridden {
		return nil
	}
	withURLs := filterColumns(named, (*column).hasAnyURL)
	if len(withURLs) == 0 {
		return t.findTargetByCells(named)
	}
	demoteTargets(filterColumns(named, func(c *column) bool { return !c.hasAnyURL() }))

	for _, other := range withURLs[1:] {
		if err := t.resolveSecondTarget(withURLs[0], other); err != nil {
			return err
		}
	}
	return nil
}

// resolveSecondTarget decides what the column other holds, when both it and the better-ranked column best are named
// like targets and contain URLs.
func (t *tableLayout) resolveSecondTarget(best, other *column) error {
	compared, matching := compareSamples(best, other, func(a, b string) bool { return a == b })
	if matching == compared {
		// It is a copy of the targets, or the name under which some records of a JSON file have theirs.
		return nil
	}

	hasAddress := slices.ContainsFunc(t.addressColumns(), (*column).hasCells)
	mayBeShortURLs := other.ambiguous && other.normalizedName != best.normalizedName && other.holdsShortURLs()
	switch {
	case mayBeShortURLs && (!hasAddress || other.normalizedName == "link"):
		other.field = fieldShortURL
	case !hasAddress || other.rank == best.rank:
		problem := fmt.Sprintf("both %v and %v may hold the targets, and the other the old links", best, other)
		return ambiguityError(problem, fieldTarget, best, other)
	default:
		other.field = fieldUnknown
	}
	return nil
}

// demoteTargets reassigns columns that are named like targets but contain no URLs, when another column has the
// targets. One with an ambiguous name, such as "link", may hold the codes.
func demoteTargets(columns []*column) {
	for _, c := range columns {
		if c.ambiguous && c.holdsCodes() {
			c.field = fieldCode
		} else {
			c.field = fieldUnknown
		}
	}
}

// findTargetByCells looks for the one column of URLs that can hold nothing but the targets. named holds the columns
// that are named like targets, none of which contains a URL.
func (t *tableLayout) findTargetByCells(named []*column) error {
	if len(named) > 0 && !named[0].ambiguous {
		// The name leaves no doubt, so each row will fail with an error that says what is wrong with its target.
		return nil
	}

	const otherURLWords = "image img logo icon favicon thumbnail photo avatar preview qr referrer referer"
	withURLs := filterColumns(t.columns, (*column).holdsURLs)
	candidates := filterColumns(withURLs, func(c *column) bool {
		return c.field == fieldUnknown && !splitWords(c.name).hasAny(otherURLWords)
	})
	if len(candidates) == 0 {
		// The targets may be under a name such as "address", or under "source URL" next to "short URL".
		candidates = filterColumns(withURLs, func(c *column) bool {
			return c.field == fieldShortURL && c.ambiguous && !c.overridden
		})
	}

	switch {
	case len(candidates) == 1:
		demoteTargets(named)
		candidates[0].field = fieldTarget
		return nil
	case len(named) > 0:
		return nil
	case len(withURLs) > 0:
		const maxSuggestions = 3
		suggestions := withURLs[:min(len(withURLs), maxSuggestions)]
		return ambiguityError("no name says which column holds the targets", fieldTarget, suggestions...)
	default:
		return noTargetColumnError()
	}
}

// reassignFalseAddresses reassigns the columns that are named like codes or short URLs, but hold something else.
func (t *tableLayout) reassignFalseAddresses() error {
	for _, c := range t.addressColumns() {
		if c.overridden {
			continue
		}
		if err := t.reassignIfFalseAddress(c); err != nil {
			return err
		}
	}
	return nil
}

func (t *tableLayout) reassignIfFalseAddress(c *column) error {
	hasOtherAddress := slices.ContainsFunc(t.addressColumns(), func(other *column) bool {
		return other != c && other.hasCells()
	})
	holdsStatuses := c.normalizedName == "code" && c.all(sheet.IsHTTPStatus)
	// A column named "source" or "from" may hold free text, such as the source of a campaign.
	mayBeFreeText := c.ambiguous && c.normalizedName != "link" && !c.mostly(isPath)

	if hasOtherAddress {
		switch {
		case holdsStatuses:
			c.field = fieldStatus
		case c.name == sheet.KeyColumn && (c.holdsRowNumbers() || len(t.columnsFor(fieldShortURL)) > 0):
			c.field = fieldIgnore
		case mayBeFreeText:
			c.field = fieldUnknown
		}
		return nil
	}

	if holdsStatuses {
		return errs.Invalid("column", "%v holds HTTP statuses, and no other column is named as the codes; "+
			"use --column code=NAME to name that one, or %s if there is none", c, columnFlag(fieldStatus, c))
	}
	if mayBeFreeText && c.field == fieldCode && c.hasCells() {
		// Such a column holds codes next to a target named "target" or "to", but not necessarily next to "url".
		if !c.holdsCodes() || t.columnsFor(fieldTarget)[0].ambiguous {
			c.field = fieldUnknown
		}
	}
	return nil
}

// checkAddressesAgree asks the user which of two address columns has the codes, if they differ in most rows. If the
// user has overridden one of them, the other is ignored as soon as they differ in any row.
func (t *tableLayout) checkAddressesAgree() error {
	columns := t.addressColumns()
	for i, a := range columns {
		for _, b := range columns[i+1:] {
			compared, matching := compareAddresses(a, b)
			switch {
			case a.overridden && !b.overridden && matching < compared:
				b.field = fieldUnknown
			case a.field != fieldUnknown && b.field != fieldUnknown && 2*matching < compared:
				problem := fmt.Sprintf("%v and %v differ, and either may hold the codes", a, b)
				return ambiguityError(problem, fieldCode, a, b)
			}
		}
	}
	return nil
}

// compareAddresses is compareSamples for two address columns. If the user has overridden a, only equal codes match.
func compareAddresses(a, b *column) (compared, matching int) {
	return compareSamples(a, b, func(cellA, cellB string) bool {
		// A cell that cannot be parsed is reported when its row is read.
		first, _ := parseAddress(cellA, a.field)
		second, _ := parseAddress(cellB, b.field)
		_, sameLink := first.merge(second)
		return first.code == second.code || (sameLink && !a.overridden)
	})
}

// checkForOverlookedCodes is for a table without an address column. It returns an error if some column may hold the
// codes all the same, because giving the links new codes would break their old short URLs.
func (t *tableLayout) checkForOverlookedCodes() error {
	for _, c := range t.columns {
		if !t.mayHoldOverlookedCodes(c) {
			continue
		}
		alternative := fieldIgnore
		if c.field == fieldTitle {
			alternative = fieldTitle
		}
		return errs.Invalid("column", "%v may hold the codes, such as %v; use %s, or %s to give the links new codes",
			c, c.samples[0], columnFlag(fieldCode, c), columnFlag(alternative, c))
	}
	return nil
}

func (t *tableLayout) mayHoldOverlookedCodes(c *column) bool {
	isUncertain := c.field == fieldUnknown || (c.field == fieldTitle && strings.HasSuffix(c.normalizedName, "name"))
	isMostlyEmpty := 2*c.filled < t.rows
	if !isUncertain || c.overridden || isMostlyEmpty {
		return false
	}
	if c.all(isNumber) && (c.normalizedName != "id" || c.holdsRowNumbers()) {
		return false
	}
	return c.holdsCodes() || (c.filled > 1 && c.holdsShortURLs() && splitWords(c.name).hasAny("short old link url"))
}

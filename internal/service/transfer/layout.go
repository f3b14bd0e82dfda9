package transfer

import (
	"fmt"
	"slices"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/lib/sheet"
)

// assignFields decides what each column means, from the user's choices, the names
// and the cells. If two readings stay possible it returns an error that asks for a
// choice; the columns then show the likelier reading.
func (t *table) assignFields(choices []*choice) error {
	t.source = t.recogniseSource()
	for _, c := range t.columns {
		t.correctByCells(c)
	}
	applyChoices(t, choices)

	var err error
	switch {
	case t.own():
		err = t.checkVersion()
	case t.hasHeader():
		err = t.assignByNames()
	default:
		err = t.assignByPosition()
	}

	t.fields = map[Field][]*column{}
	for _, c := range t.columns {
		if t.fields[c.field] == nil {
			t.fields[c.field] = t.with(c.field)
		}
	}
	// A link has one of each of these. All columns of any other field count.
	for _, field := range []Field{fieldTarget, fieldDomain, fieldTitle, fieldTags, fieldClicks, fieldCreated} {
		if columns := t.fields[field]; len(columns) > 1 && (field != fieldTarget || t.format != sheet.JSON) {
			setField(columns[1:], fieldUnknown)
			t.fields[field] = columns[:1]
		}
	}
	return err
}

func setField(columns []*column, field Field) {
	for _, c := range columns {
		c.field = field
	}
}

// ask refuses a file, and says which choice would settle it.
func ask(problem string, field Field, columns ...*column) error {
	var options []string
	for _, c := range columns {
		options = append(options, columnOption(field, c))
	}
	return errs.Invalid("column", "%s; say so with %s", problem, strings.Join(options, " or "))
}

func columnOption(field Field, c *column) string {
	option := fmt.Sprintf("%s=%s", field, c.label())
	if strings.Contains(option, " ") {
		option = `"` + option + `"`
	}
	return "--column " + option
}

// correctByCells overrules a name that the cells contradict.
func (t *table) correctByCells(c *column) {
	switch {
	case t.own():
	case slices.Contains(ownFields(), c.field):
		c.field = fieldUnknown
	case (c.field == fieldCode || c.field == fieldShortURL) && c.count(isList) > 0:
		c.field = fieldCustomURLs
	case c.field == fieldCode && c.holdsURLs():
		c.field, c.vague = fieldShortURL, true
	case c.field == fieldExpires && c.all(sheet.IsURL):
		c.field = fieldExpiredURL
	case c.field == fieldExpires && c.all(isBool) && c.count(isTrue) > 0:
		c.field = fieldDisabled
	}
}

func (t *table) checkVersion() error {
	if version := t.with(fieldVersion); len(version) > 0 && version[0].largest > formatVersion {
		return errs.Invalid("", "the file is in format %d, and this version of Atajo knows %d; upgrade Atajo",
			version[0].largest, formatVersion)
	}
	return nil
}

func (t *table) assignByNames() error {
	if err := t.findTarget(); err != nil {
		return err
	}
	if err := t.dropFalseAddresses(); err != nil {
		return err
	}
	if len(t.with(fieldCode, fieldShortURL, fieldCustomURLs)) == 0 {
		return t.checkForUnnamedCodes()
	}
	return t.checkAddressesAgree()
}

// findTarget settles which column holds the targets, and what other columns with
// such names are.
func (t *table) findTarget() error {
	named := t.with(fieldTarget)
	if len(named) > 0 && named[0].chosen {
		return nil
	}
	targets := where(named, func(c *column) bool { return c.count(sheet.HasHost) > 0 })
	if len(targets) == 0 {
		return t.findUnnamedTarget(named)
	}
	t.demoteTargets(where(named, func(c *column) bool { return !slices.Contains(targets, c) }))

	best := targets[0]
	for _, other := range targets[1:] {
		hasAddress := slices.ContainsFunc(t.addressColumns(), func(c *column) bool { return c.filled > 0 })
		shared, same := compare(best, other, func(a, b string) bool { return a == b })
		switch {
		case same == shared: // a copy, or what some JSON records call the target
		case other.vague && other.key != best.key && other.holdsShortURLs() && (!hasAddress || other.key == "link"):
			other.field = fieldShortURL
		case !hasAddress || other.rank == best.rank:
			return ask(fmt.Sprintf("both %v and %v may hold the targets, and the other the old links", best, other),
				fieldTarget, best, other)
		default:
			other.field = fieldUnknown
		}
	}
	return nil
}

// demoteTargets is for columns that are named as targets and hold no URLs, while
// another column does. One named "link" may hold the codes.
func (t *table) demoteTargets(columns []*column) {
	for _, c := range columns {
		c.field = fieldUnknown
		if c.vague && c.holdsCodes() {
			c.field = fieldCode
		}
	}
}

// findUnnamedTarget takes the one column of URLs that can be nothing else.
func (t *table) findUnnamedTarget(named []*column) error {
	if len(named) > 0 && !named[0].vague { // its rows fail, each with its reason
		return nil
	}
	urls := where(t.columns, (*column).holdsURLs)
	candidates := where(urls, func(c *column) bool {
		const aside = "image img logo icon favicon thumbnail photo avatar preview qr referrer referer"
		return c.field == fieldUnknown && !wordsOf(c.name).has(aside)
	})
	if len(candidates) == 0 { // such as "address", or "source URL" beside "short URL"
		candidates = where(urls, func(c *column) bool { return c.field == fieldShortURL && c.vague && !c.chosen })
	}
	switch {
	case len(candidates) == 1:
		t.demoteTargets(named)
		candidates[0].field = fieldTarget
		return nil
	case len(named) > 0:
		return nil
	case len(urls) > 0:
		return ask("no name says which column holds the targets", fieldTarget, urls[:min(len(urls), 3)]...)
	}
	return errNoTargets()
}

func errNoTargets() error {
	return errs.Invalid("column", `there is no column of targets; name it "url", or use --column target=NAME`)
}

// dropFalseAddresses takes back the columns that are named as codes, and are none.
func (t *table) dropFalseAddresses() error {
	for _, c := range t.addressColumns() {
		others := where(t.addressColumns(), func(other *column) bool { return other != c && other.filled > 0 })
		switch {
		case c.chosen:
		case c.key == "code" && c.all(sheet.IsHTTPStatus) && len(others) > 0:
			c.field = fieldStatus
		case c.key == "code" && c.all(sheet.IsHTTPStatus):
			return errs.Invalid("column", "%v holds HTTP statuses, and no other column is named as the codes; "+
				"use --column code=NAME to name that one, or %s if there is none", c, columnOption(fieldStatus, c))
		case len(others) == 0 && c.field == fieldCode && c.vague && c.key != "link" && c.filled > 0 && !c.mostly(isPath):
			// "source" and "from" hold codes beside "target" or "to", but beside "url" may be a remark.
			if !c.holdsCodes() || t.with(fieldTarget)[0].vague {
				c.field = fieldUnknown
			}
		case len(others) == 0:
		case c.name == sheet.KeyColumn && (c.holdsCounter() || len(t.with(fieldShortURL)) > 0):
			c.field = fieldIgnore
		case c.vague && c.key != "link" && !c.mostly(isPath): // such as a campaign's source
			c.field = fieldUnknown
		}
	}
	return nil
}

// checkAddressesAgree asks which of two columns has the codes, if most of their
// rows differ. Beside a chosen column, such another is ignored.
func (t *table) checkAddressesAgree() error {
	columns := t.addressColumns()
	for i, a := range columns {
		for _, b := range columns[i+1:] {
			shared, same := compare(a, b, func(x, y string) bool {
				first, _ := parseAddress(x, a.field)
				second, _ := parseAddress(y, b.field)
				_, agree := first.merge(second)
				return first.code == second.code || (agree && !a.chosen)
			})
			switch {
			case a.chosen && !b.chosen && same < shared:
				b.field = fieldUnknown
			case a.field != fieldUnknown && b.field != fieldUnknown && 2*same < shared:
				return ask(fmt.Sprintf("%v and %v differ, and either may hold the codes", a, b), fieldCode, a, b)
			}
		}
	}
	return nil
}

// compare counts the sampled rows in which both columns have a cell, and those of
// them in which the cells match.
func compare(a, b *column, match func(x, y string) bool) (shared, same int) {
	for _, x := range a.samples {
		at, found := slices.BinarySearchFunc(b.samples, x.row, func(s sample, row int) int { return s.row - row })
		if !found {
			continue
		}
		shared++
		if match(x.text, b.samples[at].text) {
			same++
		}
	}
	return shared, same
}

// checkForUnnamedCodes keeps links from getting new codes while a column may hold their old ones.
func (t *table) checkForUnnamedCodes() error {
	for _, c := range t.columns {
		isOpen := c.field == fieldUnknown || (c.field == fieldTitle && strings.HasSuffix(c.key, "name"))
		isFigure := c.all(isNumber) && (c.key != "id" || c.holdsCounter())
		isAddress := c.holdsCodes() || (c.holdsShortURLs() && wordsOf(c.name).has("short old link url") && c.filled > 1)
		if isOpen && !c.chosen && !isFigure && isAddress && 2*c.filled >= t.rows {
			other := fieldIgnore
			if c.field == fieldTitle {
				other = fieldTitle
			}
			return errs.Invalid("column", "%v may hold the codes, such as %v; use %s, or %s to give the links new codes",
				c, c.samples[0], columnOption(fieldCode, c), columnOption(other, c))
		}
	}
	return nil
}

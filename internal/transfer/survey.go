package transfer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"atajo/internal/link"
	"atajo/internal/sheet"
)

// Bounds on what a file of ever new shapes can make a reader remember.
const (
	maxLayouts = 256
	maxIgnored = 50
)

// reader turns rows into entries, once it has surveyed them all.
type reader struct {
	keepDomains bool
	calendar    sheet.Calendar // as the options give it
	layouts     map[*sheet.Header]*layout
	dates       map[field]*dateColumn

	rows     int
	hasCodes bool
	unknown  []string
	ignored  []string
}

// dateColumn holds the first date of each sort whose order matters.
type dateColumn struct {
	dayFirst, monthFirst, either sample
	order                        sheet.Order // set by conclude
}

type sample struct {
	place
	text string
}

func (s sample) String() string { return fmt.Sprintf("%.40q on line %d", s.text, s.line) }

// doubt is a warning about the whole file.
type doubt struct {
	place
	err error
}

func dateFields() [3]field { return [...]field{fieldCreated, fieldExpires, fieldStarts} }

func newReader(o Options) (*reader, error) {
	calendar, err := o.calendar()
	r := &reader{keepDomains: o.KeepDomains, calendar: calendar, layouts: map[*sheet.Header]*layout{}, dates: map[field]*dateColumn{}}
	for _, f := range dateFields() {
		r.dates[f] = &dateColumn{}
	}
	return r, err
}

func (r *reader) cellsOf(row sheet.Row) cells {
	l := r.layouts[row.Header]
	if l == nil {
		if len(r.layouts) == maxLayouts {
			clear(r.layouts)
		}
		l = newLayout(row.Header)
		r.layouts[row.Header] = l
		r.hasCodes = r.hasCodes || l.has(fieldCode) || l.has(fieldShortURL) || l.has(fieldCustomURLs)
		r.unknown, r.ignored = remember(r.unknown, l.unknown), remember(r.ignored, l.ignored())
	}
	return cells{layout: l, row: row.Cells}
}

func remember(names, more []string) []string {
	for _, name := range more {
		if len(names) < maxIgnored && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// survey learns from a row of the first pass.
func (r *reader) survey(row sheet.Row) error {
	if row.Err != nil || row.Warning != nil {
		return nil
	}
	c := r.cellsOf(row)
	r.rows++
	if text, column := c.find(fieldVersion); text != "" {
		switch version, ok := sheet.ParseCount(text); {
		case !ok || version < 1:
			return link.Invalid("", `line %d: the column %.80q holds no version of Atajo's format; if it holds the codes, name it "code"`, row.Line, c.name(column))
		case version > formatVersion:
			return link.Invalid("", "line %d: the file is in format %d, and this version of Atajo knows %d; upgrade Atajo", row.Line, version, formatVersion)
		}
	}
	for _, f := range dateFields() {
		text := c.text(f)
		if text == "" {
			continue
		}
		var first *sample
		switch dayFirst, monthFirst := sheet.Orders(text); {
		case dayFirst && monthFirst:
			first = &r.dates[f].either
		case dayFirst:
			first = &r.dates[f].dayFirst
		case monthFirst:
			first = &r.dates[f].monthFirst
		}
		if first != nil && first.text == "" {
			*first = sample{placeOf(row), text}
		}
	}
	return nil
}

// conclude settles the order of each column of dates: by its own dates, or else
// by the option, or else by the other columns.
func (r *reader) conclude() (doubts []doubt, err error) {
	var all dateColumn
	for _, column := range r.dates {
		all.dayFirst, all.monthFirst = cmp.Or(all.dayFirst, column.dayFirst), cmp.Or(all.monthFirst, column.monthFirst)
	}
	for _, f := range dateFields() {
		column := r.dates[f]
		switch column.order = cmp.Or(column.proven(), r.calendar.Order); {
		case column.order != 0:
		case column.dayFirst.text != "":
			return nil, link.Invalid("dateOrder", "the dates disagree: %s has the day first, and %s the month; mend the file, or set this to day-first or month-first",
				column.dayFirst, column.monthFirst)
		case column.either.text == "" || all.proven() != 0:
			column.order = all.proven()
		case strings.Contains(column.either.text[:3], "."): // no country writes the month first with dots
			column.order = sheet.DayFirst
			doubts = append(doubts, doubt{column.either.place,
				link.Invalid("dateOrder", "dates such as %.40q were read with the day first; if that is wrong, set this to month-first", column.either.text)})
		default:
			return nil, link.Invalid("dateOrder", "the date %s is ambiguous: no date in the file shows whether the day or the month comes first; set this to day-first or month-first",
				column.either)
		}
	}
	if r.rows > 0 && !r.hasCodes && len(r.unknown) > 0 {
		doubts = append(doubts, doubt{place{line: 1},
			fmt.Errorf(`each link gets a new code; if one of the columns %.200q holds the old codes, name it "code"`, strings.Join(r.unknown, ", "))})
	}
	return doubts, nil
}

// proven returns 0 unless the column's dates show one order, and not the other.
func (d *dateColumn) proven() sheet.Order {
	switch {
	case (d.dayFirst.text == "") == (d.monthFirst.text == ""):
		return 0
	case d.dayFirst.text != "":
		return sheet.DayFirst
	}
	return sheet.MonthFirst
}

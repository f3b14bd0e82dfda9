package transfer

import (
	"cmp"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/lib/sheet"
)

// dateSamples holds a column's first date of each sort in which the order of day and month matters.
type dateSamples struct{ dayFirst, monthFirst, either sample }

func (d *dateSamples) observe(cell sample) {
	var first *sample
	switch dayFirst, monthFirst := sheet.PossibleOrders(cell.text); {
	case dayFirst && monthFirst:
		first = &d.either
	case dayFirst:
		first = &d.dayFirst
	case monthFirst:
		first = &d.monthFirst
	}
	if first != nil && first.text == "" {
		first.line, first.text = cell.line, strings.Clone(cell.text[:min(len(cell.text), maxSampleBytes)])
	}
}

// proven returns 0 unless the dates show one order, and not the other.
func (d *dateSamples) proven() sheet.Order {
	switch {
	case (d.dayFirst.text == "") == (d.monthFirst.text == ""):
		return 0
	case d.dayFirst.text != "":
		return sheet.DayFirst
	}
	return sheet.MonthFirst
}

func (t *table) dateColumns() []*column { return t.with(fieldCreated, fieldExpires, fieldStarts) }

// settleDateOrders gives each column of dates its order: by its own dates, or else
// by the option, or else by the other columns.
func (r *run) settleDateOrders() error {
	var all dateSamples
	for _, t := range r.tables {
		for _, c := range t.dateColumns() {
			all.dayFirst = cmp.Or(all.dayFirst, c.dates.dayFirst)
			all.monthFirst = cmp.Or(all.monthFirst, c.dates.monthFirst)
		}
	}
	for _, t := range r.tables {
		for _, c := range t.dateColumns() {
			if err := r.settleDateOrder(t, c, all.proven()); err != nil {
				return t.explain(err)
			}
		}
	}
	return nil
}

func (r *run) settleDateOrder(t *table, c *column, ofOthers sheet.Order) error {
	c.dateOrder = cmp.Or(c.dates.proven(), r.calendar.Order)
	either := c.dates.either
	switch {
	case c.dateOrder != 0:
	case c.dates.dayFirst.text != "":
		return errs.Invalid("dateOrder", "the dates disagree: %s has the day first, and %s the month; "+
			"mend the file, or set this to day-first or month-first", c.dates.dayFirst, c.dates.monthFirst)
	case either.text == "" || ofOthers != 0:
		c.dateOrder = ofOthers
	case strings.Contains(either.text[:3], "."): // no country writes the month first with dots
		c.dateOrder = sheet.DayFirst
		r.warn(t.at(either.line), errs.Invalid("dateOrder",
			"dates such as %.40q were read with the day first; if that is wrong, set this to month-first", either.text))
	default:
		return errs.Invalid("dateOrder", "the date %s is ambiguous: no date in the file shows whether the day or "+
			"the month comes first; set this to day-first or month-first", either)
	}
	return nil
}

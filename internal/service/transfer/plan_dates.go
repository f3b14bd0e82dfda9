package transfer

import (
	"cmp"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/lib/sheet"
)

// unknownOrder means that it is not known whether the day or the month comes first.
const unknownOrder sheet.Order = 0

// dateEvidence holds the dates that show whether a column has the day or the month first. It keeps the first date
// of each kind. A sample with an empty text means that there is no such date.
type dateEvidence struct {
	dayFirst   sample // such as 25/04/2024
	monthFirst sample // such as 04/25/2024
	ambiguous  sample // such as 03/04/2024
}

func (e *dateEvidence) observe(cell sample) {
	dayFirst, monthFirst := sheet.PossibleOrders(cell.text)
	var first *sample
	switch {
	case dayFirst && monthFirst:
		first = &e.ambiguous
	case dayFirst:
		first = &e.dayFirst
	case monthFirst:
		first = &e.monthFirst
	default:
		return
	}
	if first.text == "" {
		first.line = cell.line
		first.text = strings.Clone(truncate(cell.text, maxSampleBytes))
	}
}

// order returns the order that the dates prove. It is unknown if they prove neither, or contradict each other.
func (e *dateEvidence) order() sheet.Order {
	hasDayFirst := e.dayFirst.text != ""
	hasMonthFirst := e.monthFirst.text != ""
	switch {
	case hasDayFirst == hasMonthFirst:
		return unknownOrder
	case hasDayFirst:
		return sheet.DayFirst
	default:
		return sheet.MonthFirst
	}
}

func (t *tableLayout) dateColumns() []*column {
	return t.columnsFor(fieldCreated, fieldExpires, fieldStarts, fieldDeleteAt)
}

// resolveDateOrders sets the order of day and month for each column of dates. The column's own dates decide first,
// then Options.DateOrder, and then the dates in all other columns.
func (r *importRun) resolveDateOrders() error {
	var combined dateEvidence
	for _, t := range r.tables {
		for _, c := range t.dateColumns() {
			combined.dayFirst = cmp.Or(combined.dayFirst, c.dates.dayFirst)
			combined.monthFirst = cmp.Or(combined.monthFirst, c.dates.monthFirst)
		}
	}
	for _, t := range r.tables {
		for _, c := range t.dateColumns() {
			if err := r.resolveDateOrder(t, c, combined.order()); err != nil {
				return t.location.annotate(err)
			}
		}
	}
	return nil
}

// resolveDateOrder sets the order of one column. combinedOrder is what the dates of all columns together prove.
func (r *importRun) resolveDateOrder(t *tableLayout, c *column, combinedOrder sheet.Order) error {
	c.dateOrder = cmp.Or(c.dates.order(), r.dateDefaults.Order)
	if c.dateOrder != unknownOrder {
		return nil
	}
	if c.dates.dayFirst.text != "" && c.dates.monthFirst.text != "" {
		return errs.Invalid("dateOrder", "the dates disagree: %s has the day first, and %s the month; "+
			"mend the file, or set this to day-first or month-first", c.dates.dayFirst, c.dates.monthFirst)
	}

	ambiguous := c.dates.ambiguous
	if ambiguous.text == "" || combinedOrder != unknownOrder {
		c.dateOrder = combinedOrder
		return nil
	}
	// No country writes the month first in a date with dots. The first separator follows one or two digits.
	if strings.Contains(ambiguous.text[:len("dd.")], ".") {
		c.dateOrder = sheet.DayFirst
		r.warn(t.location.atLine(ambiguous.line), errs.Invalid("dateOrder",
			"dates such as %.40q were read with the day first; if that is wrong, set this to month-first",
			ambiguous.text))
		return nil
	}
	return errs.Invalid("dateOrder", "the date %s is ambiguous: no date in the file shows whether the day or "+
		"the month comes first; set this to day-first or month-first", ambiguous)
}

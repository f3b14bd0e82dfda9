package transfer

import (
	"slices"

	"atajo/internal/lib/sheet"
)

// table is a text file or a worksheet. The first pass fills its columns, and
// assignFields then decides how its rows are read.
type table struct {
	place
	format    sheet.Format
	since1904 bool
	rows      int
	columns   []*column

	fields  map[Field][]*column // the best first
	source  source
	skipped bool // a worksheet without links
}

// observe learns from a row of the first pass.
func (t *table) observe(row sheet.Row) {
	for i := len(t.columns); i < len(row.Table.Columns); i++ {
		t.columns = append(t.columns, newColumn(i, row.Table.Columns[i]))
	}
	if row.Err != nil || row.Warning != nil {
		return
	}
	t.rows++
	for i, cell := range row.Cells {
		if text := t.clean(cell); text != "" {
			t.columns[i].observe(sample{row: t.rows, line: row.Line, text: text}, sheet.Trim(row.Value(i)))
		}
	}
}

// isSpreadsheet reports whether a spreadsheet may have had a hand in the cells.
func (t *table) isSpreadsheet() bool {
	return t.format == sheet.Separated || t.format == sheet.Workbook
}

// own reports whether Atajo wrote the table.
func (t *table) own() bool { return t.source.name == sourceAtajo }

func (t *table) hasHeader() bool {
	return slices.ContainsFunc(t.columns, func(c *column) bool { return c.name != "" })
}

// clean removes the padding and the guards that are no part of a cell. In Atajo's
// own files white space is content.
func (t *table) clean(cell string) string {
	if !t.own() {
		cell = sheet.Trim(cell)
	}
	if !t.isSpreadsheet() {
		return cell
	}
	cell = sheet.UnescapeFormula(cell)
	if !t.own() {
		cell = sheet.Trim(cell)
	}
	return cell
}

// with returns the columns that have one of the fields so far, the best first.
func (t *table) with(fields ...Field) []*column {
	found := where(t.columns, func(c *column) bool { return slices.Contains(fields, c.field) })
	slices.SortStableFunc(found, func(a, b *column) int { return a.rank - b.rank })
	return found
}

// addressColumns returns the columns that say where a link was visited.
func (t *table) addressColumns() []*column { return t.with(fieldCode, fieldShortURL) }

package transfer

import (
	"slices"

	"atajo/internal/lib/sheet"
)

// tableLayout says how to read the rows of one text file or worksheet. The first pass over the files collects its
// columns, and assignFields then decides what each of them means.
type tableLayout struct {
	location  location
	format    sheet.Format
	since1904 bool // see sheet.Table.Since1904

	// These are set by the first pass.
	rows    int // the number of rows of data
	columns []*column

	// These are set when fields are assigned.
	columnsByField map[Field][]*column // sorted by rank
	source         source
	skipped        bool // The table is a worksheet without links, and later passes leave it out.
}

// observe collects the columns and samples the cells of a row, in the first pass.
func (t *tableLayout) observe(row sheet.Row) {
	for i := len(t.columns); i < len(row.Table.Columns); i++ {
		t.columns = append(t.columns, newColumn(i, row.Table.Columns[i]))
	}
	if row.Err != nil || row.Warning != nil {
		return
	}
	t.rows++
	for i, cell := range row.Cells {
		if text := t.cleanCell(cell); text != "" {
			t.columns[i].observe(sample{row: t.rows, line: row.Line, text: text}, sheet.Trim(row.Value(i)))
		}
	}
}

// isSpreadsheet reports whether a spreadsheet program may have saved the table, and so may have altered its cells.
func (t *tableLayout) isSpreadsheet() bool {
	return t.format == sheet.Separated || t.format == sheet.Workbook
}

// isNative reports whether Atajo exported the table.
func (t *tableLayout) isNative() bool { return t.source.name == sourceAtajo }

func (t *tableLayout) hasHeader() bool {
	return slices.ContainsFunc(t.columns, func(c *column) bool { return c.name != "" })
}

// hasURLs reports whether any sampled cell is a URL.
func (t *tableLayout) hasURLs() bool {
	return slices.ContainsFunc(t.columns, (*column).hasAnyURL)
}

// hasAddresses reports whether any column gives the links' codes. If none does, each link gets a new code.
func (t *tableLayout) hasAddresses() bool {
	return len(t.columnsFor(fieldCode, fieldShortURL, fieldCustomURLs)) > 0
}

// cleanCell removes surrounding white space from a cell, and the escaping that keeps a spreadsheet from running it
// as a formula. In a native table the white space is part of the value, and stays.
func (t *tableLayout) cleanCell(cell string) string {
	if !t.isNative() {
		cell = sheet.Trim(cell)
	}
	if !t.isSpreadsheet() {
		return cell
	}
	cell = sheet.UnescapeFormula(cell)
	if !t.isNative() {
		cell = sheet.Trim(cell)
	}
	return cell
}

// columnsFor returns the columns that have one of the given fields, sorted by rank. Unlike columnsByField, it can be
// used while the fields are still being assigned.
func (t *tableLayout) columnsFor(fields ...Field) []*column {
	found := filterColumns(t.columns, func(c *column) bool { return slices.Contains(fields, c.field) })
	slices.SortStableFunc(found, func(a, b *column) int { return a.rank - b.rank })
	return found
}

// addressColumns returns the columns that hold a link's main address, as a code or as a short URL.
func (t *tableLayout) addressColumns() []*column { return t.columnsFor(fieldCode, fieldShortURL) }

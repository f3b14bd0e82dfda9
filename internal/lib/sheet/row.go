package sheet

import "atajo/internal/core/errs"

// Table describes the rows of a text file, or those of one worksheet.
type Table struct {
	// Sheet is the name of the worksheet. It is empty unless the file is a workbook with several.
	Sheet string
	// Columns holds the names in the header, or empty strings if there is no header. It grows when a row has a
	// column that the earlier rows lacked.
	Columns []string
	// Since1904 is true if serial dates count from 1904, as they do in old Mac workbooks.
	Since1904 bool
}

// Row is a row that is not blank, or a report of a problem at one line of the file.
type Row struct {
	Table *Table
	// Line is the number of the line or worksheet row at which the row starts, counted from 1.
	Line int
	// Cells holds the text that a user sees in each cell. There may be fewer cells than columns.
	Cells []string
	// Values holds a workbook's cells as they are stored, without their number formats. It is nil for other formats.
	Values []string

	// Err is set if this row cannot be read. The rest of the file still can.
	Err error
	// Warning is set if this is not a row of data, but only a message for the user.
	Warning error
}

// visitFunc is the callback of File.EachRow.
type visitFunc func(Row) error

// Cell returns the text of a cell, or "" if the column is past the end of the row.
func (r *Row) Cell(column int) string {
	if column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

// Value is like Cell, but prefers the value that a workbook stores. Use it for dates and numbers, which a number
// format may show rounded or shortened.
func (r *Row) Value(column int) string {
	if column >= len(r.Values) || r.Values[column] == "" {
		return r.Cell(column)
	}
	return r.Values[column]
}

// set sets the text and the stored value of a workbook's cell, and lengthens the row if necessary.
func (r *Row) set(column int, text, value string) {
	r.Cells = padTo(r.Cells, column+1)
	r.Values = padTo(r.Values, column+1)
	r.Cells[column] = text
	r.Values[column] = value
}

// padTo appends empty strings until there are at least n.
func padTo(cells []string, n int) []string {
	return append(cells, make([]string, max(0, n-len(cells)))...)
}

func tooManyColumnsError(line int) error {
	return errs.Invalid("", "line %d: there are more than %d columns; remove those that the links do not need",
		line, MaxColumns)
}

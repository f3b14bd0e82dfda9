package sheet

import (
	"errors"
	"io"

	"atajo/internal/core/errs"

	"github.com/xuri/excelize/v2"
)

// workbook is an .xlsx file.
type workbook struct {
	*excelize.File
	options Options
	scan    *workbookScan
}

func (f *File) openWorkbook() error {
	if f.options.Encoding != "" {
		return errs.Invalid("encoding", "a workbook names its own encoding; leave this out")
	}
	if f.options.Separator != "" {
		return errs.Invalid("separator", "a workbook has none; leave this out")
	}
	scan, err := scanWorkbook(f.source, f.source.size)
	if err != nil {
		return err
	}
	// Worksheets and strings over this size go to temporary files, not to memory.
	file, err := excelize.OpenReader(&scan.reduced, excelize.Options{UnzipXMLSizeLimit: 4 << 20})
	if err != nil {
		return damaged(err)
	}
	book := &workbook{File: file, options: f.options, scan: scan}
	f.Format, f.eachRow, f.close = Workbook, book.eachRow, file.Close
	return nil
}

func damaged(err error) error {
	if errs.KindOf(err) != 0 {
		return err
	}
	return errs.Invalid("", "the file is a damaged workbook, or another kind of archive (%.200v); "+
		"save it again as .xlsx or CSV", err)
}

func (b *workbook) eachRow(visit func(Row) error) error {
	properties, err := b.GetWorkbookProps()
	if err != nil {
		return damaged(err)
	}
	names := b.GetSheetList()
	for _, name := range names {
		table := &Table{Since1904: properties.Date1904 != nil && *properties.Date1904}
		if len(names) > 1 {
			table.Sheet = name
		}
		visible, _ := b.GetSheetVisible(name) // reading the sheet fails too, if the name is bad
		notes := b.scan.worksheet(name)
		switch {
		case notes == nil: // a chart
		case !visible:
			err = visit(Row{Table: table, Line: 1, Warning: errs.Invalid("", "skipped, because the sheet is hidden")})
		default:
			err = b.readSheet(name, table, notes, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readSheet reads a worksheet with two iterators, since each gives a row once:
// either as it is shown, or as it is stored.
func (b *workbook) readSheet(name string, table *Table, notes *worksheetNotes, visit func(Row) error) error {
	shown, err := b.Rows(name)
	if err != nil {
		return damaged(err)
	}
	defer shown.Close()
	stored, err := b.Rows(name)
	if err != nil {
		return damaged(err)
	}
	defer stored.Close()

	line, merged := 0, map[int]mergedCell{}
	next := func() (Row, error) {
		if !shown.Next() || !stored.Next() {
			if err := errors.Join(shown.Error(), stored.Error()); err != nil {
				return Row{}, damaged(err)
			}
			return Row{}, io.EOF
		}
		line++
		cells, shownErr := shown.Columns()
		values, storedErr := stored.Columns(excelize.Options{RawCellValue: true})
		if err := errors.Join(shownErr, storedErr); err != nil {
			return Row{}, damaged(err)
		}
		row := Row{Line: line, Cells: cells, Values: append([]string{}, values...)}
		for _, column := range notes.uncalculated[line] {
			row.set(column, NoResult, NoResult)
		}
		fillMerged(&row, notes.merges[line], merged)
		return row, nil
	}
	return b.options.readTable(table, next, visit)
}

// mergedCell is the content of a cell that covers several rows.
type mergedCell struct {
	lastRow     int
	text, value string
}

// fillMerged copies merged cells down into a row that has content of its own.
// open holds those that began above, by column, and gains those that begin here.
func fillMerged(row *Row, beginning []merge, open map[int]mergedCell) {
	for _, m := range beginning {
		open[m.column] = mergedCell{lastRow: m.lastRow, text: row.Cell(m.column), value: row.Value(m.column)}
	}
	if len(row.Cells) == 0 {
		return
	}
	for column, cell := range open {
		if cell.lastRow < row.Line {
			delete(open, column)
		} else {
			row.set(column, cell.text, cell.value)
		}
	}
}

func (r *Row) set(column int, text, value string) {
	r.Cells = append(r.Cells, make([]string, max(0, column+1-len(r.Cells)))...)
	r.Values = append(r.Values, make([]string, max(0, column+1-len(r.Values)))...)
	r.Cells[column], r.Values[column] = text, value
}

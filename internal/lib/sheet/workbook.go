package sheet

import (
	"errors"
	"io"

	"github.com/xuri/excelize/v2"

	"atajo/internal/core/errs"
)

// maxInMemoryXMLBytes is the size above which excelize unpacks a worksheet, or the table of shared strings, to a
// temporary file and not to memory.
const maxInMemoryXMLBytes = 4 << 20

// workbook reads an .xlsx file with excelize, and adds to its rows what the scan has found.
type workbook struct {
	file    *excelize.File
	options Options
	scan    *workbookScan
}

// openWorkbook checks an .xlsx file, and prepares f to read it.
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
	file, err := excelize.OpenReader(&scan.stripped, excelize.Options{UnzipXMLSizeLimit: maxInMemoryXMLBytes})
	if err != nil {
		return damagedWorkbookError(err)
	}
	book := &workbook{file: file, options: f.options, scan: scan}
	f.Format = Workbook
	f.eachRow = book.eachRow
	f.close = file.Close
	return nil
}

// damagedWorkbookError turns an error in reading a workbook into a message for the user, unless it already is one.
func damagedWorkbookError(err error) error {
	if errs.KindOf(err) != 0 {
		return err
	}
	return errs.Invalid("", "the file is a damaged workbook, or another kind of archive (%.200v); "+
		"save it again as .xlsx or CSV", err)
}

// eachRow visits the rows of every sheet, each as a table of its own.
func (w *workbook) eachRow(visit visitFunc) error {
	properties, err := w.file.GetWorkbookProps()
	if err != nil {
		return damagedWorkbookError(err)
	}
	names := w.file.GetSheetList()
	for _, name := range names {
		table := &Table{Since1904: properties.Date1904 != nil && *properties.Date1904}
		if len(names) > 1 {
			table.Sheet = name
		}
		if err := w.readSheet(name, table, visit); err != nil {
			return err
		}
	}
	return nil
}

// readSheet visits the rows of one sheet. It skips a sheet that is a chart silently, and a hidden one with a warning.
func (w *workbook) readSheet(name string, table *Table, visit visitFunc) error {
	info := w.scan.worksheet(name)
	if info == nil {
		return nil
	}
	visible, _ := w.file.GetSheetVisible(name) // This fails only for an invalid name, which then counts as hidden.
	if !visible {
		return visit(Row{Table: table, Line: 1, Warning: errs.Invalid("", "skipped, because the sheet is hidden")})
	}

	formatted, err := w.file.Rows(name)
	if err != nil {
		return damagedWorkbookError(err)
	}
	defer formatted.Close()
	raw, err := w.file.Rows(name)
	if err != nil {
		return damagedWorkbookError(err)
	}
	defer raw.Close()

	rows := &worksheetRows{formatted: formatted, raw: raw, info: info, openMerges: map[int]mergedCell{}}
	return w.options.readTable(table, rows.next, visit)
}

// worksheetRows iterates over the rows of a worksheet. It needs two of excelize's iterators, because each can return
// a row only once: either formatted as the user sees it, or raw as it is stored.
type worksheetRows struct {
	formatted *excelize.Rows
	raw       *excelize.Rows
	info      *worksheetInfo

	line       int                // the number of the last row returned
	openMerges map[int]mergedCell // the merged cells that began at or above that row, by column
}

// mergedCell is the content of a cell that spans several rows.
type mergedCell struct {
	lastRow int
	text    string
	value   string
}

// next is a nextRowFunc.
func (w *worksheetRows) next() (Row, error) {
	if !w.formatted.Next() || !w.raw.Next() {
		if err := errors.Join(w.formatted.Error(), w.raw.Error()); err != nil {
			return Row{}, damagedWorkbookError(err)
		}
		return Row{}, io.EOF
	}
	w.line++
	cells, formattedErr := w.formatted.Columns()
	values, rawErr := w.raw.Columns(excelize.Options{RawCellValue: true})
	if err := errors.Join(formattedErr, rawErr); err != nil {
		return Row{}, damagedWorkbookError(err)
	}

	// Values must not be nil even in an empty row, since it is what marks a row as a worksheet's.
	row := Row{Line: w.line, Cells: cells, Values: append([]string{}, values...)}
	for _, column := range w.info.uncalculated[w.line] {
		row.set(column, NoResult, NoResult)
	}
	w.fillMergedCells(&row)
	return row, nil
}

// fillMergedCells copies the content of merged cells, which is stored only in their first row, into a row that they
// span. A row with no cells of its own stays empty.
func (w *worksheetRows) fillMergedCells(row *Row) {
	for _, merge := range w.info.merges[row.Line] {
		w.openMerges[merge.column] = mergedCell{
			lastRow: merge.lastRow,
			text:    row.Cell(merge.column),
			value:   row.Value(merge.column),
		}
	}
	if len(row.Cells) == 0 {
		return
	}
	for column, cell := range w.openMerges {
		if cell.lastRow < row.Line {
			delete(w.openMerges, column)
		} else {
			row.set(column, cell.text, cell.value)
		}
	}
}

package sheet

import (
	"errors"
	"io"
	"slices"
	"strings"

	"atajo/internal/core/errs"
)

// sampleRows is how many rows, lines or JSON values at the start of a file are examined to detect its layout.
const sampleRows = 100

// noHeader is the index of the header in a table that has none.
const noHeader = -1

// nextRowFunc returns the rows of a text file or a worksheet one at a time, and then io.EOF.
type nextRowFunc func() (Row, error)

// readTable finds the header, if there is one, and visits the rows of data below it.
func (o Options) readTable(table *Table, next nextRowFunc, visit visitFunc) error {
	rows, err := readFirstRows(next)
	if err != nil {
		return err
	}
	header, _ := o.findHeader(rows)
	firstData := header + 1
	if header == noHeader {
		header, firstData = findData(rows)
	}
	body := tableBody{table: table, hasHeader: header != noHeader, visit: visit}
	if body.hasHeader {
		table.Columns = slices.Clone(rows[header].Cells)
	}

	for _, row := range rows[:firstData] {
		if err := body.skipTitle(row); err != nil {
			return err
		}
	}
	for _, row := range rows[firstData:] {
		if err := body.add(row); err != nil {
			return err
		}
	}
	for {
		row, err := nextWithContent(next)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := body.add(row); err != nil {
			return err
		}
	}
}

// tableBody checks rows against the header of their table, and passes them on to visit.
type tableBody struct {
	table     *Table
	hasHeader bool
	visit     visitFunc
}

// skipTitle handles a row above the data. It warns the user if the row might have been meant as data: if it holds a
// URL, or if no header shows where the data starts.
func (b tableBody) skipTitle(row Row) error {
	if b.hasHeader && !slices.ContainsFunc(row.Cells, IsURL) {
		return nil
	}
	warning := errs.Invalid("", "skipped as a title: %.80q", strings.Join(nonBlank(row.Cells), " "))
	return b.visit(Row{Table: b.table, Line: row.Line, Warning: warning})
}

// add visits a row of data. It skips a repetition of the header, which occurs where files were concatenated.
func (b tableBody) add(row Row) error {
	sameText := func(x, y string) bool { return Trim(x) == Trim(y) }
	if b.hasHeader && slices.EqualFunc(row.Cells, b.table.Columns, sameText) {
		return nil
	}
	row.Table = b.table
	if len(row.Cells) > len(b.table.Columns) {
		b.fitWideRow(&row)
	}
	return b.visit(row)
}

// fitWideRow handles a row that has more cells than the table has columns.
func (b tableBody) fitWideRow(row *Row) {
	width := len(b.table.Columns)
	isWorksheet := row.Values != nil
	switch {
	case isWorksheet || !b.hasHeader:
		b.table.Columns = padTo(b.table.Columns, len(row.Cells))
	case len(nonBlank(row.Cells[width:])) > 0:
		// A separator without quotes has split some value, so any of the cells may be in the wrong column.
		row.Err = errs.Invalid("", "the row has %d cells, and the header %d; "+
			"put quotes around a value that holds the separator", len(row.Cells), width)
	default:
		row.Cells = row.Cells[:width]
	}
}

func nonBlank(cells []string) []string { return slices.DeleteFunc(slices.Clone(cells), isBlank) }

// nextWithContent returns the next row that is neither blank nor a comment.
func nextWithContent(next nextRowFunc) (Row, error) {
	for {
		row, err := next()
		if err != nil || row.Err != nil {
			return row, err
		}
		if len(row.Cells) > MaxColumns {
			if len(nonBlank(row.Cells[MaxColumns:])) > 0 {
				return row, tooManyColumnsError(row.Line)
			}
			row.Cells = row.Cells[:MaxColumns]
		}
		if hasContent(row) {
			return row, nil
		}
	}
}

// hasContent is false for a blank row, and for a row whose only text is a comment, a Markdown code fence, or the
// "sep=" line from which Excel learns the separator.
func hasContent(row Row) bool {
	first := slices.IndexFunc(row.Cells, func(cell string) bool { return !isBlank(cell) })
	if first < 0 {
		return false
	}
	cell := row.Cells[first]
	isSeparatorHint := row.Line == 1 && strings.HasPrefix(cell, "sep=")
	isComment := strings.HasPrefix(cell, "# ") || strings.HasPrefix(cell, "```")
	if isSeparatorHint || isComment {
		return len(nonBlank(row.Cells)) > 1
	}
	return true
}

// readFirstRows reads the first sampleRows rows that have content, or fewer if they reach MaxRowBytes together.
// With an error, it returns the rows before it.
func readFirstRows(next nextRowFunc) ([]Row, error) {
	var rows []Row
	size := 0
	for len(rows) < sampleRows && size < MaxRowBytes {
		row, err := nextWithContent(next)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return rows, err
		}
		for _, cell := range row.Cells {
			size += len(cell)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// findHeader returns the index of the row with the highest headerScore and that score, or noHeader and 0.
//
// A row that holds a URL is never the header. It may be a title, so the search continues past two such rows, unless
// a header with several known names has been found. Below a URL, a single known name does not make a header.
func (o Options) findHeader(rows []Row) (header, bestScore int) {
	const maxTitlesWithURLs = 2
	header = noHeader
	rowsWithURLs := 0
	for i, row := range rows {
		if slices.ContainsFunc(row.Cells, HasHost) {
			rowsWithURLs++
			if bestScore > 1 || rowsWithURLs > maxTitlesWithURLs {
				break
			}
			continue
		}
		score := o.headerScore(row.Cells)
		if score > bestScore && (score > 1 || rowsWithURLs == 0) {
			header = i
			bestScore = score
		}
	}
	return header, bestScore
}

// findData is the fallback for a table in which no row has known names. The data starts at the first row that looks
// like data. If the row above that has several cells, it is taken as a header of unknown names.
func findData(rows []Row) (header, firstData int) {
	firstData = slices.IndexFunc(rows, looksLikeData)
	if firstData <= 0 {
		return noHeader, 0
	}
	if len(nonBlank(rows[firstData-1].Cells)) > 1 {
		return firstData - 1, firstData
	}
	return noHeader, firstData
}

// looksLikeData reports whether a row holds a URI or a host name. A row that cannot be read also counts, so that its
// error is reported.
func looksLikeData(row Row) bool {
	return row.Err != nil || slices.ContainsFunc(row.Cells, func(cell string) bool {
		return HasHost(cell) || anyScheme.MatchString(cell) || bareHost.MatchString(cell)
	})
}

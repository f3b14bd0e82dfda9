package sheet

import (
	"errors"
	"io"
	"slices"
	"strings"

	"atajo/internal/core/errs"
)

// headerSearchRows is how many rows with content are searched for the header.
const headerSearchRows = 100

// nextRow returns the rows of a text or a worksheet one by one, and then io.EOF.
type nextRow func() (Row, error)

// readTable finds the header, if there is one, and visits the rows below it.
func (o Options) readTable(table *Table, next nextRow, visit func(Row) error) error {
	rows, err := firstRows(next)
	if err != nil {
		return err
	}
	headerAt, _ := o.findHeader(rows)
	start := headerAt + 1
	if headerAt < 0 {
		headerAt, start = findData(rows)
	}
	body := tableBody{table: table, hasHeader: headerAt >= 0, visit: visit}
	if body.hasHeader {
		table.Columns = slices.Clone(rows[headerAt].Cells)
	}

	for i, row := range rows {
		switch {
		case i >= start:
			err = body.add(row)
		case !body.hasHeader || slices.ContainsFunc(row.Cells, IsURL):
			title := errs.Invalid("", "skipped as a title: %.80q", strings.Join(filled(row.Cells), " "))
			err = visit(Row{Table: table, Line: row.Line, Warning: title})
		}
		if err != nil {
			return err
		}
	}
	for err == nil {
		var row Row
		row, err = nextWithContent(next)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = body.add(row)
		}
	}
	return err
}

// tableBody checks the rows below a header.
type tableBody struct {
	table     *Table
	hasHeader bool
	visit     func(Row) error
}

func (b tableBody) add(row Row) error {
	row.Table = b.table
	width := len(b.table.Columns)
	sameText := func(x, y string) bool { return Trim(x) == Trim(y) }
	switch isText := row.Values == nil; {
	case b.hasHeader && slices.EqualFunc(row.Cells, b.table.Columns, sameText): // where files were joined
		return nil
	case len(row.Cells) <= width:
	case !b.hasHeader || !isText:
		b.table.Columns = append(b.table.Columns, make([]string, len(row.Cells)-width)...)
	case len(filled(row.Cells[width:])) > 0: // all its cells may have moved
		row.Err = errs.Invalid("", "the row has %d cells, and the header %d; "+
			"put quotes around a value that holds the separator", len(row.Cells), width)
	default:
		row.Cells = row.Cells[:width]
	}
	return b.visit(row)
}

func filled(cells []string) []string { return slices.DeleteFunc(slices.Clone(cells), isBlank) }

// nextWithContent skips empty rows, comments, code fences and Excel's hint of the separator.
func nextWithContent(next nextRow) (Row, error) {
	for {
		row, err := next()
		if err != nil || row.Err != nil {
			return row, err
		}
		if len(row.Cells) > MaxColumns {
			if len(filled(row.Cells[MaxColumns:])) > 0 {
				return row, tooManyColumns(row.Line)
			}
			row.Cells = row.Cells[:MaxColumns]
		}
		first := slices.IndexFunc(row.Cells, func(cell string) bool { return !isBlank(cell) })
		if first < 0 {
			continue
		}
		cell := row.Cells[first]
		isHint := row.Line == 1 && strings.HasPrefix(cell, "sep=")
		isRemark := isHint || strings.HasPrefix(cell, "# ") || strings.HasPrefix(cell, "```")
		if !isRemark || len(filled(row.Cells)) > 1 {
			return row, nil
		}
	}
}

func firstRows(next nextRow) (rows []Row, err error) {
	for size := 0; len(rows) < headerSearchRows && size < MaxRowBytes; {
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

// findHeader returns the index of the row with the most known names, or -1. A title
// row may hold a URL, but a header does not come after several rows that do.
func (o Options) findHeader(rows []Row) (at, best int) {
	at = -1
	rowsWithURLs := 0
	for i, row := range rows {
		if !slices.ContainsFunc(row.Cells, HasHost) {
			score := o.score(row.Cells)
			if score > best && (score > 1 || rowsWithURLs == 0) {
				at, best = i, score
			}
			continue
		}
		rowsWithURLs++
		if best > 1 || rowsWithURLs > 2 {
			break
		}
	}
	return at, best
}

// findData is for a table in which no row has known names. It returns the index of
// a header of unknown names, or -1, and that of the first row of data.
func findData(rows []Row) (headerAt, start int) {
	start = slices.IndexFunc(rows, func(row Row) bool {
		return row.Err != nil || slices.ContainsFunc(row.Cells, func(cell string) bool {
			return HasHost(cell) || otherScheme.MatchString(cell) || bareHost.MatchString(cell)
		})
	})
	if start <= 0 {
		return -1, 0
	}
	if len(filled(rows[start-1].Cells)) > 1 {
		return start - 1, start
	}
	return -1, start
}

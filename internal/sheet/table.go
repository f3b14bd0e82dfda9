package sheet

import (
	"errors"
	"io"
	"slices"
	"strings"

	"atajo/internal/link"
)

const (
	// headerRows is how many rows with content are searched for the header.
	headerRows = 100
	// maxColumns is as many as a spreadsheet has.
	maxColumns = 16384
)

// rowSource returns rows without a header, and then io.EOF.
type rowSource func() (Row, error)

// noTable refuses a file or a sheet in which no column holds targets.
type noTable struct{ error }

func (e noTable) Unwrap() error { return e.error }

// readTable finds the header, and yields the rows below it.
func readTable(source rowSource, header Header, score func([]string) int, yield func(Row) bool) error {
	rows, err := firstRows(source)
	if err != nil {
		return err
	}
	at, _ := findHeader(rows, score)
	start := at + 1
	if at >= 0 {
		header.Names = rows[at].Cells
	} else if start, err = guessHeader(rows, &header); err != nil {
		return err
	}

	for i, row := range rows {
		switch row.Header = &header; {
		case i >= start || row.Err != nil:
			row = underHeader(row)
		case header.Guessed || slices.ContainsFunc(row.Cells, IsURL):
			row.Warning = link.Invalid("", "skipped as a title: %.80q", strings.Join(content(row), " "))
		default:
			continue
		}
		if !repeatsHeader(row) && !yield(row) {
			return nil
		}
	}
	for {
		row, err := nextWithContent(source)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if row.Header = &header; err != nil || (!repeatsHeader(row) && !yield(underHeader(row))) {
			return err
		}
	}
}

// underHeader fails a row that spills over, since its cells may all have moved.
func underHeader(row Row) Row {
	width := len(row.Header.Names)
	if row.Err != nil || (row.Header.fixedCells && !row.Header.Guessed) || len(row.Cells) <= width || len(content(Row{Cells: row.Cells[width:]})) == 0 {
		return row
	}
	if row.Header.Guessed {
		row.Err = link.Invalid("", "the row has more than a target, a code and a title; add a header that names the columns")
	} else {
		row.Err = link.Invalid("", "the row has %d cells, and the header %d; put quotes around a value that holds the separator", len(row.Cells), width)
	}
	return row
}

// repeatsHeader is true where files were joined.
func repeatsHeader(row Row) bool {
	return !row.Header.Guessed && slices.EqualFunc(row.Cells, row.Header.Names, func(a, b string) bool { return Trim(a) == Trim(b) })
}

func content(row Row) []string { return slices.DeleteFunc(slices.Clone(row.Cells), isBlank) }

// nextWithContent skips empty rows, Excel's hint, comments and code fences.
func nextWithContent(source rowSource) (Row, error) {
	for {
		row, err := source()
		if err != nil || row.Err != nil {
			return row, err
		}
		first := slices.IndexFunc(row.Cells, func(cell string) bool { return !isBlank(cell) })
		if first < 0 {
			continue
		}
		cell := row.Cells[first]
		remark := strings.HasPrefix(cell, "```") || strings.HasPrefix(cell, "# ") || (row.Line == 1 && strings.HasPrefix(cell, "sep="))
		if !remark || len(content(row)) > 1 {
			return row, nil
		}
	}
}

func firstRows(source rowSource) (rows []Row, err error) {
	for size := 0; len(rows) < headerRows && size < MaxRowBytes; {
		row, err := nextWithContent(source)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		for _, cell := range row.Cells {
			size += len(cell)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// findHeader returns the index of the first row with the best score, or -1.
func findHeader(rows []Row, score func([]string) int) (at, best int) {
	at = -1
	urls := 0
	for i, row := range rows {
		if slices.ContainsFunc(row.Cells, IsURL) {
			if urls++; at >= 0 && best > 1 {
				break
			}
		} else if s := score(row.Cells); s > best && (s > 1 || urls < 2) { // not a lone word amid a list
			at, best = i, s
		}
	}
	return at, best
}

// guessHeader names the columns of a table that has no header, and returns the
// index of its first row.
func guessHeader(rows []Row, header *Header) (start int, err error) {
	const mend = `add a header that names the columns, such as "code,url,title"`
	first := slices.IndexFunc(rows, func(row Row) bool { return slices.ContainsFunc(row.Cells, IsURL) })
	if first < 0 {
		for _, row := range rows {
			if row.Err != nil {
				return 0, link.Invalid("", "line %d: %s", row.Line, row.Err)
			}
		}
		return 0, noTable{link.Invalid("", "no column of targets was found, and no URL that begins with http:// or https://; %s", mend)}
	}
	cells := rows[first].Cells
	indent := slices.IndexFunc(cells, func(cell string) bool { return !isBlank(cell) })
	target := slices.IndexFunc(cells, IsURL)
	header.Guessed, header.Names = true, append(make([]string, indent), "url", "code", "title")
	switch {
	case target > indent+1 || slices.ContainsFunc(cells[target+1:min(len(cells), indent+2)], IsURL):
		return 0, noTable{link.Invalid("", "line %d: cannot tell which column holds the targets; %s", rows[first].Line, mend)}
	case target > indent:
		header.Names[indent], header.Names[target] = "code", "url"
	}

	// What comes before may be a title, a header of unknown names, or bad rows.
	for ; start < first; start++ {
		row := rows[start]
		if row.Err != nil || (target < len(row.Cells) && looksLikeAddress(row.Cells[target])) {
			break
		}
		if names := content(row); start == first-1 && len(names) > 1 && len(names) >= len(content(rows[first])) {
			return 0, noTable{link.Invalid("", `line %d: none of the columns %.200q is known to hold the targets; name that one "url", and the one with the codes "code"`,
				row.Line, strings.Join(names, ", "))}
		}
	}
	return start, nil
}

func looksLikeAddress(cell string) bool {
	cell = Trim(cell)
	return strings.Contains(cell, "://") || (strings.ContainsAny(strings.TrimRight(cell, ".:"), ".:") && !strings.Contains(cell, " "))
}

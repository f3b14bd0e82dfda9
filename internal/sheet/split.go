package sheet

import (
	"bufio"
	"errors"
	"io"
	"strings"
)

// noSeparator makes each line one cell, since no line holds it.
const noSeparator = "\n"

// maxCellLines bounds how far a quote that is never closed is followed.
const maxCellLines = 1000

// splitter reads separated text. Unlike encoding/csv it bounds a row, takes any
// line end, and loses no later rows to a stray quote.
type splitter struct {
	lines
	separator string
}

func newSplitter(r io.Reader, separator string) *splitter {
	return &splitter{lines: lines{r: bufio.NewReaderSize(r, 64<<10)}, separator: separator}
}

// next returns a row without a header, or io.EOF.
func (s *splitter) next() (Row, error) {
	first, err := s.lines.next()
	row := Row{Line: first.number}
	if err != nil {
		return row, err
	}
	row.Cells = make([]string, 0, min(maxColumns, strings.Count(first.text, s.separator))+1)
	room := MaxRowBytes
	for rest, more := first.text, true; more; {
		var (
			cell   string
			quoted bool
		)
		if inside, opens := strings.CutPrefix(strings.TrimLeft(rest, " "), `"`); opens {
			var after string
			if cell, after, quoted, err = s.quoted(inside); err != nil {
				return row, err
			} else if quoted {
				rest, more = strings.CutPrefix(after, s.separator)
			}
		}
		if !quoted {
			cell, rest, more = strings.Cut(rest, s.separator)
		}
		if room -= len(cell); first.tooLong || room < 0 || len(row.Cells) > maxColumns {
			return Row{Line: first.number, Err: rowTooLong()}, nil
		}
		row.Cells = append(row.Cells, cell)
	}
	return row, nil
}

// quoted reads from behind an opening quote to the closing one, which may be on
// a later line. If none ends the cell, the quote was only a character of it.
func (s *splitter) quoted(text string) (cell, rest string, ok bool, err error) {
	var (
		b     strings.Builder
		taken []line
	)
	for {
		part, after, found := strings.Cut(text, `"`)
		b.WriteString(part)
		if found && strings.HasPrefix(after, `"`) {
			b.WriteByte('"')
			text = after[1:]
			continue
		}
		if found {
			if after = strings.TrimLeft(after, " "); after == "" || strings.HasPrefix(after, s.separator) {
				return b.String(), after, true, nil
			}
			break
		}
		next, err := s.lines.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", "", false, err
		}
		if taken = append(taken, next); next.tooLong || b.Len() > MaxRowBytes || len(taken) > maxCellLines {
			break
		}
		b.WriteByte('\n')
		text = next.text
	}
	s.putBack(taken)
	return "", "", false, nil
}

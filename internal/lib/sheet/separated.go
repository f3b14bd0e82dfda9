package sheet

import (
	"bufio"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"atajo/internal/core/errs"
)

// separatedReader returns the reader of CSV and its relatives, or of a list of URLs.
func (o Options) separatedReader(sample string) (func(*textReader, func(Row) error) error, error) {
	sep, doubt, err := o.findSeparator(sample)
	if err != nil {
		return nil, err
	}
	return func(text *textReader, visit func(Row) error) error {
		if doubt != nil {
			if err := visit(Row{Table: &Table{}, Line: 1, Warning: doubt}); err != nil {
				return err
			}
		}
		return o.readTable(&Table{}, splitRows(text, sep), func(row Row) error {
			isURLWithText := sep == noSeparator && IsURL(row.Cell(0)) && strings.Contains(Trim(row.Cell(0)), " ")
			if isURLWithText && o.Separator == "" && row.Table.Columns[0] == "" {
				row.Err = errs.Invalid("separator", "the line holds a space; put a comma between its cells, "+
					"or set this to none if the space is part of the URL")
			}
			return visit(row)
		})
	}, nil
}

// splitRows returns the rows of a text whose cells are divided by sep.
func splitRows(text *textReader, sep rune) nextRow {
	if sep == noSeparator {
		return splitLines(text)
	}
	reader := csv.NewReader(text)
	reader.Comma = sep
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = sep != '\t'
	return func() (Row, error) {
		cells, err := reader.Read()
		text.lineAt(reader.InputOffset())
		if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			const mend = "put quotes around the whole cell, and write each quote inside it twice"
			if broken.Line > broken.StartLine { // no telling where the next row starts
				return Row{}, errs.Invalid("", "line %d: a quote is not closed; %s", broken.StartLine, mend)
			}
			return Row{Line: broken.Line, Err: errs.Invalid("", "a quote is out of place; %s", mend)}, nil
		}
		if err != nil {
			return Row{}, err
		}
		line, _ := reader.FieldPos(0)
		if slices.ContainsFunc(cells, func(cell string) bool { return holdsRows(cell, sep, len(cells)) }) {
			return Row{}, errs.Invalid("", "line %d: a quoted cell runs on into the next rows; remove the stray quote", line)
		}
		return Row{Line: line, Cells: cells}, nil
	}
}

// holdsRows reports whether a cell has a later line that is a whole row with a URL,
// as happens between two stray quotes.
func holdsRows(cell string, sep rune, width int) bool {
	_, rest, _ := strings.Cut(cell, "\n")
	for line := range strings.Lines(rest) {
		cells := strings.Split(line, string(sep))
		if len(cells) >= max(2, width) && slices.ContainsFunc(cells, IsURL) {
			return true
		}
	}
	return false
}

// splitLines returns each line as a row of one cell, without the quotes that a
// spreadsheet puts around a URL that holds a comma.
func splitLines(text *textReader) nextRow {
	reader := bufio.NewReader(text)
	offset := int64(0)
	return func() (Row, error) {
		number := text.lineAt(offset)
		line, err := reader.ReadString('\n')
		offset += int64(len(line))
		if err != nil && (line == "" || !errors.Is(err, io.EOF)) {
			return Row{}, err
		}
		line = Trim(line)
		if len(line) > 1 && line[0] == '"' && line[len(line)-1] == '"' {
			line = strings.ReplaceAll(line[1:len(line)-1], `""`, `"`)
		}
		return Row{Line: number, Cells: []string{line}}, nil
	}
}

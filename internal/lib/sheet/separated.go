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

// prepareSeparated detects the separator, and returns the function that reads the file. The file is CSV, CSV with
// another separator, or a list with one URL on each line.
func (o Options) prepareSeparated(sample string) (readTextFunc, error) {
	sep, warning, err := o.findSeparator(sample)
	if err != nil {
		return nil, err
	}
	detectedNoSeparator := sep == noSeparator && o.Separator == ""
	return func(text *textReader, visit visitFunc) error {
		if warning != nil {
			if err := visit(Row{Table: &Table{}, Line: 1, Warning: warning}); err != nil {
				return err
			}
		}
		return o.readTable(&Table{}, splitRows(text, sep), func(row Row) error {
			// In a list without a header, the text after a space may be part of the URL or a second cell.
			if detectedNoSeparator && isURLWithSpace(row.Cell(0)) && row.Table.Columns[0] == "" {
				row.Err = errs.Invalid("separator", "the line holds a space; put a comma between its cells, "+
					"or set this to none if the space is part of the URL")
			}
			return visit(row)
		})
	}, nil
}

func isURLWithSpace(cell string) bool { return IsURL(cell) && strings.Contains(Trim(cell), " ") }

// splitRows returns the rows of a text whose cells are divided by sep.
func splitRows(text *textReader, sep rune) nextRowFunc {
	if sep == noSeparator {
		return splitLines(text)
	}
	reader := csv.NewReader(text)
	reader.Comma = sep
	reader.FieldsPerRecord = -1           // Rows may differ in length.
	reader.TrimLeadingSpace = sep != '\t' // Trimming tabs would drop empty cells.
	return func() (Row, error) {
		cells, err := reader.Read()
		text.advanceTo(reader.InputOffset())
		if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
			return reportQuoteError(parseErr)
		}
		if err != nil {
			return Row{}, err
		}
		line, _ := reader.FieldPos(0)
		for _, cell := range cells {
			if containsRows(cell, sep, len(cells)) {
				return Row{}, errs.Invalid("",
					"line %d: a quoted cell runs on into the next rows; remove the stray quote", line)
			}
		}
		return Row{Line: line, Cells: cells}, nil
	}
}

// reportQuoteError returns a row with an error if the problem is confined to one line. If it spans several, there
// is no way to know where the next row starts, so it returns an error for the whole file.
func reportQuoteError(err *csv.ParseError) (Row, error) {
	const advice = "put quotes around the whole cell, and write each quote inside it twice"
	if err.Line > err.StartLine {
		return Row{}, errs.Invalid("", "line %d: a quote is not closed; %s", err.StartLine, advice)
	}
	return Row{Line: err.Line, Err: errs.Invalid("", "a quote is out of place; %s", advice)}, nil
}

// containsRows reports whether a line of a cell, other than its first, looks like a whole row with a URL. That
// happens when two stray quotes enclose several rows, which is valid CSV but would lose those rows.
func containsRows(cell string, sep rune, width int) bool {
	_, laterLines, _ := strings.Cut(cell, "\n")
	for line := range strings.Lines(laterLines) {
		cells := strings.Split(line, string(sep))
		if len(cells) >= max(2, width) && slices.ContainsFunc(cells, IsURL) {
			return true
		}
	}
	return false
}

// splitLines returns each line of a text as a row of one cell.
func splitLines(text *textReader) nextRowFunc {
	reader := bufio.NewReader(text)
	var offset int64
	return func() (Row, error) {
		number := text.advanceTo(offset)
		line, err := reader.ReadString('\n')
		offset += int64(len(line))
		isUnterminatedLastLine := errors.Is(err, io.EOF) && line != ""
		if err != nil && !isUnterminatedLastLine {
			return Row{}, err
		}
		return Row{Line: number, Cells: []string{unquote(Trim(line))}}, nil
	}
}

// unquote removes CSV quoting, which a spreadsheet adds to a URL with a comma even if there is only one column.
func unquote(line string) string {
	if len(line) < 2 || line[0] != '"' || line[len(line)-1] != '"' {
		return line
	}
	return strings.ReplaceAll(line[1:len(line)-1], `""`, `"`)
}

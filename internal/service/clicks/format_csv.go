package clicks

import (
	"bufio"
	"encoding/csv"
	"strconv"
	"time"

	"atajo/internal/lib/sheet"
)

type csvEncoder struct {
	lineFile
	csv *csv.Writer
	row []string
}

// newCSVEncoder writes the header to w. The caller need only flush w, because csv.NewWriter adopts a bufio.Writer as
// its own buffer.
func newCSVEncoder(w *bufio.Writer) *csvEncoder {
	e := &csvEncoder{lineFile: lineFile{w}, csv: csv.NewWriter(w)}
	_ = e.csv.Write(columnNames()) // A bufio.Writer returns an error again from every later call.
	return e
}

func (e *csvEncoder) write(clicks []Click) error {
	for i := range clicks {
		if err := e.writeRow(&clicks[i]); err != nil {
			return err
		}
	}
	return nil
}

func (e *csvEncoder) writeRow(c *Click) error {
	e.row = append(e.row[:0],
		c.ID,
		c.At.Format(time.RFC3339),
		textCell(&c.Code),
		textCell(&c.Domain),
		textCell(c.ExternalID),
		strconv.FormatBool(c.Bot),
	)
	for _, text := range c.optionalText() {
		e.row = append(e.row, textCell(text))
	}
	return e.csv.Write(e.row)
}

// textCell returns a cell that a spreadsheet neither runs nor converts. Visitors choose some of the text.
func textCell(text *string) string {
	if text == nil {
		return ""
	}
	return sheet.EscapeText(*text)
}

package sheet

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// richText is text as a workbook stores it: whole, or in runs of one style.
type richText struct {
	Whole string   `xml:"t"`
	Runs  []string `xml:"r>t"`
}

var escapedControl = regexp.MustCompile(`_x00[0-9A-Fa-f]{2}_`)

func (t richText) String() string {
	text := t.Whole + strings.Join(t.Runs, "")
	if !strings.Contains(text, "_x00") {
		return text
	}
	return escapedControl.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 8)
		return string(rune(code))
	})
}

// sharedStrings keeps all strings in one, which takes less memory than the XML.
type sharedStrings struct {
	all  strings.Builder
	ends []uint32
}

func (s *sharedStrings) load(p *xmlPart) error {
	for {
		start, err := p.find("si")
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var text richText
		if err := p.DecodeElement(&text, &start); err != nil {
			return err
		}
		s.all.WriteString(text.String())
		s.ends = append(s.ends, uint32(s.all.Len()))
	}
}

func (s *sharedStrings) at(index string) (string, error) {
	i, err := strconv.Atoi(index)
	if err != nil || i < 0 || i >= len(s.ends) {
		return "", fmt.Errorf("it lacks the string %.20q", index)
	}
	start := uint32(0)
	if i > 0 {
		start = s.ends[i-1]
	}
	return s.all.String()[start:s.ends[i]], nil
}

// sheetReader is the rowSource of one sheet. A date comes as its serial number,
// and a formula as its last result.
type sheetReader struct {
	part    *xmlPart
	strings *sharedStrings
	line    int
}

type xmlCell struct {
	Place  string   `xml:"r,attr"`
	Type   string   `xml:"t,attr"`
	Value  string   `xml:"v"`
	Inline richText `xml:"is"`
}

func (r *sheetReader) next() (Row, error) {
	start, err := r.part.find("row")
	if err != nil {
		return Row{}, err
	}
	var stored struct {
		Number int       `xml:"r,attr"`
		Cells  []xmlCell `xml:"c"`
	}
	if err := r.part.DecodeElement(&stored, &start); err != nil {
		return Row{}, err
	}
	r.line = max(r.line+1, stored.Number)
	row, size := Row{Line: r.line}, 0
	for _, cell := range stored.Cells {
		text, err := r.text(cell)
		if err != nil {
			return row, err
		}
		column := max(len(row.Cells), columnOf(cell.Place))
		if size += len(text); size > MaxRowBytes || column >= maxColumns {
			return Row{Line: r.line, Err: rowTooLong()}, nil
		}
		if text != "" || cell.Place == "" {
			row.Cells = append(append(row.Cells, make([]string, column-len(row.Cells))...), text)
		}
	}
	return row, nil
}

func (r *sheetReader) text(cell xmlCell) (string, error) {
	switch {
	case cell.Type == "inlineStr":
		return cell.Inline.String(), nil
	case cell.Value == "":
		return "", nil
	case cell.Type == "s":
		return r.strings.at(cell.Value)
	case cell.Type == "b":
		return strconv.FormatBool(cell.Value == "1"), nil
	case cell.Type == "" || cell.Type == "n": // 1.1 may be stored as 1.1000000000000001
		if number, err := strconv.ParseFloat(cell.Value, 64); err == nil && strings.ContainsAny(cell.Value, ".eE") {
			return strconv.FormatFloat(number, 'f', -1, 64), nil
		}
	}
	return cell.Value, nil
}

// columnOf returns the index of the column in a place such as "AB7", or -1.
func columnOf(place string) int {
	column := 0
	for _, letter := range place {
		if letter < 'A' || letter > 'Z' || column > maxColumns {
			break
		}
		column = column*26 + int(letter-'A') + 1
	}
	return column - 1
}

package sheet

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"atajo/internal/core/errs"

	"github.com/xuri/excelize/v2"
)

// Limits on a workbook. excelize has none on nesting or on the number of elements.
const (
	MaxWorkbookBytes = 256 << 20 // unpacked
	maxXMLDepth      = 32
	maxHeldElements  = 300_000 // those that stay in memory: all but rows and shared strings
)

// workbookScan is a pass over a workbook's XML before excelize sees it. It enforces
// the limits, finds broken XML, and notes what excelize's row iterator leaves out.
type workbookScan struct {
	reduced bytes.Buffer // the archive without images, charts and other parts that hold no cells

	sheetIDs   map[string]string // relationship IDs, by the name of the sheet
	partNames  map[string]string // by relationship ID
	worksheets map[string]*worksheetNotes

	heldElements              int
	sharedStrings, mostNeeded int
}

// worksheetNotes are indexed by row number. Columns count from 0.
type worksheetNotes struct {
	merges       map[int][]merge // by their first row
	uncalculated map[int][]int   // the columns of formulas with no stored result
}

type merge struct{ column, lastRow int }

func (s *workbookScan) worksheet(name string) *worksheetNotes {
	return s.worksheets[s.partNames[s.sheetIDs[name]]]
}

func scanWorkbook(r io.ReaderAt, size int64) (*workbookScan, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return nil, damaged(err)
	}
	unpacked := uint64(0)
	for _, part := range archive.File {
		unpacked += min(part.UncompressedSize64, MaxWorkbookBytes+1)
	}
	if unpacked > MaxWorkbookBytes {
		return nil, errs.Invalid("", "the workbook unpacks to more than %d MiB; save it as CSV", MaxWorkbookBytes>>20)
	}

	s := &workbookScan{sheetIDs: map[string]string{}, partNames: map[string]string{}, worksheets: map[string]*worksheetNotes{}}
	reduced := zip.NewWriter(&s.reduced)
	for _, part := range archive.File {
		needed, err := s.scanPart(part)
		if needed && err == nil {
			err = reduced.Copy(part)
		}
		if err != nil {
			return nil, damaged(err)
		}
	}
	switch {
	case len(s.worksheets) == 0:
		return nil, damaged(errors.New("it has no worksheet"))
	case s.mostNeeded > s.sharedStrings:
		return nil, damaged(errors.New("the text of a cell is missing"))
	}
	return s, reduced.Close()
}

// scanPart reads a part of the archive, if its root element says that it is needed.
func (s *workbookScan) scanPart(part *zip.File) (needed bool, err error) {
	if extension := path.Ext(part.Name); extension != ".xml" && extension != ".rels" {
		return false, nil
	}
	content, err := part.Open()
	if err != nil {
		return false, err
	}
	defer content.Close()

	text := &textReader{source: content}
	decoder := xml.NewDecoder(text)
	p := partScan{workbookScan: s, name: path.Base(part.Name)}
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) || (err != nil && !needed) {
			return needed, nil
		}
		if err != nil {
			return true, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			roots := []string{"Types", "Relationships", "workbook", "styleSheet", "sst", "worksheet"}
			if !needed && !slices.Contains(roots, token.Name.Local) {
				return false, nil
			}
			needed = true
			if err := p.start(token); err != nil {
				return true, err
			}
		case xml.CharData:
			p.text(token)
		case xml.EndElement:
			if p.end() {
				text.lineAt(text.offset) // the limit on a row's size starts again
			}
		}
	}
}

// partScan follows the elements of one part.
type partScan struct {
	*workbookScan
	name  string
	open  []string // the elements that have begun and not ended
	notes *worksheetNotes

	row, column           int // of the current cell, from 1
	cellType              string
	hasFormula, hasResult bool
}

// inRow reports whether the current element is a row or a shared string, or part of one.
func (p *partScan) inRow() bool {
	return (len(p.open) > 2 && p.open[1] == "sheetData" && p.open[2] == "row") || (len(p.open) > 1 && p.open[1] == "si")
}

func (p *partScan) start(element xml.StartElement) error {
	attribute := func(name string) string {
		i := slices.IndexFunc(element.Attr, func(a xml.Attr) bool { return a.Name.Local == name })
		if i < 0 {
			return ""
		}
		return element.Attr[i].Value
	}
	p.open = append(p.open, element.Name.Local)
	if !p.inRow() {
		p.heldElements++
	}
	if len(p.open) > maxXMLDepth || p.heldElements > maxHeldElements {
		return errs.Invalid("", "the workbook's XML is nested too deeply, or has too many elements; save it as CSV")
	}

	switch element.Name.Local {
	case "sheet":
		p.sheetIDs[attribute("name")] = attribute("id")
	case "Relationship":
		if strings.HasPrefix(p.name, "workbook") {
			p.partNames[attribute("Id")] = path.Base(attribute("Target"))
		}
	case "si":
		p.sharedStrings++
	case "worksheet":
		p.notes = &worksheetNotes{merges: map[int][]merge{}, uncalculated: map[int][]int{}}
		p.worksheets[p.name] = p.notes
	case "row":
		p.row, p.column = p.row+1, 0
		if number, err := strconv.Atoi(attribute("r")); err == nil {
			p.row = number
		}
	case "c":
		p.column++
		if column, _, err := excelize.CellNameToCoordinates(attribute("r")); err == nil {
			p.column = column
		}
		p.cellType, p.hasFormula, p.hasResult = attribute("t"), false, false
	case "f":
		p.hasFormula = true
	case "v", "is":
		p.hasResult = p.cellType == "str" || p.cellType == "inlineStr" // only text may be empty
	case "mergeCell":
		p.noteMerge(attribute("ref"))
	}
	return nil
}

func (p *partScan) noteMerge(area string) {
	first, last, _ := strings.Cut(area, ":")
	column, firstRow, firstErr := excelize.CellNameToCoordinates(first)
	_, lastRow, lastErr := excelize.CellNameToCoordinates(last)
	if p.notes != nil && firstErr == nil && lastErr == nil && lastRow > firstRow && column <= MaxColumns {
		p.notes.merges[firstRow] = append(p.notes.merges[firstRow], merge{column - 1, lastRow})
	}
}

func (p *partScan) text(content []byte) {
	if len(p.open) == 0 || p.open[len(p.open)-1] != "v" {
		return
	}
	p.hasResult = true
	if p.cellType == "s" {
		index, _ := strconv.Atoi(string(bytes.TrimSpace(content)))
		p.mostNeeded = max(p.mostNeeded, index+1)
	}
}

// end closes an element, and reports whether that leaves the scan outside any row.
func (p *partScan) end() bool {
	isCell := p.open[len(p.open)-1] == "c"
	if isCell && p.hasFormula && !p.hasResult && p.notes != nil && p.column <= MaxColumns {
		p.notes.uncalculated[p.row] = append(p.notes.uncalculated[p.row], p.column-1)
	}
	p.open = p.open[:len(p.open)-1]
	return !p.inRow()
}

package sheet

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"atajo/internal/core/errs"
)

// excelize limits neither the nesting nor the number of XML elements, so a small file could exhaust memory.
const (
	maxXMLDepth = 32
	// maxRetainedElements limits the elements that excelize keeps in memory. Those are all but the rows and the
	// shared strings, which it streams.
	maxRetainedElements = 300_000
)

// These are the names of SpreadsheetML's elements and cell types that do not explain themselves.
const (
	sharedStringsElement = "sst"
	sharedStringElement  = "si"
	cellElement          = "c"
	formulaElement       = "f"
	valueElement         = "v"
	inlineStringElement  = "is"

	sharedStringType  = "s" // The cell's value is an index into the shared strings.
	formulaStringType = "str"
	inlineStringType  = "inlineStr"
)

// partScanner follows the XML of one part, and adds what it finds to the workbookScan.
type partScanner struct {
	*workbookScan
	name  string
	stack []string       // the names of the open elements, starting with the root
	info  *worksheetInfo // nil unless the part is a worksheet

	// These fields describe the current cell. Its row and column are both numbered from 1.
	row        int
	column     int
	cellType   string
	hasFormula bool
	hasResult  bool
}

// scanRest handles the tokens that follow the start of the root element. text is what the decoder reads from.
func (p *partScanner) scanRest(decoder *xml.Decoder, text *textReader) error {
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if err := p.startElement(token); err != nil {
				return err
			}
		case xml.CharData:
			p.charData(token)
		case xml.EndElement:
			p.endElement()
			if !p.inStreamedElement() {
				text.advanceTo(text.offset) // This restarts the limit on a row's size.
			}
		}
	}
}

// inStreamedElement reports whether the current element is a row or a shared string, or is inside one.
func (p *partScanner) inStreamedElement() bool {
	inRow := len(p.stack) > 2 && p.stack[1] == "sheetData" && p.stack[2] == "row"
	inSharedString := len(p.stack) > 1 && p.stack[1] == sharedStringElement
	return inRow || inSharedString
}

func (p *partScanner) startElement(element xml.StartElement) error {
	p.stack = append(p.stack, element.Name.Local)
	if !p.inStreamedElement() {
		p.retainedElements++
	}
	if len(p.stack) > maxXMLDepth || p.retainedElements > maxRetainedElements {
		return errs.Invalid("", "the workbook's XML is nested too deeply, or has too many elements; save it as CSV")
	}

	switch element.Name.Local {
	case "sheet":
		p.relationshipIDs[attribute(element, "name")] = attribute(element, "id")
	case "Relationship":
		if strings.HasPrefix(p.name, "workbook") {
			p.partNames[attribute(element, "Id")] = path.Base(attribute(element, "Target"))
		}
	case sharedStringElement:
		p.sharedStrings++
	case "worksheet":
		p.info = &worksheetInfo{merges: map[int][]verticalMerge{}, uncalculated: map[int][]int{}}
		p.worksheets[p.name] = p.info
	case "row":
		p.startRow(element)
	case cellElement:
		p.startCell(element)
	case formulaElement:
		p.hasFormula = true
	case valueElement, inlineStringElement:
		// An empty element is a result only if the result is a string. Otherwise charData must find a value in it.
		p.hasResult = p.cellType == formulaStringType || p.cellType == inlineStringType
	case "mergeCell":
		p.addMerge(attribute(element, "ref"))
	}
	return nil
}

// startRow moves to a row. Its number is optional, and defaults to that of the next row.
func (p *partScanner) startRow(element xml.StartElement) {
	p.row++
	if number, err := strconv.Atoi(attribute(element, "r")); err == nil {
		p.row = number
	}
	p.column = 0
}

// startCell moves to a cell. Its reference, such as "B3", is optional, and defaults to that of the next cell.
func (p *partScanner) startCell(element xml.StartElement) {
	p.column++
	if column, _, err := excelize.CellNameToCoordinates(attribute(element, "r")); err == nil {
		p.column = column
	}
	p.cellType = attribute(element, "t")
	p.hasFormula = false
	p.hasResult = false
}

// addMerge records a range of merged cells, such as "B3:B4", if it is valid and spans several rows.
func (p *partScanner) addMerge(cellRange string) {
	first, last, _ := strings.Cut(cellRange, ":")
	column, firstRow, err := excelize.CellNameToCoordinates(first)
	if err != nil {
		return
	}
	_, lastRow, err := excelize.CellNameToCoordinates(last)
	if err != nil {
		return
	}
	if p.info != nil && lastRow > firstRow && column <= MaxColumns {
		merge := verticalMerge{column: column - 1, lastRow: lastRow}
		p.info.merges[firstRow] = append(p.info.merges[firstRow], merge)
	}
}

func (p *partScanner) charData(content []byte) {
	if len(p.stack) == 0 || p.stack[len(p.stack)-1] != valueElement {
		return
	}
	p.hasResult = true
	if p.cellType == sharedStringType {
		index, _ := strconv.Atoi(string(bytes.TrimSpace(content)))
		p.sharedStringsNeeded = max(p.sharedStringsNeeded, index+1)
	}
}

func (p *partScanner) endElement() {
	name := p.stack[len(p.stack)-1]
	p.stack = p.stack[:len(p.stack)-1]

	isUncalculated := name == cellElement && p.hasFormula && !p.hasResult
	if isUncalculated && p.info != nil && p.column <= MaxColumns {
		p.info.uncalculated[p.row] = append(p.info.uncalculated[p.row], p.column-1)
	}
}

// attribute returns the value of an element's attribute in any namespace, or "" if there is none.
func attribute(element xml.StartElement, name string) string {
	i := slices.IndexFunc(element.Attr, func(a xml.Attr) bool { return a.Name.Local == name })
	if i < 0 {
		return ""
	}
	return element.Attr[i].Value
}

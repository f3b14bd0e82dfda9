package sheet

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"path"

	"atajo/internal/core/errs"
)

// MaxWorkbookBytes is the largest size that a workbook may unpack to.
const MaxWorkbookBytes = 256 << 20

// workbookScan is the result of a pass over a workbook's XML before excelize opens it. The pass enforces the limits,
// rejects invalid XML, and collects what excelize's row iterator does not report.
//
// A workbook is a ZIP archive of files that are called parts.
type workbookScan struct {
	// stripped is a copy of the archive without images, charts and the other parts that reading cells does not need.
	stripped bytes.Buffer

	relationshipIDs map[string]string         // by the name of a sheet
	partNames       map[string]string         // by relationship ID
	worksheets      map[string]*worksheetInfo // by the name of a part

	retainedElements    int
	sharedStrings       int // how many the workbook has
	sharedStringsNeeded int // one more than the highest index that a cell refers to
}

// worksheetInfo holds what the scan has found in one worksheet. Rows are numbered from 1, and columns from 0.
type worksheetInfo struct {
	// merges holds the merged cells that span several rows, by their first row.
	merges map[int][]verticalMerge
	// uncalculated holds the columns of the formulas that have no stored result, by row.
	uncalculated map[int][]int
}

type verticalMerge struct {
	column  int
	lastRow int
}

// worksheet returns what was found in the named sheet, or nil if that is not a worksheet, such as a chart.
func (s *workbookScan) worksheet(name string) *worksheetInfo {
	partName := s.partNames[s.relationshipIDs[name]]
	return s.worksheets[partName]
}

func scanWorkbook(r io.ReaderAt, size int64) (*workbookScan, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return nil, damagedWorkbookError(err)
	}
	if err := checkUnpackedSize(archive); err != nil {
		return nil, err
	}

	s := &workbookScan{
		relationshipIDs: map[string]string{},
		partNames:       map[string]string{},
		worksheets:      map[string]*worksheetInfo{},
	}
	stripped := zip.NewWriter(&s.stripped)
	for _, part := range archive.File {
		needed, err := s.scanPart(part)
		if err != nil {
			return nil, damagedWorkbookError(err)
		}
		if !needed {
			continue
		}
		if err := stripped.Copy(part); err != nil {
			return nil, damagedWorkbookError(err)
		}
	}
	if len(s.worksheets) == 0 {
		return nil, damagedWorkbookError(errors.New("it has no worksheet"))
	}
	if s.sharedStringsNeeded > s.sharedStrings {
		return nil, damagedWorkbookError(errors.New("the text of a cell is missing"))
	}
	return s, stripped.Close()
}

// checkUnpackedSize checks the sizes that the archive declares. archive/zip refuses to read past them.
func checkUnpackedSize(archive *zip.Reader) error {
	var total uint64
	for _, part := range archive.File {
		total += min(part.UncompressedSize64, MaxWorkbookBytes+1) // Capping each size prevents an overflow.
	}
	if total > MaxWorkbookBytes {
		return errs.Invalid("", "the workbook unpacks to more than %d MiB; save it as CSV", MaxWorkbookBytes>>20)
	}
	return nil
}

// scanPart reports whether a part is needed for reading cells, and if so scans it.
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
	root, ok := readRootElement(decoder)
	if !ok || !isNeededRoot(root.Name.Local) {
		return false, nil
	}
	scanner := partScanner{workbookScan: s, name: path.Base(part.Name)}
	if err := scanner.startElement(root); err != nil {
		return true, err
	}
	return true, scanner.scanRest(decoder, text)
}

// readRootElement returns the first element of a document, or false if there is none or the XML before it is invalid.
func readRootElement(decoder *xml.Decoder) (xml.StartElement, bool) {
	for {
		token, err := decoder.Token()
		if err != nil {
			return xml.StartElement{}, false
		}
		if element, ok := token.(xml.StartElement); ok {
			return element, true
		}
	}
}

func isNeededRoot(name string) bool {
	switch name {
	case "Types", "Relationships", "workbook", "styleSheet", sharedStringsElement, "worksheet":
		return true
	}
	return false
}

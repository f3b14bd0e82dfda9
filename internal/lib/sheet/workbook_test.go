package sheet

import (
	"archive/zip"
	"bytes"
	"io"
	"runtime"
	"strings"
	"testing"

	"atajo/internal/core/errs"
)

// buildWorkbook returns an .xlsx file with one sheet, which has the header "url" in row 2. rows is the XML of the rows
// below that, and afterRows is XML that follows the sheet's data. The archive also has an empty part that declares
// its size to be claimedSize.
//
// Shared string 1 is "Menú" in rich text with a phonetic hint. Style 1 pads a number to three digits.
func buildWorkbook(rows, afterRows string, claimedSize uint64) string {
	const (
		mainNS    = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
		relsNS    = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
		relsStart = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`
	)
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for name, content := range map[string]string{
		"_rels/.rels": relsStart + `<Relationship Id="b" Type="` + relsNS + `/officeDocument" ` +
			`Target="xl/workbook.xml"/></Relationships>`,
		"xl/workbook.xml": `<workbook` + mainNS + ` xmlns:r="` + relsNS + `">` +
			`<sheets><sheet name="A" sheetId="1" r:id="one"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": relsStart +
			`<Relationship Id="one" Target="worksheets/sheet1.xml"/></Relationships>`,
		"xl/sharedStrings.xml": `<sst` + mainNS + `><si><t>url</t></si>` +
			`<si><r><t>Me</t></r><r><t>nú</t></r><rPh><t>x</t></rPh></si></sst>`,
		"xl/styles.xml": `<styleSheet` + mainNS + `><numFmts><numFmt numFmtId="164" formatCode="000"/></numFmts>` +
			`<cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></styleSheet>`,
		"xl/worksheets/sheet1.xml": `<worksheet` + mainNS + `><sheetData>` +
			`<row r="2"><c r="A2" t="s"><v>0</v></c></row>` +
			rows + `</sheetData>` + afterRows + `</worksheet>`,
	} {
		part, _ := w.Create(name)
		_, _ = io.WriteString(part, content)
	}
	_, _ = w.CreateRaw(&zip.FileHeader{Name: "xl/media/large", UncompressedSize64: claimedSize})
	_ = w.Close()
	return b.String()
}

func TestWorkbookCellsAreReadAsTheUserSeesThem(t *testing.T) {
	const url = `<c t="inlineStr"><is><t>http://a/</t></is></c>`
	for name, test := range map[string]struct{ rows, afterRows, want string }{
		"text and a gap": {
			rows: `<row r="5">` + url + `<c r="C5" t="s"><v>1</v></c></row>`,
			want: "5:http://a/||Menú",
		},
		"number format": {
			rows: `<row r="3">` + url + `<c s="1"><v>7</v></c></row>`,
			want: "3:http://a/|007",
		},
		"long number": {
			rows: `<row r="3">` + url + `<c><v>12345678901234</v></c></row>`,
			want: "3:http://a/|12345678901234",
		},
		"formula": {
			rows: `<row r="3">` + url + `<c><f>1+0.1</f><v>1.1000000000000001</v></c><c t="b"><v>1</v></c></row>`,
			want: "3:http://a/|1.1|TRUE",
		},
		"formula without a result": {
			rows: `<row r="3">` + url + `<c><f>A1</f><v></v></c><c t="str"><f>""</f><v></v></c>` +
				`<c t="e"><v>#N/A</v></c></row>`,
			want: "3:http://a/|" + NoResult + "||#N/A",
		},
		"merged cell": {
			rows: `<row r="3">` + url + `<c><v>9</v></c></row><row r="4">` + url + `</row>` +
				`<row r="5">` + url + `</row>`,
			afterRows: `<mergeCells><mergeCell ref="B3:B4"/></mergeCells>`,
			want:      "3:http://a/|9 4:http://a/|9 5:http://a/",
		},
	} {
		got, err := readRows(buildWorkbook(test.rows, test.afterRows, 0), Options{})
		if got != test.want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, test.want)
		}
	}
}

func TestHostileWorkbooksAreRejectedInBoundedMemory(t *testing.T) {
	const (
		many            = 2_000_000
		maxAllocatedMiB = 100
	)
	for cause, file := range map[string]string{
		"unpacks to more than 256 MiB": buildWorkbook("", "", MaxWorkbookBytes),
		"nested too deeply":            buildWorkbook(strings.Repeat("<a>", many), "", 0),
		"too many elements":            buildWorkbook("", strings.Repeat("<a/>", many), 0),
		"a row is longer":              buildWorkbook("<row><c><v>"+strings.Repeat("1", 2*MaxRowBytes), "", 0),
		"damaged":                      buildWorkbook("<row><c t='s'><v>9</v></c></row>", "", 0),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := readRows(file, Options{})
		runtime.ReadMemStats(&after)
		wantInvalid(t, err, cause)
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > maxAllocatedMiB {
			t.Errorf("%s: allocated %d MiB", cause, allocated)
		}
	}
}

func FuzzWorksheet(f *testing.F) {
	f.Add(`<row r="3"><c r="B3" t="s"><v>1</v></c><c><v>4.5E4</v></c></row>`)
	f.Fuzz(func(t *testing.T, rows string) {
		_, err := readRows(buildWorkbook(rows, "", 0), Options{})
		if err != nil && errs.KindOf(err) != errs.KindInvalid {
			t.Errorf("got %v, which is not an errs.Invalid error", err)
		}
	})
}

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

// workbookOf returns an .xlsx file whose one sheet has the header "url" in row 2, and
// then the given rows. Style 1 shows three digits.
func workbookOf(rows, afterRows string, claimedSize uint64) string {
	const (
		main      = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
		relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
		rels      = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`
	)
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for name, content := range map[string]string{
		"_rels/.rels": rels + `<Relationship Id="b" Type="` + relations + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/workbook.xml": `<workbook` + main + ` xmlns:r="` + relations + `">` +
			`<sheets><sheet name="A" sheetId="1" r:id="one"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": rels + `<Relationship Id="one" Target="worksheets/sheet1.xml"/></Relationships>`,
		"xl/sharedStrings.xml": `<sst` + main + `><si><t>url</t></si>` +
			`<si><r><t>Me</t></r><r><t>nú</t></r><rPh><t>x</t></rPh></si></sst>`,
		"xl/styles.xml": `<styleSheet` + main + `><numFmts><numFmt numFmtId="164" formatCode="000"/></numFmts>` +
			`<cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></styleSheet>`,
		"xl/worksheets/sheet1.xml": `<worksheet` + main + `><sheetData><row r="2"><c r="A2" t="s"><v>0</v></c></row>` +
			rows + `</sheetData>` + afterRows + `</worksheet>`,
	} {
		part, _ := w.Create(name)
		_, _ = io.WriteString(part, content)
	}
	_, _ = w.CreateRaw(&zip.FileHeader{Name: "xl/media/large", UncompressedSize64: claimedSize})
	_ = w.Close()
	return b.String()
}

func TestWorkbookCellsMeanWhatTheUserSees(t *testing.T) {
	const url = `<c t="inlineStr"><is><t>http://a/</t></is></c>`
	for name, c := range map[string]struct{ rows, afterRows, want string }{
		"text and a gap": {rows: `<row r="5">` + url + `<c r="C5" t="s"><v>1</v></c></row>`, want: "5:http://a/||Menú"},
		"number format":  {rows: `<row r="3">` + url + `<c s="1"><v>7</v></c></row>`, want: "3:http://a/|007"},
		"long number":    {rows: `<row r="3">` + url + `<c><v>12345678901234</v></c></row>`, want: "3:http://a/|12345678901234"},
		"formula": {
			rows: `<row r="3">` + url + `<c><f>1+0.1</f><v>1.1000000000000001</v></c><c t="b"><v>1</v></c></row>`,
			want: "3:http://a/|1.1|TRUE",
		},
		"formula without a result": {
			rows: `<row r="3">` + url + `<c><f>A1</f><v></v></c><c t="str"><f>""</f><v></v></c><c t="e"><v>#N/A</v></c></row>`,
			want: "3:http://a/|" + NoResult + "||#N/A",
		},
		"merged cell": {
			rows:      `<row r="3">` + url + `<c><v>9</v></c></row><row r="4">` + url + `</row><row r="5">` + url + `</row>`,
			afterRows: `<mergeCells><mergeCell ref="B3:B4"/></mergeCells>`,
			want:      "3:http://a/|9 4:http://a/|9 5:http://a/",
		},
	} {
		if got, err := read(workbookOf(c.rows, c.afterRows, 0), Options{}); got != c.want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, c.want)
		}
	}
}

func TestWorkbooksThatSwellAreRefusedInLittleMemory(t *testing.T) {
	const many = 2_000_000
	for cause, file := range map[string]string{
		"unpacks to more than 256 MiB": workbookOf("", "", MaxWorkbookBytes),
		"nested too deeply":            workbookOf(strings.Repeat("<a>", many), "", 0),
		"too many elements":            workbookOf("", strings.Repeat("<a/>", many), 0),
		"a row is longer":              workbookOf("<row><c><v>"+strings.Repeat("1", 2*MaxRowBytes), "", 0),
		"damaged":                      workbookOf("<row><c t='s'><v>9</v></c></row>", "", 0),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := read(file, Options{})
		runtime.ReadMemStats(&after)
		if errs.KindOf(err) != errs.KindInvalid || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %.200v, want a refusal with %q", err, cause)
		}
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 100 {
			t.Errorf("%s: allocated %d MiB", cause, allocated)
		}
	}
}

func FuzzWorksheet(f *testing.F) {
	f.Add(`<row r="3"><c r="B3" t="s"><v>1</v></c><c><v>4.5E4</v></c></row>`)
	f.Fuzz(func(t *testing.T, rows string) {
		if _, err := read(workbookOf(rows, "", 0), Options{}); err != nil && errs.KindOf(err) != errs.KindInvalid {
			t.Errorf("not a refusal: %v", err)
		}
	})
}

package sheet

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"atajo/internal/link"
)

func score(names []string) int {
	if slices.ContainsFunc(names, func(name string) bool { return Trim(name) == "url" }) {
		return len(names)
	}
	return 0
}

// read returns the rows as "line:cell|cell", with a space between them.
func read(file string, o Options) (string, error) {
	o.Score = score
	f, err := Open(strings.NewReader(file), int64(len(file)), o)
	if err != nil {
		return "", err
	}
	var rows []string
	for row, err := range f.Rows() {
		switch {
		case err != nil:
			return "", err
		case row.Err != nil:
			row.Cells = []string{"failed"}
		case row.Warning != nil:
			row.Cells = []string{"warning"}
		}
		rows = append(rows, fmt.Sprintf("%d:%s", row.Line, strings.Join(row.Cells, "|")))
	}
	return strings.Join(rows, " "), nil
}

func encode(enc encoding.Encoding, text string) string {
	encoded, _ := enc.NewEncoder().String(text)
	return encoded
}

// workbookOf returns an .xlsx file with the given rows on its one sheet.
func workbookOf(rows string, claimedSize uint64) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for name, content := range map[string]string{
		"xl/workbook.xml":            `<workbook xmlns:r="r"><sheets><sheet name="A" r:id="one"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="one" Target="worksheets/a.xml"/></Relationships>`,
		"xl/sharedStrings.xml":       `<sst><si><t>url</t></si><si><r><t>Me</t></r><r><t>nú</t></r><rPh><t>x</t></rPh></si></sst>`,
		"xl/worksheets/a.xml":        `<worksheet><sheetData><row r="2"><c r="A2" t="s"><v>0</v></c></row>` + rows + `</sheetData></worksheet>`,
	} {
		part, _ := w.Create(name)
		_, _ = io.WriteString(part, content)
	}
	_, _ = w.CreateRaw(&zip.FileHeader{Name: "xl/media/large", UncompressedSize64: claimedSize})
	_ = w.Close()
	return b.String()
}

func TestFilesAsPeopleSaveThemGiveTheirRowsAndLines(t *testing.T) {
	const clean, row = "url,title\nhttp://a/,Menú €\n", "2:http://a/|Menú €"
	long := strings.Repeat("x", MaxRowBytes+1)
	for name, c := range map[string]struct{ file, want string }{
		"clean":               {clean, row},
		"byte-order mark":     {"\uFEFF" + clean, row},
		"Windows-1252":        {encode(charmap.Windows1252, clean), row},
		"UTF-16":              {encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), clean), row},
		"UTF-16, no mark":     {encode(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), clean), row},
		"late Windows-1252":   {"url,title\n" + strings.Repeat("\n", sampleBytes) + "http://a/,\xfa", fmt.Sprint(sampleBytes+2, ":http://a/|ú")},
		"line ends":           {"url;t\rhttp://a/;1\r\n\nhttp://b/;2", "2:http://a/|1 4:http://b/|2"},
		"title rows":          {"Links, all of them\n\nurl\tt\nhttp://a/\t1,2", "4:http://a/|1,2"},
		"Excel's hint":        {"sep=|\nurl|t\nhttp://a/|1", "3:http://a/|1"},
		"joined files":        {"url,t\nhttp://a/,1\nurl,t\nhttp://b/,2", "2:http://a/|1 4:http://b/|2"},
		"quotes":              {"url, t\n\"http://a/\", \"x\r\n\"\"y\"\"\"\nhttp://b/,2", "2:http://a/|x\n\"y\" 4:http://b/|2"},
		"stray quote":         {"url,t\nhttp://a/,\"x\nhttp://b/,\"y\" z\nhttp://c/,3", `2:http://a/|"x 3:http://b/|"y" z 4:http://c/|3`},
		"spilled row":         {"url,t\nhttp://a/?x=1,2,t\nhttp://b/,2,,", "2:failed 3:http://b/|2||"},
		"one column":          {"url\nhttp://a/?x=1,2", "2:http://a/?x=1,2"},
		"commas in a list":    {"http://a/@1.5,2.5,9z\nhttp://b/Paris,_Texas", "1:http://a/@1.5,2.5,9z 2:http://b/Paris,_Texas"},
		"perhaps a code":      {"http://a/x,tv", "1:warning 1:http://a/x|tv"},
		"oversized line":      {"url\n" + long + "\nhttp://b/", "2:failed 3:http://b/"},
		"JSON list":           {"[\n\"http://a/\",\n{\"url\": \"http://b/\", \"n\": 1e3},\n{},\n]", "2:http://a/ 3:1e3|http://b/ 4:"},
		"JSON wrapper":        {"{\"url\": \"http://api/\", \"data\": [\n{\"url\": \"http://a/\"}]}", "2:http://a/"},
		"broken JSON wrapper": {"{\"data\": [\n{\"url\": nothing},\n{\"url\": \"http://a/\"}],}", "2:failed 3:http://a/"},
		"JSON without a URL":  {`{"tags": []}`, "1:[]"},
		"large JSON wrapper":  {`{"data": [` + strings.Repeat(" ", MaxRowBytes) + `{"url": "http://a/"}], "next": "http://b/"}`, "1:http://a/"},
		"broken JSON lines":   {"{\"url\": \"http://a\n{\"url\": \"http://b/\"}\nnonsense\n{\"url\": \"" + long + "\"}\n{\"url\": \"http://c/\"}", "1:failed 2:http://b/ 3:failed 4:failed 5:http://c/"},
		"workbook": {workbookOf(`<row r="5"><c r="A5" t="inlineStr"><is><t>http://a/</t></is></c><c r="C5" t="s"><v>1</v></c>`+
			`<c r="D5"><f>1+0.1</f><v>1.1000000000000001</v></c><c r="E5" t="b"><v>1</v></c></row>`, 0), "5:http://a/||Menú|1.1|true"},
	} {
		if got, err := read(c.file, Options{}); got != c.want || err != nil {
			t.Errorf("%s: got %.200q and %v, want %q", name, got, err, c.want)
		}
	}
}

func TestUnreadableFilesAreRefusedWithTheCause(t *testing.T) {
	russian := encode(charmap.Windows1251, "url,t\nhttp://a/,Привет")
	for cause, file := range map[string]string{
		"is empty":                     " \n",
		"encoding: ":                   russian,
		"none of the columns":          "Kürzel;Ziel\na;http://a/",
		"no column of targets":         "a,b\n1,2",
		"line 1: the row is longer":    strings.Repeat("x", MaxRowBytes+1),
		"a value is longer":            `[{"url": "` + strings.Repeat("x", MaxRowBytes) + `"}]`,
		"ends too early":               `[{"url": "http://a/"},`,
		"nested too deeply":            strings.Repeat("[", 100),
		"unpacks to more than 256 MiB": workbookOf("", MaxWorkbookBytes),
		"has a row that is longer":     workbookOf("<row><c><v>"+strings.Repeat("1", 2*MaxRowBytes), 0),
		"damaged":                      workbookOf("<row><c t='s'><v>9</v></c></row>", 0),
		"old .xls":                     "\xd0\xcf\x11\xe0",
	} {
		if _, err := read(file, Options{}); link.CauseOf(err) != link.CauseInvalid || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %.200v, want a refusal with %q", err, cause)
		}
	}
	if got, err := read(russian, Options{Encoding: "windows-1251"}); got != "2:http://a/|Привет" {
		t.Errorf("with its encoding named: got %q and %v", got, err)
	}
}

func FuzzWorksheet(f *testing.F) {
	f.Add(`<row r="3"><c r="B3" t="s"><v>1</v></c><c><v>4.5E4</v></c></row>`)
	f.Fuzz(func(t *testing.T, rows string) {
		if _, err := read(workbookOf(rows, 0), Options{}); err != nil && link.CauseOf(err) != link.CauseInvalid {
			t.Errorf("not a refusal: %v", err)
		}
	})
}

package sheet

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"atajo/internal/core/errs"
)

// kindOf is the Options.KindOf of the tests.
func kindOf(name string) NameKind {
	switch Trim(name) {
	case "url":
		return URLName
	case "t", "title":
		return KnownName
	}
	return UnknownName
}

// readRows returns the rows of a file as "line:cell|cell", separated by spaces. A row with an error or a warning has
// the one cell "failed" or "warning".
func readRows(file string, o Options) (string, error) {
	o.KindOf = kindOf
	f, err := Open(strings.NewReader(file), int64(len(file)), o)
	if err != nil {
		return "", err
	}
	defer f.Close()
	var rows []string
	err = f.EachRow(func(row Row) error {
		switch {
		case row.Err != nil:
			row.Cells = []string{"failed"}
		case row.Warning != nil:
			row.Cells = []string{"warning"}
		}
		rows = append(rows, fmt.Sprintf("%d:%s", row.Line, strings.Join(row.Cells, "|")))
		return nil
	})
	return strings.Join(rows, " "), err
}

func encode(enc encoding.Encoding, text string) string {
	encoded, _ := enc.NewEncoder().String(text)
	return encoded
}

// polishFile returns a CSV file in Windows-1250, which is not valid UTF-8.
func polishFile() string { return encode(charmap.Windows1250, "url,t\nhttp://a/,łódź") }

// wantInvalid checks that err is an errs.Invalid error whose message contains the cause.
func wantInvalid(t *testing.T, err error, cause string) {
	t.Helper()
	if errs.KindOf(err) != errs.KindInvalid || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %.200v, want an errs.Invalid error with %q", err, cause)
	}
}

func TestEachTextFormatGivesItsRowsAndLineNumbers(t *testing.T) {
	const (
		clean    = "url,title\nhttp://a/,Menú €\n"
		cleanRow = "2:http://a/|Menú €"
	)
	tests := []struct{ name, file, want string }{
		{
			name: "clean",
			file: clean,
			want: cleanRow,
		},
		{
			name: "byte-order mark",
			file: "\uFEFF" + clean,
			want: cleanRow,
		},
		{
			name: "UTF-16",
			file: encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), clean),
			want: cleanRow,
		},
		{
			name: "line ends",
			file: "url;t\rhttp://a/;1\r\n\nhttp://b/;2",
			want: "2:http://a/|1 4:http://b/|2",
		},
		{
			name: "title rows",
			file: "Links, all of them\n\nurl\tt\nhttp://a/\t1,2",
			want: "4:http://a/|1,2",
		},
		{
			name: "Excel's hint",
			file: "sep=|\nurl|t\nhttp://a/|1",
			want: "3:http://a/|1",
		},
		{
			name: "concatenated files",
			file: "url,t\nhttp://a/,1\nurl,t\nhttp://b/,2",
			want: "2:http://a/|1 4:http://b/|2",
		},
		{
			name: "quotes",
			file: "url, t\n\"http://a/\", \"x\r\n\"\"y\"\"\"\nhttp://b/,2",
			want: "2:http://a/|x\n\"y\" 4:http://b/|2",
		},
		{
			name: "quote in a cell",
			file: "url,t\nhttp://b/,\"y\" z\nhttp://c/,3",
			want: `2:failed 3:http://c/|3`,
		},
		{
			name: "row wider than the header",
			file: "url,t\nhttp://a/?x=1,2,t\nhttp://b/,2,,",
			want: "2:failed 3:http://b/|2",
		},
		{
			name: "one column",
			file: "url\nhttp://a/?x=1,2",
			want: "2:http://a/?x=1,2",
		},
		{
			name: "commas in a list",
			file: "http://a/@1.5,2.5,9z\nhttp://b/Paris,_Texas",
			want: "1:http://a/@1.5,2.5,9z 2:http://b/Paris,_Texas",
		},
		{
			name: "comma that may precede a code",
			file: "http://a/x,tv",
			want: "1:warning 1:http://a/x|tv",
		},
		{
			name: "JSON list",
			file: "[\n\"http://a/\",\n{\"url\": \"http://b/\", \"n\": 1e3},\n{}\n]",
			want: "2:http://a/ 3:http://b/|1e3 4:|",
		},
		{
			name: "JSON wrapper",
			file: "{\"url\": \"http://api/\", \"data\": [\n{\"url\": \"http://a/\"}]}",
			want: "2:http://a/",
		},
		{
			name: "JSON without a URL",
			file: `{"tags": []}`,
			want: "1:[]",
		},
		{
			name: "JSON Lines",
			file: "{\"url\": \"http://a/\"}\r\n\r\n{\"url\": \"http://b/\"}",
			want: "1:http://a/ 3:http://b/",
		},
		{
			name: "JSON pairs",
			file: "{\"a\": \"http://a/\",\n\"url\": \"http://b/\"}",
			want: "1:a|http://a/ 2:url|http://b/",
		},
		{
			name: "redirects",
			file: "# old\n/a  http://a/ 301! # moved\n\n/b\thttp://b/",
			want: "2:/a|http://a/|301 4:/b|http://b/",
		},
		{
			name: "SQL",
			file: "INSERT INTO log VALUES ('x;');\nINSERT INTO `y_url` (`url`, keyword, title) VALUES\n" +
				"('http://a/','a','It''s \\'(x)\\';\\n'),\n('http://b/', 0x62, NULL), ('http://c/', 'c', NOW());",
			want: "3:a|http://a/|It's '(x)';\n||| 4:b|http://b/|||| 4:failed",
		},
	}
	for _, test := range tests {
		if got, err := readRows(test.file, Options{}); got != test.want || err != nil {
			t.Errorf("%s: got %.200q and %v, want %q", test.name, got, err, test.want)
		}
	}
}

func TestUnreadableFilesAreRejectedWithTheCause(t *testing.T) {
	utf16WithoutBOM := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	for cause, file := range map[string]string{
		"is empty":                        " \n",
		"line 2 is not valid UTF-8":       polishFile(),
		"line 1048578 is not valid UTF-8": "url,t\n" + strings.Repeat("\n", sampleBytes) + "http://a/,\xfa",
		"without a byte-order mark":       encode(utf16WithoutBOM, "url\nhttp://a/"),
		"line 2: a quote is not closed":   "url,t\nhttp://a/,\"x\nhttp://b/,y\n",
		"line 2: a quoted cell runs on":   "url,t\nhttp://a/,\"x\nhttp://b/,y\"\n",
		"line 2: the comma may be part":   "http://a/\nhttp://b/Paris,Texas\nhttp://c/",
		"line 1: a row is longer":         strings.Repeat("x", 2*MaxRowBytes),
		"line 2: a row is longer":         "[\n{\"url\": \"" + strings.Repeat("x", 2*MaxRowBytes) + `"}]`,
		"a comment or a code fence":       "```json\n[{\"url\": \"http://a/\"}]\n```",
		"ends too early":                  `[{"url": "http://a/"},`,
		"line 2: the JSON is broken":      "{\"url\": \"http://a/\"}\n{\"url\": nothing}\n",
		"no table of YOURLS":              "CREATE TABLE users (id int);",
		"cut off":                         "INSERT INTO url VALUES ('a','http://a/'",
		"old .xls":                        "\xd0\xcf\x11\xe0",
	} {
		_, err := readRows(file, Options{})
		wantInvalid(t, err, cause)
	}
}

func TestFileInANamedEncodingIsDecoded(t *testing.T) {
	const want = "2:http://a/|łódź"
	if got, err := readRows(polishFile(), Options{Encoding: "windows-1250"}); got != want {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

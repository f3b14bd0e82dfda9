package sheet

import (
	"fmt"
	"strings"
	"testing"

	"atajo/internal/core/errs"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func kindOf(name string) NameKind {
	switch Trim(name) {
	case "url":
		return URLName
	case "t", "title":
		return KnownName
	}
	return UnknownName
}

// read returns the rows as "line:cell|cell", with a space between them.
func read(file string, o Options) (string, error) {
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

func TestFilesAsPeopleSaveThemGiveTheirRowsAndLines(t *testing.T) {
	const clean, row = "url,title\nhttp://a/,Menú €\n", "2:http://a/|Menú €"
	for name, c := range map[string]struct{ file, want string }{
		"clean":              {clean, row},
		"byte-order mark":    {"\uFEFF" + clean, row},
		"UTF-16":             {encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), clean), row},
		"line ends":          {"url;t\rhttp://a/;1\r\n\nhttp://b/;2", "2:http://a/|1 4:http://b/|2"},
		"title rows":         {"Links, all of them\n\nurl\tt\nhttp://a/\t1,2", "4:http://a/|1,2"},
		"Excel's hint":       {"sep=|\nurl|t\nhttp://a/|1", "3:http://a/|1"},
		"joined files":       {"url,t\nhttp://a/,1\nurl,t\nhttp://b/,2", "2:http://a/|1 4:http://b/|2"},
		"quotes":             {"url, t\n\"http://a/\", \"x\r\n\"\"y\"\"\"\nhttp://b/,2", "2:http://a/|x\n\"y\" 4:http://b/|2"},
		"quote in a cell":    {"url,t\nhttp://b/,\"y\" z\nhttp://c/,3", `2:failed 3:http://c/|3`},
		"spilled row":        {"url,t\nhttp://a/?x=1,2,t\nhttp://b/,2,,", "2:failed 3:http://b/|2"},
		"one column":         {"url\nhttp://a/?x=1,2", "2:http://a/?x=1,2"},
		"commas in a list":   {"http://a/@1.5,2.5,9z\nhttp://b/Paris,_Texas", "1:http://a/@1.5,2.5,9z 2:http://b/Paris,_Texas"},
		"perhaps a code":     {"http://a/x,tv", "1:warning 1:http://a/x|tv"},
		"JSON list":          {"[\n\"http://a/\",\n{\"url\": \"http://b/\", \"n\": 1e3},\n{}\n]", "2:http://a/ 3:http://b/|1e3 4:|"},
		"JSON wrapper":       {"{\"url\": \"http://api/\", \"data\": [\n{\"url\": \"http://a/\"}]}", "2:http://a/"},
		"JSON without a URL": {`{"tags": []}`, "1:[]"},
		"JSON Lines":         {"{\"url\": \"http://a/\"}\r\n\r\n{\"url\": \"http://b/\"}", "1:http://a/ 3:http://b/"},
		"JSON pairs":         {"{\"a\": \"http://a/\",\n\"url\": \"http://b/\"}", "1:a|http://a/ 2:url|http://b/"},
		"redirects":          {"# old\n/a  http://a/ 301! # moved\n\n/b\thttp://b/", "2:/a|http://a/|301 4:/b|http://b/"},
		"SQL": {
			"INSERT INTO log VALUES ('x;');\nINSERT INTO `y_url` (`url`, keyword, title) VALUES\n" +
				"('http://a/','a','It''s \\'(x)\\';\\n'),\n('http://b/', 0x62, NULL), ('http://c/', 'c', NOW());",
			"3:a|http://a/|It's '(x)';\n||| 4:b|http://b/|||| 4:failed",
		},
	} {
		if got, err := read(c.file, Options{}); got != c.want || err != nil {
			t.Errorf("%s: got %.200q and %v, want %q", name, got, err, c.want)
		}
	}
}

func TestUnreadableFilesAreRefusedWithTheCause(t *testing.T) {
	polish := encode(charmap.Windows1250, "url,t\nhttp://a/,łódź")
	for cause, file := range map[string]string{
		"is empty":                        " \n",
		"line 2 is not valid UTF-8":       polish,
		"line 1048578 is not valid UTF-8": "url,t\n" + strings.Repeat("\n", sampleBytes) + "http://a/,\xfa",
		"without a byte-order mark":       encode(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "url\nhttp://a/"),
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
		if _, err := read(file, Options{}); errs.KindOf(err) != errs.KindInvalid || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %.200v, want a refusal with %q", err, cause)
		}
	}
	if got, err := read(polish, Options{Encoding: "windows-1250"}); got != "2:http://a/|łódź" {
		t.Errorf("with its encoding named: got %q and %v", got, err)
	}
}

package transfer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/service/transfer"
)

// importSummary imports a file into a new site, and summarizes the result in one line. To keep test cases short, "@"
// in the file stands for "https://".
//
// The summary lists each link as "code>target", with "?" for a generated code and without "https://", and then each
// failed row as "!line". If the import is rejected as a whole, the summary is the error's message.
func importSummary(t *testing.T, file string, options transfer.Options) string {
	t.Helper()
	s := newSite(t)
	report, err := s.tryImport(strings.ReplaceAll(file, "@", "https://"), options)
	if err != nil {
		wantEqual(t, "the export after a rejected import", s.exportAll(), "")
		return err.Error()
	}

	var parts []string
	for code, properties := range s.exportedLinks() {
		if properties["kind"] == "generated" {
			code = "?"
		}
		parts = append(parts, code+">"+strings.TrimPrefix(properties["url"].(string), "https://"))
	}
	slices.Sort(parts)
	for _, line := range lineNumbers(report.Errors) {
		parts = append(parts, fmt.Sprint("!", line))
	}
	return strings.Join(parts, " ")
}

func TestCodeAndTargetAreFoundInEveryShapeOfFile(t *testing.T) {
	for _, file := range []string{
		"Long URL;Tags;Domain;Short code;Title\nhttps://example.com/a;;;007;",
		"Bitlink,Custom Bitlink,Long URL,Clicks\nbit.ly/007,,https://example.com/a,0",
		"Short URL,Original URL,path\nhttps://s.example/007,https://example.com/a,7",
		"Destination (required),URL\nhttps://example.com/a,s.example/007",
		"slug,link\n\"=\"\"007\"\"\",https://example.com/a",
		"007\thttps://example.com/a",
		"URL (short),URL (long)\nhttps://s.example/007,https://example.com/a",
		"Link [original],Link [short]\nhttps://example.com/a,https://s.example/007",
		"code,alias,url\n,007,https://example.com/a",
		`[{"code": "007", "url": "https://example.com/a", "links": []}]`,
		`[{"code": "007", "url": "https://example.com/a", ` +
			`"links": [{"rel": "self", "href": "https://api.example/1"}]}]`,
		`{"shortUrls": {"data": [{"shortCode": "007", "longUrl": "https://example.com/a", ` +
			`"meta": {"validUntil": null}}], "pagination": {}}}`,
		`{"links": {"link_1": {"shorturl": "https://s.example/007", "url": "https://example.com/a"}}, ` +
			`"stats": {"total_links": "1"}}`,
		`[{"type": "header"}, {"type": "table", "data": [{"keyword": "007", "url": "https://example.com/a"}]}]`,
		`{"007": {"url": "https://example.com/a"}}`,
		`{"key": "007", "url": "https://example.com/a", "tags": [{"name": "x"}], ` +
			`"webhooks": [{"url": "https://example.com/hook"}]}`,
	} {
		s := newSite(t)
		wantEqual(t, file, countsOf(s.importFile(file)), counts{created: 1})
		wantEqual(t, file, s.exportedLinks()["007"]["url"], any("https://example.com/a"))
	}
}

func TestColumnsAreFoundByTheirWordsAndCells(t *testing.T) {
	for _, file := range []string{
		"shortLinkCode,url,imageURL\nfaq,@t.example/a,@t.example/i.png",
		"URL_SLUG,DESTINATION_URL\nfaq,@t.example/a",
		"Vanity URL,Final destination\n@s.example/faq,@t.example/a",
		"Redirect from,Redirect to\n/faq,@t.example/a",
		"old_path,new_url,code\n/faq,@t.example/a,301",
		"URL (old),URL (new)\n@s.example/faq,@t.example/a",
		"Source URL,Short URL\n@t.example/a,@s.example/faq",
		"slug,Where it goes,Logo\nfaq,@t.example/a,@t.example/i.png",
		"slug,url,source,country code\nfaq,@t.example/a,newsletter,DE",
		"short,url\nfaq,@t.example/a",
		"link,url\nfaq,@t.example/a",
		"faq,@t.example/a,Questions",
		"/faq,@t.example/a,301",
		"s.example/faq,@t.example/a",
		"@s.example/faq,@t.example/a,302,true",
		`[["faq", "@t.example/a"]]`,
		`[{"key": "faq", "value": "@t.example/a"}]`,
		`[{"key": "faq", "value": {"url": "@t.example/a"}}]`,
		`{"faq": {"slug": "faq", "url": "@t.example/a"}}`,
		`[{"slug": "faq", "url": "@t.example/a", "links": [{"url": "@t.example/b", "title": "B", "tags": "x"}]}]`,
		`{"links": {"faq": "@t.example/a"}}`,
		`{"redirects": [{"source": "/faq", "destination": "@t.example/a", "permanent": true}]}`,
		`{"Short": "faq", "Long": "@t.example/a{{if .Path}}/{{.Path}}{{end}}", "Owner": "ops"}`,
		`{"$schema": "@t.example/schema", "faq": "@t.example/a"}`,
		`[{"from": ["faq"], "to": "@t.example/a"}]`,
		"/faq/*  @t.example/a  301!",
		"INSERT INTO \"my_url\" (\"url\", \"keyword\") VALUES ('@t.example/a', 'faq');",
	} {
		wantEqual(t, file, importSummary(t, file, transfer.Options{}), "faq>t.example/a")
	}
}

func TestAmbiguousLayoutIsRejectedWithAnOverrideThatResolvesIt(t *testing.T) {
	tests := []struct{ file, override, want string }{
		{"code,alias,url\na,b,@t.example/", "code=alias", "b>t.example/"},
		{"Atajo,URL\nfaq,@t.example/", "code=Atajo", "faq>t.example/"},
		{"name,url\nwiki,@t.example/", "code=name", "wiki>t.example/"},
		{"name,url\nwiki,@t.example/", "title=name", "?>t.example/"},
		{"url,source\n@t.example/,newsletter", "ignore=source", "?>t.example/"},
		{"id,url\n58213,@t.example/", "code=id", "58213>t.example/"},
		{"Kürzel;Ziel\nfaq;@t.example/", "code=Kürzel", "faq>t.example/"},
		{"page,url,code\n/faq,@t.example/,301", "status=code", "code=page"},
		{"slug,short url,url\nlong,@s.example/x7,@t.example/", "code=slug", "long>t.example/"},
		{"Original URL,New URL\n@s.example/a,@t.example/b", "target=New URL", "a>t.example/b"},
		{"A,B\n@s.example/a,@t.example/b", "target=B", "?>t.example/b"},
		{"@t.example/b,@s.example/a", "code=2", "a>t.example/b"},
		{"1,faq,@t.example/", "code=2", "faq>t.example/"},
		{"@t.example/\t120", "ignore=2", "?>t.example/"},
		{`{"7k2p": {"slug": "garlic", "url": "@t.example/"}}`, "code=member name", "7k2p>t.example/"},
	}
	for _, test := range tests {
		wantContains(t, importSummary(t, test.file, transfer.Options{}), "column: ", test.override)
		wantContains(t, importSummary(t, test.file, transfer.Options{Columns: []string{test.override}}), test.want)
	}
}

func TestInvalidColumnOverridesAreRejected(t *testing.T) {
	for overrides, want := range map[string]string{
		"code":              "FIELD=NAME",
		"colour=a":          "is not a field",
		"code=b":            `no column "b"; the columns are a, url`,
		"code=3":            `no column "3"`,
		"code=a title=a":    "both code and title",
		"code=a ignore=url": "which column holds the targets",
	} {
		options := transfer.Options{Columns: strings.Fields(overrides)}
		wantContains(t, importSummary(t, "a,url\nx,@t.example/", options), want)
	}
}

func TestLinksBehaveAsTheyDidAtTheirSource(t *testing.T) {
	const (
		dub        = "Short link,Destination URL,Clicks\nhttps://d.example/Sale,https://t.example/,0\n"
		shortIO    = "shortURL,originalURL,path\ns.example/Sale,https://t.example/,Sale"
		shlinkCSV  = "Long URL,Tags,Domain,Short code,Title\nhttps://t.example/,,,Sale,"
		shlinkJSON = `[{"shortCode": "Sale", "longUrl": "https://t.example/", "dateCreated": null, ` +
			`"forwardQuery": false}]`
		plainCSV = "code,url\nSale,https://t.example/"
	)
	tests := []struct {
		name, file       string
		anyCase          *bool
		wantSource       string
		wantKind         link.Kind
		wantForwardQuery bool
	}{
		{"Dub", dub, nil, "dub", link.Alias, true},
		{"Dub, with AnyCase off", dub, new(false), "dub", link.Imported, true},
		{
			"Dub, with codes that differ only in case", dub + "https://d.example/sale,https://t.example/2,0",
			nil, "dub", link.Imported, true,
		},
		{"Short.io", shortIO, nil, "short.io", link.Alias, false},
		{"Shlink", shlinkCSV, nil, "shlink", link.Imported, true},
		{"Shlink, with forwardQuery off", shlinkJSON, nil, "shlink", link.Imported, false},
		{"plain CSV", plainCSV, nil, "csv", link.Imported, false},
		{"plain CSV, with AnyCase on", plainCSV, new(true), "csv", link.Alias, false},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s := newSite(t)
			report := s.importWith(test.file, transfer.Options{AnyCase: test.anyCase})
			l := s.getLink("Sale")
			wantEqual(t, "source", report.Source, test.wantSource)
			wantEqual(t, "kind", l.Kind, test.wantKind)
			wantEqual(t, "forwardQuery", l.Opts().ForwardQuery, test.wantForwardQuery)
		})
	}

	t.Run("an existing case-sensitive link counts as the same link", func(t *testing.T) {
		s := newSite(t)
		s.importFile(plainCSV)
		wantEqual(t, "counts", countsOf(s.importFile(dub)), counts{unchanged: 1})
	})
}

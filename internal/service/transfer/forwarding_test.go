package transfer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/service"
	"atajo/internal/service/links"
	"atajo/internal/service/transfer"
	"atajo/internal/testutil/dbtest"
)

// redirectSummary describes each link by its code, its target, "*" if it forwards paths and its status if it has one.
func (s *site) redirectSummary() string {
	var parts []string
	for code, properties := range s.exportedLinks() {
		part := code + ">" + strings.TrimPrefix(properties["url"].(string), "https://")
		if properties["forwardPath"] == true {
			part += " *"
		}
		if status, ok := properties["redirectStatus"]; ok {
			part += fmt.Sprint(" ", status)
		}
		parts = append(parts, part)
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}

func TestRedirectRulesKeepTheirPathsAndStatuses(t *testing.T) {
	tests := []struct {
		file, want string
		notes      []string
	}{
		{
			"/a/* @t.example/x/:splat 301!\n/b/* @t.example/?q=:splat&x=1 308\n/c/* @t.example/c\n" +
				"/d @t.example/d 303\n/e/* @t.example:splat\n/f /a 307",
			"a>t.example/x/{path} * 301, b>t.example/?q={path}&x=1 * 308, c>t.example/c, d>t.example/d, " +
				"f>t.example/x/ 307",
			[]string{"only /c comes in", "in place of 303", "{path} in or before its host"},
		},
		{
			"/a @t.example/a 301\n/a/* @t.example/a/:splat\n/b/* @t.example/?q=:splat\n/b/ @t.example/?q=\n" +
				"/c/* @t.example/v2/:splat\n/c @t.example/start\n/d/* @t.example/d\n/d @t.example/d\n" +
				"/e/* @t.example/e/:splat 410\n/e @t.example/e",
			"a>t.example/a * 301, b>t.example/?q={path} *, c>t.example/start, d>t.example/d, e>t.example/e",
			[]string{"merged with the rule for /b", "/c has a rule of its own", "only /d comes in", "/e has a rule"},
		},
		{
			"s.example/a/,@t.example/a/,308,TRUE,FALSE,TRUE,TRUE\ns.example/b,@t.example/b,,,true,true,false\n" +
				"s.example/c,@t.example/c,301,,,,TRUE,\ns.example/d,@t.example/d",
			"a>t.example/a/ * 308, b>t.example/b, c>t.example/c 301, d>t.example/d",
			[]string{"only /b comes in", "subdomains"},
		},
		{
			"source,target,regex,code,status\n/a,@t.example/a,0,301,active\n/b,@t.example/b,0,302,active",
			"a>t.example/a 301, b>t.example/b", nil,
		},
		{
			`{"code": "a", "url": "@t.example/{path}", "status": "active", "forwardPath": true, "redirectStatus": 307}`,
			"a>t.example/{path} * 307", nil,
		},
	}
	for _, test := range tests {
		s := newSite(t)
		file := strings.ReplaceAll(test.file, "@", "https://")
		report := s.importFile(file)
		wantEqual(t, test.file, s.redirectSummary(), test.want)
		wantContains(t, messages(report.Warnings)+messages(report.Errors), test.notes...)
		wantEqual(t, "a second import", countsOf(s.importFile(file)), counts{0, report.Created, report.Failed})
	}
}

func TestGolinkTemplateIsForwardedOnlyIfALinkCanDoTheSame(t *testing.T) {
	const noForwarding = "forwards no path"
	tests := []struct{ long, want, note string }{
		{"t.example/a", "t.example/a *", ""},
		{"t.example/{{ .Path }}/x", "t.example/{path}/x *", ""},
		{"t.example/?q={{QueryEscape .Path}}", "t.example/?q={path} *", ""},
		{"t.example/?q={{.Path | urlquery}}", "t.example/?q={path} *", ""},
		{"t.example{{with .Path}}/{{.}}{{end}}", "t.example *", ""},
		{"t.example/{{if .Path}}search?q={{.Path}}{{else}}home{{end}}", "t.example/home", noForwarding},
		{"t.example/{{ToLower .Path}}", "t.example/", noForwarding},
		{"t.example/{{if .Path}}{{.User}}{{end}}", "t.example/", noForwarding},
		{"t.example/{{.Now.Year}}", "", "needs more than the path"},
		{"t.example/{{range 1000000000000}}{{end}}", "", "needs more than the path"},
		{"t.example/{{.Path", "", "needs more than the path"},
		{"{{.Path}}.t.example/", "", "{path} in or before its host"},
	}
	s := newSite(t)
	for i, test := range tests {
		code := fmt.Sprint("go", i)
		report := s.importFile(fmt.Sprintf(`{"Short": %q, "Long": "https://%s", "Owner": "ops"}`, code, test.long))
		notes := messages(report.Warnings) + messages(report.Errors)
		wantContains(t, notes, test.note)
		wantEqual(t, test.long+" has a note", notes != "", test.note != "")
		wantEqual(t, test.long+" fails", report.Failed > 0, test.want == "")
		if test.want != "" {
			wantContains(t, s.redirectSummary()+",", code+">"+test.want+",")
		}
	}
}

func TestRowsAreRecognisedThatWereImportedWithoutTheirPathOrStatus(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "blog", links.Fields{URL: new("https://blog.example/")})
	report := s.importFile("/blog/* https://blog.example/:splat 301")
	wantEqual(t, "a wildcard rule", countsOf(report), counts{unchanged: 1})
	wantContains(t, messages(report.Warnings), "without this row's options")

	s.importFile("url,code\nhttps://t.example/%7Bpath%7D,\nhttps://t.example/%7Bpath%7D,braces")
	report = s.importFile("url,code,status,forward path\n" +
		"https://t.example/{path},,301,true\nhttps://t.example/{path},braces,,")
	wantEqual(t, "rows with {path}", countsOf(report), counts{unchanged: 2})
}

func TestTargetsOfAppsAreImportedOnlyIfTheirSchemeIsAllowed(t *testing.T) {
	allow := func(c *service.Config) { c.AllowSchemes = link.Schemes{"mailto", "myapp"} }
	var s *site
	for _, file := range []string{
		"code,url\na,mailto:ana@example.com\nb,myapp://item/1",
		"a,mailto:ana@example.com\nb,myapp://item/1",
		"https://s.example/a,mailto:ana@example.com,302\nhttps://s.example/b,myapp://item/1,302",
		"/a mailto:ana@example.com\n/b myapp://item/1 302",
		`{"a": "mailto:ana@example.com", "b": "myapp://item/1"}`,
	} {
		s = newSiteOn(t, dbtest.Open(t), allow)
		s.importFile(file)
		wantEqual(t, file, s.redirectSummary(), "a>mailto:ana@example.com, b>myapp://item/1")
	}

	export := s.export(s.Admin, transfer.CSV)
	report := newSite(t).importFile(export)
	wantEqual(t, "without the flag", countsOf(report), counts{failed: 2})
	wantContains(t, messages(report.Errors), "--allow-schemes")
	wantEqual(t, "with the flag", countsOf(newSiteOn(t, dbtest.Open(t), allow).importFile(export)), counts{created: 2})
}

package e2e

import (
	"io"
	"mime/multipart"
	"net/url"
	"strings"
	"testing"
)

// upload sends the import form, as a browser does.
func (s surfer) upload(file string, input typed) reply {
	t := s.node.t
	t.Helper()
	var body strings.Builder
	form := multipart.NewWriter(&body)
	must(t, form.WriteField("token", s.token()))
	for name, value := range input {
		must(t, form.WriteField(name, value))
	}
	part, err := form.CreateFormFile("file", "links.csv")
	must(t, err)
	_, err = io.WriteString(part, file)
	must(t, err)
	must(t, form.Close())

	cookie := s.jar.Cookies(&url.URL{Scheme: "http", Host: s.node.address, Path: "/-/"})[0]
	return s.with("Cookie", cookie.String()).with("Content-Type", form.FormDataContentType()).post("/-/transfer", body.String())
}

func TestDashboardImportsForAdminsAndExports(t *testing.T) {
	t.Parallel()
	n := start(t)
	s := n.firstAdmin()
	member := s.invite("ana")
	s.open("/-/") // uses up the notice, which leaves one cookie
	member.open("/-/")
	const file = "code,url,created\nsale," + target + ",03/04/2024\nbad,<b>nowhere</b>,\n"
	dayFirst := typed{"dateOrder": "day-first"}

	member.upload(file, dayFirst).is(403)
	contains(t, "the refusal", s.upload(file, typed{"dateOrder": ""}).is(422).body, `id="dateOrder-note" class="error"`)
	contains(t, "the trial", s.upload(file, typed{"dateOrder": "day-first", "dryRun": ""}).is(200).body, "nothing was changed")
	equal(t, "the links so far", len(n.admin.codes("")), 0)

	large := file + strings.Repeat("\n", 1<<20) // more than others may send
	contains(t, "the report", s.upload(large, dayFirst).is(200).body, "Imported", "Line 3", "&lt;b&gt;nowhere")
	n.visit("sale").leadsTo(target)
	contains(t, "the export", s.ask("GET", "/-/export?format=csv", nil).is(200).body, "\uFEFFcode,", "sale,", "2024-04-03")
}

func TestDashboardTrialIsCorrectedAndImportedWithoutASecondUpload(t *testing.T) {
	t.Parallel()
	n := start(t)
	s := n.firstAdmin()
	s.open("/-/")
	const file = "Skr\xf3t,url\n\xb3\xf3d\x9f,example.com/a\n" // "Skrót" and "łódź" in Windows-1250
	refusal := s.upload(file, typed{"dryRun": "", "encoding": ""}).is(422).body
	contains(t, "the refusal", refusal, `id="encoding-note" class="error"`, "not valid UTF-8")

	form := url.Values{"token": {s.token()}, "upload": {firstGroup(`name="upload" value="(\w+)"`, refusal)}, "dryRun": {""}}
	form.Set("encoding", "windows-1250")
	s.load("POST", "/-/transfer", form).has(422).says("Skrót", "may hold the codes")
	form["column"] = []string{"code=Skrót", ""}
	trial := s.load("POST", "/-/transfer", form).ok().says("nothing was changed", "łódź", "Automatic: target", "Add https://")
	equal(t, "the choice", trial.value("column"), "code=Skrót")
	equal(t, "the links so far", len(n.admin.codes("")), 0)

	trial.press("Import now", typed{"addHttps": "on"}).ok().says("Imported")
	n.visit(url.PathEscape("łódź")).leadsTo("https://example.com/a")
	s.load("POST", "/-/transfer", form).has(422).says("choose the file again")
}

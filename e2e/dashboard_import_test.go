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
	contains(t, "the export", s.ask("GET", "/-/export?format=csv", nil).is(200).body, "sale,", "2024-04-03")
}

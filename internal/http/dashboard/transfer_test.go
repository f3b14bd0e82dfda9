package dashboard

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service"
	"atajo/internal/service/transfer"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

// upload submits the import form, with a file that has the given content.
func (b browser) upload(content string, entered inputs) response {
	b.site.t.Helper()
	values := url.Values{"token": {b.csrfToken()}, "file": {content}}
	for name, value := range entered {
		values.Set(name, value)
	}
	return b.do(b.newUpload(transferPath, values))
}

// newUpload returns the request that submits a form with a file. The value "file" is the content of links.csv.
func (b browser) newUpload(address string, values url.Values) *http.Request {
	t := b.site.t
	t.Helper()
	var body bytes.Buffer
	parts := multipart.NewWriter(&body)
	for name := range values {
		if name != "file" {
			servicetest.Check(t, parts.WriteField(name, values.Get(name)))
		}
	}
	file, err := parts.CreateFormFile("file", "links.csv")
	servicetest.Check(t, err)
	_, err = io.WriteString(file, values.Get("file"))
	servicetest.Check(t, err)
	servicetest.Check(t, parts.Close())

	request := b.newRequest("POST", address, &body)
	request.Header.Set("Content-Type", parts.FormDataContentType())
	return request
}

func TestAdminImportsAFileAndExportsItsLinks(t *testing.T) {
	const file = "code,url,created\nsale," + target + ",03/04/2024\nbad,<b>nowhere</b>,\n"
	s := newSite(t)
	b := s.browserOf(s.Admin)
	dayFirst := inputs{"dateOrder": "day-first"}

	b.post("/-/transfer", url.Values{"token": {b.csrfToken()}}).expect(422).expectText("choose a file")
	rejected := b.upload(file, inputs{"dateOrder": ""}).expect(422)
	equal(t, "the errors beside the date order", len(rejected.texts("#dateOrder-note.error")), 1)
	b.upload(file, inputs{"dateOrder": "day-first", "dryRun": ""}).expect(200).expectText("nothing was changed")
	equal(t, "the links so far", s.codes(), nil)

	b.upload(file, dayFirst).expect(200).expectText("Imported links.csv", "Line 3", "<b>nowhere")
	equal(t, "the imported target", s.link("sale").URL, target)
	contains(t, "the export", b.get("/-/export?format=csv").expect(200).body, "\uFEFFcode,", "sale,", "2024-04-03")
}

func TestDryRunIsCorrectedAndImportedWithoutASecondUpload(t *testing.T) {
	const file = "Skr\xf3t,url\n\xb3\xf3d\x9f,example.com/a\n" // "Skrót" and "łódź" in Windows-1250.
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := newSiteOn(t, db)
		b := s.browserOf(s.Admin)
		rejected := b.upload(file, inputs{"dryRun": "", "encoding": ""}).expect(422)
		contains(t, "the error", rejected.text("#encoding-note.error"), "not valid UTF-8")

		values := url.Values{
			"token":    {b.csrfToken()},
			"upload":   {rejected.value("upload")},
			"dryRun":   {""},
			"encoding": {"windows-1250"},
		}
		b.post("/-/transfer", values).expect(422).expectText("Skrót", "may hold the codes")
		values["column"] = []string{"code=Skrót", ""}
		dryRun := b.post("/-/transfer", values).expect(200).
			expectText("nothing was changed", "łódź", "Unattended: target", "Add https://")
		equal(t, "the choice", dryRun.value("column"), "code=Skrót")
		equal(t, "the links so far", s.codes(), nil)

		dryRun.submit("Import now", inputs{"addHttps": "on"}).expect(200).expectText("Imported")
		equal(t, "the imported target", s.link("łódź").URL, "https://example.com/a")
		b.post("/-/transfer", values).expect(422).expectText("choose the file again")
	})
}

func TestEditorImportsIntoTheSelectedTeamAndAViewerOnlyExports(t *testing.T) {
	const (
		file = "code,url\nsale," + target + "\n"
		path = "/-/transfer?owner=PRINT"
	)
	s := newSite(t)
	team := s.AddTeam("print")
	editor := s.browserOf(s.Join(s.AddMember("ana"), team, auth.TeamEditor))
	viewer := s.browserOf(s.Join(s.AddMember("ben"), team, auth.TeamViewer))
	outsider := s.browserOf(s.AddMember("eve"))

	viewer.upload(file, inputs{"owner": "print"}).expect(403).expectText("needs the role editor")
	outsider.upload(file, inputs{"owner": "print"}).expect(403)
	outsider.get(path).expect(404)
	outsider.get("/-/export?format=csv&owner=print").expect(404)
	equal(t, "the links so far", s.codes(), nil)

	equal(t, "the chosen owner", editor.open(path).value("owner"), "print")
	dryRun := editor.newUpload(transferPath, url.Values{"token": {editor.csrfToken()}, "file": {file}, "dryRun": {""}})
	dryRun.URL.RawQuery = "owner=print"
	imported := editor.do(dryRun).submit("Import now", nil).expectText("Imported links.csv")
	equal(t, "the owner", s.link("sale").OwnerName, "print")
	equal(t, "the owner of the next import", imported.value("owner"), "print")
	imported.follow("Show the links").expectText("sale")

	page := viewer.open(path)
	equal(t, "what a viewer is offered", page.texts("main .card a, main .card button"), []string{"JSON Lines", "CSV"})
	contains(t, "the export", page.follow("CSV").body, "sale,")
}

func TestImportAtTheRateLimitKeepsTheFileForTheRest(t *testing.T) {
	const file = "code,url\none," + target + "\ntwo," + target + "\n"
	s := newSite(t, func(c *service.Config) { c.UserRate = ratelimit.Rate{N: 1, Per: time.Hour} })
	partial := s.browserOf(s.AddMember("ana")).upload(file, nil).expect(200).expectText("1 of the rows")
	equal(t, "the links", s.codes(), []string{"one"})
	partial.submit("Import now", nil).expect(429).expectText("1/h", "Import now")
}

func TestOnlyAUsersImportMayHaveALargeBody(t *testing.T) {
	s := newSite(t)
	admin := s.browserOf(s.Admin)
	for _, c := range []struct {
		who          string
		browser      browser
		method, path string
		want         int
	}{
		{"an admin", admin, "POST", "/-/transfer", transfer.MaxUploadBytes},
		{"an admin", admin, "GET", "/-/transfer", 0},
		{"an admin", admin, "POST", "/-/", 0},
		{"a member", s.browserOf(s.AddMember("ana")), "POST", "/-/transfer", transfer.MaxUploadBytes},
		{"an anonymous user", s.newBrowser(), "POST", "/-/transfer", 0},
	} {
		limit, err := s.dashboard.BodyLimit(c.browser.newRequest(c.method, c.path, nil))
		servicetest.Check(t, err)
		equal(t, c.method+" "+c.path+" by "+c.who, limit.Bytes, c.want)
	}
}

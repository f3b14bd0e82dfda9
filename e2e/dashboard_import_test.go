package e2e

import (
	"io"
	"mime/multipart"
	"net/url"
	"strings"
	"testing"
)

// upload submits the import form as multipart data. The browser must have no cookie but its session's.
func (b htmlBrowser) upload(file string, input formInput) response {
	t := b.node.t
	t.Helper()
	var body strings.Builder
	form := multipart.NewWriter(&body)
	must(t, form.WriteField("token", b.csrfToken()))
	for name, value := range input {
		must(t, form.WriteField(name, value))
	}
	part, err := form.CreateFormFile("file", "links.csv")
	must(t, err)
	_, err = io.WriteString(part, file)
	must(t, err)
	must(t, form.Close())

	cookie := b.jar.Cookies(&url.URL{Scheme: "http", Host: b.node.address, Path: "/-/"})[0]
	c := b.client.with("Cookie", cookie.String()).with("Content-Type", form.FormDataContentType())
	return c.post("/-/transfer", body.String())
}

func TestDashboardImportsForAdminsAndExports(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	browser := n.setUpAdmin()
	member := browser.invite("ana")
	// Showing the pending notice deletes its cookie, as upload requires.
	browser.open("/-/")
	member.open("/-/")
	const file = "code,url,created\nsale," + target + ",03/04/2024\nbad,<b>nowhere</b>,\n"
	dayFirst := formInput{"dateOrder": "day-first"}

	member.upload(file, dayFirst).expect(403)
	errorPage := browser.upload(file, formInput{"dateOrder": ""}).expect(422)
	contains(t, "the error", errorPage.body, `id="dateOrder-note" class="error"`)
	dryRun := browser.upload(file, formInput{"dateOrder": "day-first", "dryRun": ""}).expect(200)
	contains(t, "the dry run", dryRun.body, "nothing was changed")
	equal(t, "the links so far", len(n.admin.listCodes("")), 0)

	large := file + strings.Repeat("\n", 1<<20) // This exceeds the body limit of other requests.
	contains(t, "the report", browser.upload(large, dayFirst).expect(200).body,
		"Imported", "Line 3", "&lt;b&gt;nowhere")
	n.visit("sale").expectRedirect(target)
	contains(t, "the export",
		browser.request("GET", "/-/export?format=csv", nil).expect(200).body, "\uFEFFcode,", "sale,", "2024-04-03")
}

func TestDashboardDryRunIsCorrectedAndImportedWithoutASecondUpload(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	browser := n.setUpAdmin()
	browser.open("/-/")
	const file = "Skr\xf3t,url\n\xb3\xf3d\x9f,example.com/a\n" // "Skrót" and "łódź" in Windows-1250
	errorPage := browser.upload(file, formInput{"dryRun": "", "encoding": ""}).expect(422).body
	contains(t, "the error", errorPage, `id="encoding-note" class="error"`, "not valid UTF-8")

	uploadID := firstGroup(`name="upload" value="(\w+)"`, errorPage)
	form := url.Values{"token": {browser.csrfToken()}, "upload": {uploadID}, "dryRun": {""}}
	form.Set("encoding", "windows-1250")
	browser.load("POST", "/-/transfer", form).expect(422).expectText("Skrót", "may hold the codes")
	form["column"] = []string{"code=Skrót", ""}
	dryRun := browser.load("POST", "/-/transfer", form).expectOK().
		expectText("nothing was changed", "łódź", "Automatic: target", "Add https://")
	equal(t, "the choice", dryRun.inputValue("column"), "code=Skrót")
	equal(t, "the links so far", len(n.admin.listCodes("")), 0)

	dryRun.submit("Import now", formInput{"addHttps": "on"}).expectOK().expectText("Imported")
	n.visit(url.PathEscape("łódź")).expectRedirect("https://example.com/a")
	browser.load("POST", "/-/transfer", form).expect(422).expectText("choose the file again")
}

package api_test

import (
	"image/png"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service"
	"atajo/internal/service/links"
	"atajo/internal/service/transfer"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

func TestQRCodeHasTheSizeThatWasAskedFor(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	short := linkPath(s.admin.create(nil).Code) + "/qr"
	long := linkPath(s.admin.create(object{"alias": "Café/" + strings.Repeat("日本🎉", 41)}).Code) + "/qr"
	r := s.admin.Get(short + "?size=333").Expect(200)
	apitest.Equal(t, "the type", r.Header.Get("Content-Type"), "image/png")
	picture, err := png.DecodeConfig(strings.NewReader(r.Body))
	servicetest.Check(t, err)
	apitest.Equal(t, "the size", []int{picture.Width, picture.Height}, []int{333, 333})

	s.admin.Get(short+"?size=100000").ExpectProblem(422, "size")
	s.admin.Get(short+"?format=gif").ExpectProblem(422, "format")
	s.admin.Get(long+"?size=64").ExpectProblem(422, "size", "or more")
	s.newMember("ana").Get(short).ExpectProblem(404)
}

func TestStatisticsComeAsJSONOrCSV(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	apitest.AddClicks(t, s.Site, s.AddLink(s.Admin, "sale", links.Fields{}), 2, 1)
	for path, hasTopLinks := range map[string]bool{"/api/links/sale/stats": false, "/api/stats": true} {
		r := s.admin.Get(path).Expect(200, `"clicks":3,"bots":1`, `"botNames":[{"name":"curl","clicks":1}]`)
		r.ExpectHeader("Content-Type", "application/json")
		apitest.Equal(t, path+" has top links", strings.Contains(r.Body, `"links":[{"code":"sale"`), hasTopLinks)

		s.admin.Get(path+"?format=csv").Expect(200, "curl,1").
			ExpectHeader("Content-Type", "text/csv; charset=utf-8").
			ExpectHeader("Content-Disposition", `attachment; filename="statistics.csv"`)
	}
}

func TestImportTakesItsOptionsFromTheQueryAndExportReturnsTheLinks(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	s.newMember("ana")
	const (
		file = "Left,Right\nsale,shop.example/sale\n"
		path = "/api/import?column=code=Left&column=url=Right&addHttps=true&owner=ana"
	)
	s.admin.Post(path+"&dryRun=true", file).Expect(200)
	apitest.Equal(t, "the links after a dry run", s.admin.listCodes(""), nil)

	s.admin.Post(path, file).Expect(200)
	imported := s.admin.getLink("sale")
	apitest.Equal(t, "the target and the owner", []string{imported.URL, imported.Owner}, []string{target, "ana"})

	s.admin.Get("/api/export").Expect(200, `"url":"`+target+`"`).
		ExpectHeader("Content-Type", transfer.JSONLines.ContentType())
	s.admin.Get("/api/export?format=csv").Expect(200, ","+target+",")
}

func TestEditorImportsWithinTheRateLimitAndAViewerExports(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t, func(c *service.Config) { c.UserRate = ratelimit.Rate{N: 1, Per: time.Hour} }))
	team := s.AddTeam("print")
	join := func(name string, role auth.TeamRole) client {
		return s.clientFor(s.Join(s.AddMember(name), team, role), auth.ScopeWrite)
	}
	editor := join("ana", auth.TeamEditor)
	viewer := join("ben", auth.TeamViewer)
	const (
		file = "code,url\none," + target + "\ntwo," + target + "\n"
		path = "/api/import?owner=print"
	)

	viewer.Post(path, file).ExpectProblem(403, "editor")
	editor.Post(path, file).Expect(200, `"created":1`, `"failed":1`, `"rateLimited":1`, `"retryAfter":`)
	refused := editor.Post(path, file).ExpectProblem(429, "1/h")
	apitest.Equal(t, "there is a Retry-After", refused.Header.Get("Retry-After") != "", true)

	viewer.Get("/api/export?owner=print").Expect(200, `"code":"one"`, `"createdBy":"ana"`)
	outsider := s.newMember("eve")
	unknown := outsider.Get("/api/export?owner=other").ExpectProblem(404).Body
	apitest.Equal(t, "the answer for the team", outsider.Get("/api/export?owner=print").Body,
		strings.ReplaceAll(unknown, "other", "print"))
}

package api_test

import (
	"maps"
	"regexp"
	"strings"
	"testing"
	"time"

	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

func TestCreatedLinkHasTheDocumentedShape(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		before := time.Now().Truncate(time.Second)
		created := s.admin.Post("/api/links", object{"url": target, "alias": nil}).Expect(201)
		apitest.Contains(t, "the response", created.Body,
			`"tags":[]`, `"expiresAt":null`, `"title":""`, `"disabled":false`, `"clicks":0`, `"shortUrl":`)

		l := apitest.Decode[link](created)
		if !regexp.MustCompile(`^[0-9A-Za-z]{7}$`).MatchString(l.Code) {
			t.Errorf("the code is %q", l.Code)
		}
		if l.CreatedAt.Before(before) || l.CreatedAt.After(time.Now()) {
			t.Errorf("createdAt is %v", l.CreatedAt)
		}
		apitest.Equal(t, "the link", l, link{
			Code:      l.Code,
			ShortURL:  "https://" + servicetest.Domain + "/" + l.Code,
			URL:       target,
			Domain:    servicetest.Domain,
			Owner:     "admin",
			Status:    "active",
			Tags:      []string{},
			CreatedAt: l.CreatedAt,
		})
		apitest.Equal(t, "the link when read", s.admin.getLink(l.Code), l)
		if s.admin.create(nil).Code == l.Code {
			t.Error("a second link to the target got the same code")
		}
	})
}

func TestBadTargetIsRejectedOnCreateEditAndBatch(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	const maxTargetBytes = 32768
	tooLong := target + strings.Repeat("a", maxTargetBytes+1-len(target))
	l := s.admin.create(nil)
	for _, bad := range []string{
		"", "shop.example", "javascript:alert(1)", "https://", "https://ana:secret@shop.example/",
		"https://shop.example/a\r\nb", tooLong,
		"https://go.example/abc", "HTTPS://GO.example:443",
	} {
		s.admin.Post("/api/links", object{"url": bad}).ExpectProblem(422, "url")
		s.admin.Patch(linkPath(l.Code), object{"url": bad}).ExpectProblem(422, "url")
		if s.admin.batch(object{"url": bad})[0].Error == nil {
			t.Errorf("a batch took %.80q", bad)
		}
	}
	apitest.Equal(t, "the links", s.admin.listCodes(""), []string{l.Code})
	apitest.Equal(t, "the target", s.admin.getLink(l.Code).URL, target)

	s.admin.create(object{"url": "https://go.example:8443/another-port"})
	s.admin.create(object{"url": "https://www.go.example/another-host"})
}

func TestBadAliasIsRejectedAndNeverAltered(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	for _, alias := range []string{
		"", " sale", "two words", "a?b", "a#b", "50%", "a+b", "a\\b", "a\x00b", "a\u200bb", strings.Repeat("a", 129),
		"/a", "a/", "a//b", "a.", ".", "..", "a/../b",
		"api", "API", "api/x", "rest", "-", "-/x", ".well-known/x", "robots.txt", "favicon.ico", "yourls-api.php",
	} {
		s.admin.Post("/api/links", object{"url": target, "alias": alias}).ExpectProblem(422, "alias")
	}
	apitest.Equal(t, "the links", s.admin.listCodes(""), nil)
}

func TestBatchReportsEachLinkInOrder(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		var statuses []int
		for _, result := range s.admin.batch(
			object{"url": target, "alias": "first"},
			object{"url": "nonsense"},
			object{"url": target, "alias": "FIRST"},
			object{"url": 7},
			object{"url": target, "colour": "red"},
			nil,
			target,
			object{"url": target, "alias": "last"},
		) {
			if result.Link != nil {
				apitest.Equal(t, "the target", s.admin.getLink(result.Link.Code).URL, target)
				statuses = append(statuses, 201)
			} else {
				statuses = append(statuses, result.Error.Status)
			}
		}
		apitest.Equal(t, "the outcomes", statuses, []int{201, 422, 409, 422, 422, 422, 422, 201})
		apitest.Equal(t, "the links", s.admin.listCodes(""), []string{"last", "first"})
	})
}

func TestEditKeepsAbsentFieldsAndClearsNullOnes(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		want := s.admin.create(object{
			"title":     "Sale",
			"tags":      []string{"a", "b"},
			"expiresAt": "2999-01-01T02:00:00+02:00",
		})
		apitest.Equal(t, "expiresAt", want.ExpiresAt.UTC().Format(time.RFC3339), "2999-01-01T00:00:00Z")
		apitest.Equal(t, "after an empty edit", s.admin.edit(want.Code, object{}), want)

		want.URL = "https://shop.example/new"
		apitest.Equal(t, "after a new target", s.admin.edit(want.Code, object{"url": want.URL}), want)

		s.admin.Patch(linkPath(want.Code), object{"title": "Lost", "url": nil}).ExpectProblem(422, "url")
		s.admin.Patch(linkPath(want.Code), object{"title": "Lost", "alias": "other"}).ExpectProblem(422, "alias")
		apitest.Equal(t, "after rejected edits", s.admin.getLink(want.Code), want)

		want.Title = ""
		want.Tags = []string{}
		want.ExpiresAt = nil
		nulls := object{"title": nil, "tags": nil, "expiresAt": nil}
		apitest.Equal(t, "after nulls", s.admin.edit(want.Code, nulls), want)
		apitest.Equal(t, "when read again", s.admin.getLink(want.Code), want)
	})
}

func TestEveryOptionIsReadBackAsItWasSent(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	options := object{
		"startsAt":     "2020-01-01T00:00:00Z",
		"maxClicks":    5.0,
		"expiredUrl":   "https://shop.example/over",
		"forwardQuery": true,
		"confirm":      true,
		"private":      true,
		"rules":        []any{object{"if": object{"country": []any{"DE"}}, "url": "https://shop.example/de"}},
		"split":        []any{object{"url": "https://shop.example/b", "weight": 2.0}},

		"forwardPath":    true,
		"redirectStatus": 307.0,
	}
	got := apitest.Decode[object](s.admin.Get(linkPath(s.admin.create(options).Code)).Expect(200))
	for name, want := range options {
		apitest.Equal(t, name, got[name], want)
	}
	apitest.Equal[any](t, "clicksLeft", got["clicksLeft"], 5.0)
}

func TestBatchSaysWhichLinksWereReused(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	existing := s.admin.create(nil)
	results := s.admin.batch(object{"url": target}, object{"url": target, "reuse": true})
	apitest.Equal(t, "the first was reused", results[0].Reused, false)
	apitest.Equal(t, "the second", results[1], batchResult{Link: &existing, Reused: true})
}

func TestReuseTakesOnlyAPlainLinkForAPlainRequest(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		const otherTarget = "https://other.example/page"
		ana := s.newMember("ana")
		s.admin.Post("/api/domains", object{"name": "second.example"}).Expect(201)
		reuse := func(c client, url string, more object) apitest.Response {
			body := object{"url": url, "reuse": true}
			maps.Copy(body, more)
			return c.Post("/api/links", body)
		}
		for name, value := range (object{
			"expiresAt":    "2999-01-01T00:00:00Z",
			"startsAt":     "2020-01-01T00:00:00Z",
			"maxClicks":    5,
			"password":     "secret",
			"private":      true,
			"disabled":     true,
			"forwardQuery": true,
			"confirm":      true,
			"expiredUrl":   otherTarget,
			"rules":        []object{{"if": object{"country": []string{"DE"}}, "url": otherTarget}},
			"split":        []object{{"url": otherTarget, "weight": 1}},
			"utm":          object{"source": "news"},
			"domain":       "second.example",

			"forwardPath":    true,
			"redirectStatus": 301,
		}) {
			url := target + "/" + name
			ana.create(object{"url": url, name: value})
			reuse(ana, url, nil).Expect(201)
			if name != "domain" {
				reuse(ana, url, object{name: value}).Expect(201)
			}
		}

		code := ana.create(object{"title": "First"}).Code
		reuse(s.admin, target, nil).Expect(201)
		reuse(ana, target, object{"alias": "named"}).Expect(201)
		named := apitest.Decode[link](reuse(ana, target, object{"alias": "NAMED"}).Expect(200))
		apitest.Equal(t, "the reused alias", named.Code, "named")
		reuse(ana, otherTarget, object{"alias": "named"}).ExpectProblem(409)
		reused := apitest.Decode[link](reuse(ana, target, object{"title": "Second"}).Expect(200))
		apitest.Equal(t, "the reused link", reused, ana.getLink(code))
		apitest.Equal(t, "its title", ana.getLink(code).Title, "First")

		ana.edit(code, object{"url": otherTarget, "maxClicks": 1})
		ana.edit(code, object{"maxClicks": nil})
		reused = apitest.Decode[link](reuse(ana, otherTarget, nil).Expect(200))
		apitest.Equal(t, "the link that is plain again", reused.Code, code)
		ana.Delete(linkPath(code)).Expect(204)
		reuse(ana, otherTarget, nil).Expect(201)
	})
}

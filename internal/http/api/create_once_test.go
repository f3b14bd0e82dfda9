package api_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

const (
	singlePath = "/api/links"
	batchPath  = "/api/links/batch"
)

func (c client) postOnce(key, path string, body any) apitest.Response {
	c.T.Helper()
	return c.WithHeader("Idempotency-Key", key).Post(path, body)
}

func expectReplay(first, again apitest.Response) {
	first.T.Helper()
	first.ExpectHeader("Idempotent-Replayed", "")
	again.Expect(first.Status).ExpectHeader("Idempotent-Replayed", "true").
		ExpectHeader("ETag", first.Header.Get("ETag")).ExpectHeader("Content-Type", "application/json")
	apitest.Equal(first.T, "the replayed body", again.Body, first.Body)
}

func TestRetryGetsTheFirstAnswer(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		ana := s.newMember("ana")
		ana.create(object{"alias": "taken", "externalId": "old"})
		ana.create(nil) // for reuse
		mixed := []any{
			object{"url": target}, object{"url": target, "alias": "taken"}, object{"url": "nonsense"}, nil,
			object{"url": target, "alias": "fresh"}, object{"url": target, "reuse": true},
			object{"url": target, "externalId": "old"},
		}
		for key, c := range map[string]struct {
			path   string
			body   object
			status int
		}{
			"plain":    {singlePath, object{"url": target + "?a=<1>&b"}, 201},
			"alias":    {singlePath, object{"url": target, "alias": "sale", "title": `","url":"http`}, 201},
			"external": {singlePath, object{"url": target, "externalId": "7"}, 201},
			"tagged":   {singlePath, object{"url": target, "tags": []string{"sms"}}, 201},
			"password": {singlePath, object{"url": target, "password": "secret"}, 201},
			"reused":   {singlePath, object{"url": target, "reuse": true}, 200},
			"mixed":    {batchPath, object{"links": mixed}, 200},
			"invalid":  {batchPath, object{"links": []object{{"url": "nonsense"}}}, 200},
		} {
			first := ana.postOnce(key, c.path, c.body).Expect(c.status)
			expectReplay(first, ana.postOnce(key, c.path, c.body))
			if key == "mixed" {
				first.Expect(200, `alias_taken`, `external_id_taken`, `"code":"fresh"`, `"reused":true`)
			}
		}
		apitest.Equal(t, "the number of links", len(ana.listCodes("")), 9)

		const reused = "another body or route"
		ana.postOnce("tagged", singlePath, object{"url": target}).ExpectProblem(422, reused)
		ana.postOnce("password", singlePath, object{"url": target, "password": "other"}).ExpectProblem(422, reused)
		ana.postOnce("reused", batchPath, object{"links": []object{{"url": target, "reuse": true}}}).
			ExpectProblem(422, reused)
		apitest.Equal(t, "the number of links", len(ana.listCodes("")), 9)
	})
}

func TestRetryMayBeEncodedAnewAndOutlastsChanges(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		first := s.admin.postOnce(`a"b`, singlePath, `{"url":"https://a.example/","title":"é"}`).Expect(201)
		s.admin.Delete(linkPath(apitest.Decode[link](first).Code)).Expect(204)
		s.admin.Post("/api/blocked-hosts", object{"host": "a.example"}).Expect(201)
		again := s.admin.postOnce(`"a\"b"`, singlePath, ` { "title": "\u00e9", "url": "https:\/\/a.example/" }`)
		expectReplay(first, again)
		apitest.Equal(t, "the links", s.admin.listCodes(""), nil)
	})
}

func TestKeyBelongsToOneAccountAndShowsNoMoreThanTheScopeAllows(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t, func(c *service.Config) { c.AllowAnonymous = true }))
	ana := s.AddMember("ana")
	writer := s.clientFor(ana, auth.ScopeWrite)
	creator := s.clientFor(ana, auth.ScopeCreate)

	body := object{"url": target, "title": "private"}
	first := writer.postOnce("k", singlePath, body).Expect(201)
	expectReplay(first, creator.postOnce("k", singlePath, body))
	s.admin.postOnce("k", singlePath, body).Expect(201, `"owner":"admin"`).ExpectHeader("Idempotent-Replayed", "")
	s.clientFor(ana, auth.ScopeRead).postOnce("k", singlePath, body).ExpectProblem(403)
	s.anonymous.postOnce("k", singlePath, body).ExpectProblem(401, "Idempotency-Key")

	reuse := object{"url": target, "reuse": true}
	writer.postOnce("read", singlePath, reuse).Expect(200, `"title":"private"`)
	creator.postOnce("read", singlePath, reuse).ExpectProblem(403)
	redacted := creator.postOnce("redacted", singlePath, reuse).Expect(200, `"title":""`)
	expectReplay(redacted, creator.postOnce("redacted", singlePath, reuse))
}

func TestRefusalIsNotRememberedAndReplayIsNotLimited(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t, func(c *service.Config) { c.UserRate = ratelimit.Rate{N: 3, Per: time.Hour} }))
	ana := s.newMember("ana")
	body := object{"url": target, "alias": "sale"}
	first := ana.postOnce("1", singlePath, body).Expect(201)
	for range 3 {
		expectReplay(first, ana.postOnce("1", singlePath, body))
	}

	ana.postOnce("2", singlePath, body).ExpectProblem(409)
	ana.postOnce("2", singlePath, object{"url": "nonsense"}).ExpectProblem(422, "url")
	three := []object{{"url": target}, {"url": target}, {"url": target}}
	ana.postOnce("2", batchPath, object{"links": three}).ExpectProblem(429)
	ana.postOnce("2", batchPath, object{"links": three[:2]}).Expect(200)

	ana.postOnce("3", singlePath, object{"url": target}).ExpectProblem(429)
	expectReplay(first, ana.postOnce("1", singlePath, body))
}

func TestConcurrentRetriesCreateOnce(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		nodes := []*server{newServer(t, servicetest.On(t, db)), newServer(t, servicetest.On(t, db))}
		const keys, retries = 5, 6
		answers := make([]apitest.Response, keys*retries)
		var wg sync.WaitGroup
		for i := range answers {
			wg.Go(func() {
				answers[i] = nodes[i%2].admin.postOnce(fmt.Sprint(i/retries), singlePath, object{"url": target})
			})
		}
		wg.Wait()
		for i, answer := range answers {
			apitest.Equal(t, "the body", answer.Expect(201).Body, answers[i-i%retries].Body)
		}
		apitest.Equal(t, "the number of links", len(nodes[0].admin.listCodes("")), keys)
	})
}

func TestUnusableKeyIsRejected(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	body := object{"url": target}
	for key, problem := range map[string]string{
		"":                       "is empty",
		`""`:                     "is empty",
		`"a", "b"`:               "one quoted string",
		"é":                      "ASCII",
		strings.Repeat("k", 256): "at most 255",
	} {
		s.admin.postOnce(key, singlePath, body).ExpectProblem(400, "Idempotency-Key", problem)
	}
	twice := s.admin
	twice.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Add("Idempotency-Key", "second")
		s.admin.Handler.ServeHTTP(w, r)
	})
	twice.postOnce("first", singlePath, body).ExpectProblem(400, "more than once")
	s.admin.postOnce("k", "/api/users", object{"name": "ana"}).ExpectProblem(400, "works only on")
	apitest.Equal(t, "the links", s.admin.listCodes(""), nil)
}

func TestStoredAnswerIsSmallAndHoldsNoText(t *testing.T) {
	t.Parallel()
	path := t.TempDir() + "/atajo.db"
	s := newServer(t, servicetest.On(t, dbtest.OpenFile(t, path)))
	s.admin.postOnce("k", singlePath, object{"url": target}).Expect(201)

	raw, err := sql.Open("sqlite", path)
	servicetest.Check(t, err)
	defer raw.Close()
	var stored string
	servicetest.Check(t, raw.QueryRowContext(t.Context(), `SELECT answer FROM idempotency_keys`).Scan(&stored))
	if len(stored) > 256 || strings.Contains(stored, "shop.example") {
		t.Errorf("the stored answer has %d bytes: %q", len(stored), stored)
	}

	dbtest.Exec(t, path, `UPDATE idempotency_keys SET created_at = created_at - 23 * 3600000`)
	s.admin.postOnce("k", singlePath, object{"url": target + "/2"}).ExpectProblem(422)
	dbtest.Exec(t, path, `UPDATE idempotency_keys SET created_at = created_at - 3600000`)
	s.admin.postOnce("k", singlePath, object{"url": target + "/2"}).Expect(201)
}

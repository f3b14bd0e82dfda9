package api_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"atajo/internal/core/audit"
	corelink "atajo/internal/core/link"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

// wantSelected expects the codes that a query selects, in any order, both in the list and in the export.
func (c client) wantSelected(query string, want ...string) {
	c.T.Helper()
	var listed, exported []string
	items, _ := allPages[link](c, "/api/links?limit=2&"+query)
	for _, l := range items {
		listed = append(listed, l.Code)
	}
	for line := range strings.Lines(c.Get("/api/export?" + query).Expect(200).Body) {
		exported = append(exported, apitest.Decode[link](apitest.Response{T: c.T, Body: line}).Code)
	}
	slices.Sort(listed)
	slices.Sort(exported)
	apitest.Equal(c.T, "the list for "+query, listed, want)
	apitest.Equal(c.T, "the export for "+query, exported, want)
}

func TestExternalIDIsUniqueForAnOwner(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		ana, ben := s.newMember("ana"), s.newMember("ben")
		ana.create(object{"alias": "one", "externalId": "c1"})
		ana.create(object{"alias": "two", "externalId": "C1"})
		ben.create(object{"alias": "bens", "externalId": "c1"})
		ana.Post("/api/links", object{"url": target, "externalId": "c1"}).ExpectProblem(409, "externalId", `"one"`)
		for _, id := range []string{"", " c", "a\nb", strings.Repeat("x", 256)} {
			ana.Post("/api/links", object{"url": target, "externalId": id}).ExpectProblem(422, "externalId")
		}
		ana.wantSelected("externalId=c1", "one")
		s.admin.wantSelected("externalId=c1", "bens", "one")
		ana.Get("/api/links?externalId=").ExpectProblem(422, "externalId")

		var created []bool
		for _, result := range ana.batch(
			object{"url": target, "externalId": "c2", "alias": "one"}, // fails, and leaves its ID free
			object{"url": target, "externalId": "c2"},
			object{"url": target, "externalId": "c2", "alias": "free"}, // fails, and leaves its alias free
			object{"url": target, "alias": "free"},
		) {
			created = append(created, result.Link != nil)
		}
		apitest.Equal(t, "the links created", created, []bool{false, true, false, true})

		ana.Patch(linkPath("two"), object{"externalId": "c1"}).ExpectProblem(409, `"one"`)
		s.admin.Patch(linkPath("one"), object{"owner": "ben"}).ExpectProblem(409, "externalId")
		s.admin.edit("two", object{"owner": "ben"})
		ben.wantSelected("externalId=C1", "two")
		ana.edit("one", object{"externalId": nil})
		ana.edit("free", object{"externalId": "c1"})
		ana.revert("one", 1).ExpectProblem(409, `"free"`)
		ana.Delete(linkPath("free")).Expect(204)
		ana.revert("one", 1).Expect(200, `"externalId":"c1"`)
	})
}

func TestConcurrentBatchesGiveEachExternalIDOnce(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		const count = 30
		var (
			group   sync.WaitGroup
			results [3][]batchResult
		)
		for i := range results {
			node := newServer(t, servicetest.On(t, s.DB))
			items := make([]any, count)
			for n := range items {
				items[n] = object{"url": target, "externalId": fmt.Sprint((n + 10*i) % count)}
			}
			group.Go(func() { results[i] = node.admin.batch(items...) })
		}
		group.Wait()
		created := 0
		for _, result := range slices.Concat(results[:]...) {
			if result.Link != nil {
				created++
			} else {
				apitest.Equal(t, "the status", result.Error.Status, 409)
			}
		}
		apitest.Equal(t, "the links created", created, count)
	})
}

func TestReuseLeavesPersonalLinksAlone(t *testing.T) {
	onEachEngine(t, func(_ *testing.T, s *server) {
		later := time.Now().Add(time.Hour)
		// Each create expects a new link.
		s.admin.create(object{"externalId": "a"})
		s.admin.create(object{"deleteAt": later})
		s.admin.create(object{"reuse": true})
		s.admin.create(object{"reuse": true, "externalId": "b"})
		s.admin.create(object{"reuse": true, "deleteAt": later})
	})
}

func TestLinkDeletesItself(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		ana := s.newMember("ana")
		past := time.Now().Add(-time.Hour).UTC().Truncate(time.Second)
		ana.Post("/api/links", object{"url": target, "deleteAt": past}).ExpectProblem(422, "deleteAt", "past")
		for _, alias := range []string{"due", "later", "locked", "rescued"} {
			ana.create(object{"alias": alias, "externalId": alias, "deleteAt": time.Now().Add(time.Hour)})
		}
		ana.Patch(linkPath("later"), object{"deleteAt": past}).ExpectProblem(422, "deleteAt", "past")
		s.admin.edit("locked", object{"locked": true})
		for _, alias := range []string{"due", "locked", "rescued"} {
			_, err := s.DB.Links.Update(t.Context(), audit.Server(), 0, alias, func(l *corelink.Link) error {
				l.SetOptions(corelink.Options{DeleteAt: past})
				return nil
			})
			servicetest.Check(t, err)
		}
		ana.Get(linkPath("due")).Expect(200, `"status":"deleted"`)
		ana.edit("rescued", object{"deleteAt": nil})
		ana.revert("rescued", 2).ExpectProblem(409, "has passed")

		ctx, stop := context.WithCancel(t.Context())
		var group sync.WaitGroup
		defer group.Wait()
		defer stop()
		for range 2 {
			group.Go(func() { _ = s.Links.RunDeletions(ctx, slog.New(slog.DiscardHandler)) })
		}
		awaitDeletion := func(code string) {
			t.Helper()
			deadline := time.Now().Add(time.Minute)
			for ana.Get(linkPath(code)).Status != 404 {
				if time.Now().After(deadline) {
					t.Fatalf("%q is not deleted", code)
				}
				time.Sleep(20 * time.Millisecond)
			}
		}
		awaitDeletion("due")
		ana.wantSelected("opened=false", "later", "locked", "rescued")
		s.admin.edit("locked", object{"locked": false})
		awaitDeletion("locked")

		log := s.admin.Get("/api/audit?action=link.deleted").Expect(200).Body
		apitest.Equal(t, "the deletions by the server", strings.Count(log, `"(server)"`), 2)
		s.newMember("ben").Post("/api/links", object{"url": target, "alias": "due"}).ExpectProblem(409)
		ana.create(object{"alias": "due", "externalId": "due"})
	})
}

func TestListAndExportShareFilters(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		s.admin.Post("/api/import", `code,url,tags,createdAt,clicks
			a,https://example.com/,x|y,2024-03-01T00:00:00Z,0
			b,https://example.com/,x,2024-03-01T23:30:00Z,0
			c,https://example.com/,x|y,2024-03-02T00:00:00Z,5
			d,https://example.com/,y,2024-03-03T00:00:00Z,0`).Expect(200, `"created":4`)
		for code, people := range map[string]int{"a": 1, "b": 0} {
			l, err := s.DB.Links.Find(t.Context(), 0, code)
			servicetest.Check(t, err)
			apitest.AddClicks(t, s.Site, l, people, 2)
		}
		s.admin.wantSelected("opened=true", "a")
		s.admin.wantSelected("opened=false", "b", "c", "d")
		s.admin.wantSelected("tag=x&tag=y", "a", "c")
		s.admin.wantSelected("tag=x&tag=y&opened=false", "c")
		s.admin.wantSelected("createdTo=2024-03-01", "a", "b")
		s.admin.wantSelected("createdFrom=2024-03-02&createdTo=2024-03-02&tz=Europe/Madrid", "b", "c")
		s.admin.wantSelected("createdFrom=2024-03-01T23:30:00Z&createdTo=2024-03-03T00:00:00Z&tag=x", "b", "c")
		invalid := []string{"opened=maybe", "createdTo=soon", "createdFrom=2025-01-01&createdTo=2024-01-01"}
		for _, query := range invalid {
			name, _, _ := strings.Cut(query, "=")
			s.admin.Get("/api/links?"+query).ExpectProblem(422, name)
			s.admin.Get("/api/export?"+query).ExpectProblem(422, name)
		}
	})
}

func TestImportKeepsExternalIDsApart(t *testing.T) {
	onEachEngine(t, func(_ *testing.T, s *server) {
		const file = `url,externalId,deleteAt,code
https://example.com/,1,,
https://example.com/,2,2999-01-01,
https://example.com/other,1,,
https://example.com/,3,2001-01-01,
https://example.com/,4,2001-01-01,gone`
		s.admin.Post("/api/import?dryRun=true", file).Expect(200, `"created":2`, `"failed":2`)
		s.admin.Post("/api/import", file).Expect(200, `"created":2`, `"failed":2`, "is taken by", "has passed")
		s.admin.Post("/api/import", file).Expect(200, `"created":0`, `"unchanged":2`, `"failed":2`)
		s.newMember("ana").Post("/api/links", object{"url": target, "alias": "gone"}).ExpectProblem(409)
	})
}

func TestTransferRecordsAnExternalIDThatTheRecipientHas(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		ana, ben := s.newMember("ana"), s.newMember("ben")
		ana.create(object{"alias": "clash", "externalId": "1"})
		ana.create(object{"alias": "moves", "externalId": "2"})
		ben.create(object{"alias": "bens", "externalId": "1"})
		s.admin.Post("/api/users/ana/transfer", object{"transferTo": "ben"}).Expect(204)

		ben.wantSelected("externalId=1", "bens")
		ben.wantSelected("externalId=2", "moves")
		apitest.Equal(t, "the change", ben.history("clash")[0].Changes["externalId"], change{From: "1"})
		ana.create(object{"externalId": "1"})
	})
}

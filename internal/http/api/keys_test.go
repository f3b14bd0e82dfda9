package api_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/http/api"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

func (c client) keyWith(fields object) api.Key {
	c.T.Helper()
	return apitest.Decode[api.Key](c.Post("/api/keys", fields).Expect(201))
}

func (c client) listKeys(query string) []api.Key {
	c.T.Helper()
	return apitest.Decode[listPage[api.Key]](c.Get("/api/keys?" + query).Expect(200)).Items
}

// createLinks asks for n links in one batch.
func (c client) createLinks(n int) apitest.Response {
	c.T.Helper()
	return c.Post("/api/links/batch", object{"links": slices.Repeat([]object{{"url": target}}, n)})
}

func TestTeamsKeyIsForItsManagersAndOutlivesThem(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		outsider := s.newMember("otto")
		ask := func() []string {
			return []string{
				outsider.Post("/api/keys", object{"team": "sales"}).ExpectProblem(404).Body,
				outsider.Get("/api/keys?team=sales").ExpectProblem(404).Body,
				outsider.Get("/api/keys?user=sales").Expect(200).Body,
			}
		}
		ofUnknownName := ask()
		s.admin.Post("/api/keys", object{"team": "sales"}).ExpectProblem(422, "create the team first")
		team := s.AddTeam("sales")
		join := func(role auth.TeamRole) client {
			return s.clientFor(s.Join(s.AddMember(string(role)), team, role), auth.ScopeWrite)
		}
		manager := join(auth.TeamManager)
		key := manager.keyWith(object{"team": "SALES"})
		apitest.Equal(t, "the user, team and maker",
			[]*string{key.User, key.Team, key.CreatedBy}, []*string{nil, new("sales"), new("manager")})
		apitest.Equal(t, "what an outsider is told", ask(), ofUnknownName)
		outsider.Delete(keyPath(int(key.ID))).ExpectProblem(404)

		teamClient := s.withKey(key.Secret)
		for _, c := range []client{join(auth.TeamViewer), join(auth.TeamEditor), teamClient} {
			c.Post("/api/keys", object{"team": "sales"}).ExpectProblem(403)
			c.Get("/api/keys?team=sales").ExpectProblem(403)
			c.Delete(keyPath(int(key.ID))).ExpectProblem(403)
		}
		s.admin.Post("/api/keys", object{"team": "sales", "scope": "admin"}).ExpectProblem(422, "scope")
		s.admin.Post("/api/keys", object{"team": "sales", "user": "otto"}).ExpectProblem(422, "together")
		s.admin.Get("/api/keys?team=sales&user=otto").ExpectProblem(422, "together")
		manager.Get("/api/keys?user=sales").ExpectProblem(422, "is a team")
		apitest.Equal(t, "the team's keys", len(manager.listKeys("team=sales")), 1)

		s.admin.Delete("/api/users/manager").Expect(204)
		teamClient.Post("/api/links", object{"url": target}).Expect(201, `"owner":"sales"`)
	})
}

func TestKeyShowsItsPrefixAndItsFirstUseAtOnce(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		s.AddMember("ana")
		key := s.admin.keyWith(object{"user": "ana", "expiresAt": nil, "rateLimit": nil})
		if len(*key.Prefix) != len("atajo_")+6 || !strings.HasPrefix(key.Secret, *key.Prefix) {
			t.Errorf("the prefix of %s is %s", key.Secret, *key.Prefix)
		}
		ana := s.withKey(key.Secret)
		key.Secret = ""
		apitest.Equal(t, "the unused key", s.admin.listKeys("user=ana"), []api.Key{key})
		if key.LastUsedAt != nil || ana.listKeys("")[0].LastUsedAt == nil {
			t.Error("lastUsedAt is not null before the first use and set after it")
		}
	})
}

func TestKeyCannotMakeOneThatOutlivesItOrEscapesItsLimit(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		ana := s.newMember("ana")
		ana.Post("/api/keys", object{"expiresAt": "2001-01-01T00:00:00Z"}).ExpectProblem(422, "in the past")
		ana.Post("/api/keys", object{"expiresAt": "soon"}).ExpectProblem(422, "expiresAt")
		parent := ana.keyWith(object{"expiresAt": "2099-01-01T01:00:00+01:00"})
		expiring := s.withKey(parent.Secret)
		apitest.Equal(t, "the inherited expiry", expiring.keyWith(object{}).ExpiresAt, parent.ExpiresAt)
		expiring.keyWith(object{"expiresAt": "2099-01-01T00:00:00Z"})
		expiring.Post("/api/keys", object{"expiresAt": "2099-01-01T00:00:01Z"}).ExpectProblem(403, "expires later")

		limited := s.withKey(ana.keyWith(object{"rateLimit": "5/h"}).Secret)
		limited.Post("/api/keys", object{}).ExpectProblem(403, "5/h")
		limited.Post("/api/keys", object{"scope": "create", "rateLimit": "1/h"}).ExpectProblem(403, "5/h")
		limited.keyWith(object{"scope": "read"})
	})
}

func TestKeysLimitWorksWhileOwnersHaveNone(t *testing.T) {
	onEachEngine(t, func(_ *testing.T, s *server) {
		ana := s.newMember("ana")
		limited := s.withKey(ana.keyWith(object{"rateLimit": "3/h"}).Secret)
		limited.createLinks(4).ExpectProblem(429, "send at most 3")
		limited.createLinks(3).Expect(200)
		limited.createLinks(1).ExpectProblem(429, "this key's limit", "3/h").ExpectRetryAfter()
		s.withKey(ana.keyWith(object{"rateLimit": "3/h"}).Secret).createLinks(3).Expect(200)
		ana.createLinks(4).Expect(200)
	})
}

func TestOnlyAnAdminsLimitReplacesTheOwners(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t, func(c *service.Config) { c.UserRate = ratelimit.Rate{N: 5, Per: time.Hour} }))
	ana := s.newMember("ana")
	for limit, text := range map[string]string{"6/h": "no effect", "5/m": "no effect", "off": "admin", "5": "N/m"} {
		ana.Post("/api/keys", object{"rateLimit": limit}).ExpectProblem(422, "rateLimit", text)
	}
	s.admin.Post("/api/keys", object{"scope": "read", "rateLimit": "1/h"}).ExpectProblem(422, "read scope")

	limited := s.withKey(ana.keyWith(object{"rateLimit": "3/h"}).Secret)
	limited.createLinks(2).Expect(200)
	limited.createLinks(2).ExpectProblem(429, "3/h") // This leaves the owner's 3 tokens.
	ana.createLinks(2).Expect(200)
	second := s.withKey(ana.keyWith(object{"rateLimit": "2/h"}).Secret)
	second.createLinks(2).ExpectProblem(429, "5/h") // This leaves the key's 2 tokens.
	second.createLinks(1).Expect(200)
	limited.createLinks(1).ExpectProblem(429, "5/h")

	raised := s.withKey(s.admin.keyWith(object{"user": "ana", "rateLimit": "7/h"}).Secret)
	raised.createLinks(7).Expect(200)
	raised.createLinks(1).ExpectProblem(429, "7/h")
	unlimited := s.withKey(s.admin.keyWith(object{"user": "ana", "rateLimit": "off"}).Secret)
	unlimited.createLinks(20).Expect(200)
	s.withKey(unlimited.keyWith(object{}).Secret).createLinks(1).ExpectProblem(429, "5/h")
}

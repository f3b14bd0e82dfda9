package api_test

import (
	"testing"

	"atajo/internal/testutil/apitest"
)

func TestMemberCannotSeeOrChangeAnothersLinks(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		ana := s.newMember("ana")
		ben := s.newMember("ben")
		unknown := ben.Get(linkPath("plans")).ExpectProblem(404).Body
		l := ana.create(object{"alias": "plans", "tags": []string{"secret"}})
		own := ben.create(nil)

		for _, r := range []apitest.Response{
			ben.Get(linkPath("plans")),
			ben.Get(linkPath("plans") + "/stats"),
			ben.Patch(linkPath("plans"), object{"disabled": true}),
			ben.Patch(linkPath("plans"), object{"url": "nonsense"}),
			ben.Delete(linkPath("PLANS")),
		} {
			apitest.Equal(t, r.Request, r.Expect(404).Body, unknown)
		}
		for _, query := range []string{"owner=ana", "q=plans", "tag=secret"} {
			apitest.Equal(t, "ben's list with "+query, ben.listCodes(query), nil)
		}
		apitest.Equal(t, "ben's links", ben.listCodes("sort=clicks"), []string{own.Code})
		apitest.Equal(t, "ben's tags", len(apitest.Decode[listPage[any]](ben.Get("/api/tags").Expect(200)).Items), 0)
		apitest.Equal(t, "ana's link", ana.getLink("plans"), l)

		apitest.Equal(t, "the admin's list", s.admin.listCodes(""), []string{own.Code, "plans"})
		apitest.Equal(t, "the admin's list of ana's", s.admin.listCodes("owner=ana"), []string{"plans"})
		apitest.Equal(t, "the owner after an admin's edit", s.admin.edit("plans", object{"title": "Seen"}).Owner, "ana")
	})
}

func TestKeyNeverMakesOrRevokesAStrongerOne(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		ana := s.newMember("ana")
		ana.Post("/api/keys", object{"scope": "admin"}).ExpectProblem(403)
		ana.Post("/api/keys", object{"user": "admin", "scope": "read"}).ExpectProblem(403)
		s.admin.Post("/api/keys", object{"user": "ana", "scope": "admin"}).ExpectProblem(422, "scope")

		strong := s.admin.newKey("admin", "admin")
		weak := s.withKey(s.admin.newKey("admin", "write").Key)
		weak.Post("/api/keys", object{"scope": "admin"}).ExpectProblem(403)
		weak.Post("/api/keys", object{"user": "ana"}).ExpectProblem(403)
		weak.Delete(keyPath(strong.ID)).ExpectProblem(403)
		ana.Delete(keyPath(strong.ID)).ExpectProblem(404)
		s.withKey(strong.Key).Get("/api/users").Expect(200)

		ana.newKey("ana", "read")
		keys := apitest.Decode[listPage[apiKey]](ana.Get("/api/keys").Expect(200)).Items
		apitest.Equal(t, "ana's keys", len(keys), 2)
		for _, key := range keys {
			apitest.Equal(t, "a listed key's user and secret", []string{key.User, key.Key}, []string{"ana", ""})
		}
	})
}

func TestRevocationAndDemotionTakeEffectAtOnce(t *testing.T) {
	onEachEngine(t, func(_ *testing.T, s *server) {
		s.admin.Post("/api/users", object{"name": "ana", "role": "admin"}).Expect(201)
		revoked := s.admin.newKey("ana", "admin")
		kept := s.withKey(s.admin.newKey("ana", "admin").Key)
		s.anonymous.WithHeader("X-Api-Key", revoked.Key).Get("/api/users").Expect(200)
		kept.Get("/api/users").Expect(200)

		s.admin.Delete(keyPath(revoked.ID)).Expect(204)
		s.withKey(revoked.Key).Get("/api/me").ExpectProblem(401)

		s.admin.Patch("/api/users/ana", object{"role": "member"}).Expect(200)
		kept.Get("/api/users").ExpectProblem(403)
		kept.Get("/api/links").Expect(200)

		s.admin.Delete("/api/users/ana").Expect(204)
		s.admin.Post("/api/users", object{"name": "ana"}).Expect(201)
		kept.Get("/api/me").ExpectProblem(401)
	})
}

func TestLastAdminAndOwnersOfLinksCannotBeDeleted(t *testing.T) {
	onEachEngine(t, func(_ *testing.T, s *server) {
		s.admin.Delete("/api/users/admin").ExpectProblem(409, "admin")
		s.admin.Patch("/api/users/admin", object{"role": "member"}).ExpectProblem(409, "admin")

		code := s.newMember("ana").create(nil).Code
		s.admin.Post("/api/users", object{"name": "ANA"}).ExpectProblem(409)
		s.admin.Delete("/api/users/ana").ExpectProblem(409, "links")
		s.admin.Delete(linkPath(code)).Expect(204)
		s.admin.Delete("/api/users/ana").Expect(204)
		s.newMember("ana").Post("/api/links", object{"url": target, "alias": code}).ExpectProblem(409)

		s.admin.Patch("/api/users/ana", object{"role": "admin"}).Expect(200)
		s.admin.Delete("/api/users/admin").Expect(204)
	})
}

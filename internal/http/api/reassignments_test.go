package api_test

import (
	"testing"

	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

func TestDeletedUsersLinksAndCodesGoToTheRecipient(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		ana := s.newMember("ana")
		ben := s.newMember("ben")
		ana.create(object{"alias": "sale", "tags": []string{"print"}})
		ana.Delete(linkPath(ana.create(object{"alias": "old"}).Code)).Expect(204)
		s.newMember("gone")
		s.admin.Patch("/api/users/gone", object{"deactivated": true}).Expect(200)

		s.admin.Delete("/api/users/ana").ExpectProblem(409, "transferTo", "deactivate")
		s.admin.Delete("/api/users/ana?transferTo=").ExpectProblem(422, "transferTo")
		s.admin.Delete("/api/users/ana?transferTo=ANA").ExpectProblem(422, "transferTo")
		s.admin.Delete("/api/users/ana?transferTo=nobody").ExpectProblem(422, "transferTo", "nobody")
		s.admin.Delete("/api/users/ana?transferTo=gone").ExpectProblem(409, "transferTo", "deactivated")
		s.admin.Delete("/api/users/admin?transferTo=ben").ExpectProblem(409, "last admin")
		ana.Get("/api/me").Expect(200)

		s.admin.Delete("/api/users/ana?transferTo=ben").Expect(204)
		s.admin.Get("/api/users/ana").ExpectProblem(404)
		ben.Get(linkPath("sale")).Expect(200, `"owner":"ben"`, `"createdBy":"ana"`, `"version":2`)
		apitest.Equal(t, "ben's links with the tag", ben.listCodes("tag=print"), []string{"sale"})
		ben.create(object{"alias": "old"})
	})
}

func TestTransferThatCannotFinishIsAcceptedAndShown(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	ana := s.newMember("ana")
	s.newMember("ben")
	s.AddTeam("team")
	ana.create(nil)
	_, err := s.Reassignments.StartDeletion(t.Context(), s.Admin, "ana", "ben")
	servicetest.Check(t, err)
	ana.Get("/api/me").ExpectProblem(403, "deactivated")
	s.admin.Patch("/api/users/ben", object{"suspended": true}).Expect(200)

	s.admin.Delete("/api/users/ana?transferTo=ben").Expect(202)
	for _, path := range []string{"/api/users/ana", "/api/users"} {
		s.admin.Get(path).Expect(200, `"transfer":{"to":"ben","moved":0,"deletesUser":true,"paused":true`)
	}
	s.admin.Delete("/api/users/ana?transferTo=team").Expect(204)

	_, err = s.Reassignments.StartForTeam(t.Context(), s.Admin, "team", "admin")
	servicetest.Check(t, err)
	s.admin.Get("/api/teams/team").Expect(200, `"transfer":{"to":"admin"`)
	s.admin.Post("/api/teams/team/transfer", object{"transferTo": "admin"}).Expect(204)
	s.admin.Delete("/api/teams/team").Expect(204)
}

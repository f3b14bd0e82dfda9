package api_test

import (
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/testutil/servicetest"
)

func TestMemberLeavesATeamWithAKeyThatMayWrite(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	team := s.AddTeam("sales")
	s.Join(s.AddMember("ben"), team, auth.TeamViewer)
	ana := s.Join(s.AddMember("ana"), team, auth.TeamViewer)
	writer := s.withKey(s.AddKey(ana, auth.ScopeWrite))

	s.withKey(s.AddKey(ana, auth.ScopeRead)).Do("DELETE", "/api/teams/sales/members/ana", nil).ExpectProblem(403)
	writer.Do("DELETE", "/api/teams/sales/members/ben", nil).ExpectProblem(403)
	writer.Do("DELETE", "/api/teams/sales/members/ANA", nil).Expect(204)
	writer.Get("/api/teams/sales").ExpectProblem(404)
}

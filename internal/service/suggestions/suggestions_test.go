package suggestions_test

import (
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func TestSuggestionsAreTheSimilarLinksThatThePersonMaySee(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := servicetest.On(t, db)
		team := s.AddTeam("staff")
		ana := s.Join(s.AddMember("ana"), team, auth.TeamViewer)
		for _, alias := range []string{"Wiki", "wiki-old", "team-on-call", "canción", "hr", "gone"} {
			s.AddLink(ana, alias, links.Fields{})
		}
		s.AddLink(s.Admin, "handbook", links.Fields{Owner: new("staff")})
		s.AddLink(s.Admin, "wiki2", links.Fields{})
		s.AddLink(s.Admin, "secret", links.Fields{})
		servicetest.Check(t, s.Links.Delete(t.Context(), ana, link.Ref{Code: "gone"}))

		for _, c := range []struct {
			who        auth.Principal
			path, want string
			canCreate  bool
		}{
			{ana, "wkii", "Wiki", true},
			{ana, "WIK", "Wiki wiki-old", true},
			{s.Admin, "wik", "Wiki wiki2 wiki-old", true},
			{ana, "team_oncall", "team-on-call", true},
			{ana, "oncall", "team-on-call", true},
			{ana, "cancion.", "canción", true},
			{ana, "hr/leave/2027", "hr", true},
			{ana, "hanbdook/travel", "handbook", true},
			{ana, "hndbok", "handbook", true},
			{ana, "wiki", "Wiki wiki-old", false},
			{ana, "secret", "", true},
			{ana, "gone", "", true},
			{ana, "<\x00\xff>", "", false},
			{ana, "...", "", false},
		} {
			result, err := s.Suggestions.Find(t.Context(), c.who, link.Domain{}, c.path)
			servicetest.Check(t, err)
			var codes []string
			for _, l := range result.Links {
				codes = append(codes, l.Code)
			}
			if got := strings.Join(codes, " "); got != c.want || result.CanCreate != c.canCreate {
				t.Errorf("%q gives %q, CanCreate %t; want %q, %t", c.path, got, result.CanCreate, c.want, c.canCreate)
			}
		}

		result, err := s.Suggestions.Find(t.Context(), s.Admin, link.Domain{ID: 1, Name: "other.example"}, "wik")
		servicetest.Check(t, err)
		if len(result.Links) != 0 {
			t.Errorf("another domain suggests %v", result.Links)
		}
	})
}

package clicks_test

import (
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/clicks"
	"atajo/internal/service/links"
	"atajo/internal/service/stats"
	"atajo/internal/testutil/servicetest"
)

func TestAMovedLinkTakesItsStatisticsAndClicksAlong(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *site) {
		ana := s.AddMember("ana")
		bea := s.AddMember("bea")
		sale := s.AddLink(ana, "sale", links.Fields{})
		kept := s.AddLink(ana, "kept", links.Fields{})
		s.record(s.clickAt(sale, 1), s.clickAt(kept, 2))

		moved, err := s.Links.Edit(t.Context(), s.Admin, link.Ref{Code: "sale"}, links.Fields{Owner: new("bea")})
		servicetest.Check(t, err)
		s.record(s.clickAt(sale, 3)) // This one was on its way, and names ana.

		wantEqual(t, "ana's clicks", s.seconds(s.all(ana, clicks.Query{})), []int{2})
		wantEqual(t, "bea's clicks", s.seconds(s.all(bea, clicks.Query{})), []int{3, 1})
		page, err := s.Clicks.ListOfLink(t.Context(), bea, moved, clicks.Query{}, paging.Request{Limit: 10})
		servicetest.Check(t, err)
		wantEqual(t, "the link's clicks", s.seconds(page.Items), []int{3, 1})

		for _, query := range []stats.Query{{}, {Filter: stats.Filter{stats.FilterBot: {"false"}}}} {
			var counts []int64
			for _, p := range []auth.Principal{ana, bea, s.Admin} {
				report, err := s.Stats.Overview(t.Context(), p, "", query)
				servicetest.Check(t, err)
				wantEqual(t, "the notes", len(report.Notes), 0)
				counts = append(counts, report.Clicks)
			}
			report, err := s.Stats.OfLink(t.Context(), bea, moved, query)
			servicetest.Check(t, err)
			wantEqual(t, "ana, bea, everybody and the link", append(counts, report.Clicks), []int64{1, 2, 3, 2})
		}
	})
}

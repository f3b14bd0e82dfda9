package reports_test

import (
	"fmt"
	"testing"

	"atajo/internal/core/abuse"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/links"
	"atajo/internal/service/reports"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func act(t *testing.T, s *servicetest.Site, report reports.Case, action abuse.Action) reports.Outcome {
	t.Helper()
	outcome, err := s.Reports.Decide(t.Context(), s.Admin, report.ID, reports.Decision{Action: action})
	servicetest.Check(t, err)
	return outcome
}

func edit(t *testing.T, s *servicetest.Site, code string, fields links.Fields) {
	t.Helper()
	_, err := s.Links.Edit(t.Context(), s.Admin, link.Ref{Code: code}, fields)
	servicetest.Check(t, err)
}

func listIDs(t *testing.T, s *servicetest.Site, status string) []int64 {
	t.Helper()
	cases, err := paging.All(func(request paging.Request) (paging.Page[reports.Case], error) {
		request.Limit = 2
		return s.Reports.List(t.Context(), s.Admin, status, request)
	})
	servicetest.Check(t, err)
	var ids []int64
	for _, c := range cases {
		ids = append(ids, c.ID)
	}
	return ids
}

func TestActionClosesEveryLikeReportOfItsLinkAndAStatusOnlyOne(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := servicetest.On(t, db)
		s.AddLink(s.Admin, "bad", links.Fields{})
		s.AddLink(s.Admin, "other", links.Fields{})
		first := s.AddReport("bad")
		for _, code := range []string{"bad", "bad", "other", "unknown"} {
			s.AddReport(code)
		}
		_, err := s.Reports.Decide(t.Context(), s.Admin, 2, reports.Decision{Status: abuse.StatusDismissed})
		servicetest.Check(t, err)
		apitest.Equal(t, "the queue", listIDs(t, s, ""), []int64{4, 3, 1})

		outcome := act(t, s, first, abuse.ActionLock)
		apitest.Equal(t, "the text", outcome.Text,
			"Locked go.example/bad. Report 1 and 1 other of this link are resolved.")
		apitest.Equal(t, "the lock", outcome.Link.Locked, true)
		for status, want := range map[string][]int64{
			"open": {4}, "resolved": {3, 1}, "dismissed": {2}, "unmatched": {5}, "all": {5, 4, 3, 2, 1},
		} {
			apitest.Equal(t, "the reports that are "+status, listIDs(t, s, status), want)
		}
	})
}

func TestBlockCoversEveryTargetAsWidelyAsItsActionSays(t *testing.T) {
	fields := links.Fields{
		URL: new("https://www.a.example/f/1?id=7&utm_source=x"),
		OptionFields: links.OptionFields{
			ForwardPath: new(true),
			Rules: &[]link.Rule{
				{If: link.Conditions{Language: []string{"de"}}, URL: "https://b.example/x/p{path}/y"},
			},
			Split: &[]link.Variant{
				{URL: "https://c.example/?a=1#/page", Weight: 1}, {URL: "https://c.example/s?q={path}", Weight: 1},
			},
			MaxClicks:  new(int64(5)),
			ExpiredURL: new("https://d.example/late"),
		},
	}
	for action, want := range map[abuse.Action]string{
		abuse.ActionBlockURL:  "[a.example/f/1?id=7 b.example/x c.example/?a=1#/page c.example/s d.example/late]",
		abuse.ActionBlockPath: "[a.example/f/1 b.example/x c.example/#/page c.example/s d.example/late]",
		abuse.ActionBlockHost: "[www.a.example b.example c.example d.example]",
	} {
		s := servicetest.New(t)
		s.AddLink(s.Admin, "bad", fields)
		s.AddLink(s.Admin, "twin", links.Fields{URL: new("https://d.example/late/again")})
		s.AddLink(s.Admin, "harmless", links.Fields{})
		report := s.AddReport("bad")
		decision := reports.Decision{Action: action, Targets: report.ReportedHosts()}
		_, count, err := s.Reports.Preview(t.Context(), s.Admin, report.ID, decision)
		servicetest.Check(t, err)
		apitest.Equal(t, "the links that it stops", count.Total, 2)

		outcome, err := s.Reports.Decide(t.Context(), s.Admin, report.ID, decision)
		servicetest.Check(t, err)
		apitest.Equal(t, "the blocks of "+string(action), fmt.Sprint(outcome.Done.Blocks), want)
		for _, target := range outcome.Targets {
			apitest.Equal(t, string(action)+" stops "+target, s.Blocks.Stops(target), true)
		}
		apitest.Equal(t, "the lock", outcome.Link.Locked, false)
	}
}

func TestOwnerCannotTurnAnActionAgainstOthers(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := servicetest.On(t, db)
		eve := s.AddMember("eve")
		s.AddMember("ana")
		s.AddLink(eve, "edited", links.Fields{URL: new("https://phish.example/login")})
		s.AddLink(eve, "moved", links.Fields{})
		s.AddLink(eve, "again", links.Fields{})
		edited, moved, again := s.AddReport("edited"), s.AddReport("moved"), s.AddReport("again")
		edit(t, s, "edited", links.Fields{URL: new("https://bank.example/")})
		edit(t, s, "moved", links.Fields{Owner: new("ana")})
		servicetest.Check(t, s.Links.Delete(t.Context(), eve, link.Ref{Code: "again"}))
		s.AddLink(eve, "again", links.Fields{URL: new("https://bank.example/")})

		outcome := act(t, s, edited, abuse.ActionBlockHost)
		apitest.Equal(t, "the targets then", outcome.ReportedTargets, []string{"https://phish.example/login"})
		apitest.Equal(t, "the targets now", outcome.Targets, []string{"https://bank.example/"})
		apitest.Equal(t, "the blocks", outcome.Done.Blocks, []link.Block{"phish.example"})
		apitest.Equal(t, "the lock of the edited link", outcome.Link.Locked, true)

		_, err := s.Reports.Decide(t.Context(), s.Admin, again.ID, reports.Decision{Action: abuse.ActionBlockHost})
		servicetest.WantError(t, err, errs.KindConflict, "has been deleted")
		outcome = act(t, s, again, abuse.ActionStopMaker)
		apitest.Equal(t, "the targets of the deleted link", len(outcome.ReportedTargets), 0)
		apitest.Equal(t, "the status of its successor", s.Links.Status(outcome.Link), link.StatusSuspended)

		outcome = act(t, s, moved, abuse.ActionStopMaker)
		apitest.Equal(t, "the suspended user", outcome.Done.User, "eve")
		apitest.Equal(t, "the status of the moved link", s.Links.Status(outcome.Link), link.StatusDisabled)
	})
}

func TestDecisionThatCannotBeCarriedOutSaysWhyAndClosesNothing(t *testing.T) {
	s := servicetest.New(t)
	s.AddTeam("sales")
	_, err := s.Users.Create(t.Context(), s.Admin, "root", auth.RoleAdmin)
	servicetest.Check(t, err)
	for _, owner := range []string{"sales", "root", "admin"} {
		s.AddLink(s.Admin, "of-"+owner, links.Fields{Owner: &owner})
	}
	stop := reports.Decision{Action: abuse.ActionStopMaker}
	for _, c := range []struct {
		code     string
		decision reports.Decision
		kind     errs.Kind
		text     string
	}{
		{"of-sales", stop, errs.KindConflict, "a team cannot be suspended"},
		{"of-root", stop, errs.KindConflict, `the admin "root"`},
		{"of-admin", stop, errs.KindConflict, "your own"},
		{"unknown", stop, errs.KindConflict, "led to no link"},
		{"unknown", reports.Decision{Action: abuse.ActionLock}, errs.KindConflict, "led to no link"},
		{"unknown", reports.Decision{Status: abuse.StatusOpen}, errs.KindConflict, "led to no link"},
		{"of-root", reports.Decision{}, errs.KindInvalid, "status: is required"},
		{"of-root", reports.Decision{Status: abuse.StatusUnmatched}, errs.KindInvalid, "cannot be set"},
		{"of-root", reports.Decision{Action: "delete"}, errs.KindInvalid, "is not an action"},
	} {
		_, err := s.Reports.Decide(t.Context(), s.Admin, s.AddReport(c.code).ID, c.decision)
		servicetest.WantError(t, err, c.kind, c.text)
	}
	apitest.Equal(t, "the resolved reports", len(listIDs(t, s, "resolved")), 0)
}

func TestAdminMustChooseAmongSeveralHosts(t *testing.T) {
	s := servicetest.New(t)
	s.AddLink(s.Admin, "bad", links.Fields{
		URL:          new("https://phish.example/login"),
		OptionFields: links.OptionFields{MaxClicks: new(int64(5)), ExpiredURL: new("https://bank.example/")},
	})
	id := s.AddReport("bad").ID
	decide := func(action abuse.Action, targets ...string) error {
		_, err := s.Reports.Decide(t.Context(), s.Admin, id, reports.Decision{Action: action, Targets: targets})
		return err
	}
	for _, action := range []abuse.Action{abuse.ActionBlockURL, abuse.ActionBlockPath, abuse.ActionBlockHost} {
		servicetest.WantError(t, decide(action), errs.KindConflict, "phish.example, bank.example")
	}
	servicetest.WantError(t, decide(abuse.ActionBlockHost, "x.example"), errs.KindInvalid, "neither a reported")
	servicetest.WantError(t, decide(abuse.ActionLock, "phish.example"), errs.KindInvalid, "needs the action")
	servicetest.Check(t, decide(abuse.ActionBlockHost, "https://phish.example/login"))
	apitest.Equal(t, "the chosen host's block", s.Blocks.Stops("https://phish.example/"), true)
	apitest.Equal(t, "the other host's block", s.Blocks.Stops("https://bank.example/"), false)
}

func TestDecisionLeavesReportsOfOtherTargetsAndOwnersOpen(t *testing.T) {
	for _, decision := range []reports.Decision{
		{Action: abuse.ActionBlockURL}, {Status: abuse.StatusDismissed, SameLink: true},
	} {
		s := servicetest.New(t)
		s.AddMember("ana")
		s.AddLink(s.Admin, "bad", links.Fields{URL: new("https://a.example/x")})
		s.AddReport("bad")
		for _, fields := range []links.Fields{
			{Title: new("Same target")},
			{URL: new("https://b.example/x")},
			{URL: new("https://a.example/x"), Owner: new("ana")},
		} {
			edit(t, s, "bad", fields)
			s.AddReport("bad")
		}
		_, err := s.Reports.Decide(t.Context(), s.Admin, 1, decision)
		servicetest.Check(t, err)
		apitest.Equal(t, "the queue", listIDs(t, s, ""), []int64{4, 3})
	}
}

func TestLockSparesAnotherOwnersLinkWithTheReportedCode(t *testing.T) {
	s := servicetest.New(t)
	s.AddLink(s.AddMember("eve"), "sale", links.Fields{})
	report := s.AddReport("sale")
	servicetest.Check(t, s.Links.Delete(t.Context(), s.Admin, link.Ref{Code: "sale"}))
	s.AddLink(s.Admin, "sale", links.Fields{})
	_, err := s.Reports.Decide(t.Context(), s.Admin, report.ID, reports.Decision{Action: abuse.ActionLock})
	servicetest.WantError(t, err, errs.KindConflict, "somebody else's")
	edit(t, s, "sale", links.Fields{Owner: new("eve")})
	apitest.Equal(t, "the lock of the same owner's link", act(t, s, report, abuse.ActionLock).Link.Locked, true)
}

package accounts_test

import (
	"context"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/accounts"
	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

func TestOnlyAManagerGivesATeamsLinksAwayAndOnlyToSomebodyTheyKnow(t *testing.T) {
	site := servicetest.New(t)
	ctx := t.Context()
	team := site.AddTeam("team")
	manager := site.Join(site.AddMember("manager"), team, auth.TeamManager)
	editor := site.Join(site.AddMember("editor"), team, auth.TeamEditor)
	outsider := site.AddMember("outsider")
	l := site.AddLink(site.Admin, "sale", links.Fields{Owner: new("team"), Locked: new(true)})
	start := func(p auth.Principal, recipient string) error {
		return errorOf(site.Reassignments.StartForTeam(ctx, p, "team", recipient))
	}

	servicetest.WantError(t, start(outsider, "outsider"), errs.KindNotFound, "no team")
	servicetest.WantError(t, start(editor, "editor"), errs.KindForbidden, "the role manager")
	servicetest.WantError(t, start(manager, "outsider"), errs.KindForbidden, "neither one of your teams")
	servicetest.WantError(t, start(manager, "TEAM"), errs.KindInvalid, "transferTo: ")
	servicetest.WantError(t, start(manager, "editor"), errs.KindForbidden, "locked")
	_, err := site.Reassignments.StartForUser(ctx, manager, "manager", "team")
	servicetest.WantError(t, err, errs.KindForbidden, "admin")

	_, err = site.Links.Edit(ctx, site.Admin, link.Ref{Code: l.Code}, links.Fields{Locked: new(false)})
	servicetest.Check(t, err)
	servicetest.Check(t, start(manager, "editor"))
	for p, want := range map[*auth.Principal]int{&editor: 1, &outsider: 0} {
		jobs, err := site.Reassignments.UnderWay(ctx, *p)
		if err != nil || len(jobs) != want {
			t.Errorf("%s sees %d jobs, with the error %v; want %d", p.Account.Name, len(jobs), err, want)
		}
	}
}

func TestWaitReportsADeletionThatWasCanceled(t *testing.T) {
	site := servicetest.New(t)
	site.AddLink(site.AddMember("ana"), "sale", links.Fields{})
	job, err := site.Reassignments.StartDeletion(t.Context(), site.Admin, "ana", "admin")
	servicetest.Check(t, err)
	_, err = site.Reassignments.Wait(t.Context(), &job, func() {
		_, err := site.Users.Edit(t.Context(), site.Admin, "ana", accounts.UserFields{Deactivated: new(false)})
		servicetest.Check(t, err)
	})
	servicetest.WantError(t, err, errs.KindConflict, "reactivated")
}

func TestJobThatWasInterruptedIsFinishedByARepeat(t *testing.T) {
	site := servicetest.New(t)
	site.AddLink(site.AddMember("ana"), "sale", links.Fields{})
	job, err := site.Reassignments.StartDeletion(t.Context(), site.Admin, "ana", "admin")
	servicetest.Check(t, err)
	ctx, interrupt := context.WithCancel(t.Context())
	if isDone, _ := site.Reassignments.Wait(ctx, &job, interrupt); isDone {
		t.Fatal("the job is done after its first step")
	}

	job, err = site.Reassignments.StartDeletion(t.Context(), site.Admin, "ana", "admin")
	servicetest.Check(t, err)
	isDone, err := site.Reassignments.Wait(t.Context(), &job, nil)
	if !isDone || err != nil || job.Moved != 1 {
		t.Errorf("the repeat has moved %d links; done = %t, error = %v", job.Moved, isDone, err)
	}
}

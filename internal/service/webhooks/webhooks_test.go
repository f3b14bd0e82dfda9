package webhooks_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/core/webhook"
	"atajo/internal/service"
	"atajo/internal/service/webhooks"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func TestTheAddressIsCheckedAgainWhenConnecting(t *testing.T) {
	t.Parallel()
	s := newSite(t, dbtest.Open(t))
	e := s.addEndpoint(s.Admin, webhook.LinkCreated)
	strict, err := service.New(t.Context(), service.Config{DB: s.DB, BaseURL: s.Domains.BaseURL(), CodeLength: 7})
	servicetest.Check(t, err)

	_, err = strict.Webhooks.Create(t.Context(), s.Admin, webhooks.Request{URL: e.URL})
	servicetest.WantError(t, err, errs.KindInvalid, "--webhook-allow")
	attempt, err := strict.Webhooks.Test(t.Context(), s.Admin, e.ID)
	servicetest.Check(t, err)
	if !strings.Contains(attempt.Error, "--webhook-allow") || len(e.received) > 0 {
		t.Errorf("got %+v, and %d requests", attempt, len(e.received))
	}
}

func TestARedirectIsAFailureAndAttemptsAreBounded(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := newSite(t, db)
		e := s.addEndpoint(s.Admin, webhook.LinkCreated)
		for range webhook.MaxAttempts {
			servicetest.Check(t, db.Webhooks.AddAttempt(t.Context(), e.ID, webhook.Attempt{At: time.Now()}))
		}
		e.status.Store(307)
		_, err := s.Webhooks.Test(t.Context(), s.Admin, e.ID)
		servicetest.Check(t, err)

		page, err := s.Webhooks.Attempts(t.Context(), s.Admin, e.ID, paging.Request{Limit: paging.MaxLimit})
		servicetest.Check(t, err)
		last := page.Items[0]
		if len(page.Items) != webhook.MaxAttempts || len(e.received) != 1 ||
			!strings.Contains(last.Error, "redirects") || !strings.HasPrefix(last.Response, "an answer") {
			t.Errorf("%d attempts and %d requests; the last is %+v", len(page.Items), len(e.received), last)
		}
	})
}

func TestAWebhookForEverybodysLinksIsHiddenFromItsAdminsWeakerKeys(t *testing.T) {
	t.Parallel()
	s := newSite(t, dbtest.Open(t))
	e := s.addEndpoint(s.Admin, webhook.LinkCreated)
	weaker := auth.NewPrincipal(s.Admin.Account, auth.ScopeWrite)
	_, err := s.Webhooks.Update(t.Context(), weaker, e.ID, webhooks.Change{URL: &e.URL})
	servicetest.WantError(t, err, errs.KindNotFound, "no such webhook")
	own := s.addEndpoint(weaker, webhook.LinkCreated)
	page, err := s.Webhooks.List(t.Context(), weaker, "", paging.Request{})
	servicetest.Check(t, err)
	if len(page.Items) != 1 || page.Items[0].ID != own.ID || own.AllOwners || page.Items[0].Secret != "" {
		t.Errorf("the weaker key lists %+v", page.Items)
	}

	e.Owner.Role = auth.RoleMember
	if status, _ := webhooks.StatusOf(e.Webhook); status != webhook.Stopped {
		t.Errorf("the webhook of a demoted admin is %s", status)
	}
}

func TestAnOwnerHasFewWebhooksAndTheAuditLogOnlyTheirOrigins(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := newSite(t, db)
		var e *endpoint
		for range webhook.MaxPerOwner {
			e = s.addEndpoint(s.Admin, webhook.LinkCreated)
		}
		request := webhooks.Request{URL: e.URL, Events: e.Events}
		_, err := s.Webhooks.Create(t.Context(), s.Admin, request)
		servicetest.WantError(t, err, errs.KindConflict, "delete one first")
		_, err = s.Webhooks.Update(t.Context(), s.Admin, e.ID, webhooks.Change{URL: new(e.URL + "2")})
		servicetest.Check(t, err)
		servicetest.Check(t, s.Webhooks.Delete(t.Context(), s.Admin, e.ID))

		query := sqldb.AuditQuery{AllOwners: true, To: time.Now().Add(time.Hour), Limit: 3}
		entries, err := db.Audit.List(t.Context(), query)
		servicetest.Check(t, err)
		for i, action := range []string{"webhook.deleted", "webhook.updated", "webhook.created"} {
			var text string
			for _, change := range entries[i].Changes {
				text += fmt.Sprintf("%s %s ", change.From, change.To)
			}
			if string(entries[i].Action) != action || !strings.Contains(text, webhook.Origin(e.URL)) ||
				strings.Contains(text, "token") || strings.Contains(text, "whsec_") {
				t.Errorf("the event %s has %s", entries[i].Action, text)
			}
		}
	})
}

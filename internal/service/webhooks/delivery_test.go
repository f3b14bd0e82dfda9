package webhooks_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/link"
	"atajo/internal/core/webhook"
	"atajo/internal/service/links"
	"atajo/internal/service/webhooks"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
	"atajo/internal/testutil/servicetest"
)

func TestLinkEventsArriveInOrderAndOnlyWithWhatTheOwnerMaySee(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := newSite(t, db)
		ana, ben := s.AddMember("ana"), s.AddMember("ben")
		s.AddLink(ana, "before", links.Fields{})
		events := []webhook.Event{webhook.LinkCreated, webhook.LinkUpdated, webhook.LinkDeleted}
		s.addEndpoint(s.Admin, events...).status.Store(0) // It must delay no other.
		anas, bens := s.addEndpoint(ana, events...), s.addEndpoint(ben, events...)
		all := s.addEndpoint(s.Admin, events[0])
		for _, code := range []string{"stays", "moves", "a/b"} {
			s.AddLink(ana, code, links.Fields{})
		}
		_, err := s.Links.Edit(t.Context(), s.Admin, link.Ref{Code: "moves"}, links.Fields{Owner: new("ben")})
		servicetest.Check(t, err)
		servicetest.Check(t, s.Links.Delete(t.Context(), ana, link.Ref{Code: "a/b"}))
		s.AddLink(ben, "bens", links.Fields{})
		s.AddLink(ana, "last", links.Fields{})

		s.run()
		anas.expect("link.created stays", "link.created moves moved", "link.created a/b deleted",
			"link.updated moves moved", "link.deleted a/b deleted", "link.created last")
		bens.expect("link.updated moves", "link.created bens")
		all.expect("link.created stays", "link.created moves", "link.created a/b deleted",
			"link.created bens", "link.created last")
	})
}

func TestManyLinksAreCutIntoBoundedMessages(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := newSite(t, db)
		e := s.addEndpoint(s.Admin, webhook.LinkCreated)
		var want []string
		for i := range 25 {
			l := dbtest.NewLink(link.Alias, fmt.Sprint("large", i))
			l.URL += strings.Repeat("a", 100_000)
			want = append(want, dbtest.Create(t, db, l).Code)
		}
		s.run()
		for len(want) > 0 {
			d := e.next()
			for _, item := range d.Data {
				if item.Code != want[0] || item.Deleted || len(d.body) > 1_000_000 {
					t.Fatalf("got %s in %d bytes, want %s; deleted = %t", item.Code, len(d.body), want[0], item.Deleted)
				}
				want = want[1:]
			}
		}
	})
}

func TestEachClickArrivesOnceAtAnEndpointThatWorks(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := newSite(t, db)
		ana := s.AddMember("ana")
		s.record(s.AddLink(ana, "before", links.Fields{}), 1)
		every, first := s.addEndpoint(ana, webhook.LinkClicked), s.addEndpoint(ana, webhook.LinkFirstClicked)
		s.record(s.AddLink(s.Admin, "others", links.Fields{}), 1)
		s.record(s.AddLink(ana, "busy", links.Fields{}), 2500)

		s.run()
		for _, want := range []int{1000, 1000, 500} {
			if d := every.next(); len(d.Data) != want || d.Data[0].Code != "busy" {
				t.Fatalf("got %d clicks of %s, want %d", len(d.Data), d.Data[0].Code, want)
			}
		}
		s.record(s.AddLink(ana, "last", links.Fields{}), 1)
		every.expect("link.clicked last")
		first.expect("link.first_clicked busy", "link.first_clicked last")
	})
}

func TestAFailedWebhookResumesWhereItStopped(t *testing.T) {
	t.Parallel()
	s := newSite(t, dbtest.Open(t))
	e := s.addEndpoint(s.Admin, webhook.LinkCreated)
	e.status.Store(410)
	s.AddLink(s.Admin, "first", links.Fields{})
	s.run()
	failed := e.next()
	s.awaitStatus(e, webhook.Failed)
	s.AddLink(s.Admin, "second", links.Fields{})

	e.status.Store(200)
	_, err := s.Webhooks.Update(t.Context(), s.Admin, e.ID, webhooks.Change{Disabled: new(false)})
	servicetest.Check(t, err)
	if resumed := e.next(); resumed.id != failed.id {
		t.Errorf("sent %s, and then %s", failed.body, resumed.body)
	}
	e.expect("link.created second")
}

func TestSettleWaitsForAnEventThatCommitsLate(t *testing.T) {
	t.Parallel()
	url := servers.Postgres(t)
	db := dbtest.OpenPostgres(t, sqldb.Postgres{URL: url})
	late := dbtest.Hold(t, url, `
		INSERT INTO audit_events (at, actor, actor_key, front_end, action, subject, changes, links)
		VALUES (0, '', '', '', 'link.created', '', '', '')`)
	servicetest.Check(t, db.Audit.Record(t.Context(), audit.Event{Action: audit.LinksExported}))

	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if db.Audit.Settle(ctx) == nil {
		t.Error("the log has settled while an earlier event is not committed")
	}
	late.Commit()
	servicetest.Check(t, db.Audit.Settle(t.Context()))
}

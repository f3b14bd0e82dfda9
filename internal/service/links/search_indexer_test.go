package links_test

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func TestServersEmptyTheSearchQueue(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		site := servicetest.On(t, db)
		const count = 40
		for range count {
			request := links.CreateRequest{Fields: links.Fields{URL: new("https://example.test/caf%C3%A9")}}
			if _, err := site.Links.Create(t.Context(), site.Admin, request); err != nil {
				t.Fatal(err)
			}
		}
		ctx, stop := context.WithCancel(t.Context())
		var servers errgroup.Group
		defer func() {
			stop()
			_ = servers.Wait()
		}()
		for range 2 {
			servers.Go(func() error {
				return site.Links.RunSearchIndexer(ctx, slog.New(slog.DiscardHandler), prometheus.NewRegistry())
			})
		}

		for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
			backlog, err := db.Search.Backlog(t.Context(), count)
			if err != nil || time.Now().After(deadline) {
				t.Fatalf("the backlog is %+v (%v)", backlog, err)
			}
			if backlog.Queued == 0 {
				break
			}
		}
		page, err := site.Links.List(t.Context(), site.Admin, links.ListRequest{Filter: links.Filter{Search: "cafe"}})
		if err != nil || len(page.Items) != count {
			t.Errorf("found %d links (%v); want %d", len(page.Items), err, count)
		}
	})
}

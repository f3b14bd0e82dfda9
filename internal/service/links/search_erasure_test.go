package links

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/core/audit"
	"atajo/internal/core/link"
	"atajo/internal/testutil/dbtest"
)

func TestIndexerErasesDeletedLinksAtOnceAndThenPauses(t *testing.T) {
	db := dbtest.Open(t)
	indexer := newSearchIndexer(db, prometheus.NewRegistry())
	step := func(wantDeletions bool) {
		t.Helper()
		indexer.emptyAt = time.Time{} // The queue is due.
		if _, err := indexer.step(t.Context()); err != nil {
			t.Fatal(err)
		}
		if has, err := db.Search.HasDeletions(t.Context()); err != nil || has != wantDeletions {
			t.Fatalf("HasDeletions returns %t, %v; want %t", has, err, wantDeletions)
		}
	}
	deleteLink := func(code string) {
		t.Helper()
		allow := func(*link.Link) error { return nil }
		if err := db.Links.Delete(t.Context(), audit.Server(), link.DefaultDomain, code, allow); err != nil {
			t.Fatal(err)
		}
	}
	for _, code := range []string{"first", "second"} {
		dbtest.Create(t, db, dbtest.NewLink(link.Alias, code))
	}
	step(false)

	indexer.mayEraseAt = time.Time{}
	deleteLink("first")
	start := time.Now()
	step(false)
	if !indexer.mayEraseAt.After(start) {
		t.Error("no pause follows the erasure")
	}

	indexer.mayEraseAt = time.Now().Add(time.Hour)
	deleteLink("second")
	step(true)
	indexer.mayEraseAt = time.Time{}
	step(false)
}

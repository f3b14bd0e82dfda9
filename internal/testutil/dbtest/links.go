package dbtest

import (
	"sync/atomic"
	"testing"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// linkIDBase is far above the IDs that LinkStore.ReserveIDs hands out in a test, so the two never collide.
const linkIDBase = 1 << 50

// linksMade counts the calls of NewLink in the whole test binary.
var linksMade atomic.Int64

// NewLink returns an active link that has a unique ID and no owner. It does not store the link.
func NewLink(kind link.Kind, code string) *link.Link {
	now := time.Now().UTC().Truncate(time.Millisecond)
	return &link.Link{
		Route: link.Route{
			ID:   linkIDBase + linksMade.Add(1),
			Kind: kind,
			Code: code,
			URL:  "https://example.com/",
		},
		CreatedAt: now,
		Version:   1,
		UpdatedAt: now,
	}
}

// Create stores a link and returns it. It fails the test if the code is taken.
func Create(t testing.TB, db *sqldb.DB, l *link.Link) *link.Link {
	t.Helper()
	insert := &sqldb.LinkInsert{Link: l}
	err := db.Links.Create(t.Context(), []*sqldb.LinkInsert{insert})
	if err != nil || insert.Taken {
		t.Fatalf("create %q: taken = %t, error = %v", l.Code, insert.Taken, err)
	}
	return l
}

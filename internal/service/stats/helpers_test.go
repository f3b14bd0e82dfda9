package stats

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/accounts"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// testNow is the present in the tests. It is not a whole quarter-hour.
var testNow = time.Date(2027, 3, 1, 12, 7, 0, 0, time.UTC)

// newService returns a Service without caches, which only a change to a user would need. The tests inside the package
// cannot use servicetest, because that imports this package.
func newService(db *sqldb.DB) *Service {
	return New(db, eventlog.NewLog(db, eventlog.NewBuiltIn(db), math.MaxInt64), accounts.NewOwners(db), nil)
}

// operator returns a principal who may read all statistics.
func operator() auth.Principal { return auth.Operator(auth.Account{}) }

func queryBetween(from, to time.Time) Query {
	return Query{From: from.Format(time.RFC3339), To: to.Format(time.RFC3339)}
}

// createLinks stores the given number of links without an owner.
func createLinks(tb testing.TB, db *sqldb.DB, count int) []*link.Link {
	tb.Helper()
	links := make([]*link.Link, count)
	inserts := make([]*sqldb.LinkInsert, count)
	for i := range links {
		links[i] = dbtest.NewLink(link.Generated, fmt.Sprintf("%07d", i))
		inserts[i] = &sqldb.LinkInsert{Link: links[i]}
	}
	for chunk := range slices.Chunk(inserts, 1000) {
		check(tb, db.Links.Create(tb.Context(), chunk))
	}
	return links
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

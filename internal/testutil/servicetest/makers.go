package servicetest

import (
	"fmt"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// AddMaker stores an anonymous link of a new maker, and returns that maker. The site need not allow anonymous links.
func (s *Site) AddMaker() string {
	s.t.Helper()
	l := dbtest.NewLink(link.Generated, "")
	l.Code = fmt.Sprint("anon", l.ID)
	l.CreatedAt = time.Now()
	insert := &sqldb.LinkInsert{Link: l, By: audit.ActorOf(auth.Principal{}), Maker: fmt.Sprintf("%016x", l.ID)}
	Check(s.t, s.DB.Links.Create(s.t.Context(), []*sqldb.LinkInsert{insert}))
	return insert.Maker
}

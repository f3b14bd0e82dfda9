package sqldb_test

import (
	"slices"
	"sync"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// together calls do(0) to do(n-1) at the same moment, and waits for them all.
func together(n int, do func(i int)) {
	start := make(chan struct{})
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() {
			<-start
			do(i)
		})
	}
	close(start)
	group.Wait()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func addUser(t *testing.T, s *sqldb.DB, name string, role auth.Role) auth.User {
	t.Helper()
	user, err := s.Users.Create(t.Context(), name, role)
	check(t, err)
	return user
}

func owned(owner auth.User, kind link.Kind, code string) *link.Link {
	l := dbtest.NewLink(kind, code)
	l.Owner, l.OwnerName = owner.ID, owner.Name
	return l
}

func deleteLink(t *testing.T, s *sqldb.DB, code string) {
	t.Helper()
	check(t, s.Links.Delete(t.Context(), link.DefaultDomain, code, func(*link.Link) error { return nil }))
}

func editLink(t *testing.T, s *sqldb.DB, code string, edit func(*link.Link)) {
	t.Helper()
	if _, err := s.Links.Update(t.Context(), link.DefaultDomain, code, func(l *link.Link) error {
		edit(l)
		return nil
	}); err != nil {
		t.Error(err)
	}
}

func TestIDBlocksNeverOverlap(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		firsts := make([]int64, 50)
		together(len(firsts), func(i int) {
			var err error
			if firsts[i], err = s.Links.ReserveIDs(t.Context(), int64(i%5)*sqldb.IDBlock); err != nil {
				t.Error(err)
			}
		})
		slices.Sort(firsts)
		free := int64(1) // a link's ID is positive
		for _, first := range firsts {
			if first < free {
				t.Fatalf("a block starts at %d, and the first free ID is %d", first, free)
			}
			free = first + sqldb.IDBlock
		}
	})
}

func TestIDBlocksRunOnUntilTheyMeetATakenOne(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		reserve := func(previous int64) int64 {
			first, err := s.Links.ReserveIDs(t.Context(), previous)
			check(t, err)
			return first
		}
		first := reserve(0)
		second := reserve(first)
		if second != first+sqldb.IDBlock {
			t.Errorf("block %d follows block %d; want the next one", second, first)
		}
		if other := reserve(first); other == first || other == second {
			t.Errorf("block %d was reserved twice", other)
		}
	})
}

func TestSiteIsReadAsSaved(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		want := sqldb.Site{BaseURL: "https://go.example.com", CodeLength: 9}
		check(t, s.Settings.SaveSite(t.Context(), want))
		if got, err := s.Settings.Site(t.Context()); got != want || err != nil {
			t.Errorf("Site = %+v, %v; want %+v", got, err, want)
		}
	})
}

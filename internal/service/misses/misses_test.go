package misses_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/domains"
	"atajo/internal/service/links"
	"atajo/internal/service/misses"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func record(s *servicetest.Site, codes ...string) {
	for _, code := range codes {
		s.Misses.Record(link.DefaultDomain, code)
	}
}

func flush(t *testing.T, s *servicetest.Site) int {
	t.Helper()
	written, err := s.Misses.Flush(t.Context())
	servicetest.Check(t, err)
	return written
}

// expectListed reads the first pages of the list, two misses at a time, and compares them with "code=visits" texts.
func expectListed(t *testing.T, s *servicetest.Site, domain string, pages int, want string) {
	t.Helper()
	var got []string
	request := paging.Request{Limit: 2}
	for range pages {
		page, err := s.Misses.List(t.Context(), s.Admin, domain, request)
		servicetest.Check(t, err)
		for _, m := range page.Items {
			text := fmt.Sprint(m.Code, "=", m.Visits)
			if m.Deleted {
				text += "(deleted)"
			}
			got = append(got, text)
		}
		request.Cursor = page.Next
		if page.Next == "" {
			break
		}
	}
	if strings.Join(got, " ") != want {
		t.Errorf("the misses are %v, want %s", got, want)
	}
}

func TestMissesAreSummedOverNodesAndListedUntilTheyExist(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ctx := t.Context()
		a := servicetest.On(t, db)
		b := servicetest.On(t, db)
		record(a, "Wiki", "wiki/", "docs/api", "plain/x", "gone", "\x00\xffx", "...")
		record(b, "WIKI", "docs/api")
		flush(t, a)
		failing, cancel := context.WithCancel(ctx)
		cancel()
		if _, err := b.Misses.Flush(failing); err == nil {
			t.Fatal("a canceled write succeeded")
		}
		flush(t, b)
		flush(t, b)
		expectListed(t, a, "", 9, "Wiki=3 docs/api=2 %00%FFx=1 gone=1 plain/x=1")

		a.AddLink(a.Admin, "wikI", links.Fields{})
		a.AddLink(a.Admin, "plain", links.Fields{})
		a.AddLink(a.Admin, "gone", links.Fields{})
		servicetest.Check(t, a.Links.Delete(ctx, a.Admin, link.Ref{Code: "gone"}))
		forwarding := dbtest.NewLink(link.Alias, "Docs")
		forwarding.Options = &link.Options{ForwardPath: true}
		dbtest.Create(t, db, forwarding)
		expectListed(t, b, "", 9, "%00%FFx=1 gone=1(deleted) plain/x=1")

		_, err := a.Domains.Create(ctx, a.Admin, "other.example", domains.Fields{})
		servicetest.Check(t, err)
		other, err := a.Domains.Lookup("other.example")
		servicetest.Check(t, err)
		a.Misses.Record(other.ID, "wiki")
		flush(t, a)
		expectListed(t, a, other.Name, 9, "wiki=1")
		servicetest.Check(t, a.Domains.Delete(ctx, a.Admin, other.Name))
		flush(t, a)
		expectListed(t, a, "", 9, "%00%FFx=1 gone=1(deleted) plain/x=1")

		_, err = a.Misses.List(ctx, a.AddMember("ana"), "", paging.Request{})
		servicetest.WantError(t, err, errs.KindForbidden, "admin")
	})
}

func TestScanDoesNotPushOutANameThatComesBack(t *testing.T) {
	s := servicetest.New(t)
	record(s, "early", "early")
	scanned := 0
	for range 5 {
		// The name comes when the scan has used up what may be written of codes that are seen once.
		for range 20_000 {
			scanned++
			record(s, "scan"+strconv.Itoa(scanned))
		}
		record(s, "late")
		if written := flush(t, s); written > misses.MaxPending {
			t.Fatalf("one write had %d codes", written)
		}
	}
	expectListed(t, s, "", 1, "late=5 early=2")
}

func TestFullTableDropsTheRarestAndLetsANameReturnWithItsCount(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := servicetest.On(t, db)
		record(s, "name")
		var scan []sqldb.MissIncrement
		for i := range sqldb.MaxMisses {
			code := "scan" + strconv.Itoa(i)
			scan = append(scan, sqldb.MissIncrement{Key: link.Key{Code: code}, Code: code, Added: 2, Seen: 2})
		}
		servicetest.Check(t, db.Misses.Add(t.Context(), scan))
		flush(t, s)
		stored, err := db.Misses.List(t.Context(), sqldb.MissQuery{Limit: 2 * sqldb.MaxMisses})
		servicetest.Check(t, err)
		if last := stored[len(stored)-1]; len(stored) > sqldb.MaxMisses || last.Visits != 2 {
			t.Errorf("the table has %d codes, down to %v", len(stored), last)
		}

		record(s, "name", "name")
		flush(t, s)
		page, err := s.Misses.List(t.Context(), s.Admin, "", paging.Request{Limit: 1})
		servicetest.Check(t, err)
		if first := page.Items[0]; first.Code != "name" || first.Visits != 3 {
			t.Errorf("the first miss is %v, want name with 3 visits", first)
		}
	})
}

package resolve

import (
	"errors"
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestPlusAsksForAPreviewUnlessItIsPartOfACode(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.create(link.Alias, "sale")
	n.create(link.Imported, "c")
	n.create(link.Imported, "c+")
	tests := []struct {
		visited, want string
		isPreview     bool
	}{
		{"sale", "sale", false},
		{"sale+", "sale", true},
		{"SALE.+).", "sale", true},
		{"c+", "c+", false},
		{"c+.", "c+", false},
		{"c++", "c+", true},
	}
	for _, test := range tests {
		route, isPreview, err := n.ResolveVisit(t.Context(), link.DefaultDomain, test.visited, Hints{})
		if err != nil || route.Code != test.want || isPreview != test.isPreview {
			t.Errorf("%+v: got %+v, %t, %v", test, route, isPreview, err)
		}
	}
	_, _, err := n.ResolveVisit(t.Context(), link.DefaultDomain, "sale++", Hints{})
	if !errors.Is(err, link.ErrNotFound) {
		t.Errorf("sale++: %v; want not found", err)
	}
}

func TestUnknownCodeCostsOneQueryInAnySpelling(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		for _, code := range []string{"abc", "Abc", "abc).", "Abc.", "abc+", "Abc.+)", "Abc\u037e"} {
			stale := newTestNode(t, db)
			stale.config.MaxStaleness = 0
			for _, n := range []*testNode{newTestNode(t, db), stale} {
				n.wantStatus(statusNotFound, code)
				n.wantPrimaryReads(1)
			}
		}
	})
}

func TestMisspelledAliasCostsOneQuery(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.create(link.Alias, "sale")
	n.wantStatus(link.StatusActive, "SALE.+", "sale")
	n.wantPrimaryReads(1)
}

// The query for "SALE" also reads "sale", whose own load begins only after the change.
func TestPrefetchedLinkDoesNotOutliveAChange(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.create(link.Alias, "sale")
	n.catchUp()
	n.duringLoad("SALE", func() {
		n.disable("sale")
		n.catchUp()
	})
	n.wantStatus(link.StatusDisabled, "sale", "SALE")
}

func TestPrefetchedLinkDoesNotEnterANewEpoch(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.create(link.Alias, "sale")
	n.catchUp()
	n.duringLoad("SALE", func() {
		must(t, n.db.Feed.EndEpoch(t.Context(), n.databaseEpoch()))
		n.catchUp()
	})
	n.wantPrimaryReads(2)
}

func TestPrefetchedNotFoundDoesNotHideANewAlias(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.duringLoad("SALE", func() {
		n.create(link.Alias, "sale")
		n.catchUp()
	})
	n.wantPrimaryReads(2)
	n.wantStatus(link.StatusActive, "sale", "SALE")
}

package resolve

import (
	"errors"
	"strings"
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
		{"sale+。\u200B", "sale", true},
		{"c+", "c+", false},
		{"c+.", "c+", false},
		{"c++", "c+", true},
	}
	for _, test := range tests {
		match, err := n.ResolveVisit(t.Context(), link.DefaultDomain, test.visited, Hints{})
		if err != nil || match.Route.Code != test.want || match.IsPreview != test.isPreview {
			t.Errorf("%+v: got %+v, %t, %v", test, match.Route, match.IsPreview, err)
		}
	}
	_, err := n.ResolveVisit(t.Context(), link.DefaultDomain, "sale++", Hints{})
	if !errors.Is(err, link.ErrNotFound) {
		t.Errorf("sale++: %v; want not found", err)
	}
}

func TestExactSpellingWinsOverTrimmedOnesAndEmojiVariants(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	for _, alias := range []string{"a", "a_", "Go☀", "wow‼\uFE0F", "1\uFE0F\u20E3"} {
		n.create(link.Alias, alias)
	}
	for _, code := range []string{"Hi!", "Hi", "❤", "❤\uFE0F", "X🏳\uFE0F\u200D🌈"} {
		n.create(link.Imported, code)
	}
	for range 2 { // cold and warm
		n.wantLinks(map[string]string{
			"a_": "a_", "A_。": "a_", "a__": "a_", "a*_": "a", "Hi!)": "Hi!", "Hi?": "Hi", "hi!": "",
			"❤": "❤", "❤\uFE0F": "❤\uFE0F", "❤\uFE0F.": "❤\uFE0F", "❤.": "❤",
			"GO☀\uFE0F”": "Go☀", "WOW‼.": "wow‼\uFE0F", "1\u20E3": "1\uFE0F\u20E3",
			"X🏳\u200D🌈": "X🏳\uFE0F\u200D🌈", "x🏳\u200D🌈": "", "a🎉": "",
		})
	}
}

func TestUnknownCodeCostsOneQueryInAnySpelling(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		for _, code := range []string{
			"abc", "Abc", "abc).", "Abc.", "abc+", "Abc.+)", "Abc\u037e", "A❤☀\uFE0F。+**", "a/B/c", "a/b/\xff",
			strings.Repeat("A/", 4000), strings.Repeat("É❤/", 300) + "x+.", strings.Repeat("/", 300),
		} {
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

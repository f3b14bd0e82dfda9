package resolve

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// createForwarder stores a link that forwards paths, without telling the node.
func (n *testNode) createForwarder(kind link.Kind, code string) {
	n.t.Helper()
	l := dbtest.NewLink(kind, code)
	l.SetOptions(link.Options{ForwardPath: true})
	dbtest.Create(n.t, n.db, l)
}

// loseDatabase makes every further look-up fail.
func (n *testNode) loseDatabase() {
	err := errs.Unavailable("the database is down")
	n.primary.query = func(context.Context, []link.Key) (sqldb.RouteSet, error) { return sqldb.RouteSet{}, err }
	n.primary.querySubtree = func(context.Context, link.Key, int) (sqldb.Subtree, error) { return sqldb.Subtree{}, err }
}

func TestLongestForwardingCodeWinsUnlessALinkIsExact(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		n := newTestNode(t, db)
		deep := strings.Repeat("d/", 127) + "d"
		for _, alias := range []string{"Docs", "docs/api/v2", "café", "❤\uFE0F"} {
			n.createForwarder(link.Alias, alias)
		}
		for _, code := range []string{"Old", "blog/", deep} {
			n.createForwarder(link.Imported, code)
		}
		n.create(link.Alias, "docs/api")
		n.create(link.Alias, "❤/exact")
		n.create(link.Alias, "plain")
		n.create(link.Imported, "DOCS/Exact")
		n.catchUp()

		want := map[string]string{
			"docs/a/b": "Docs", "DOCS/a": "Docs", "docs/\xff\x00": "Docs", "docs/" + strings.Repeat("x/", 5000): "Docs",
			"docs/api": "docs/api", "DOCS/API/).": "docs/api", "docs/api/v1": "Docs", "docs/api/v2/x": "docs/api/v2",
			"DOCS/Exact": "DOCS/Exact", "docs/exact": "Docs", "CAFE\u0301/x": "café",
			"❤/x": "❤\uFE0F", "❤\uFE0F/exact": "❤/exact",
			"Old/x": "Old", "blog/x": "blog/", deep + "/x": deep,
			"old/x": "", "plain/x": "", "docsx/a": "", "/docs/a": "",
		}
		for visited, code := range want {
			newTestNode(t, db).wantLinks(map[string]string{visited: code})
		}
		for range 2 {
			n.wantLinks(want)
		}
	})
}

func TestPathOfPunctuationIsForwardedUnlessItOnlyEndsASentence(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.createForwarder(link.Alias, "docs")
	n.createForwarder(link.Imported, "blog/")
	n.create(link.Alias, "docs/~")
	n.create(link.Alias, "plain")
	n.catchUp()

	for range 2 { // The second visits find the links in the cache.
		for visited, want := range map[string]string{
			"docs/-": "docs -", "DOCS/_": "docs _", "docs/-/~/": "docs -/~/", "docs/*.": "docs *.", "docs/∞": "docs ∞",
			"docs/-+": "docs -+", "blog/-": "blog/ -", "docs/~/-": "docs ~/-",
			"docs/~": "docs/~", "docs/~.": "docs/~", "plain/-": "plain", "docs-": "docs", "docs/+": "docs",
			"docs/": "docs", "docs/).": "docs", "docs//” 。": "docs", "docs/>": "docs", "blog/,": "blog/",
		} {
			match, err := n.ResolveVisit(t.Context(), link.DefaultDomain, visited, Hints{})
			if err != nil {
				t.Fatalf("%q: %v", visited, err)
			}
			got := match.Route.Code
			if match.AddedPathStart > 0 {
				got += " " + visited[match.AddedPathStart:]
			}
			if got != want {
				t.Errorf("%q gives the link and the path %q; want %q", visited, got, want)
			}
		}
	}
}

func TestNewPathsBelowACachedLinkCostNoQueryAndNoToken(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.admission = newAdmission(ratelimit.Rate{N: 1, Per: 24 * time.Hour})
	n.createForwarder(link.Alias, "jira")
	n.create(link.Alias, "jira/board")
	n.catchUp()
	n.wantLinks(map[string]string{"JIRA/ABC-0": "jira"})
	n.primaryReads.Store(0)

	for i := range 100 {
		code := fmt.Sprintf("%s/ABC-%d/x.", []string{"jira", "JIRA"}[i%2], i)
		n.wantLinks(map[string]string{code: "jira"})
		if match, ok := n.CachedBelow(link.DefaultDomain, code); !ok || match.AddedPathStart != len("jira/") {
			t.Fatalf("CachedBelow(%q) = %+v, %t", code, match, ok)
		}
	}
	n.wantPrimaryReads(0)
	if match, ok := n.CachedBelow(link.DefaultDomain, "jira/board"); ok {
		t.Errorf("an uncached link is hidden by %+v", match.Route)
	}
}

func TestNewLinkBelowACachedLinkWinsAtOnce(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.createForwarder(link.Alias, "jira")
	n.catchUp()
	n.wantLinks(map[string]string{"jira/0": "jira"})

	n.create(link.Alias, "jira/alias") // The feed names this key.
	n.catchUp()
	n.wantLinks(map[string]string{"jira/alias": "jira/alias"})
	n.create(link.Imported, "jira/imported") // The feed has only a marker for this one.
	n.catchUp()
	n.wantLinks(map[string]string{"jira/imported": "jira/imported"})

	n.primaryReads.Store(0)
	n.wantLinks(map[string]string{"jira/1": "jira"})
	n.wantPrimaryReads(0)
}

func TestCachedLinkForwardsInAnOutageUnlessALongerCodeIsKnown(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.createForwarder(link.Alias, "jira")
	n.createForwarder(link.Alias, "wiki")
	n.create(link.Imported, "jira/listed")
	n.catchUp()
	n.wantLinks(map[string]string{"jira/0": "jira", "wiki": "wiki"})
	n.create(link.Alias, "jira/later")
	n.create(link.Generated, "outdate") // Its marker makes the subtree outdated.
	n.catchUp()

	n.loseDatabase()
	n.wantLinks(map[string]string{"jira/1": "jira", "Jira/2": "jira", "wiki/a": "wiki"})
	for _, code := range []string{"jira/listed", "jira/later", "other/a"} {
		if route, err := n.visit(code); errs.KindOf(err) != errs.KindUnavailable {
			t.Errorf("%s leads to %+v, %v; want unavailable", code, route, err)
		}
	}
}

func TestSubtreeThatIsTooLargeHidesNoLink(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.createForwarder(link.Alias, "blog")
	inserts := make([]*sqldb.LinkInsert, maxSubtreeKeys+1)
	for i := range inserts {
		inserts[i] = &sqldb.LinkInsert{Link: dbtest.NewLink(link.Imported, fmt.Sprint("blog/", i))}
	}
	must(t, n.db.Links.Create(t.Context(), inserts))
	n.create(link.Alias, "blog/last")

	n = newTestNode(t, n.db)
	n.wantLinks(map[string]string{"blog/a": "blog"})
	n.primaryReads.Store(0)
	n.wantLinks(map[string]string{"blog/b": "blog", "blog/last": "blog/last"})
	n.wantPrimaryReads(2)
}

func TestFloodOfDeepPathsEvictsNothingAndPaysForItsKeys(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	const tokens, misses = 10_000, 50
	n.admission = newAdmission(ratelimit.Rate{N: tokens, Per: 1000 * time.Hour})
	n.createForwarder(link.Alias, "jira")
	n.catchUp()
	n.wantLinks(map[string]string{"jira/0": "jira"})
	n.primaryReads.Store(0)

	tail := strings.Repeat("/A", 2000)
	for i := range misses {
		n.wantLinks(map[string]string{fmt.Sprint(i, tail): "", fmt.Sprint("jira/", i, tail): "jira"})
	}
	n.wantPrimaryReads(misses)
	c := n.caches.Load()
	if routes, absent := c.routes.EstimatedSize(), c.notFound.EstimatedSize(); routes != 1 || absent > misses+2 {
		t.Errorf(`the caches have %d links and %d of "not found"`, routes, absent)
	}
	if spent := tokens - n.admission.tokens; spent < 10*misses {
		t.Errorf("%d deep misses took %.0f tokens", misses, spent)
	}
}

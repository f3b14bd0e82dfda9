package e2e

import (
	"testing"
)

func TestListSortsByClicks(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	for _, alias := range []string{"one", "three", "none", "two"} {
		n.admin.create(object{"alias": alias})
	}
	for _, alias := range []string{"one", "two", "two", "three", "three", "three"} {
		n.visit(alias).expect(302)
	}
	n.admin.awaitClicks("three", 3)
	equal(t, "the order", n.admin.listCodes("sort=clicks&limit=1"), []string{"three", "two", "one", "none"})
}

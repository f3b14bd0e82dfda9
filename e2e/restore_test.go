package e2e

import (
	"os"
	"slices"
	"testing"
)

func TestRestoredSQLiteFolderIssuesNoCodeTwiceAfterAFlush(t *testing.T) {
	t.Parallel()
	n := start(t)
	kept := n.admin.createMany(5)
	n.stop()
	backup := t.TempDir()
	must(t, os.CopyFS(backup, os.DirFS(n.storage.data)))

	var issued []string
	for range 3 { // the same backup may be restored more than once
		n.start()
		n.visitAll(kept)
		for _, code := range issued {
			n.visit(code).is(404)
		}
		for _, l := range n.admin.createMany(20) {
			if slices.Contains(issued, l.Code) {
				t.Fatalf("the code %s was issued twice", l.Code)
			}
			issued = append(issued, l.Code)
		}
		n.stop()

		must(t, os.RemoveAll(n.storage.data))
		must(t, os.CopyFS(n.storage.data, os.DirFS(backup)))
		n.cli("cache", "flush").succeeds()
	}
}

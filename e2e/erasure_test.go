package e2e

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDeletedLinksLeaveTheSQLiteFiles(t *testing.T) {
	t.Parallel()
	n := start(t)
	var deleted []link
	for round := range 8 {
		var drafts []any
		for i := range 100 {
			// Some are longer than a page, and links that stay share pages with those that go.
			word := []string{"erased", "kept"}[i%2]
			url := "https://" + word + ".example/" + strings.Repeat(word+rand.Text(), []int{1, 3, 200}[(round+i)%3])
			drafts = append(drafts, object{"url": url, "title": word + " title", "tags": []string{word}})
		}
		for i, result := range n.admin.batch(drafts...) {
			if i%2 == 0 {
				deleted = append(deleted, *result.Link)
			}
		}
	}
	split := n.admin.create(object{"split": []object{side("https://erased.example/a", 1), side("https://erased.example/b", 1)}})
	n.visitor().with("User-Agent", windowsChrome).get("/" + split.Code).is(302)
	n.admin.awaitClicks(split.Code, 1)
	files := func() (all string) {
		for _, suffix := range []string{"", "-wal"} {
			content, err := os.ReadFile(filepath.Join(n.storage.data, "atajo.db"+suffix))
			must(t, err)
			all += string(content)
		}
		return all
	}

	for _, l := range deleted {
		n.admin.delete(linkPath(l.Code)).is(204)
	}
	contains(t, "the files", files(), "erased", "kept")
	n.cli("links", "delete", split.Code).succeeds()
	eventually(t, "the files hold nothing of the deleted links", func() bool { return !strings.Contains(files(), "erased") })
}

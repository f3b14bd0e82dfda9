package e2e

import (
	"crypto/rand"
	"strings"
	"testing"
)

func TestDeletedLinksLeaveTheSQLiteFiles(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	var deleted []link
	for round := range 8 {
		var requests []any
		for i := range 100 {
			// Links that are kept share database pages with those that are deleted, and
			// some targets are longer than a page.
			word := []string{"expunged", "kept"}[i%2]
			repeats := []int{1, 3, 200}[(round+i)%3]
			url := "https://" + word + ".example/" + strings.Repeat(word+rand.Text(), repeats)
			requests = append(requests, object{"url": url, "title": word + " title", "tags": []string{word}})
		}
		for i, result := range n.admin.batch(requests...) {
			if i%2 == 0 {
				deleted = append(deleted, *result.Link)
			}
		}
	}
	split := n.admin.create(object{"split": []object{
		variant("https://expunged.example/a", 1),
		variant("https://expunged.example/b", 1),
	}})
	n.visitor().with("User-Agent", windowsChrome).get("/" + split.Code).expect(302)
	n.admin.awaitClicks(split.Code, 1)
	// The history holds a target that an edit has replaced, and the audit log an entry for the edit.
	edited := n.admin.create(object{"url": "https://elided.example/first"})
	n.cli("links", "edit", edited.Code, "--url", "https://elided.example/second", "--title", "elided").expectSuccess()
	n.cli("links", "edit", edited.Code, "--url", "https://kept.example/", "--title", "").expectSuccess()
	deleted = append(deleted, edited)
	files := func() string {
		return readFile(t, n.storage.sqliteFile()) + readFile(t, n.storage.sqliteFile()+"-wal")
	}

	for _, l := range deleted {
		n.admin.delete(linkPath(l.Code)).expect(204)
	}
	contains(t, "the files", files(), "expunged", "kept")
	n.cli("links", "delete", split.Code).expectSuccess()
	eventually(t, "the files hold nothing of the deleted links", func() bool {
		return !strings.Contains(files(), "expunged")
	})
}

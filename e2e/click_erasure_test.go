package e2e

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"atajo/internal/testutil/dbtest"
)

// dataFolderContents returns the bytes of all files in a node's data folder.
func dataFolderContents(n *node) string {
	var contents strings.Builder
	must(n.t, filepath.WalkDir(n.storage.dataDir, func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path) // This fails for a folder, and for a file that has just been deleted.
		contents.Write(data)
		return nil
	}))
	return contents.String()
}

func TestErasedClicksLeaveTheDataFolderAndItShrinks(t *testing.T) {
	t.Parallel()
	n := newNode(newStorageOn(t, ""))
	n.start()
	n.admin.create(object{"alias": "first", "url": target})
	n.admin.create(object{"alias": "second", "url": target})
	person := n.visitor().with("User-Agent", windowsChrome)
	visit := func(code, word string) {
		label := func() string { return strings.ToLower(rand.Text() + rand.Text()) }
		host := word + "-host." + label() + "." + label() + ".example"
		value := word + "-utm-" + label()
		query := "?utm_source=" + value + "&utm_medium=" + value + "&utm_campaign=" + word + "-utm"
		person.with("Referer", "https://"+host+"/").get("/" + code + query).expect(302)
	}

	// The clicks end up in rollups, pending rows, segments and blocks, each shared with a click that is kept.
	const clicksPerRound = 1000
	for round := 1; round <= 2; round++ {
		for range clicksPerRound {
			visit("first", "doomed")
		}
		visit("second", "spared")
		n.admin.awaitClicks("second", round)
		n.admin.awaitClicks("first", round*clicksPerRound)
		if round == 1 {
			n.stop()
			db := dbtest.OpenFile(t, n.storage.sqliteFile())
			dbtest.RollUpAll(t, db)
			dbtest.CompactClickLog(t, db)
			must(t, db.Close())
			n.start()
		}
	}
	contains(t, "the data folder", dataFolderContents(n), "doomed-host", "doomed-utm")
	sizeBefore := len(readFile(t, n.storage.sqliteFile()))

	n.admin.delete(linkPath("first") + "/clicks").expect(204)
	eventually(t, "the data folder holds nothing of the erased clicks", func() bool {
		return !strings.Contains(dataFolderContents(n), "doomed")
	})
	eventually(t, "the database file has shrunk", func() bool {
		return len(readFile(t, n.storage.sqliteFile())) < sizeBefore
	})
	contains(t, "the data folder", dataFolderContents(n), "spared-host", "spared-utm")
	equal(t, "the clicks of the overview", n.admin.allClicks(), 2)
}

func TestClicksOfTheFirstReleaseCanBeErased(t *testing.T) {
	eachFirstRelease(t, func(t *testing.T, n *node) {
		n.admin.delete(linkPath("ruled") + "/clicks").expect(204)
		n.admin.expectFields("ruled", object{"clicks": 0, "botClicks": 0, "firstClickedAt": nil})
		for _, owner := range []string{"", "&owner=admin"} {
			overview := decode[any](n.admin.get("/api/stats?from=2026-12-24&to=2026-12-25" + owner).expect(200))
			want := object{"clicks": 1, "bots": 1, "visitors": 0, "referrers": []any{}}
			expectJSONSubset(t, "the overview", asJSON(t, want), overview)
		}
	})
}

package e2e

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"atajo/internal/testutil/servers"
)

// eachFirstRelease runs a test on a node with the first release's sample, once on each engine. In that sample, a
// person and a bot have clicked "ruled", a bot has clicked "limited", and "Old" has only imported clicks.
func eachFirstRelease(t *testing.T, test func(t *testing.T, n *node)) {
	t.Parallel()
	const dir = "testdata/formats/1"
	run := func(t *testing.T, s storage) {
		n := newNode(s, "--base-url", sampleBaseURL)
		n.start()
		n.admin = n.withKey(sampleAdminKey)
		test(t, n)
	}
	t.Run("sqlite", func(t *testing.T) {
		s := newStorageOn(t, "")
		must(t, os.CopyFS(s.dataDir, os.DirFS(filepath.Join(dir, "data"))))
		must(t, os.RemoveAll(s.spoolDir()))
		run(t, s)
	})
	t.Run("postgres", func(t *testing.T) {
		s := newStorageOn(t, servers.Postgres(t))
		must(t, servers.Restore(t.Context(), s.database, filepath.Join(dir, "postgres.dump")))
		run(t, s)
	})
}

func TestLinksOfTheFirstReleaseGetTheirFirstAndLastClick(t *testing.T) {
	eachFirstRelease(t, func(t *testing.T, n *node) {
		const quarter = "2026-12-25T10:30:00Z"
		eventually(t, "the link has a first click", func() bool {
			return n.admin.linkField("ruled", "firstClickedAt") != nil
		})
		n.admin.expectFields("ruled", object{"firstClickedAt": quarter, "lastClickedAt": quarter, "botClicks": 1})
		n.admin.expectFields("limited", object{"firstClickedAt": nil, "lastClickedAt": nil, "botClicks": 1})
		n.admin.expectFields("Old", object{"firstClickedAt": nil, "lastClickedAt": nil, "botClicks": 0})

		before := time.Now().Truncate(time.Second)
		n.visitor().with("User-Agent", windowsChrome).get("/ruled").expect(302)
		n.admin.awaitClicks("ruled", 3)
		times := decode[struct {
			FirstClickedAt string
			LastClickedAt  time.Time
		}](n.admin.get(linkPath("ruled")))
		equal(t, "the first click", times.FirstClickedAt, quarter)
		equal(t, "the last click is the new one", !times.LastClickedAt.Before(before), true)
	})
}

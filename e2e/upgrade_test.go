package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// oldInstallation is what the first release was given and what it answered, for a comparison after the upgrade.
type oldInstallation struct {
	answers map[string]any
	session htmlBrowser // It is signed in as the admin.
	lena    client      // A member, with a key that the first release made.
	links   []link      // Lena's. A test may visit them and add to them.
}

// fillFirstRelease gives a node of the first release every kind of data that it knows.
func fillFirstRelease(n *node) oldInstallation {
	old := oldInstallation{session: n.newBrowser().setPassword(n.findInOutput(`(/-/set-password/\S+)`))}
	createFirstFormatData(n)
	old.lena = n.newMember("lena")
	old.answers = fetchAnswers(n, firstFormatPaths())

	old.links = old.lena.createMany(40)
	// Each visit to this link writes to the database, so no cache can hide a migration that gets in its way.
	old.links = append(old.links, old.lena.create(object{"maxClicks": 1_000_000}))
	return old
}

// expectIntact expects an upgraded node to have all that the first release stored.
func (old oldInstallation) expectIntact(n *node) {
	for path, want := range old.answers {
		// These two cover Lena's links as well. expectSampleOwnersIntact checks them for the other owners.
		if path != "/api/links" && !strings.HasPrefix(path, "/api/stats?") {
			expectJSONSubset(n.t, path, want, decode[any](n.admin.get(path).expect(200)))
		}
	}
	expectSampleOwnersIntact(n, old.answers)
	equal(n.t, "the old session is signed in", old.session.onNode(n).signedIn(), true)
	equal(n.t, "the links that Lena's key lists", len(n.withKey(old.lena.key).listLinks("")), len(old.links))

	awaitSearchIndex(n)
	equal(n.t, "the search for a title", n.admin.listCodes("q=nuevo+ano"), []string{"Café/🎉"})
	equal(n.t, "the search for Lena's targets", len(n.admin.listCodes("owner=lena&q=shop.example")), len(old.links))
	expectSampleLinkMovesToATeam(n, old.answers)
	expectSampleWorks(n)
}

// expectClicks expects the totals of Lena's links, and her statistics, to equal the redirects that visitors got.
func (old oldInstallation) expectClicks(n *node, redirects map[string]int) {
	n.t.Helper()
	lena := n.withKey(old.lena.key)
	all := 0
	for _, count := range redirects {
		all += count
	}
	eventually(n.t, "all clicks are stored", func() bool { return lena.allClicks() >= all })
	equal(n.t, "the clicks in Lena's statistics", lena.allClicks(), all)
	for _, l := range lena.listLinks("limit=1000") {
		equal(n.t, "the total of "+l.Code, l.Clicks, redirects[l.Code])
	}
	first := old.links[0].Code
	equal(n.t, "the statistics of "+first, lena.stats(first, "").Clicks, redirects[first])
}

// expectClicksInSpool expects a node that has stopped to have left clicks behind.
func expectClicksInSpool(n *node) {
	n.t.Helper()
	files, err := filepath.Glob(filepath.Join(n.storage.spoolDir(), "*.spool"))
	must(n.t, err)
	for _, file := range files {
		info, err := os.Stat(file)
		must(n.t, err)
		if info.Size() > 0 {
			return
		}
	}
	n.t.Fatal("the old node left no clicks in its spool")
}

func TestUpgradeFromTheFirstReleaseOnSQLite(t *testing.T) {
	t.Parallel()
	n := startFirstRelease(newStorageOn(t, ""))
	old := fillFirstRelease(n)
	runOld := func(args ...string) *process {
		return startProcess(t, firstReleaseBinary(t), nil, append(args, n.storage.flags()...)...)
	}
	backup := filepath.Join(t.TempDir(), "backup.db")
	runOld("backup", backup).expectSuccess()

	redirects := map[string]int{}
	visit := func(links []link) {
		n.visitAll(links)
		for _, l := range links {
			redirects[l.Code]++
		}
	}
	visit(old.links)
	old.expectClicks(n, redirects)
	release := n.storage.blockWrites()
	visit(old.links[:10])
	n.stop()
	release()
	expectClicksInSpool(n)

	n.binary = atajoBinary()
	n.start()
	visit(old.links)
	awaitEmptySpools(n)
	old.expectClicks(n, redirects)
	old.expectIntact(n)

	runOld("export").expectFailure("newer version")
	restored := newSampleNode(newStorageOn(t, ""))
	restored.cli("restore", backup).expectSuccess()
	restored.start()
	expectSampleOwnersIntact(restored, old.answers)
}

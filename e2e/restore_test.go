package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"atajo/internal/testutil/servers"
)

// issuedCodes collects codes, and fails the test when one is added a second time.
type issuedCodes struct {
	t     *testing.T
	codes []string
}

func (issued *issuedCodes) add(links []link) {
	issued.t.Helper()
	for _, l := range links {
		if slices.Contains(issued.codes, l.Code) {
			issued.t.Fatalf("the code %s was issued twice", l.Code)
		}
		issued.codes = append(issued.codes, l.Code)
	}
}

func TestRestoredSQLiteFolderIssuesNoCodeTwice(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	kept := n.admin.createMany(5)
	n.stop()
	backup := t.TempDir()
	must(t, os.CopyFS(backup, os.DirFS(n.storage.dataDir)))

	issued := issuedCodes{t: t}
	for range 3 { // The same backup may be restored more than once.
		n.start()
		n.visitAll(kept)
		for _, code := range issued.codes {
			n.visit(code).expect(404)
		}
		issued.add(n.admin.createMany(20))
		n.stop()

		must(t, os.RemoveAll(n.storage.dataDir))
		must(t, os.CopyFS(n.storage.dataDir, os.DirFS(backup)))
	}
}

// This is the hardest restore to detect. A start from a copy of the node's own files
// looks like a restart, and no node is running to see the change feed go backwards.
func TestRedisServesNothingThatARestoreHasLost(t *testing.T) {
	t.Parallel()
	redis := servers.OwnRedis(t, servers.RedisOptions{})
	n := startNode(t, redisFlags(redis.URL)...)
	awaitRedis(true, n)
	kept := n.admin.createMany(3)
	edited := n.admin.create(nil)
	backup := filepath.Join(t.TempDir(), "atajo.db")
	n.cli("backup", backup).expectSuccess()

	lost := n.admin.createMany(20) // Their IDs come from a block that was reserved before the backup.
	n.admin.edit(edited.Code, object{"url": otherTarget})
	n.visit(edited.Code).expectRedirect(otherTarget)
	last := n.admin.createMany(1)
	awaitInRedis(t, slices.Concat(kept, lost, last), redis)
	n.kill()

	for _, suffix := range []string{"-wal", "-shm"} {
		must(t, os.Remove(filepath.Join(n.storage.dataDir, "atajo.db"+suffix)))
	}
	must(t, os.Rename(backup, n.storage.sqliteFile()))
	n.start()
	expectFromRedis(n, kept)
	// These edits advance the change feed past the sequence numbers of the lost changes.
	for range 5 {
		n.admin.edit(kept[0].Code, object{"title": "Again"})
	}
	n.visit(edited.Code).expectRedirect(target)
	for _, l := range lost {
		n.visit(l.Code).expect(404)
	}
}

func TestPostgreSQLRestoreNeedsNoCommand(t *testing.T) {
	t.Parallel()
	for name, stopNodes := range map[string]bool{"while the nodes run": false, "while the nodes are down": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			database := servers.OwnPostgres(t).URL
			nodes := newCluster(t, database, redisFlags(servers.Redis(t))...).startNodes(2)
			kept := nodes[0].admin.createMany(3)
			dump := filepath.Join(t.TempDir(), "dump")
			must(t, servers.Dump(t.Context(), database, dump))

			issued := issuedCodes{t: t}
			for range 2 {
				lost := nodes[0].admin.createMany(20)
				issued.add(lost)
				for _, n := range nodes {
					n.visitAll(lost)
					if stopNodes {
						n.kill()
					}
				}
				must(t, servers.Restore(t.Context(), database, dump))
				for _, n := range nodes {
					if stopNodes {
						n.start()
					}
					for _, l := range lost {
						eventually(t, "a lost link is gone", func() bool { return n.visit(l.Code).status == 404 })
					}
					n.visitAll(kept)
				}
				for _, n := range nodes {
					eventually(t, "writes work", func() bool {
						return n.admin.patch(linkPath(kept[0].Code), object{"title": "Back"}).status == 200
					})
				}
			}
			issued.add(nodes[0].admin.createMany(20))
		})
	}
}

func TestNewUserGetsNoClicksOfOneWhomARestoreHasLost(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	kept := n.admin.create(nil)
	backup := filepath.Join(t.TempDir(), "backup.db")
	n.cli("backup", backup).expectSuccess()
	lost := n.newMember("ana").create(nil)
	release := n.storage.blockWrites()
	n.visit(lost.Code).expect(302)
	eventually(t, "the click is spooled", func() bool { return n.metric("atajo_spool_bytes") > 0 })
	n.kill()
	release()

	n.cli("restore", backup).expectSuccess()
	n.start()
	ben := n.newMember("ben")
	n.visit(kept.Code).expect(302)
	n.admin.awaitClicks(kept.Code, 1)
	equal(t, "the new user's clicks", ben.allClicks(), 0)
}

func TestRestoreAfterACrashKeepsThePreviousDatabase(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	kept := n.admin.createMany(50)
	backup := filepath.Join(t.TempDir(), "backup.db")
	n.cli("backup", backup).expectSuccess()
	later := n.admin.createMany(500)
	n.cli("restore", backup).expectFailure("stop", n.storage.dataDir)
	n.kill() // This leaves the later links in the write-ahead log.

	previous := jsonOutput[struct{ Previous string }](n.cli("restore", backup, "--json")).Previous
	n.start()
	n.visitAll(kept)
	equal(t, "the links", len(n.admin.listCodes("limit=1000")), len(kept))
	n.stop()

	n.cli("restore", previous).expectSuccess()
	n.start()
	equal(t, "the links after going back", len(n.admin.listCodes("limit=1000")), len(kept)+len(later))
}

func TestRestoreRejectsAnInvalidBackupAndChangesNothing(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	links := n.admin.createMany(500)
	folder := t.TempDir()
	backup := filepath.Join(folder, "backup.db")
	n.cli("backup", backup).expectSuccess()
	n.stop()
	whole, err := os.ReadFile(backup)
	must(t, err)

	for name, content := range map[string][]byte{
		"empty": nil,
		"text":  []byte("code,url\n"),
		"cut":   whole[:len(whole)/2],
	} {
		path := filepath.Join(folder, name)
		must(t, os.WriteFile(path, content, 0o600))
		n.cli("restore", path).expectFailure(path, "backup")
	}
	n.cli("restore", filepath.Join(folder, "missing")).expectFailure("missing")
	n.cli("restore", folder).expectFailure("folder")
	n.cli("restore", n.storage.sqliteFile()).expectFailure("the database itself")
	n.start()
	n.visitAll(links[:3])

	fresh := newNode(newStorageOn(t, ""))
	fresh.cli("restore", backup).expectSuccess()
	fresh.start()
	fresh.visitAll(links[:3])
}

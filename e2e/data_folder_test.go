package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"atajo/internal/testutil/servers"
)

func TestFolderThatWasCopiedToPostgreSQLRefusesItsOldFile(t *testing.T) {
	t.Parallel()
	database := servers.Postgres(t)
	n := startNode(t)
	code := n.admin.create(nil).Code
	n.stop()
	n.cli("copy", "--to", database).expectSuccess()

	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, []byte(target), 0o600))
	for _, command := range [][]string{
		{"links", "disable", code}, {"backup", file, "--force"}, {"import", file}, {"import", file, "--dry-run"},
		{"export"}, {"cache", "flush"}, {"fork"}, {"worker", "--kafka", "127.0.0.1:1"},
	} {
		n.cli(command...).expectFailure(n.storage.dataDir, "PostgreSQL", "--database")
	}
	n.launch().expectFailure(n.storage.dataDir, "PostgreSQL", "--database")
	n.start("--database", database)
	n.visit(code).expectRedirect(target)
}

func TestStartWithoutFlagsKeepsTheSavedBaseURLAndCodeLength(t *testing.T) {
	t.Parallel()
	n := newNode(newStorage(t))
	n.start()
	n.restart() // The port changes. No base URL was given, so it follows the port.
	l := n.admin.create(nil)
	equal(t, "the short URL", l.ShortURL, "http://localhost:"+firstGroup(`:(\d+)$`, n.address)+"/"+l.Code)

	for _, base := range []string{"https://sho.example", "http://localhost:9000"} {
		n.restart("--base-url", base, "--code-length", "9")
		n.restart()
		for _, l := range []link{n.admin.create(nil), jsonOutput[link](n.cli("shorten", target, "--json"))} {
			equal(t, "the short URL", l.ShortURL, base+"/"+l.Code)
			equal(t, "the code's length", len(l.Code), 9)
		}
	}
}

func TestBackupRemovesWhatAKilledOneLeft(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.stop()
	folder := t.TempDir()
	names := func() (names []string) {
		entries, err := os.ReadDir(folder)
		must(t, err)
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return names
	}

	// An exclusive lock on the database makes the backup wait after it has created its temporary file.
	db := n.storage.openDB()
	_, err := db.Exec(`PRAGMA locking_mode = EXCLUSIVE; UPDATE feed_state SET epoch_at = 1`)
	must(t, err)
	args := slices.Concat([]string{"backup", filepath.Join(folder, "monday.db")}, n.storage.flags())
	killed := startCommand(t, args...)
	eventually(t, "the backup has begun", func() bool {
		begun, err := filepath.Glob(filepath.Join(folder, "*", "file"))
		return err == nil && len(begun) > 0
	})
	must(t, killed.cmd.Process.Kill())
	killed.wait()
	must(t, db.Close())

	n.cli("backup", filepath.Join(folder, "tuesday.db")).expectSuccess()
	equal(t, "the files", names(), []string{"tuesday.db"})
}

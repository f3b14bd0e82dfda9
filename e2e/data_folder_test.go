package e2e

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"atajo/internal/testutil/servers"
)

func TestFolderThatWasCopiedToPostgreSQLRefusesItsOldFile(t *testing.T) {
	t.Parallel()
	database := servers.Postgres(t)
	n := start(t)
	code := n.admin.create(nil).Code
	n.stop()
	n.cli("copy", "--to", database).succeeds()

	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, []byte(target), 0o600))
	for _, command := range [][]string{
		{"links", "disable", code}, {"backup", file, "--force"}, {"import", file}, {"import", file, "--dry-run"},
		{"export"}, {"cache", "flush"}, {"fork"}, {"worker", "--kafka", "127.0.0.1:1"},
	} {
		n.cli(command...).failsSaying(n.storage.data, "PostgreSQL", "--database")
	}
	n.launch().failsSaying(n.storage.data, "PostgreSQL", "--database")
	n.start("--database", database)
	n.visit(code).leadsTo(target)
}

func TestFolderRefusesADatabaseThatIsNotItsOwn(t *testing.T) {
	t.Parallel()
	empty, other := servers.Postgres(t), newCluster(t, servers.Postgres(t)).start()
	onPostgres, onSQLite := newCluster(t, servers.Postgres(t)).start(), start(t)
	onPostgres.stop()
	onSQLite.stop()

	onPostgres.launch("--database", empty).failsSaying("no Atajo database", "belongs to an installation")
	onPostgres.launch("--database", other.storage.database).failsSaying("another installation", "--database")
	onSQLite.launch("--database", empty).failsSaying("SQLite", "atajo copy")
	onSQLite.cli("users", "list", "--database", other.storage.database).failsSaying("SQLite")
	forgotten := newNode(storage{t: t, data: onPostgres.storage.data})
	forgotten.launch().failsSaying("PostgreSQL", "ATAJO_DATABASE")

	// The folders of the first release have no such file.
	for _, n := range []*node{onPostgres, onSQLite} {
		must(t, os.Remove(filepath.Join(n.storage.data, "installation.json")))
	}
	forgotten.launch().failsSaying("PostgreSQL", "ATAJO_DATABASE")
	onSQLite.launch("--database", empty).failsSaying("SQLite", "atajo copy")
	run(t, "users", "list", "--database", empty).failsSaying("no Atajo database")
	onPostgres.start()
	onSQLite.start()
	onSQLite.stop()

	must(t, os.Remove(filepath.Join(onSQLite.storage.data, "atajo.db")))
	onSQLite.launch().failsSaying("no Atajo database", "restore")
}

func TestMisspelledVariableMakesNoInstallation(t *testing.T) {
	t.Parallel()
	n := newNode(storageOn(t, ""))
	n.env = []string{"ATAJO_DATABASE_URL=postgres://atajo:secret@127.0.0.1:1/atajo"}
	n.launch().failsSaying("ATAJO_DATABASE_URL", "ATAJO_DATABASE ")
	if _, err := os.Stat(n.storage.data); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the refused start touched the data folder: %v", err)
	}
	n.env = []string{"ATAJO_PORT=tcp://10.0.0.1:80", "ATAJO_REDIS_SERVICE_HOST=10.0.0.2", "ATAJO_TEST_REDIS=redis://cache"}
	n.start()
}

func TestImportMakesADatabaseOnlyWhereItIsTold(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "links.txt")
	must(t, os.WriteFile(file, []byte(target), 0o600))
	refused := run(t, "import", file)
	refused.failsSaying("no Atajo database", "--data")
	left, err := os.ReadDir(refused.cmd.Dir)
	must(t, err)
	equal(t, "the files that it left", len(left), 0)
	run(t, "import", file, "--dry-run").succeeds()
}

func TestStartWithoutFlagsKeepsTheSavedBaseURLAndCodeLength(t *testing.T) {
	t.Parallel()
	n := newNode(newStorage(t))
	n.start()
	n.restart() // on another port, which a base URL that nobody gave follows
	l := n.admin.create(nil)
	equal(t, "the short URL", l.ShortURL, "http://localhost:"+firstGroup(`:(\d+)$`, n.address)+"/"+l.Code)

	for _, base := range []string{"https://sho.example", "http://localhost:9000"} {
		n.restart("--base-url", base, "--code-length", "9")
		n.restart()
		for _, l := range []link{n.admin.create(nil), printed[link](n.cli("shorten", target, "--json"))} {
			equal(t, "the short URL", l.ShortURL, base+"/"+l.Code)
			equal(t, "the code's length", len(l.Code), 9)
		}
	}
}

func TestBackupRemovesWhatAKilledOneLeft(t *testing.T) {
	t.Parallel()
	n := start(t)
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

	// An exclusive lock keeps a backup waiting with its file begun.
	db := n.storage.open()
	_, err := db.Exec(`PRAGMA locking_mode = EXCLUSIVE; UPDATE feed_head SET epoch_at = 1`)
	must(t, err)
	killed := spawn(t, slices.Concat([]string{"backup", filepath.Join(folder, "monday.db")}, n.storage.flags())...)
	eventually(t, "the backup has begun", func() bool {
		begun, err := filepath.Glob(filepath.Join(folder, "*", "file"))
		return err == nil && len(begun) > 0
	})
	must(t, killed.cmd.Process.Kill())
	killed.exitCode()
	must(t, db.Close())

	n.cli("backup", filepath.Join(folder, "tuesday.db")).succeeds()
	equal(t, "the files", names(), []string{"tuesday.db"})
}

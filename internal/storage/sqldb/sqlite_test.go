package sqldb_test

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestSQLiteRefusesANewerSchema(t *testing.T) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	check(t, dbtest.OpenFile(t, path).Close())
	dbtest.Exec(t, path, `INSERT INTO schema_versions (version_id, is_applied) VALUES (99999, TRUE)`)

	if _, err := sqldb.OpenSQLite(t.Context(), path, sqldb.MayCreate); err == nil || !strings.Contains(err.Error(), "newer version") {
		t.Errorf("OpenSQLite: %v; want a refusal that names a newer version", err)
	}
}

func TestSQLiteCreatesNothingUnlessAllowed(t *testing.T) {
	dir := t.TempDir()
	if _, err := sqldb.OpenSQLite(t.Context(), filepath.Join(dir, "atajo.db"), sqldb.MustExist); !errors.Is(err, sqldb.ErrNoDatabase) {
		t.Errorf("OpenSQLite: %v; want ErrNoDatabase", err)
	}
	if files, err := os.ReadDir(dir); len(files) > 0 || err != nil {
		t.Errorf("the folder holds %v, %v", files, err)
	}
}

func TestVisitGivesUpOnALockThatACreateWaitsFor(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "atajo.db")
	s := dbtest.OpenFile(t, path)
	limited := dbtest.NewLink(link.Alias, "ticket")
	limited.SetOptions(link.Options{MaxClicks: 5})
	dbtest.Create(t, s, limited)

	other, err := sql.Open("sqlite", path+"?_txlock=immediate")
	check(t, err)
	defer other.Close()
	lock, err := other.BeginTx(t.Context(), nil)
	check(t, err)
	// Well after a visit's patience, and well before that of other writes.
	time.AfterFunc(7*time.Second, func() { _ = lock.Rollback() })

	if granted, _, err := s.ClickLimits.Spend(t.Context(), &limited.Route); granted || errs.KindOf(err) != errs.KindUnavailable {
		t.Errorf("SpendClick: %t, %v; want the database to be unavailable", granted, err)
	}
	dbtest.Create(t, s, dbtest.NewLink(link.Alias, "sale"))
}

func TestSQLiteKeepsPrivateFilesAtAnOddPath(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has neither these names nor these modes")
	}
	const name = `a b?mode=memory&x=%41#ñ'"+;:.db`
	dir := t.TempDir()
	first := dbtest.OpenFile(t, filepath.Join(dir, name))
	l := dbtest.Create(t, first, dbtest.NewLink(link.Alias, "sale"))

	files, err := os.ReadDir(dir)
	check(t, err)
	for _, file := range files {
		info, err := file.Info()
		check(t, err)
		if !strings.HasPrefix(file.Name(), name) || info.Mode().Perm() != 0o600 {
			t.Errorf("unexpected file %q with mode %v", file.Name(), info.Mode())
		}
	}

	check(t, first.Close())
	second := dbtest.OpenFile(t, filepath.Join(dir, name))
	wantFound(t, second, l)
	if !reflect.DeepEqual(first.Installation(), second.Installation()) {
		t.Error("the installation changed on reopening")
	}
}

package sqldb_test

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestSQLiteCreatesNothingWithMustExist(t *testing.T) {
	dir := t.TempDir()
	_, err := sqldb.OpenSQLite(t.Context(), filepath.Join(dir, "atajo.db"), sqldb.MustExist)
	if !errors.Is(err, sqldb.ErrNoDatabase) {
		t.Errorf("OpenSQLite: %v; want ErrNoDatabase", err)
	}
	files, err := os.ReadDir(dir)
	if err != nil || len(files) > 0 {
		t.Errorf("the folder holds %v, %v; want nothing", files, err)
	}
}

func TestSpendTimesOutOnAWriteLockThatACreateWaitsFor(t *testing.T) {
	// The timeouts are what is under test, so the lock is held for a fixed time. That time is well above the timeout of
	// Spend, and well below the timeout of other writes.
	const lockDuration = 7 * time.Second

	t.Parallel()
	path := filepath.Join(t.TempDir(), "atajo.db")
	db := dbtest.OpenFile(t, path)
	limited := dbtest.NewLink(link.Alias, "ticket")
	limited.SetOptions(link.Options{MaxClicks: 5})
	dbtest.Create(t, db, limited)

	otherProcess, err := sql.Open("sqlite", path+"?_txlock=immediate")
	check(t, err)
	defer otherProcess.Close()
	lock, err := otherProcess.BeginTx(t.Context(), nil)
	check(t, err)
	time.AfterFunc(lockDuration, func() { _ = lock.Rollback() })

	granted, _, err := db.ClickLimits.Spend(t.Context(), &limited.Route)
	if granted || errs.KindOf(err) != errs.KindUnavailable {
		t.Errorf("Spend = %t, %v; want the database to be unavailable", granted, err)
	}
	dbtest.Create(t, db, dbtest.NewLink(link.Alias, "sale"))
}

func TestSQLiteKeepsPrivateFilesAtAPathWithURICharacters(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows supports neither this file name nor Unix permissions")
	}
	const name = `a b?mode=memory&x=%41#ñ'"+;:.db`
	dir := t.TempDir()
	db := dbtest.OpenFile(t, filepath.Join(dir, name))
	l := dbtest.Create(t, db, dbtest.NewLink(link.Alias, "sale"))

	files, err := os.ReadDir(dir)
	check(t, err)
	for _, file := range files {
		info, err := file.Info()
		check(t, err)
		if !strings.HasPrefix(file.Name(), name) || info.Mode().Perm() != 0o600 {
			t.Errorf("unexpected file %q with mode %v", file.Name(), info.Mode())
		}
	}

	check(t, db.Close())
	reopened := dbtest.OpenFile(t, filepath.Join(dir, name))
	wantFound(t, reopened, l)
	if !reflect.DeepEqual(db.Installation(), reopened.Installation()) {
		t.Error("the installation changed on reopening")
	}
}

func TestCheckpointsAreSmallOnlyWhileTheServerIsBusy(t *testing.T) {
	db := dbtest.OpenFile(t, filepath.Join(t.TempDir(), "atajo.db"))
	for i, busy := range []bool{false, true, false} {
		db.SetBusy(busy)
		dbtest.Create(t, db, dbtest.NewLink(link.Alias, strconv.Itoa(i)))
		pages, err := db.CheckpointPages(t.Context())
		check(t, err)
		if want := map[bool]int{false: 4000, true: 1000}[busy]; pages != want {
			t.Errorf("with busy = %t, a checkpoint has %d pages; want %d", busy, pages, want)
		}
	}
}

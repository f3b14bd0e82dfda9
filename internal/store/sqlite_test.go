package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"atajo/internal/link"
	"atajo/internal/store"
	"atajo/internal/store/storetest"
)

func TestSQLiteRefusesANewerSchema(t *testing.T) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	check(t, storetest.OpenFile(t, path).Close())
	storetest.Exec(t, path, `INSERT INTO schema_versions (version_id, is_applied) VALUES (99999, TRUE)`)

	if _, err := store.OpenSQLite(t.Context(), path, store.MayCreate); err == nil || !strings.Contains(err.Error(), "newer version") {
		t.Errorf("OpenSQLite: %v; want a refusal that names a newer version", err)
	}
}

func TestSQLiteCreatesNothingUnlessAllowed(t *testing.T) {
	dir := t.TempDir()
	if _, err := store.OpenSQLite(t.Context(), filepath.Join(dir, "atajo.db"), store.MustExist); !errors.Is(err, store.ErrNoDatabase) {
		t.Errorf("OpenSQLite: %v; want ErrNoDatabase", err)
	}
	if files, err := os.ReadDir(dir); len(files) > 0 || err != nil {
		t.Errorf("the folder holds %v, %v", files, err)
	}
}

func TestSQLiteKeepsPrivateFilesAtAnOddPath(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has neither these names nor these modes")
	}
	const name = `a b?mode=memory&x=%41#ñ'"+;:.db`
	dir := t.TempDir()
	first := storetest.OpenFile(t, filepath.Join(dir, name))
	l := storetest.Create(t, first, storetest.NewLink(link.Alias, "sale"))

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
	second := storetest.OpenFile(t, filepath.Join(dir, name))
	wantFound(t, second, l)
	if !reflect.DeepEqual(first.Installation(), second.Installation()) {
		t.Error("the installation changed on reopening")
	}
}

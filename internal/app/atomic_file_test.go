package app

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"atajo/internal/testutil/servicetest"
)

func TestFailedWriteKeepsTheOldFileAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	folder := dataFolder(t.TempDir())
	servicetest.Check(t, folder.writeFile("file", []byte("old")))

	err := writeAtomically(folder.path("file"), func(tempPath string) error {
		servicetest.Check(t, os.WriteFile(tempPath, []byte("half"), privateFileMode))
		return errors.New("the disk is full")
	})
	wantError(t, err, "the disk is full")

	content, err := os.ReadFile(folder.path("file"))
	servicetest.Check(t, err)
	entries, err := os.ReadDir(string(folder))
	servicetest.Check(t, err)
	if string(content) != "old" || len(entries) != 1 {
		t.Errorf("the file holds %q and the folder %v, want only the old file", content, entries)
	}
}

func TestWriteRemovesAbandonedTempFoldersButNotThoseInUse(t *testing.T) {
	t.Parallel()
	folder := dataFolder(t.TempDir())
	const abandoned = "a" + tempFolderInfix + "1"
	const justCreated = "b" + tempFolderInfix + "2"
	for _, name := range []string{abandoned, justCreated} {
		servicetest.Check(t, os.Mkdir(folder.path(name), privateFolderMode))
	}
	servicetest.Check(t, os.WriteFile(filepath.Join(folder.path(abandoned), tempFileName), nil, privateFileMode))

	// The outer write would fail if the inner one removed its temporary folder.
	err := writeAtomically(folder.path("outer"), func(string) error { return folder.writeFile("inner", nil) })
	servicetest.Check(t, err)
	if folder.has(abandoned) {
		t.Error("the abandoned folder is still there")
	}
	if !folder.has(justCreated) {
		t.Error("a folder whose process may be about to lock it was removed")
	}
}

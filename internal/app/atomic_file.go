package app

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// writeAtomically builds a file in a temporary folder next to its destination. The writing process holds a lock in that
// folder, so a folder whose lock is free was left behind by a process that was killed.
const (
	// tempFolderInfix is part of the name of every such folder.
	tempFolderInfix = ".partial-atajo-"
	// tempFileName is the name of the unfinished file within the folder.
	tempFileName = "file"
	// emptyTempFolderTimeout is the age at which a folder without that file counts as abandoned.
	emptyTempFolderTimeout = time.Minute
)

// writeAtomically creates or replaces the file at path, so that it appears complete or not at all. It calls write with
// the path of an empty temporary file that only its owner can read, and renames that file to path if write succeeds.
func writeAtomically(path string, write func(tempPath string) error) error {
	parent := filepath.Dir(path)
	removeAbandonedTempFolders(parent)

	tempFolder, err := os.MkdirTemp(parent, filepath.Base(path)+tempFolderInfix)
	if err != nil {
		return fmt.Errorf("cannot write to the folder of %s: %w", path, withoutPath(err))
	}
	defer os.RemoveAll(tempFolder)

	// If the file system does not support locks, no other process can acquire this one and remove the folder either.
	lock := flock.New(filepath.Join(tempFolder, lockFile))
	defer lock.Close()
	_ = lock.Lock()

	tempPath := filepath.Join(tempFolder, tempFileName)
	if err := os.WriteFile(tempPath, nil, privateFileMode); err != nil {
		return err
	}
	if err := write(tempPath); err != nil {
		return err
	}
	if err := fsync(tempPath, os.O_RDWR); err != nil {
		return err
	}
	if err := os.Rename(tempPath, path); err != nil {
		return err
	}
	_ = fsync(parent, os.O_RDONLY) // Not every system can sync a folder.
	return nil
}

// fsync flushes a file or a folder to disk. openFlag is passed to os.OpenFile.
func fsync(path string, openFlag int) error {
	file, err := os.OpenFile(path, openFlag, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// removeAbandonedTempFolders deletes the temporary folders that killed processes have left in parent. It ignores
// errors, because parent may allow writing but not listing, and a folder in it may belong to another user.
func removeAbandonedTempFolders(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.Contains(entry.Name(), tempFolderInfix) {
			continue
		}
		tempFolder := filepath.Join(parent, entry.Name())
		if isAbandoned(tempFolder) {
			_ = os.RemoveAll(tempFolder)
		}
	}
}

// isAbandoned reports whether the process that created a temporary folder is gone.
func isAbandoned(tempFolder string) bool {
	if _, err := os.Stat(filepath.Join(tempFolder, tempFileName)); err != nil {
		// The file is created after the lock is acquired. Without the file, a free lock proves nothing, because the
		// process may be about to acquire it.
		info, err := os.Stat(tempFolder)
		return err == nil && time.Since(info.ModTime()) > emptyTempFolderTimeout
	}
	lock := flock.New(filepath.Join(tempFolder, lockFile))
	defer lock.Close()
	acquired, _ := lock.TryLock()
	return acquired
}

// withoutPath strips the operation and the path from a file error, for a message that names the file itself.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

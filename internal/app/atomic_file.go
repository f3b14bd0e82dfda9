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

// A file is built in a folder of its own beside its final place. The process
// holds a lock in that folder, so a folder whose lock is free was left by a
// process that was killed.
const (
	partialInfix = ".partial-atajo-"
	partialFile  = "file"
)

// writeAtomically lets write fill an empty file that only its owner can read,
// and then moves that file to path.
func writeAtomically(path string, write func(temporary string) error) error {
	parent := filepath.Dir(path)
	removeAbandonedPartials(parent)
	folder, err := os.MkdirTemp(parent, filepath.Base(path)+partialInfix)
	if err != nil {
		return fmt.Errorf("cannot write to the folder of %s: %w", path, withoutPath(err))
	}
	defer os.RemoveAll(folder)
	lock := flock.New(filepath.Join(folder, lockFile))
	defer lock.Close()
	_ = lock.Lock() // where locks do not work, no other process can take this one either

	temporary := filepath.Join(folder, partialFile)
	if err := os.WriteFile(temporary, nil, 0o600); err != nil {
		return err
	}
	if err := write(temporary); err != nil {
		return err
	}
	if err := syncPath(temporary, os.O_RDWR); err != nil {
		return err
	}
	if err := os.Rename(temporary, path); err != nil {
		return err
	}
	_ = syncPath(parent, os.O_RDONLY) // not every system can sync a folder
	return nil
}

func syncPath(path string, mode int) error {
	file, err := os.OpenFile(path, mode, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// removeAbandonedPartials deletes what killed processes have left in a folder.
func removeAbandonedPartials(parent string) {
	entries, _ := os.ReadDir(parent) // a folder may allow writing and not listing
	for _, entry := range entries {
		if !entry.IsDir() || !strings.Contains(entry.Name(), partialInfix) {
			continue
		}
		folder := filepath.Join(parent, entry.Name())
		if isAbandoned(folder) {
			_ = os.RemoveAll(folder) // another user's stays
		}
	}
}

func isAbandoned(folder string) bool {
	if _, err := os.Stat(filepath.Join(folder, partialFile)); err != nil {
		// Its process may be about to take the lock.
		info, err := os.Stat(folder)
		return err == nil && time.Since(info.ModTime()) > time.Minute
	}
	lock := flock.New(filepath.Join(folder, lockFile))
	defer lock.Close()
	free, _ := lock.TryLock()
	return free
}

// withoutPath returns the cause of a failed file operation.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

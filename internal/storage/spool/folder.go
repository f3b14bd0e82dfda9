package spool

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// nameFormat holds a sequence number, which makes names sort by age, and a
// random part, which lets a file move between folders without replacing another.
const nameFormat = "%016x-%016x.spool"

// file is a finished spool file.
type file struct {
	path string
	size int64
}

// folder is a directory of spool files and an index of them. It is safe for
// concurrent use, and holds no lock during I/O.
type folder struct {
	dir      string
	syncFile func(*os.File) error // tests make it fail
	sequence atomic.Uint64        // the highest in use
	size     atomic.Int64

	mu    sync.Mutex
	files []file // oldest first
}

// openFolder creates dir if need be, and indexes the spool files in it.
func openFolder(dir string) (*folder, error) {
	f := &folder{dir: dir, syncFile: (*os.File).Sync}
	if err := f.makeDir(); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		sequence, ok := parseName(entry.Name())
		if !ok || !entry.Type().IsRegular() {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		f.sequence.Store(sequence)
		f.add(file{path: filepath.Join(dir, entry.Name()), size: info.Size()})
	}
	return f, nil
}

func parseName(name string) (sequence uint64, ok bool) {
	var random uint64
	_, err := fmt.Sscanf(name, nameFormat, &sequence, &random)
	return sequence, err == nil && name == fmt.Sprintf(nameFormat, sequence, random)
}

func (f *folder) makeDir() error { return os.MkdirAll(f.dir, 0o700) }

// newPath returns an unused path that sorts after all others. It brings the
// directory back if someone has deleted it.
func (f *folder) newPath() (string, error) {
	name := fmt.Sprintf(nameFormat, f.sequence.Add(1), rand.Uint64())
	return filepath.Join(f.dir, name), f.makeDir()
}

// write stores data durably as the newest file, or leaves nothing behind.
func (f *folder) write(data []byte) error {
	path, err := f.newPath()
	if err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if _, err = out.Write(data); err == nil {
		err = f.syncFile(out)
	}
	if err = errors.Join(err, out.Close()); err == nil {
		err = syncDir(f.dir)
	}
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	f.add(file{path: path, size: int64(len(data))})
	return nil
}

// move makes one of f's files the newest of another folder.
func (f *folder) move(moved file, to *folder) error {
	path, err := to.newPath()
	if err != nil {
		return err
	}
	if err := os.Rename(moved.path, path); err != nil {
		return err
	}
	f.forget(moved)
	to.add(file{path: path, size: moved.size})
	return nil
}

// remove deletes a file. One that is already gone is no error.
func (f *folder) remove(removed file) error {
	if err := os.Remove(removed.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	f.forget(removed)
	return nil
}

// trim deletes the oldest files until the rest fit in maxBytes.
func (f *folder) trim(maxBytes int64) error {
	for {
		oldest, ok := f.at(0)
		if !ok || f.size.Load() <= maxBytes {
			return nil
		}
		if err := f.remove(oldest); err != nil {
			return err
		}
	}
}

// at returns the file that has i older ones.
func (f *folder) at(i int) (file, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if i >= len(f.files) {
		return file{}, false
	}
	return f.files[i], true
}

func (f *folder) add(added file) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.files = append(f.files, added)
	f.size.Add(added.size)
}

func (f *folder) forget(gone file) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if i := slices.Index(f.files, gone); i >= 0 {
		// Files leave near the front, so close the gap from that side.
		copy(f.files[1:], f.files[:i])
		f.files = f.files[1:]
		f.size.Add(-gone.size)
	}
}

// syncDir makes the names in a directory durable. Windows cannot sync a
// directory, and journals names itself.
func syncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}

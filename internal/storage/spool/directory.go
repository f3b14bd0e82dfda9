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

// fileNameFormat takes a sequence number and a random number. The sequence number makes names sort by age. The
// random number lets a file be moved to another directory without overwriting a file there.
const fileNameFormat = "%016x-%016x.spool"

// file is a spool file that has been written completely.
type file struct {
	path string
	size int64
}

// directory is a directory of spool files, with an index of them in memory. It is safe for concurrent use, and
// holds no lock during I/O.
type directory struct {
	path         string
	syncFile     func(*os.File) error // replaced in tests, to simulate a failing disk
	lastSequence atomic.Uint64        // the highest sequence number in use
	size         atomic.Int64         // the total bytes of the indexed files

	mu    sync.Mutex
	files []file // oldest first
}

// openDirectory creates the directory if it is missing, and indexes the spool files in it.
func openDirectory(path string) (*directory, error) {
	d := &directory{path: path, syncFile: (*os.File).Sync}
	if err := d.ensureExists(); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(path) // The entries are sorted by name, and so by age.
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		sequence, ok := parseFileName(entry.Name())
		if !ok || !entry.Type().IsRegular() {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		d.lastSequence.Store(sequence)
		d.addToIndex(file{path: filepath.Join(path, entry.Name()), size: info.Size()})
	}
	return d, nil
}

// parseFileName returns the sequence number in a name, and whether the name is exactly that of a spool file.
func parseFileName(name string) (sequence uint64, ok bool) {
	var random uint64
	if _, err := fmt.Sscanf(name, fileNameFormat, &sequence, &random); err != nil {
		return 0, false
	}
	// Sscanf also accepts shorter numbers and trailing text.
	return sequence, name == fmt.Sprintf(fileNameFormat, sequence, random)
}

func (d *directory) ensureExists() error { return os.MkdirAll(d.path, 0o700) }

// nextPath returns an unused path that sorts after all others. It creates the directory again if it was deleted.
func (d *directory) nextPath() (string, error) {
	if err := d.ensureExists(); err != nil {
		return "", err
	}
	name := fmt.Sprintf(fileNameFormat, d.lastSequence.Add(1), rand.Uint64())
	return filepath.Join(d.path, name), nil
}

// write stores data durably as the newest file. If it fails, it leaves no file behind.
func (d *directory) write(data []byte) error {
	path, err := d.nextPath()
	if err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := d.commit(out, data); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	d.addToIndex(file{path: path, size: int64(len(data))})
	return nil
}

// commit writes data to a new file, and makes both its content and its name durable. It always closes the file.
func (d *directory) commit(out *os.File, data []byte) error {
	if _, err := out.Write(data); err != nil {
		return errors.Join(err, out.Close())
	}
	if err := d.syncFile(out); err != nil {
		return errors.Join(err, out.Close())
	}
	if err := out.Close(); err != nil {
		return err
	}
	return syncDir(d.path)
}

// move moves one of d's files to another directory, where it becomes the newest.
func (d *directory) move(f file, to *directory) error {
	path, err := to.nextPath()
	if err != nil {
		return err
	}
	if err := os.Rename(f.path, path); err != nil {
		return err
	}
	d.removeFromIndex(f)
	to.addToIndex(file{path: path, size: f.size})
	return nil
}

// remove deletes a file. It is not an error if the file is already gone.
func (d *directory) remove(f file) error {
	if err := os.Remove(f.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	d.removeFromIndex(f)
	return nil
}

// trim deletes the oldest files until the rest fit in maxBytes.
func (d *directory) trim(maxBytes int64) error {
	for {
		oldest, ok := d.fileAt(0)
		if !ok || d.size.Load() <= maxBytes {
			return nil
		}
		if err := d.remove(oldest); err != nil {
			return err
		}
	}
}

// fileAt returns the file at position i, where 0 is the oldest, and whether there is such a file.
func (d *directory) fileAt(i int) (file, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if i >= len(d.files) {
		return file{}, false
	}
	return d.files[i], true
}

func (d *directory) addToIndex(f file) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.files = append(d.files, f)
	d.size.Add(f.size)
}

// removeFromIndex does nothing if the file is not in the index.
func (d *directory) removeFromIndex(f file) {
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.Index(d.files, f)
	if i < 0 {
		return
	}
	// Removed files are near the front of what may be a long list, so shifting the older files back is cheaper
	// than slices.Delete.
	copy(d.files[1:], d.files[:i])
	d.files = d.files[1:]
	d.size.Add(-f.size)
}

// syncDir makes the file names in a directory durable. Windows cannot sync a directory, but its file system
// journals changes to names.
func syncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

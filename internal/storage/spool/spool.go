// Package spool keeps opaque records on disk, first in, first out, until they
// have been delivered.
//
// Delivery is at least once: a record that Append accepted comes out of Oldest
// until Remove deletes it, and may do so again after a power cut.
package spool

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	asideDir      = "aside"
	maxAsideBytes = 64 << 20
)

// ErrFull means that the records would take the spool over its cap.
var ErrFull = errors.New("spool is full")

// Spool is a size-capped queue in a directory that no other Spool has open. One
// goroutine may call Append while one other calls Oldest and Remove. Any may
// call Size and SetAside.
type Spool struct {
	queue         *folder
	aside         *folder
	maxBytes      int64
	maxAsideBytes int64
}

// Batch is the content of some of the oldest files.
type Batch struct {
	Records [][]byte
	Damaged int // files that were damaged, or set aside for their unknown format

	files []file
}

// Empty reports whether the spool had no files. A parcel of damaged files may
// have no records, yet is not empty and must be removed.
func (p Batch) Empty() bool { return len(p.files) == 0 && p.Damaged == 0 }

// Open returns the spool in dir, which it creates if need be. Files from an
// earlier run come out first, even if they exceed maxBytes. Files that are not
// named like a spool's are left alone.
func Open(dir string, maxBytes int64) (*Spool, error) {
	queue, err := openFolder(dir)
	if err != nil {
		return nil, fmt.Errorf("open spool: %w", err)
	}
	aside, err := openFolder(filepath.Join(dir, asideDir))
	if err != nil {
		return nil, fmt.Errorf("open spool: %w", err)
	}
	return &Spool{queue: queue, aside: aside, maxBytes: maxBytes, maxAsideBytes: maxAsideBytes}, nil
}

// Append stores the records as one file, and returns once it is on disk. After
// an error, such as ErrFull, none of them is stored.
func (s *Spool) Append(records [][]byte) error {
	if len(records) == 0 {
		return nil
	}
	data := encode(records)
	if int64(len(data)) > s.maxBytes-s.Size() {
		return ErrFull
	}
	if err := s.queue.write(data); err != nil {
		return fmt.Errorf("append to spool: %w", err)
	}
	return nil
}

// Oldest reads the oldest files that fit in maxBytes, and at least one if there
// is any. They stay in the spool until Remove.
//
// A damaged file yields the records before the damage. A file in an unknown
// format, such as a later version's, is set aside. One that has vanished is
// skipped.
func (s *Spool) Oldest(maxBytes int) (Batch, error) {
	var p Batch
	room := int64(maxBytes)
	for {
		next, ok := s.queue.at(len(p.files))
		if !ok || len(p.files) > 0 && next.size > room {
			return p, nil
		}
		kept, err := s.read(next, &p)
		switch {
		case err != nil && p.Empty():
			return Batch{}, fmt.Errorf("read spool: %w", err)
		case err != nil:
			return p, nil // the error recurs once the file is the oldest
		case kept:
			p.files = append(p.files, next)
			room -= next.size
		}
	}
}

// read adds a file's content to p, and reports whether the file is still queued.
func (s *Spool) read(f file, p *Batch) (kept bool, err error) {
	data, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		s.queue.forget(f)
		return false, nil
	}
	if err != nil {
		return false, err
	}
	records, err := decode(data)
	if errors.Is(err, errUnknownFormat) {
		if err := s.queue.move(f, s.aside); err != nil {
			return false, err
		}
		p.Damaged++
		return false, s.aside.trim(s.maxAsideBytes)
	}
	if err != nil {
		p.Damaged++
	}
	p.Records = append(p.Records, records...)
	return true, nil
}

// Remove deletes the files that p was read from. It is safe to repeat.
func (s *Spool) Remove(p Batch) error {
	for _, f := range p.files {
		if err := s.queue.remove(f); err != nil {
			return fmt.Errorf("remove from spool: %w", err)
		}
	}
	return nil
}

// Size returns the bytes in the queued files, without touching the disk.
func (s *Spool) Size() int64 { return s.queue.size.Load() }

// DeadLetter keeps a record that cannot be delivered, as a file in the folder
// "aside". To retry it, an operator moves the file up into the spool while that
// is not open. The folder drops its oldest files to stay within 64 MiB.
func (s *Spool) DeadLetter(record []byte) error {
	if err := s.aside.write(encode([][]byte{record})); err != nil {
		return fmt.Errorf("set record aside: %w", err)
	}
	if err := s.aside.trim(s.maxAsideBytes); err != nil {
		return fmt.Errorf("drop old set-aside records: %w", err)
	}
	return nil
}

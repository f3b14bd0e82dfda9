// Package spool is a first-in, first-out queue on disk, which keeps opaque records until they have been delivered.
//
// Each call of [Spool.Append] writes one checksummed file, and syncs it. The consumer reads files with
// [Spool.Oldest], and deletes them with [Spool.Remove] once it has delivered their records. Delivery is at least
// once: Oldest keeps returning a record until it is removed, and may return it again after a power failure.
//
// Records that can never be delivered go to a dead-letter subdirectory, where an operator can inspect them.
package spool

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	// DeadLetterDir is the name of the subdirectory for dead letters. Operators know it from the documentation.
	DeadLetterDir             = "aside"
	defaultMaxDeadLetterBytes = 64 << 20
)

// ErrFull is returned by Append when the records would take the spool over its size limit.
var ErrFull = errors.New("spool is full")

// Spool is a queue of limited size in a directory that no other Spool may use as its queue.
//
// One goroutine may call Append while one other goroutine calls Oldest and Remove. Any goroutine may call Size and
// DeadLetter.
type Spool struct {
	queue              *directory
	deadLetters        *directory
	maxBytes           int64
	maxDeadLetterBytes int64
	appendBuffer       []byte // is reused by each call of Append
}

// Batch is the result of one call of Oldest: the records of one or more whole files.
type Batch struct {
	Records [][]byte
	// Damaged counts the files that were truncated or corrupt, and those that were dead-lettered because their
	// format is unknown.
	Damaged int

	files []file
}

// Empty reports whether the spool had no files. A Batch of damaged files may have no records, but it is not empty
// and must still be passed to Remove.
func (b Batch) Empty() bool { return len(b.files) == 0 && b.Damaged == 0 }

// Open returns the spool in dir, and creates that directory if it is missing. Files from an earlier run are read
// first, and are kept even if they exceed maxBytes. Files that are not named like spool files are ignored.
func Open(dir string, maxBytes int64) (*Spool, error) {
	queue, err := openDirectory(dir)
	if err != nil {
		return nil, fmt.Errorf("open spool: %w", err)
	}
	deadLetters, err := openDirectory(filepath.Join(dir, DeadLetterDir))
	if err != nil {
		return nil, fmt.Errorf("open spool: %w", err)
	}
	return &Spool{
		queue:              queue,
		deadLetters:        deadLetters,
		maxBytes:           maxBytes,
		maxDeadLetterBytes: defaultMaxDeadLetterBytes,
	}, nil
}

// Append stores the records as one file, and returns once that file is durable. If it returns an error, such as
// ErrFull, none of the records is stored.
func (s *Spool) Append(records [][]byte) error {
	if len(records) == 0 {
		return nil
	}
	data := encodeInto(s.appendBuffer, records)
	s.appendBuffer = data
	if int64(len(data)) > s.maxBytes-s.Size() {
		return ErrFull
	}
	if err := s.queue.write(data); err != nil {
		return fmt.Errorf("append to spool: %w", err)
	}
	return nil
}

// Oldest reads the oldest files that fit in maxBytes. Unless the spool is empty, it reads at least one file,
// however large. The files stay in the spool until the Batch is passed to Remove.
//
// A damaged file contributes the records that precede the damage. A file in an unknown format, such as one that a
// later version wrote, is moved to the dead-letter directory. A file that has disappeared is skipped.
func (s *Spool) Oldest(maxBytes int) (Batch, error) {
	var batch Batch
	bytesLeft := int64(maxBytes)
	for {
		next, ok := s.queue.fileAt(len(batch.files))
		if !ok {
			return batch, nil
		}
		if len(batch.files) > 0 && next.size > bytesLeft {
			return batch, nil
		}

		stillQueued, err := s.readInto(&batch, next)
		if err != nil {
			if batch.Empty() {
				return Batch{}, fmt.Errorf("read spool: %w", err)
			}
			// What was read can be delivered first. A later call reports the error, once this file is the oldest.
			return batch, nil
		}
		if stillQueued {
			batch.files = append(batch.files, next)
			bytesLeft -= next.size
		}
	}
}

// readInto adds the records of a file to batch. stillQueued is false if the file has left the queue instead,
// because it had disappeared or was dead-lettered.
func (s *Spool) readInto(batch *Batch, f file) (stillQueued bool, err error) {
	data, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		s.queue.removeFromIndex(f)
		return false, nil
	}
	if err != nil {
		return false, err
	}

	records, err := decode(data)
	if errors.Is(err, errUnknownFormat) {
		if err := s.queue.move(f, s.deadLetters); err != nil {
			return false, err
		}
		batch.Damaged++
		return false, s.deadLetters.trim(s.maxDeadLetterBytes)
	}
	if err != nil {
		batch.Damaged++
	}
	batch.Records = append(batch.Records, records...)
	return true, nil
}

// Remove deletes the files that batch was read from. It is idempotent.
func (s *Spool) Remove(batch Batch) error {
	for _, f := range batch.files {
		if err := s.queue.remove(f); err != nil {
			return fmt.Errorf("remove from spool: %w", err)
		}
	}
	return nil
}

// Size returns the total bytes of the queued files, not counting dead letters. It does not access the disk.
func (s *Spool) Size() int64 { return s.queue.size.Load() }

// DeadLetter saves a record that cannot be delivered as a spool file in the subdirectory "aside". The oldest files
// there are deleted to keep the subdirectory within 64 MiB.
//
// To retry the record, an operator moves its file up into the spool's directory while the spool is not open.
func (s *Spool) DeadLetter(record []byte) error {
	data := encode([][]byte{record})
	// Trimming comes first, so that an error always means that the record is not saved.
	if err := s.deadLetters.trim(s.maxDeadLetterBytes - int64(len(data))); err != nil {
		return fmt.Errorf("drop old set-aside records: %w", err)
	}
	if err := s.deadLetters.write(data); err != nil {
		return fmt.Errorf("set record aside: %w", err)
	}
	return nil
}

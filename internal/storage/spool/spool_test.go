package spool

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"

	"pgregory.net/rapid"
)

// noLimit is a number of bytes that no test reaches.
const noLimit = 1 << 30

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func records(texts ...string) [][]byte {
	all := make([][]byte, len(texts))
	for i, text := range texts {
		all[i] = []byte(text)
	}
	return all
}

func equalRecords(a, b [][]byte) bool { return slices.EqualFunc(a, b, bytes.Equal) }

// openWith opens the spool in dir, and appends one file for each text.
func openWith(t rapid.TB, dir string, maxBytes int64, texts ...string) *Spool {
	t.Helper()
	s, err := Open(dir, maxBytes)
	must(t, err)
	for _, text := range texts {
		must(t, s.Append(records(text)))
	}
	return s
}

// spoolFiles returns the paths of the spool files in dir, oldest first.
func spoolFiles(t *testing.T, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*.spool"))
	must(t, err)
	return paths
}

// writeFirstFile puts a file with a spool file's name and any content into dir.
func writeFirstFile(t *testing.T, dir string, content []byte) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf(fileNameFormat, 1, 0)), content, 0o600))
}

// wantDrain empties the spool, and checks its records and the number of damaged files.
func wantDrain(t rapid.TB, s *Spool, want [][]byte, wantDamaged int) {
	t.Helper()
	batch, err := s.Oldest(noLimit)
	must(t, err)
	if batch.Damaged != wantDamaged || !equalRecords(batch.Records, want) {
		t.Fatalf("got %q with %d damaged files, want %q with %d", batch.Records, batch.Damaged, want, wantDamaged)
	}
	wantEmpty := len(want) == 0 && wantDamaged == 0
	if batch.Empty() != wantEmpty {
		t.Fatalf("Empty() = %t, want %t", batch.Empty(), wantEmpty)
	}

	must(t, s.Remove(batch))
	batch, err = s.Oldest(noLimit)
	must(t, err)
	if !batch.Empty() || s.Size() != 0 {
		t.Fatalf("a drained spool has %d bytes and returns %+v", s.Size(), batch)
	}
}

func TestRecordsComeOutInOrderAcrossRestarts(t *testing.T) {
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(root, "")
		must(t, err)
		s := openWith(t, dir, noLimit)
		var queued [][]byte
		for range rapid.IntRange(1, 8).Draw(t, "steps") {
			switch rapid.SampledFrom([]string{"append", "append", "deliver", "restart"}).Draw(t, "step") {
			case "append":
				added := rapid.SliceOfN(rapid.SliceOf(rapid.Byte()), 0, 3).Draw(t, "records")
				must(t, s.Append(added))
				queued = append(queued, added...)
			case "deliver":
				batch, err := s.Oldest(rapid.IntRange(0, 100).Draw(t, "maxBytes"))
				must(t, err)
				if !equalRecords(batch.Records, queued[:len(batch.Records)]) {
					t.Fatalf("got %q, want the start of %q", batch.Records, queued)
				}
				must(t, s.Remove(batch))
				queued = queued[len(batch.Records):]
			case "restart":
				s = openWith(t, dir, noLimit)
			}
		}
		wantDrain(t, s, queued, 0)
	})
}

func TestOldestReadsWholeFilesAndAtLeastOne(t *testing.T) {
	s := openWith(t, t.TempDir(), noLimit, "a", "b", "c")
	fileSize := len(encode(records("a")))
	for maxBytes, want := range map[int]int{0: 1, 2*fileSize - 1: 1, 2 * fileSize: 2, noLimit: 3} {
		if batch, err := s.Oldest(maxBytes); err != nil || len(batch.Records) != want {
			t.Errorf("Oldest(%d) = %q, %v; want %d records", maxBytes, batch.Records, err, want)
		}
	}
}

func TestTruncatedFileLosesOnlyItsIncompleteRecords(t *testing.T) {
	dir := t.TempDir()
	all := records("first", "", "third")
	data := encode(all)
	for length := range data {
		writeFirstFile(t, dir, data[:length])
		s := openWith(t, dir, noLimit, "next file")
		wantDrain(t, s, slices.Concat(recordsWithin(all, length), records("next file")), 1)
	}
}

func TestFullSpoolRejectsRecordsUntilFilesAreRemoved(t *testing.T) {
	dir := t.TempDir()
	maxBytes := 2 * int64(len(encode(records("a"))))
	openWith(t, dir, maxBytes, "a", "b")
	s := openWith(t, dir, maxBytes)
	if err := s.Append(records("c")); !errors.Is(err, ErrFull) || s.Size() != maxBytes {
		t.Fatalf("got %v at %d bytes, want ErrFull at %d", err, s.Size(), maxBytes)
	}

	batch, err := s.Oldest(0)
	must(t, err)
	must(t, s.Remove(batch))
	must(t, s.Remove(batch)) // Remove is idempotent.
	must(t, s.Append(records("d")))
	wantDrain(t, s, records("b", "d"), 0)
}

func TestFailedWriteLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	s := openWith(t, dir, noLimit)
	s.queue.syncFile = func(*os.File) error { return syscall.ENOSPC }
	if err := s.Append(records("lost")); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("got %v, want %v", err, syscall.ENOSPC)
	}
	if files := spoolFiles(t, dir); len(files) != 0 {
		t.Fatalf("the failed write left %q", files)
	}
	wantDrain(t, s, nil, 0)
}

func TestDeletedFilesAndDirectoryBlockNothing(t *testing.T) {
	dir := t.TempDir()
	s := openWith(t, dir, noLimit, "a", "b", "c", "d")
	files := spoolFiles(t, dir)
	must(t, os.Remove(files[0]))
	must(t, os.Remove(files[2]))
	wantDrain(t, s, records("b", "d"), 0)

	must(t, os.RemoveAll(dir))
	must(t, s.Append(records("e")))
	wantDrain(t, s, records("e"), 0)
}

func TestUnreadableFileIsReportedAndKept(t *testing.T) {
	dir := t.TempDir()
	s := openWith(t, dir, noLimit, "a", "b")

	// A directory in the second file's place makes reading fail, even for root.
	second := spoolFiles(t, dir)[1]
	backup := filepath.Join(dir, "backup")
	must(t, os.Rename(second, backup))
	must(t, os.Mkdir(second, 0o700))

	batch, err := s.Oldest(noLimit)
	must(t, err)
	must(t, s.Remove(batch))
	if _, err := s.Oldest(noLimit); err == nil || len(batch.Records) != 1 {
		t.Fatalf("got %q and then %v, want one record and then an error", batch.Records, err)
	}

	must(t, os.Remove(second))
	must(t, os.Rename(backup, second))
	wantDrain(t, s, records("b"), 0)
}

func TestFilesWithOtherNamesAreIgnored(t *testing.T) {
	dir := t.TempDir()
	names := []string{"notes.txt", "1-2.spool", fmt.Sprintf(fileNameFormat, 1, 2) + ".bak"}
	for _, name := range names {
		must(t, os.WriteFile(filepath.Join(dir, name), encode(records("foreign")), 0o600))
	}
	wantDrain(t, openWith(t, dir, noLimit, "a"), records("a"), 0)
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			t.Errorf("%s was not left in place: %v", name, err)
		}
	}
}

func TestFileOfUnknownFormatIsDeadLetteredUnchanged(t *testing.T) {
	for _, content := range []string{magic + "\x02 from a later version", "no magic"} {
		dir := t.TempDir()
		writeFirstFile(t, dir, []byte(content))
		wantDrain(t, openWith(t, dir, noLimit, "a"), records("a"), 1)

		deadLetters := spoolFiles(t, filepath.Join(dir, DeadLetterDir))
		kept, err := os.ReadFile(deadLetters[0])
		if err != nil || string(kept) != content {
			t.Errorf("kept %q, %v; want %q", kept, err, content)
		}
	}
}

func TestDeadLetterCanBeMovedBackIntoTheQueue(t *testing.T) {
	dir := t.TempDir()
	s := openWith(t, dir, noLimit, "queued")
	must(t, s.DeadLetter([]byte("retried")))
	for _, path := range spoolFiles(t, filepath.Join(dir, DeadLetterDir)) {
		must(t, os.Rename(path, filepath.Join(dir, filepath.Base(path))))
	}

	batch, err := openWith(t, dir, noLimit).Oldest(noLimit)
	must(t, err)
	slices.SortFunc(batch.Records, bytes.Compare)
	if want := records("queued", "retried"); !equalRecords(batch.Records, want) {
		t.Errorf("got %q, want %q", batch.Records, want)
	}
}

func TestOldestDeadLettersAreDeletedAtTheirOwnLimit(t *testing.T) {
	dir := t.TempDir()
	for _, record := range records("a", "b", "c") {
		s := openWith(t, dir, 0)
		s.maxDeadLetterBytes = 2 * int64(len(encode(records("a"))))
		must(t, s.DeadLetter(record))
		wantDrain(t, s, nil, 0)
	}
	deadLetters := openWith(t, filepath.Join(dir, DeadLetterDir), noLimit)
	wantDrain(t, deadLetters, records("b", "c"), 0)
}

func TestOnlyTheOwnerCanReadTheSpool(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	dir := filepath.Join(t.TempDir(), "spool")
	openWith(t, dir, noLimit, "a")
	for path, want := range map[string]fs.FileMode{
		dir:                               0o700,
		filepath.Join(dir, DeadLetterDir): 0o700,
		spoolFiles(t, dir)[0]:             0o600,
	} {
		info, err := os.Stat(path)
		must(t, err)
		if got := info.Mode().Perm(); got != want {
			t.Errorf("%s has mode %v, want %v", path, got, want)
		}
	}
}

func TestProducerAndConsumerCanRunConcurrently(t *testing.T) {
	const count = 50
	s := openWith(t, t.TempDir(), noLimit)
	appended := make(chan struct{}, count)
	var producer sync.WaitGroup
	defer producer.Wait()
	producer.Go(func() {
		defer close(appended)
		for i := range count {
			if err := s.Append(records(strconv.Itoa(i))); err != nil {
				t.Error(err)
			}
			if err := s.DeadLetter(nil); err != nil {
				t.Error(err)
			}
			appended <- struct{}{}
		}
	})

	for i := range count {
		<-appended
		batch, err := s.Oldest(0)
		must(t, err)
		must(t, s.Remove(batch))
		must(t, s.DeadLetter(nil))
		if !equalRecords(batch.Records, records(strconv.Itoa(i))) {
			t.Fatalf("got %q, want %d", batch.Records, i)
		}
	}
	wantDrain(t, s, nil, 0)
}

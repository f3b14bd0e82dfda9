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

const plenty = 1 << 30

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

// open returns the spool in dir, with one more file for each text.
func open(t rapid.TB, dir string, maxBytes int64, texts ...string) *Spool {
	t.Helper()
	s, err := Open(dir, maxBytes)
	must(t, err)
	for _, text := range texts {
		must(t, s.Append(records(text)))
	}
	return s
}

func filesIn(t *testing.T, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*.spool"))
	must(t, err)
	return paths
}

// wantDrain takes everything out of s, and checks what it was.
func wantDrain(t rapid.TB, s *Spool, want [][]byte, wantTorn int) {
	t.Helper()
	p, err := s.Oldest(plenty)
	must(t, err)
	if p.Empty() != (len(want)+wantTorn == 0) || p.Damaged != wantTorn || !slices.EqualFunc(p.Records, want, bytes.Equal) {
		t.Fatalf("got %q with %d torn (empty: %v), want %q with %d", p.Records, p.Damaged, p.Empty(), want, wantTorn)
	}
	must(t, s.Remove(p))
	if p, err = s.Oldest(plenty); err != nil || !p.Empty() || s.Size() != 0 {
		t.Fatalf("a drained spool has %d bytes and gives %+v, %v", s.Size(), p, err)
	}
}

func TestRecordsComeOutInOrderAcrossRestarts(t *testing.T) {
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(root, "")
		must(t, err)
		s := open(t, dir, plenty)
		var queued [][]byte
		for range rapid.IntRange(1, 8).Draw(t, "steps") {
			switch rapid.SampledFrom([]string{"append", "append", "deliver", "restart"}).Draw(t, "step") {
			case "append":
				batch := rapid.SliceOfN(rapid.SliceOf(rapid.Byte()), 0, 3).Draw(t, "batch")
				must(t, s.Append(batch))
				queued = append(queued, batch...)
			case "deliver":
				p, err := s.Oldest(rapid.IntRange(0, 100).Draw(t, "maxBytes"))
				must(t, err)
				if !slices.EqualFunc(p.Records, queued[:len(p.Records)], bytes.Equal) {
					t.Fatalf("got %q, want the start of %q", p.Records, queued)
				}
				must(t, s.Remove(p))
				queued = queued[len(p.Records):]
			case "restart":
				s = open(t, dir, plenty)
			}
		}
		wantDrain(t, s, queued, 0)
	})
}

func TestOldestReadsWholeFilesAndAtLeastOne(t *testing.T) {
	s := open(t, t.TempDir(), plenty, "a", "b", "c")
	size := len(encode(records("a")))
	for maxBytes, want := range map[int]int{0: 1, 2*size - 1: 1, 2 * size: 2, plenty: 3} {
		if p, err := s.Oldest(maxBytes); err != nil || len(p.Records) != want {
			t.Errorf("Oldest(%d) = %q, %v; want %d records", maxBytes, p.Records, err, want)
		}
	}
}

func TestTruncationLosesOnlyTheTornTail(t *testing.T) {
	dir, all := t.TempDir(), records("first", "", "third")
	data := encode(all)
	for length := range data {
		must(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf(nameFormat, 1, 0)), data[:length], 0o600))
		s := open(t, dir, plenty, "next file")
		wantDrain(t, s, slices.Concat(wholeWithin(all, length), records("next file")), 1)
	}
}

func TestCapHoldsUntilFilesAreRemoved(t *testing.T) {
	dir, maxBytes := t.TempDir(), 2*int64(len(encode(records("a"))))
	open(t, dir, maxBytes, "a", "b")
	s := open(t, dir, maxBytes)
	if err := s.Append(records("c")); !errors.Is(err, ErrFull) || s.Size() != maxBytes {
		t.Fatalf("got %v at %d bytes, want ErrFull at %d", err, s.Size(), maxBytes)
	}
	p, err := s.Oldest(0)
	must(t, err)
	must(t, s.Remove(p))
	must(t, s.Remove(p))
	must(t, s.Append(records("d")))
	wantDrain(t, s, records("b", "d"), 0)
}

func TestFailedWriteLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, plenty)
	s.queue.syncFile = func(*os.File) error { return syscall.ENOSPC }
	if err := s.Append(records("lost")); !errors.Is(err, syscall.ENOSPC) || len(filesIn(t, dir)) != 0 {
		t.Fatalf("got %v and files %q", err, filesIn(t, dir))
	}
	wantDrain(t, s, nil, 0)
}

func TestVanishedFilesBlockNothing(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, plenty, "a", "b", "c", "d")
	files := filesIn(t, dir)
	must(t, errors.Join(os.Remove(files[0]), os.Remove(files[2])))
	wantDrain(t, s, records("b", "d"), 0)

	must(t, os.RemoveAll(dir))
	must(t, s.Append(records("e")))
	wantDrain(t, s, records("e"), 0)
}

func TestUnreadableFileIsReportedAndKept(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, plenty, "a", "b")
	second, hidden := filesIn(t, dir)[1], filepath.Join(dir, "hidden")
	must(t, errors.Join(os.Rename(second, hidden), os.Mkdir(second, 0o700)))
	p, err := s.Oldest(plenty)
	must(t, err)
	must(t, s.Remove(p))
	if _, err := s.Oldest(plenty); err == nil || len(p.Records) != 1 {
		t.Fatalf("got %q and then %v, want one record and then an error", p.Records, err)
	}
	must(t, errors.Join(os.Remove(second), os.Rename(hidden, second)))
	wantDrain(t, s, records("b"), 0)
}

func TestForeignFilesAreLeftAlone(t *testing.T) {
	dir := t.TempDir()
	names := []string{"notes.txt", "1-2.spool", fmt.Sprintf(nameFormat, 1, 2) + ".bak"}
	for _, name := range names {
		must(t, os.WriteFile(filepath.Join(dir, name), encode(records("foreign")), 0o600))
	}
	wantDrain(t, open(t, dir, plenty, "a"), records("a"), 0)
	for _, name := range names {
		must(t, os.Remove(filepath.Join(dir, name)))
	}
}

func TestUnknownFormatIsSetAsideUnchanged(t *testing.T) {
	for _, content := range []string{magic + "\x02 from a later version", "no magic"} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf(nameFormat, 1, 0)), []byte(content), 0o600))
		wantDrain(t, open(t, dir, plenty, "a"), records("a"), 1)
		kept, err := os.ReadFile(filesIn(t, filepath.Join(dir, asideDir))[0])
		if err != nil || string(kept) != content {
			t.Errorf("kept %q, %v; want %q", kept, err, content)
		}
	}
}

func TestSetAsideRecordCanBeMovedBack(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, plenty, "queued")
	must(t, s.DeadLetter([]byte("retried")))
	for _, path := range filesIn(t, filepath.Join(dir, asideDir)) {
		must(t, os.Rename(path, filepath.Join(dir, filepath.Base(path))))
	}
	p, err := open(t, dir, plenty).Oldest(plenty)
	slices.SortFunc(p.Records, bytes.Compare)
	if err != nil || !slices.EqualFunc(p.Records, records("queued", "retried"), bytes.Equal) {
		t.Errorf("got %q, %v", p.Records, err)
	}
}

func TestSetAsideDropsTheOldestAtItsOwnCap(t *testing.T) {
	dir := t.TempDir()
	for _, record := range records("a", "b", "c") {
		s := open(t, dir, 0)
		s.maxAsideBytes = 2 * int64(len(encode(records("a"))))
		must(t, s.DeadLetter(record))
		wantDrain(t, s, nil, 0)
	}
	wantDrain(t, open(t, filepath.Join(dir, asideDir), plenty), records("b", "c"), 0)
}

func TestOnlyTheOwnerCanReadTheSpool(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	dir := filepath.Join(t.TempDir(), "spool")
	open(t, dir, plenty, "a")
	for path, want := range map[string]fs.FileMode{dir: 0o700, filepath.Join(dir, asideDir): 0o700, filesIn(t, dir)[0]: 0o600} {
		info, err := os.Stat(path)
		must(t, err)
		if got := info.Mode().Perm(); got != want {
			t.Errorf("%s has mode %v, want %v", path, got, want)
		}
	}
}

func TestProducerAndConsumerWorkSideBySide(t *testing.T) {
	const count = 50
	s := open(t, t.TempDir(), plenty)
	appended := make(chan struct{}, count)
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() {
		defer close(appended)
		for i := range count {
			if err := errors.Join(s.Append(records(strconv.Itoa(i))), s.DeadLetter(nil)); err != nil {
				t.Error(err)
			}
			appended <- struct{}{}
		}
	})
	for i := range count {
		<-appended
		p, err := s.Oldest(0)
		must(t, errors.Join(err, s.Remove(p), s.DeadLetter(nil)))
		if !slices.EqualFunc(p.Records, records(strconv.Itoa(i)), bytes.Equal) {
			t.Fatalf("got %q, want %d", p.Records, i)
		}
	}
	wantDrain(t, s, nil, 0)
}

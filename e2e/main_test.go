package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
)

// atajoBinary returns the path of the binary under test. TestMain sets it.
var atajoBinary func() string

// buildNonRaceBinary builds the binary without the race detector at its first call, and returns its path. TestMain
// sets it.
var buildNonRaceBinary func() (string, error)

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// buildAndRun builds the binary, with the race detector if the tests have it, and runs the tests.
func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "atajo-e2e-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	path := filepath.Join(dir, "atajo")
	if err := build(".", path, raceDetector); err != nil {
		return err
	}
	atajoBinary = sync.OnceValue(func() string {
		dependOnSources()
		return path
	})
	buildNonRaceBinary = sync.OnceValues(func() (string, error) {
		path := filepath.Join(dir, "non-race", "atajo")
		return path, build(".", path, false)
	})
	m.Run() // The testing package exits with this result after TestMain returns.
	return nil
}

// build compiles the Atajo whose module contains dir to path. It turns profile-guided optimization off, because
// that would compile every package a second time. Without DWARF, linking takes half as long.
func build(dir, path string, race bool) error {
	raceFlag := "-race=" + strconv.FormatBool(race)
	command := exec.Command("go", "build", "-buildvcs=false", "-pgo=off", "-ldflags=-w",
		raceFlag, "-o", path, "atajo/cmd/atajo")
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("build atajo: %w\n%s", err, output)
	}
	return nil
}

// nonRaceBinary returns the path of a binary without the race detector, for tests
// that depend on the server's speed or measure its memory.
func nonRaceBinary(t *testing.T) string {
	t.Helper()
	if !raceDetector {
		return atajoBinary()
	}
	path, err := buildNonRaceBinary()
	must(t, err)
	return path
}

// dependOnSources walks the program's source tree, so that "go test" does not
// reuse a cached result after the program has changed. The cache tracks only files
// that are accessed during m.Run, so this must be called from a test.
func dependOnSources() {
	for _, root := range []string{"../cmd", "../internal", "../go.mod"} {
		_ = filepath.WalkDir(root, func(string, fs.DirEntry, error) error { return nil })
	}
}

// Package e2e tests the real program from outside, as its users meet it: as a
// process, over HTTP and on the command line. The files named harness_* hold
// the tools, and every other file holds one topic.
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

// program returns the path of the binary under test. TestMain sets it.
var program func() string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "atajo-e2e-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	path := filepath.Join(dir, "atajo")
	if err := build(path, raceDetector); err != nil {
		return err
	}
	program = sync.OnceValue(func() string {
		dependOnSources()
		return path
	})
	m.Run()
	return nil
}

// build leaves out the profile, with which every package would be compiled once more.
func build(path string, race bool) error {
	command := exec.Command("go", "build", "-buildvcs=false", "-pgo=off", "-race="+strconv.FormatBool(race), "-o", path, "atajo/cmd/atajo")
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("build atajo: %w\n%s", err, output)
	}
	return nil
}

// fastProgram returns the path of a binary without the race detector.
func fastProgram(t *testing.T) string {
	t.Helper()
	if !raceDetector {
		return program()
	}
	path := filepath.Join(t.TempDir(), "atajo")
	must(t, build(path, false))
	return path
}

// dependOnSources keeps "go test" from reusing a result after the program has
// changed. It watches only the files that are opened while tests run.
func dependOnSources() {
	for _, root := range []string{"../cmd", "../internal", "../go.mod"} {
		_ = filepath.WalkDir(root, func(string, fs.DirEntry, error) error { return nil })
	}
}

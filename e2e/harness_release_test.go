package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"atajo/internal/testutil/servers"
)

// firstRelease is the commit of the first release.
const firstRelease = "521f25a7f86e6a6ce8d9af87cc4690f8f9c60bb2"

// releaseBuild lets one test build the first release while the others wait for it.
var releaseBuild sync.Mutex

// firstReleaseBinary returns the path of the first release's program. It builds that from git history, unless .cache
// has it from an earlier run.
func firstReleaseBinary(t *testing.T) string {
	t.Helper()
	releaseBuild.Lock()
	defer releaseBuild.Unlock()

	dir, err := filepath.Abs(filepath.Join("../.cache/releases", firstRelease))
	must(t, err)
	binary := filepath.Join(dir, "atajo")
	if _, err := os.Stat(binary); err == nil {
		return binary
	}

	sources := checkOutFirstRelease(t)
	must(t, os.MkdirAll(dir, 0o755))
	// The rename keeps an interrupted build from being taken for a whole one.
	partial := fmt.Sprint(binary, ".", os.Getpid())
	must(t, build(sources, partial, false))
	must(t, os.Rename(partial, binary))
	return binary
}

// checkOutFirstRelease returns a temporary directory with the first release's sources.
func checkOutFirstRelease(t *testing.T) string {
	t.Helper()
	var stderr bytes.Buffer
	git := exec.Command("git", "-C", "..", "archive", "--format=zip", firstRelease)
	git.Stderr = &stderr
	archive, err := git.Output()
	if err != nil {
		servers.SkipOrFail(t, fmt.Sprintf("this test builds the first release from git history, which is missing; "+
			`use a full clone, or run "git fetch --unshallow" (git archive: %v: %s)`, err, &stderr))
	}
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	must(t, err)
	dir := t.TempDir()
	must(t, os.CopyFS(dir, files))
	return dir
}

// startFirstRelease starts a node of the first release, with the base URL and the admin key of the samples.
func startFirstRelease(s storage, flags ...string) *node {
	s.t.Helper()
	n := newSampleNode(s, flags...)
	n.binary = firstReleaseBinary(s.t)
	n.start()
	return n
}

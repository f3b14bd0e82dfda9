package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"atajo/internal/app"
	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

const (
	target      = "https://shop.example/sale"
	otherTarget = "https://other.example/page"
	thirdTarget = "https://third.example/page"
)

// TestMain removes the developer's own settings from the environment, so that no test can reach their installation.
func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, envPrefix) {
			os.Unsetenv(name)
		}
	}
	m.Run()
}

// result is the outcome of one call of Main.
type result struct {
	t        *testing.T
	args     []string
	exitCode int
	stdout   string
	stderr   string
}

// runMain runs a command with empty standard input.
func runMain(t *testing.T, args ...string) result {
	return runMainWithInput(t, "", args...)
}

func runMainWithInput(t *testing.T, input string, args ...string) result {
	var stdout, stderr bytes.Buffer
	exitCode := Main(t.Context(), args, strings.NewReader(input), &stdout, &stderr)
	return result{t: t, args: args, exitCode: exitCode, stdout: stdout.String(), stderr: stderr.String()}
}

// wantSuccess ends the test unless the command succeeded, and returns its trimmed standard output.
func (r result) wantSuccess() string {
	r.t.Helper()
	if r.exitCode != exitSuccess {
		r.t.Fatalf("%q exited with the code %d: %s", r.args, r.exitCode, r.stderr)
	}
	return strings.TrimSpace(r.stdout)
}

// wantOutput expects success, and each of the parts in the standard output, whose white space is collapsed first.
func (r result) wantOutput(parts ...string) {
	r.t.Helper()
	wantContains(r.t, collapseSpace(r.wantSuccess()), parts...)
}

// wantError expects the exit code, no standard output, and one line on standard error that has each of the parts.
func (r result) wantError(exitCode int, parts ...string) {
	r.t.Helper()
	if r.exitCode != exitCode || r.stdout != "" || strings.Count(r.stderr, "\n") != 1 {
		r.t.Errorf("%q: want the exit code %d and one line of error, got %d and:\n%s%s",
			r.args, exitCode, r.exitCode, r.stdout, r.stderr)
	}
	wantContains(r.t, r.stderr, parts...)
}

// decodeJSON expects a command to have succeeded, and decodes its output.
func decodeJSON[T any](r result) T {
	r.t.Helper()
	var value T
	servicetest.Check(r.t, json.Unmarshal([]byte(r.wantSuccess()), &value))
	return value
}

func wantContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func wantNoFile(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("want %s not to exist, got the error %v", path, err)
	}
}

// node runs commands on one data folder.
type node struct {
	t       *testing.T
	dataDir string
}

// newEmptyNode returns a node whose data folder does not exist.
func newEmptyNode(t *testing.T) node {
	return node{t: t, dataDir: filepath.Join(t.TempDir(), "data")}
}

// newNode returns a node with a SQLite installation at https://sho.example, which generates codes of 9 characters and
// accepts rules by country.
func newNode(t *testing.T) node {
	t.Helper()
	n := newEmptyNode(t)
	n.serve("--base-url", "https://sho.example", "--code-length", "9",
		"--trusted-proxies", "127.0.0.1", "--country-header", "X-Country").wantSuccess()
	return n
}

func (n node) run(args ...string) result { return n.runWithInput("", args...) }

func (n node) runWithInput(input string, args ...string) result {
	return runMainWithInput(n.t, input, slices.Concat(args, []string{"--data", n.dataDir})...)
}

// serve runs "atajo serve" on a free loopback port, and stops the server as soon as it has announced its start.
func (n node) serve(flags ...string) result {
	ctx, stop := context.WithCancel(n.t.Context())
	defer stop()
	stdout := stopOnText{text: "Atajo is serving", stop: stop}
	stderr := stopOnText{text: `"msg":"serving"`, stop: stop}

	args := []string{"serve", "--data", n.dataDir, "--listen", "127.0.0.1:0", "--shutdown-delay", "0s"}
	args = append(args, flags...)
	exitCode := Main(ctx, args, strings.NewReader(""), &stdout, &stderr)
	return result{
		t:        n.t,
		args:     args,
		exitCode: exitCode,
		stdout:   stdout.output.String(),
		stderr:   stderr.output.String(),
	}
}

// stopOnText is a writer that collects its output, and calls stop when a write contains text.
type stopOnText struct {
	text   string
	stop   func()
	output strings.Builder
}

func (w *stopOnText) Write(data []byte) (int, error) {
	if strings.Contains(string(data), w.text) {
		w.stop()
	}
	return w.output.Write(data)
}

// open opens the node's installation until the test ends.
func (n node) open() *app.CommandServices {
	n.t.Helper()
	installation, err := app.Open(n.t.Context(), app.Storage{DataDir: n.dataDir})
	servicetest.Check(n.t, err)
	n.t.Cleanup(func() { servicetest.Check(n.t, installation.Close()) })
	return installation
}

// addClicks records clicks on the link with the given code, and rolls them up.
func (n node) addClicks(code string, clicks ...click.Click) {
	n.t.Helper()
	installation := n.open()
	l, err := installation.Links.Get(n.t.Context(), auth.Operator(auth.Account{}), link.Ref{Code: code})
	servicetest.Check(n.t, err)
	for i := range clicks {
		clicks[i].Route = &l.Route
	}
	dbtest.Record(n.t, installation.DB, clicks)
	dbtest.RollUpAll(n.t, installation.DB)
}

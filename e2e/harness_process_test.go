package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// crashReport matches what the Go runtime prints for a data race or a crash.
var crashReport = regexp.MustCompile(`WARNING: DATA RACE|panic|fatal error:`)

// process is one run of a program. It is killed when its test ends, and fails the
// test if it has reported a data race or a panic.
type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	stdout syncBuffer
	stderr syncBuffer
	done   chan struct{} // It is closed when the process has exited.
}

// runCommand runs atajo and waits for it to exit, with any exit code.
func runCommand(t *testing.T, args ...string) *process {
	t.Helper()
	p := startCommand(t, args...)
	p.wait()
	return p
}

// startCommand starts atajo without waiting for it.
func startCommand(t *testing.T, args ...string) *process {
	t.Helper()
	return startProcess(t, atajoBinary(), nil, args...)
}

// startProcess starts any program in an empty working directory, without waiting
// for it. The entries of env are added to its environment.
func startProcess(t *testing.T, path string, env []string, args ...string) *process {
	t.Helper()
	p := &process{
		t:    t,
		cmd:  exec.CommandContext(t.Context(), path, args...),
		done: make(chan struct{}),
	}
	p.cmd.Dir = t.TempDir()
	p.cmd.Env = environment(env...)
	p.cmd.Stdout = &p.stdout
	p.cmd.Stderr = &p.stderr
	must(t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // The wait method reports the exit code.
		close(p.done)
	}()

	t.Cleanup(func() {
		// The test's context is canceled before cleanups run, which kills the process.
		<-p.done
		log := p.stderr.String()
		if crashReport.MatchString(log) {
			t.Error("the program reported a race or a panic")
		}
		if t.Failed() && log != "" {
			t.Logf("atajo %s:\n%s", strings.Join(args, " "), log)
		}
	})
	return p
}

// environment returns the test's environment with the extra entries. It removes
// the ATAJO_ variables, so that a developer's own settings do not affect a test.
// It also removes the settings of the garbage collector, because tests measure a server's memory under the defaults.
func environment(extra ...string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "ATAJO_") || name == "GOGC" || name == "GOMEMLIMIT"
	})
	// By default the race detector sleeps for a second at each exit.
	return slices.Concat(env, []string{"GORACE=atexit_sleep_ms=0"}, extra)
}

func (p *process) exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// wait waits for the process to exit and returns its exit code. It may be called repeatedly.
func (p *process) wait() int {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(waitTimeout):
		p.t.Fatalf("%v did not exit", p.cmd.Args[1:])
	}
	return p.cmd.ProcessState.ExitCode()
}

// expectSuccess waits for the exit code 0, and returns the standard output without
// leading or trailing white space.
func (p *process) expectSuccess() string {
	p.t.Helper()
	if code := p.wait(); code != 0 {
		p.t.Fatalf("%v exited with the code %d", p.cmd.Args[1:], code)
	}
	return strings.TrimSpace(p.stdout.String())
}

// expectFailure waits for an exit code other than 0. It expects nothing on standard
// output, and one line on standard error that contains each of the parts.
func (p *process) expectFailure(parts ...string) {
	p.t.Helper()
	code := p.wait()
	stdout := p.stdout.String()
	stderr := p.stderr.String()
	if code == 0 || strings.Count(stderr, "\n") != 1 || stdout != "" {
		p.t.Errorf("%v: want a failure and one line, got the code %d and:\n%s%s", p.cmd.Args[1:], code, stdout, stderr)
	}
	contains(p.t, "the error", stderr, parts...)
}

// jsonOutput expects a command that was run with --json to succeed, and decodes its output.
func jsonOutput[T any](p *process) T {
	p.t.Helper()
	var value T
	must(p.t, json.Unmarshal([]byte(p.expectSuccess()), &value))
	return value
}

// syncBuffer collects a process's output, and may be read while it is being written.
type syncBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *syncBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(data)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

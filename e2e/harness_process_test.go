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

var crashReport = regexp.MustCompile(`WARNING: DATA RACE|panic|fatal error:`)

// process is one run of the program. It ends with its test at the latest, and
// fails the test if it reported a race or a panic.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr transcript
	done           chan struct{}
}

func spawn(t *testing.T, args ...string) *process {
	t.Helper()
	return spawnProgram(t, program(), nil, args...)
}

func spawnProgram(t *testing.T, path string, env []string, args ...string) *process {
	t.Helper()
	p := &process{t: t, cmd: exec.CommandContext(t.Context(), path, args...), done: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env = t.TempDir(), environment(env...)
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	must(t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // exitCode has the outcome
		close(p.done)
	}()
	t.Cleanup(func() {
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

// environment is the tester's own, without any settings for Atajo.
func environment(extra ...string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "ATAJO_") })
	// By default the race detector sleeps for a second at each exit.
	return slices.Concat(env, []string{"GORACE=atexit_sleep_ms=0"}, extra)
}

// run runs a command to its end.
func run(t *testing.T, args ...string) *process {
	t.Helper()
	p := spawn(t, args...)
	p.exitCode()
	return p
}

func (p *process) exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// exitCode waits for the end.
func (p *process) exitCode() int {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(patience):
		p.t.Fatalf("%v did not end", p.cmd.Args[1:])
	}
	return p.cmd.ProcessState.ExitCode()
}

// succeeds returns what the command printed, trimmed.
func (p *process) succeeds() string {
	p.t.Helper()
	if code := p.exitCode(); code != 0 {
		p.t.Fatalf("%v ended with the code %d", p.cmd.Args[1:], code)
	}
	return strings.TrimSpace(p.stdout.String())
}

// failsSaying expects a failure that is explained in one line with the given parts.
func (p *process) failsSaying(parts ...string) {
	p.t.Helper()
	code, line := p.exitCode(), p.stderr.String()
	if code == 0 || strings.Count(line, "\n") != 1 || p.stdout.String() != "" {
		p.t.Errorf("%v: want a failure and one line, got the code %d and:\n%s%s", p.cmd.Args[1:], code, p.stdout.String(), line)
	}
	contains(p.t, "the error", line, parts...)
}

// printed returns the output of a command that ran with --json.
func printed[T any](p *process) (value T) {
	p.t.Helper()
	must(p.t, json.Unmarshal([]byte(p.succeeds()), &value))
	return value
}

// transcript is output that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

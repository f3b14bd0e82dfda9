//go:build unix

package servers

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(waitTimeout)
	for !holds() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(pollInterval)
	}
}

// shortContext returns a context for a request that is expected to time out.
func shortContext(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

// restartable is a server or a group of servers.
type restartable interface {
	Start(context.Context) error
	Stop() error
	Kill() error
	Hang() error
	Resume() error
}

// expectRecovery hangs, kills and stops a service in turn. It expects check to
// fail during each outage and to pass after it.
func expectRecovery(t *testing.T, s restartable, check func(context.Context) error) {
	t.Helper()
	start := func() error { return s.Start(t.Context()) }
	outages := []struct {
		name       string
		begin, end func() error
	}{
		{"hung", s.Hang, s.Resume},
		{"killed", s.Kill, start},
		{"stopped", s.Stop, start},
	}
	for _, outage := range outages {
		must(t, outage.begin())
		if check(shortContext(t)) == nil {
			t.Fatalf("it answers while %s", outage.name)
		}
		must(t, outage.end())
		if err := check(t.Context()); err != nil {
			t.Fatalf("after it was %s: %v", outage.name, err)
		}
	}
}

func TestServerThatCannotStartShowsItsLog(t *testing.T) {
	requireEnv(t, redisVariable)
	_, err := StartRedis(t.Context(), RedisOptions{Args: []string{"--no-such-option", "1"}})
	if err == nil || !strings.Contains(err.Error(), "no-such-option") {
		t.Errorf("got %v, want an error that names the option", err)
	}
}

// The test runs itself as a child process, which starts a server, hangs it and
// prints where it is. The parent then kills the child.
func TestHungServerDoesNotOutliveAKilledTest(t *testing.T) {
	const childVariable = "SERVERS_TEST_CHILD"
	if os.Getenv(childVariable) != "" {
		s := OwnPostgres(t)
		must(t, s.Hang())
		fmt.Println(s.Addr, s.dir)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}

	requireEnv(t, postgresVariable)
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childVariable+"=1")
	_, err := child.StdinPipe() // The child blocks on reading this pipe until it is killed.
	must(t, err)
	output, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	line, _ := bufio.NewReader(output).ReadString('\n')
	must(t, child.Process.Kill())
	_ = child.Wait()

	addr, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
	if !strings.HasPrefix(addr, "127.0.0.1:") {
		t.Fatalf("the child started no server: %s", line)
	}
	eventually(t, "the data is gone", func() bool {
		_, err := os.Stat(dir)
		return errors.Is(err, fs.ErrNotExist)
	})
	listener, err := net.Listen("tcp", addr)
	must(t, err)
	listener.Close()
}

func TestReservedPortIsGivenOutOnce(t *testing.T) {
	port, err := ReservePort()
	must(t, err)
	defer port.Release()
	if again, err := reserve(port.lock.LocalAddr().(*net.UDPAddr).Port); err == nil {
		again.Release()
		t.Errorf("%s was reserved twice", port.Addr())
	}
}

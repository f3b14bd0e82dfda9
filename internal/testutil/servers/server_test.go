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
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// briefly is for a request that is expected to get no answer.
func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

// putThroughOutages expects a service to pass its check after each kind of
// outage, and to fail it during each.
func putThroughOutages(t *testing.T, s interface {
	Start(context.Context) error
	Stop() error
	Kill() error
	Hang() error
	Resume() error
}, check func(context.Context) error,
) {
	t.Helper()
	start := func() error { return s.Start(t.Context()) }
	for _, outage := range []struct {
		name       string
		begin, end func() error
	}{{"hung", s.Hang, s.Resume}, {"killed", s.Kill, start}, {"stopped", s.Stop, start}} {
		must(t, outage.begin())
		if check(briefly(t)) == nil {
			t.Fatalf("it answers while %s", outage.name)
		}
		must(t, outage.end())
		if err := check(t.Context()); err != nil {
			t.Fatalf("after it was %s: %v", outage.name, err)
		}
	}
}

func TestServerThatCannotStartShowsItsLog(t *testing.T) {
	require(t, redisVariable)
	_, err := StartRedis(t.Context(), RedisOptions{Args: []string{"--no-such-option", "1"}})
	if err == nil || !strings.Contains(err.Error(), "no-such-option") {
		t.Errorf("got %v, want an error that names the option", err)
	}
}

func TestHungServerDoesNotOutliveAKilledTest(t *testing.T) {
	const victimVariable = "SERVICETEST_VICTIM"
	if os.Getenv(victimVariable) != "" {
		s := OwnPostgres(t)
		must(t, s.Hang())
		fmt.Println(s.Addr, s.dir)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}

	require(t, postgresVariable)
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), victimVariable+"=1")
	_, err := victim.StdinPipe() // it waits on this
	must(t, err)
	output, err := victim.StdoutPipe()
	must(t, err)
	must(t, victim.Start())
	line, _ := bufio.NewReader(output).ReadString('\n')
	must(t, victim.Process.Kill())
	_ = victim.Wait()

	addr, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
	if !strings.HasPrefix(addr, "127.0.0.1:") {
		t.Fatalf("the victim started no server: %s", line)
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

//go:build linux

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// wire is a connection on which a test says and reads only what it chooses.
type wire struct {
	net.Conn
	node *node
}

func (n *node) dial() wire {
	n.t.Helper()
	conn, err := net.Dial("tcp", n.address)
	must(n.t, err)
	n.t.Cleanup(func() { _ = conn.Close() })
	must(n.t, conn.SetDeadline(time.Now().Add(patience)))
	return wire{conn, n}
}

// say ignores a failure, since the server may hang up whenever it likes.
func (w wire) say(text string) wire {
	_, _ = io.WriteString(w, text)
	return w
}

func (w wire) answer() reply {
	w.node.t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(w), nil)
	must(w.node.t, err)
	defer response.Body.Close()
	r, err := readReply(w.node.t, "a raw request", response)
	must(w.node.t, err)
	return r
}

func requestHead(methodAndPath string, fields ...string) string {
	return strings.Join(append([]string{methodAndPath + " HTTP/1.1", "Host: localhost"}, fields...), "\r\n") + "\r\n\r\n"
}

// expectPeakBelow looks at the most memory that the process has ever had.
func (n *node) expectPeakBelow(mebibytes int) {
	n.t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", n.cmd.Process.Pid))
	must(n.t, err)
	peak, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)[1]))
	must(n.t, err)
	n.t.Logf("peak memory: %d MiB", peak>>10)
	if peak>>10 >= mebibytes {
		n.t.Errorf("want less than %d MiB", mebibytes)
	}
}

// restrict lowers a limit of the running process.
func (n *node) restrict(resource int, to uint64) (lift func()) {
	n.t.Helper()
	var usual unix.Rlimit
	must(n.t, unix.Prlimit(n.cmd.Process.Pid, resource, nil, &usual))
	must(n.t, unix.Prlimit(n.cmd.Process.Pid, resource, &unix.Rlimit{Cur: to, Max: usual.Max}, nil))
	return func() { must(n.t, unix.Prlimit(n.cmd.Process.Pid, resource, &usual, nil)) }
}

// expectService expects that a link can be made and visited.
func (n *node) expectService() {
	n.t.Helper()
	n.dial().say(requestHead("GET /" + n.admin.create(nil).Code)).answer().leadsTo(target)
}

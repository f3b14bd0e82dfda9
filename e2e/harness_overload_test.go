//go:build linux

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// rawConn is a TCP connection to a node. It lets a test send part of a request,
// stay silent, or leave a response unread.
type rawConn struct {
	net.Conn
	node *node
}

// dial opens a connection that stays open until the test ends.
func (n *node) dial() rawConn {
	n.t.Helper()
	conn, err := net.Dial("tcp", n.address)
	must(n.t, err)
	n.t.Cleanup(func() { _ = conn.Close() })
	must(n.t, conn.SetDeadline(time.Now().Add(waitTimeout)))
	return rawConn{Conn: conn, node: n}
}

// send writes text. It ignores errors, because an overloaded server may close the
// connection at any time.
func (c rawConn) send(text string) rawConn {
	_, _ = io.WriteString(c, text)
	return c
}

// readResponse reads one whole response.
func (c rawConn) readResponse() response {
	t := c.node.t
	t.Helper()
	received, err := http.ReadResponse(bufio.NewReader(c), nil)
	must(t, err)
	defer received.Body.Close()
	r, err := newResponse(t, "a raw request", received)
	must(t, err)
	return r
}

// requestHead returns a request line and headers, with the blank line that ends them.
func requestHead(methodAndPath string, headers ...string) string {
	lines := append([]string{methodAndPath + " HTTP/1.1", "Host: localhost"}, headers...)
	return strings.Join(lines, "\r\n") + "\r\n\r\n"
}

// expectPeakMemoryBelow checks the highest resident memory that the node's process has had.
func (n *node) expectPeakMemoryBelow(mebibytes int) {
	n.t.Helper()
	status := readFile(n.t, fmt.Sprintf("/proc/%d/status", n.cmd.Process.Pid))
	peakKiB, err := strconv.Atoi(firstGroup(`VmHWM:\s*(\d+) kB`, status))
	must(n.t, err)
	peakMiB := peakKiB / 1024
	n.t.Logf("peak memory: %d MiB", peakMiB)
	if peakMiB >= mebibytes {
		n.t.Errorf("want less than %d MiB", mebibytes)
	}
}

// setRlimit changes a soft resource limit of the running process, such as
// unix.RLIMIT_NOFILE. It returns a function that restores the previous limit.
func (n *node) setRlimit(resource int, limit uint64) (restore func()) {
	n.t.Helper()
	pid := n.cmd.Process.Pid
	var previous unix.Rlimit
	must(n.t, unix.Prlimit(pid, resource, nil, &previous))
	must(n.t, unix.Prlimit(pid, resource, &unix.Rlimit{Cur: limit, Max: previous.Max}, nil))
	return func() { must(n.t, unix.Prlimit(pid, resource, &previous, nil)) }
}

// expectWorking expects that a link can be created, and then visited on a new connection.
func (n *node) expectWorking() {
	n.t.Helper()
	code := n.admin.create(nil).Code
	n.dial().send(requestHead("GET /" + code)).readResponse().expectRedirect(target)
}

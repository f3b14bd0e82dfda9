package server

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestWaitForAHeadHasTheRightDeadline(t *testing.T) {
	c, _ := newTestConn(t, newTestServer(t, echoApp()))
	start := time.Now()
	c.requestStart = start
	steps := []struct {
		name   string
		served bool
		unread int
		now    time.Duration // since start, as is want
		want   time.Duration
	}{
		{name: "first request", want: readTimeout},
		{name: "idle", served: true, want: idleTimeout},
		{name: "idle, within the tolerance", served: true, now: timeoutTolerance, want: idleTimeout},
		{name: "idle, later", served: true, now: time.Minute, want: time.Minute + idleTimeout},
		{name: "part of a head", served: true, unread: 1, want: readTimeout},
		{name: "more of that head", served: true, unread: 2, now: readTimeout / 2, want: readTimeout},
	}
	for _, step := range steps {
		c.served = step.served
		c.end = step.unread
		c.prepareToWait(start.Add(step.now))
		if got := c.readDeadline.Sub(start); got != step.want {
			t.Errorf("%s: the deadline is after %s; want %s", step.name, got, step.want)
		}
	}
}

func TestUnfinishedHeadTimesOut(t *testing.T) {
	c, peer := newTestConn(t, newTestServer(t, echoApp()))
	c.received(copy(c.buffer(), requestHead("GET /sale")+"GET /sa"))
	peer.expect(302)

	c.requestStart = time.Now().Add(-readTimeout)
	if err := c.awaitHandover(true); err == nil {
		t.Error("half a head was handed over")
	}
	peer.expectProblem(408)
}

func TestSlowReaderGetsEveryResponseAndHoldsUpNobody(t *testing.T) {
	s := newTestServer(t, echoApp()).start(t)
	c := s.dial(t)
	query := func(i int) string { return fmt.Sprintf("?n=%d&pad=%s", i, strings.Repeat("x", 1500)) }

	// Once the unread responses have filled the kernel's buffers, the server stops reading, and then a write stalls.
	const maxRequests = 100_000
	sent := 0
	unsent := ""
	for unsent == "" {
		if sent == maxRequests {
			t.Fatal("the server goes on reading from a client that reads nothing")
		}
		request := requestHead("GET /query" + query(sent))
		must(t, c.SetWriteDeadline(time.Now().Add(200*time.Millisecond)))
		n, err := io.WriteString(c, request)
		if !isTimeout(err) {
			must(t, err)
		}
		unsent = request[n:]
		sent++
	}
	s.dial(t).send(requestHead("GET /sale")).expect(302)

	must(t, c.SetDeadline(time.Now().Add(waitTimeout)))
	for i := range sent {
		if i == sent-1 {
			c.send(unsent)
		}
		if got := c.expect(302).Header.Get("Location"); got != target+query(i) {
			t.Fatalf("response %d redirects to %.50q", i, got)
		}
	}
}

func TestConnectionsAreReleasedHoweverTheyEnd(t *testing.T) {
	s := newTestServer(t, echoApp()).start(t)
	visit := requestHead("GET /sale")
	cutOffPost := strings.TrimSuffix(post("hi"), "i")
	for _, request := range []string{visit, post("hi"), visit + "GET /sa", visit + cutOffPost} {
		for _, linger := range []int{-1, 0} { // Closing without lingering resets the connection.
			c := s.dial(t).send(request)
			readReply(t, c.reader, http.MethodGet)
			must(t, c.SetLinger(linger))
			must(t, c.Close())
		}
	}
	c := s.dial(t).send(visit)
	must(t, c.CloseWrite())
	c.expect(302)
	c.expectEOF()

	eventually(t, "no connection is open", func() bool { return s.open.Load() == 0 })
}

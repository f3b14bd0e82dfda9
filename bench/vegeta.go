//go:build linux

package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"
	"github.com/valyala/fasthttp"
)

// overtime is how long after its end a stream may still be catching up.
const overtime = 20 * time.Second

// A stream is requests that fall due at a fixed rate, however slow the answers are.
type stream struct {
	requests    []column
	rate        int // a second
	connections int
	status      int // of a good answer
}

// play sends the stream with vegeta, and returns when every request has its
// answer. A delay counts from when its request was due, not from when it was
// sent, so a stall shows in each request that it held back.
func (st stream) play(ctx context.Context, addr string, t turn) (sample, error) {
	wire, err := dialWire(addr, st.connections, time.Now().Add(t.length+overtime))
	if err != nil {
		return sample{}, err
	}
	defer wire.close()

	var next atomic.Int64
	draws := len(st.requests[0].order)
	next.Store(int64(t.offset * float64(draws)))
	url := "http://" + addr
	target := func(target *vegeta.Target) error {
		i, raw := int(next.Add(1))%draws, make([]byte, 0, 1024)
		for _, c := range st.requests {
			raw = append(raw, c.parts[c.order[i]]...)
		}
		target.Method, target.URL, target.Body = http.MethodPost, url, raw
		return nil
	}
	plan := &schedule{rate: st.rate, requests: uint64(t.length.Seconds() * float64(st.rate))}
	attacker := vegeta.NewAttacker(vegeta.Client(&http.Client{Transport: wire}), vegeta.MaxBody(0),
		vegeta.Workers(uint64(st.connections)), vegeta.MaxWorkers(uint64(st.connections)))
	defer context.AfterFunc(ctx, func() { attacker.Stop() })()

	var s sample
	waits := make(delays, 0, plan.requests)
	for result := range attacker.Attack(target, plan, 0, "") {
		s.elapsed = max(s.elapsed, result.End().Sub(plan.began))
		if result.Code == 0 {
			s.socketErrors++
			continue
		}
		if s.answers++; int(result.Code) != st.status {
			s.refused++
		}
		waits = append(waits, result.End().Sub(plan.began)-plan.due(result.Seq))
	}
	if len(waits) == 0 {
		return s, cmp.Or(ctx.Err(), errors.New("no request was answered"))
	}
	s.p50, s.p99, s.slowest = waits.at(50), waits.at(99), waits.at(100)
	for _, wait := range waits {
		if wait >= maxP99Millis*time.Millisecond {
			s.late++
		}
	}
	return s, ctx.Err()
}

// A schedule is a vegeta.Pacer that leaves out no request, however late it runs.
type schedule struct {
	rate     int
	requests uint64
	began    time.Time
}

func (s *schedule) due(request uint64) time.Duration {
	return time.Duration(request) * time.Second / time.Duration(s.rate)
}

func (s *schedule) Pace(elapsed time.Duration, sent uint64) (wait time.Duration, stop bool) {
	if sent == 0 {
		s.began = time.Now().Add(-elapsed)
	}
	return s.due(sent) - elapsed, sent == s.requests
}

func (s *schedule) Rate(time.Duration) float64 { return float64(s.rate) }

// A wire is a transport that sends a request's body as the whole request, over
// one of its open connections. So vegeta sends the very bytes that wrk does, and
// spends on each a fraction of what net/http's transport would.
type wire chan *wireConn

type wireConn struct {
	net.Conn
	answers *bufio.Reader
	answer  fasthttp.Response
}

func dialWire(addr string, connections int, deadline time.Time) (wire, error) {
	w := make(wire, connections)
	for range connections {
		conn, err := net.Dial("tcp", addr)
		if err == nil {
			w <- &wireConn{Conn: conn, answers: bufio.NewReader(conn)}
			err = conn.SetDeadline(deadline)
		}
		if err != nil {
			w.close()
			return nil, err
		}
	}
	return w, nil
}

func (w wire) RoundTrip(req *http.Request) (*http.Response, error) {
	defer req.Body.Close()
	conn := <-w
	defer func() { w <- conn }()
	if _, err := io.Copy(conn.Conn, req.Body); err != nil {
		return nil, err
	}
	if err := conn.answer.Read(conn.answers); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &http.Response{StatusCode: conn.answer.StatusCode(), Body: http.NoBody}, nil
}

func (w wire) close() {
	for len(w) > 0 {
		(<-w).Close()
	}
}

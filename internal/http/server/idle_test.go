package server

import (
	"net/http"
	"testing"
	"time"
)

const forwardedFor = "X-Forwarded-For: 203.0.113.7"

// onlyIdleConn waits until the server's one connection is idle, and returns it.
func onlyIdleConn(t *testing.T, s *testServer) (idle *conn) {
	t.Helper()
	eventually(t, "the connection is idle", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		for c := range s.lasting {
			idle = c
		}
		return idle != nil && idle.state.Load() == stateIdle
	})
	return idle
}

func TestProxyMayIdleLongerThanGooglesLoadBalancerUnlessALimitIsSet(t *testing.T) {
	const googleReusesFor = 600 * time.Second
	for _, c := range []struct {
		name    string
		request string
		limit   time.Duration
		want    time.Duration
	}{
		{"a visitor", requestHead("GET /sale"), 0, 2 * time.Minute},
		{"a client of the API", requestHead("GET /api/me"), 0, 2 * time.Minute},
		{"a proxy with a visit", requestHead("GET /sale", forwardedFor), 0, googleReusesFor + 20*time.Second},
		{"a proxy with a call", requestHead("GET /api/me", forwardedFor), 0, googleReusesFor + 20*time.Second},
		{"a visitor, with a limit", requestHead("GET /sale"), time.Hour, time.Hour},
		{"a proxy, with a limit", requestHead("GET /sale", forwardedFor), time.Minute, time.Minute},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newTestServer(t, echoApp())
			s.config.IdleTimeout = c.limit
			client := s.start(t).dial(t)
			before := time.Now()
			// What the first request has shown still holds after one without the header, such as a health check.
			for _, request := range []string{c.request, requestHead("GET /-/ready")} {
				readReply(t, client.send(request).reader, http.MethodGet)
			}
			deadline := onlyIdleConn(t, s).readDeadline
			if deadline.Before(before.Add(c.want)) || deadline.After(time.Now().Add(c.want)) {
				t.Errorf("the connection may idle for %s; want %s", deadline.Sub(before), c.want)
			}
		})
	}
}

func TestIdleProxyConnectionsCannotTakeEverySlot(t *testing.T) {
	s := newTestServer(t, echoApp()).start(t)
	kept := int32(0)
	for range 2 * s.maxConnections {
		c := s.dial(t).send(requestHead("GET /sale", forwardedFor))
		if c.expect(302).Close {
			c.expectEOF()
		} else {
			kept++
		}
	}
	if kept != s.maxKeepAlive {
		t.Errorf("%d connections were kept open; want %d", kept, s.maxKeepAlive)
	}
}

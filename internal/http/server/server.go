package server

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"atajo/internal/http/redirect"
	"atajo/internal/http/reqlog"
)

// acceptRetryDelay is the pause after a failed accept. That happens while the process is out of file descriptors or
// memory, and must not end the server.
const acceptRetryDelay = 50 * time.Millisecond

// Config holds the dependencies and settings of a Server.
type Config struct {
	// Redirects answers visits to short links.
	Redirects *redirect.Handler
	// App answers every request that Redirects declines.
	App AppHandler
	// MaxConnections is the limit on open connections. It is lowered if the process may not open enough files.
	MaxConnections int
	// IdleTimeout is how long any connection may wait for its next request. If it is zero, a proxy's connection may
	// wait longer than others.
	IdleTimeout time.Duration
	Requests    *reqlog.Recorder
	Log         *slog.Logger
}

// Server serves the public port.
type Server struct {
	config    Config
	http      *http.Server
	handovers *handoverListener
	budgets   budgets

	hasAccessLog bool

	maxConnections int32
	// maxKeepAlive is the number of open connections above which each response closes its connection, so that idle
	// clients can never take every slot.
	maxKeepAlive int32

	open     atomic.Int32 // the number of open connections
	stopping atomic.Bool
	// spareConns holds the *conn of connections that ended after their first read.
	spareConns sync.Pool

	mu sync.Mutex
	// lasting holds the connections that have outlived their first read, so that shutdown can close them.
	lasting map[*conn]struct{}
}

// New returns a Server that is ready to Run.
func New(config Config) *Server {
	maxConnections := connectionLimit(config.MaxConnections, config.Log)
	s := &Server{
		config:         config,
		handovers:      newHandoverListener(),
		budgets:        newBudgets(),
		hasAccessLog:   config.Requests.HasAccessLog(),
		maxConnections: int32(maxConnections),
		maxKeepAlive:   keepAliveLimit(maxConnections),
		lasting:        map[*conn]struct{}{},
	}
	s.spareConns.New = func() any { return newConn(s) }
	// This server has no timeouts. The fast path waits for each head, and serveHTTP sets the other deadlines.
	s.http = &http.Server{
		Handler:                      http.HandlerFunc(s.serveHTTP),
		ConnContext:                  withHandoverConn,
		ConnState:                    noteConnState,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     slog.NewLogLogger(config.Log.Handler(), slog.LevelDebug),
	}
	return s
}

// Run serves on listener until ctx ends, and then gives running requests up to shutdownTimeout to finish. It closes
// the listener.
func (s *Server) Run(ctx context.Context, listener *net.TCPListener) error {
	acceptor, err := newAcceptor(listener)
	if err != nil {
		return fmt.Errorf("serve: %w", err)
	}
	var running sync.WaitGroup
	running.Go(func() { _ = s.http.Serve(s.handovers) }) // ends only when it is closed
	running.Go(func() { s.acceptLoop(acceptor) })

	<-ctx.Done()
	s.stopping.Store(true)
	acceptor.close()
	s.drain()
	_ = s.handovers.Close()
	running.Wait()
	return nil
}

func (s *Server) acceptLoop(acceptor *acceptor) {
	for {
		err := acceptor.acceptSome(s.startConn)
		if s.stopping.Load() {
			return
		}
		if err != nil {
			time.Sleep(acceptRetryDelay)
		}
	}
}

// startConn serves a new connection on a goroutine of its own, or rejects it if too many are open.
func (s *Server) startConn(socket socket) {
	if s.open.Add(1) > s.maxConnections {
		const detail = "too many connections are open; try again in a moment"
		_ = socket.send(s.rejection("", problem{http.StatusServiceUnavailable, detail}), false)
		_ = socket.Close()
		s.open.Add(-1)
		return
	}
	c := s.spareConns.Get().(*conn)
	c.socket = socket
	go c.serve()
}

// allowsKeepAlive reports whether a connection may stay open after its response.
func (s *Server) allowsKeepAlive() bool {
	return s.open.Load() <= s.maxKeepAlive && !s.stopping.Load()
}

// drain waits until all connections have ended. A busy one ends with its next response, and drain closes those that
// are idle. After shutdownTimeout it closes the rest.
func (s *Server) drain() {
	deadline := time.Now().Add(shutdownTimeout)
	for s.open.Load() > 0 {
		time.Sleep(shutdownPollInterval)
		timedOut := time.Now().After(deadline)
		if timedOut {
			s.config.Log.Warn("stopping with requests still open", "connections", s.open.Load())
		}
		s.mu.Lock()
		for c := range s.lasting {
			if c.state.CompareAndSwap(stateIdle, stateClosed) || timedOut {
				c.socket.interrupt()
			}
		}
		s.mu.Unlock()
		if timedOut {
			return
		}
	}
}

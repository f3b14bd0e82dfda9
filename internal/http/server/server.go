package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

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
	// TLS is nil if there is no HTTPS port.
	TLS *TLSConfig
	// MaxConnections is the limit on open connections, on both ports together. It is lowered if the process may not
	// open enough files.
	MaxConnections int
	// IdleTimeout is how long any connection may wait for its next request. If it is zero, a proxy's connection may
	// wait longer than others.
	IdleTimeout time.Duration
	Requests    *reqlog.Recorder
	Log         *slog.Logger
}

// Server serves the public ports.
type Server struct {
	config    Config
	http      *http.Server
	handovers *handoverListener
	budgets   budgets

	// These serve the HTTPS port.
	tls            *tls.Config
	handshakeSlots *semaphore.Weighted
	http2Handovers *handoverListener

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
		budgets:        newBudgets(maxConnections),
		handshakeSlots: semaphore.NewWeighted(int64(min(runtime.NumCPU(), runtime.GOMAXPROCS(0)))),
		http2Handovers: newHandoverListener(),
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

// Run serves on listener, and on that of Config.TLS, until ctx ends. It then gives running requests up to
// shutdownTimeout to finish. It closes the listeners.
func (s *Server) Run(ctx context.Context, listener *net.TCPListener) error {
	ports, err := s.openPorts(listener)
	if err != nil {
		return fmt.Errorf("serve: %w", err)
	}
	http2 := s.newHTTP2Server()
	var running sync.WaitGroup
	// These two end only when their listeners are closed.
	running.Go(func() { _ = s.http.Serve(s.handovers) })
	running.Go(func() { _ = http2.Serve(s.http2Handovers) })
	for _, p := range ports {
		running.Go(func() { s.acceptLoop(p) })
	}

	<-ctx.Done()
	s.stopping.Store(true)
	for _, p := range ports {
		p.acceptor.close()
	}
	// Shutdown tells the clients of HTTP/2 to send no more requests. drain does the waiting for all connections.
	drained, endShutdown := context.WithCancel(context.WithoutCancel(ctx))
	running.Go(func() { _ = http2.Shutdown(drained) })
	s.drain()
	endShutdown()
	_ = s.handovers.Close()
	running.Wait()
	return nil
}

// port is a socket on which the server listens.
type port struct {
	acceptor *acceptor
	isTLS    bool
}

func (s *Server) openPorts(listener *net.TCPListener) ([]port, error) {
	plain, err := newAcceptor(listener)
	if err != nil {
		return nil, err
	}
	if s.config.TLS == nil {
		return []port{{acceptor: plain}}, nil
	}
	s.tls = newTLSConfig(s.config.TLS)
	encrypted, err := newAcceptor(s.config.TLS.Listener)
	if err != nil {
		plain.close()
		return nil, err
	}
	return []port{{acceptor: plain}, {acceptor: encrypted, isTLS: true}}, nil
}

func (s *Server) acceptLoop(p port) {
	start := func(socket socket) { s.startConn(socket, p.isTLS) }
	for {
		err := p.acceptor.acceptSome(start)
		if s.stopping.Load() {
			return
		}
		if err != nil {
			time.Sleep(acceptRetryDelay)
		}
	}
}

// startConn serves a new connection on a goroutine of its own, or rejects it if too many are open.
func (s *Server) startConn(socket socket, isTLS bool) {
	if s.open.Add(1) > s.maxConnections {
		const detail = "too many connections are open; try again in a moment"
		response := s.rejection("", problem{http.StatusServiceUnavailable, detail})
		if !isTLS { // To be told, a client of TLS would need a handshake, for which there is no room.
			_ = socket.send(response, false)
		}
		_ = socket.Close()
		s.open.Add(-1)
		return
	}
	c := s.spareConns.Get().(*conn)
	c.socket = socket
	if isTLS {
		go c.serveTLS()
	} else {
		go c.serve()
	}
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

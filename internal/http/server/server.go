// Package server runs the public HTTP port on fasthttp. It owns everything
// between the listener and the handlers: connections, timeouts, and the limits
// on what clients can make the process hold.
//
// Each request passes through these steps:
//
//  1. The listener accepts its connection (listener.go, conn.go).
//  2. Its body, if it has one, is read into memory (body.go).
//  3. A redirect.Handler answers it if it is a visit to a short link. Any other
//     request goes to the AppHandler, through a bridge to net/http (bridge.go,
//     stream.go).
//  4. A large or streamed response is charged to a budget until it has been
//     sent (limits.go, budget.go).
//
// All timeouts are in timeouts.go, and all limits on sizes and counts are in
// limits.go.
package server

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"runtime/debug"
	"strings"

	"github.com/valyala/fasthttp"

	"atajo/internal/http/redirect"
)

// Config holds the dependencies and settings of a Server.
type Config struct {
	// Redirects answers visits to short links. It is a concrete type so that a
	// visit pays for no dynamic call.
	Redirects *redirect.Handler
	// App answers every request that Redirects declines.
	App AppHandler
	// MaxConnections is the limit on open connections. It is lowered if the
	// process may not open enough files.
	MaxConnections int
	Log            *slog.Logger
}

// Server serves the public port.
type Server struct {
	config  Config
	fast    *fasthttp.Server
	budgets budgets

	// maxKeepAlive is the number of open connections above which each response
	// closes its connection, so that idle clients can never take every slot.
	maxKeepAlive int32
}

// New returns a Server that is ready to Run.
func New(config Config) *Server {
	maxConnections := connectionLimit(config.MaxConnections, config.Log)
	s := &Server{
		config:       config,
		budgets:      newBudgets(),
		maxKeepAlive: keepAliveLimit(maxConnections),
	}
	s.fast = &fasthttp.Server{
		HeaderReceived: s.checkHead,
		Handler:        s.serve,
		ErrorHandler:   rejectUnreadable,
		Logger:         connectionLogger{config.Log},

		Concurrency:        maxConnections,
		ReadBufferSize:     maxHeadBytes,
		MaxRequestBodySize: maxBodyBytes,
		StreamRequestBody:  true, // so that readBody decides how much memory a body gets

		ReadTimeout:  readTimeout,
		WriteTimeout: writeTimeout,
		IdleTimeout:  idleTimeout,

		NoDefaultServerHeader:        true,
		NoDefaultContentType:         true,
		DisablePreParseMultipartForm: true,
		SecureErrorLogMessage:        true, // a request may contain an API key
		CloseOnShutdown:              true,
	}
	fasthttp.SetBodySizePoolLimit(maxPooledBufferBytes, maxPooledBufferBytes)
	return s
}

// Run serves on listener until ctx ends, and then gives running requests up to
// shutdownTimeout to finish.
func (s *Server) Run(ctx context.Context, listener net.Listener) error {
	served := make(chan error, 1)
	go func() { served <- s.fast.Serve(retryListener{listener}) }()
	select {
	case err := <-served:
		return fmt.Errorf("serve: %w", err)
	case <-ctx.Done():
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if err := s.fast.ShutdownWithContext(ctx); err != nil {
		s.config.Log.Warn("stopping with requests still open", "error", err)
	}
	// If Serve had not yet started, the shutdown did not close the listener.
	// Either way, all that Serve can report from here on is the closing.
	_ = listener.Close()
	<-served
	return nil
}

// serve is the entry point for every request whose head could be parsed.
func (s *Server) serve(ctx *fasthttp.RequestCtx) {
	hasBody := ctx.Request.IsBodyStream()
	if !hasBody || s.receiveBody(ctx) {
		s.route(ctx)
	}
	s.limitResponse(ctx)

	if hasTooManyFields(&ctx.Request.Header) {
		// fasthttp would keep the memory of the parsed fields for the next request.
		afterResponse(ctx, func() { ctx.Request.Header = fasthttp.RequestHeader{} })
	}
	if s.fast.GetOpenConnectionsCount() > s.maxKeepAlive {
		ctx.SetConnectionClose()
	}
}

// route passes a request to the handler that it is for. A panic in either
// handler becomes a 500 response.
func (s *Server) route(ctx *fasthttp.RequestCtx) {
	defer s.recoverPanic(ctx)

	peer := peerAddr(ctx)
	if handled := s.config.Redirects.Serve(ctx, peer); !handled {
		s.serveApp(ctx, peer)
	}
}

// recoverPanic must be deferred directly, or its recover has no effect.
func (s *Server) recoverPanic(ctx *fasthttp.RequestCtx) {
	if cause := recover(); cause != nil {
		s.logPanic(cause)
		s.config.Redirects.ShowInternalError(ctx)
	}
}

func (s *Server) logPanic(cause any) {
	s.config.Log.Error("panic while serving a request", "cause", cause, "stack", string(debug.Stack()))
}

// connectionLogger logs fasthttp's messages at debug level, since each concerns
// only one connection.
type connectionLogger struct {
	log *slog.Logger
}

// Printf implements fasthttp.Logger. fasthttp's errors quote malformed lines even
// with SecureErrorLogMessage set, and such a line may contain an API key. Each
// error is therefore cut off at its first quotation mark.
func (l connectionLogger) Printf(format string, args ...any) {
	for i, arg := range args {
		if err, ok := arg.(error); ok {
			reason, _, _ := strings.Cut(err.Error(), `"`)
			args[i] = strings.TrimRight(reason, ": ")
		}
	}
	l.log.Debug("connection failed", "error", fmt.Sprintf(format, args...))
}

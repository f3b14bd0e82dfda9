package redirect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	// maxHeadBytes holds 16 KiB of headers and the request line.
	maxHeadBytes = 20 << 10
	// maxBodyBytes holds for every request that Product.BodyLimit does not exempt.
	maxBodyBytes = 1 << 20

	readPatience      = 10 * time.Second
	largeReadPatience = 2 * time.Minute
	writePatience     = time.Minute
	// idlePatience is longer than that of the usual balancers, so that they
	// close first and never send on a closing connection.
	idlePatience  = 2 * time.Minute
	drainPatience = 10 * time.Second
)

// Server serves the public port.
type Server struct {
	handler *handler
	server  *fasthttp.Server
}

// NewServer returns a Server that is ready to Run.
func NewServer(config Config) *Server {
	s := &Server{handler: newHandler(config)}
	s.server = &fasthttp.Server{
		ErrorHandler: refuseUnreadable,
		Logger:       s,

		ReadBufferSize:     maxHeadBytes,
		MaxRequestBodySize: maxBodyBytes,
		ReadTimeout:        readPatience,
		WriteTimeout:       writePatience,
		IdleTimeout:        idlePatience,

		NoDefaultServerHeader:        true,
		NoDefaultContentType:         true,
		DisablePreParseMultipartForm: true,
		SecureErrorLogMessage:        true, // a request may hold a key
		CloseOnShutdown:              true,
	}
	limit(s.server, s.handler)
	return s
}

// Run serves until ctx ends, and then lets running requests finish.
func (s *Server) Run(ctx context.Context, listener net.Listener) error {
	served := make(chan error, 1)
	go func() { served <- s.server.Serve(acceptor{listener}) }()
	select {
	case err := <-served:
		return fmt.Errorf("serve: %w", err)
	case <-ctx.Done():
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainPatience)
	defer cancel()
	if err := s.server.ShutdownWithContext(ctx); err != nil {
		s.handler.Log.Warn("stopping with requests still open", "error", err)
	}
	_ = listener.Close() // in case Serve had not yet begun
	<-served             // it can only report the closing
	return nil
}

// Printf takes fasthttp's messages, which are about single connections. Its
// errors quote malformed lines even with SecureErrorLogMessage, and such a line
// may hold a key, so each error ends where its first quotation begins.
func (s *Server) Printf(format string, args ...any) {
	for i, arg := range args {
		if err, ok := arg.(error); ok {
			reason, _, _ := strings.Cut(err.Error(), `"`)
			args[i] = strings.TrimRight(reason, ": ")
		}
	}
	s.handler.Log.Debug("connection failed", "error", fmt.Sprintf(format, args...))
}

// refuseUnreadable answers a request that never reached a handler.
func refuseUnreadable(ctx *fasthttp.RequestCtx, err error) {
	status, detail := http.StatusBadRequest, "the request is not valid HTTP"
	if _, tooLong := errors.AsType[*fasthttp.ErrSmallBuffer](err); tooLong {
		status, detail = http.StatusRequestHeaderFieldsTooLarge, "the request's headers must fit in 16 KiB"
	} else if errors.Is(err, fasthttp.ErrBodyTooLarge) {
		status, detail = http.StatusRequestEntityTooLarge, "the request's body is too large; send less at once, and a valid API key with a batch over 1 MiB; an import takes an admin's key and 64 MiB, and atajo import any size"
		discardBody(ctx.Conn())
	} else if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
		status, detail = http.StatusRequestTimeout, "the request took too long to arrive"
	}
	writeProblem(ctx, status, detail)
}

// discardBody reads on until the client pauses. To close a connection with
// unread data resets it, and a client that is still sending never sees the answer.
func discardBody(conn net.Conn) {
	const pause = 200 * time.Millisecond
	buffer := make([]byte, 32<<10)
	for end := time.Now().Add(readPatience); time.Now().Before(end); {
		_ = conn.SetReadDeadline(time.Now().Add(pause)) // if this fails, so does Read
		if _, err := conn.Read(buffer); err != nil {
			return
		}
	}
}

func writeProblem(ctx *fasthttp.RequestCtx, status int, detail string) {
	ctx.SetStatusCode(status)
	ctx.SetContentType("application/problem+json")
	_ = json.NewEncoder(ctx).Encode(map[string]any{"title": http.StatusText(status), "status": status, "detail": detail})
}

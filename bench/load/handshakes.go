package load

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"atajo/bench/dataset"
)

// handshakeTimeout bounds one connection of Handshakes, from dialing to the response.
const handshakeTimeout = 10 * time.Second

// Handshakes sends each visit over a new TLS connection with a full handshake. wrk cannot, because it resumes sessions.
type Handshakes struct {
	config *tls.Config
	visits Column
}

// NewHandshakes returns visits to the links from one browser. order holds the index of the link for each visit. The
// config must have no session cache.
func NewHandshakes(config *tls.Config, host string, links []dataset.Link, order []int) Handshakes {
	requests := visitRequests(host, links, CloseConnection, BrowserHeaders, singleVisitorHeaders)
	return Handshakes{config: config, visits: Column{Parts: requests, Order: order}}
}

// Send keeps the given number of connections under way for a duration, and lets the last ones finish.
func (h Handshakes) Send(ctx context.Context, addr string, connections int, duration time.Duration) (Result, error) {
	var (
		sent, badStatuses, socketErrors atomic.Int64
		senders                         sync.WaitGroup
	)
	start := time.Now()
	for range connections {
		senders.Go(func() {
			for time.Since(start) < duration && ctx.Err() == nil {
				position := int(sent.Add(1)) % len(h.visits.Order)
				status, err := h.visit(ctx, addr, h.visits.Parts[h.visits.Order[position]])
				if err != nil {
					socketErrors.Add(1)
				} else if status != http.StatusFound {
					badStatuses.Add(1)
				}
			}
		})
	}
	senders.Wait()

	result := Result{
		Responses:    sent.Load() - socketErrors.Load(),
		BadStatuses:  badStatuses.Load(),
		SocketErrors: socketErrors.Load(),
		Elapsed:      time.Since(start),
	}
	if result.Responses == 0 {
		return Result{}, errNoResponses
	}
	return result, ctx.Err()
}

// visit sends one request over a new connection, and returns the status of the response.
func (h Handshakes) visit(ctx context.Context, addr, request string) (int, error) {
	deadline := time.Now().Add(handshakeTimeout)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	dialer := tls.Dialer{Config: h.config}
	conn, err := dialer.DialContext(ctx, "tcp", addr)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	if err := conn.SetDeadline(deadline); err != nil {
		return 0, err
	}
	if _, err := io.WriteString(conn, request); err != nil {
		return 0, err
	}
	return readResponse(bufio.NewReader(conn))
}

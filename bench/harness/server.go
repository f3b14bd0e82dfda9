//go:build linux

package harness

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"atajo/bench/dataset"
)

const (
	// verifyConnections is the number of connections that VerifyRedirects uses.
	verifyConnections = 16
	requestTimeout    = 30 * time.Second
)

// Server is a process that serves HTTP, with the clients' count of the requests that it has answered. That count is
// independent of the server's own, so it can show that clicks or links were lost.
type Server struct {
	*Process
	// Addr is the loopback address that the server listens on.
	Addr string
	// TLSAddr is the address of the HTTPS port, if the server has one.
	TLSAddr string
	// OpsAddr is the address of Atajo's operations listener, which serves metrics and profiles. nginx has none.
	OpsAddr string
	// Client is for requests that do not come from a load generator. It follows no redirects.
	Client *http.Client

	// Answered counts the successful responses that clients have received. The load generators and VerifyRedirects
	// add to it, but single requests such as Visit do not.
	Answered int64
	// Abandoned is an upper bound on the requests whose responses no client saw, such as those in flight at the end of
	// a turn. The server may or may not have handled them.
	Abandoned int64
}

func newServer(addr string) Server {
	return Server{
		Addr: addr,
		Client: &http.Client{
			Transport:     &http.Transport{MaxIdleConnsPerHost: verifyConnections},
			Timeout:       requestTimeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// VerifyRedirects visits each link once, and fails unless every response is the right redirect. wrk cannot check
// responses without becoming the bottleneck, so scenarios check them this way before they measure.
func (s *Server) VerifyRedirects(ctx context.Context, host string, links []dataset.Link) error {
	defer s.Client.CloseIdleConnections()
	group, ctx := errgroup.WithContext(ctx)
	for chunk := range slices.Chunk(links, len(links)/verifyConnections+1) {
		group.Go(func() error {
			for _, link := range chunk {
				if err := s.Visit(ctx, host, link); err != nil {
					return fmt.Errorf("visit /%s on %s: %w", link.Code, s.Name, err)
				}
			}
			return nil
		})
	}
	s.Answered += int64(len(links))
	return group.Wait()
}

// Visit requests a link, and fails unless the response is an uncacheable 302 to the link's URL.
func (s *Server) Visit(ctx context.Context, host string, link dataset.Link) error {
	status, header, err := s.Get(ctx, host, link.Code)
	if err != nil {
		return err
	}
	location := header.Get("Location")
	cacheControl := header.Get("Cache-Control")
	if status != http.StatusFound || location != link.URL || cacheControl != "no-store" {
		return fmt.Errorf("got %d to %q with Cache-Control %q, want 302 to %q with no-store",
			status, location, cacheControl, link.URL)
	}
	return nil
}

// Get requests a short code with the given Host header, and returns the status and headers of the response.
func (s *Server) Get(ctx context.Context, host, code string) (int, http.Header, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.Addr+"/"+code, nil)
	if err != nil {
		return 0, nil, err
	}
	req.Host = host
	resp, err := s.Client.Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	return resp.StatusCode, resp.Header, err
}

// freeAddrs returns n different loopback addresses that nothing listens on.
func freeAddrs(n int) ([]string, error) {
	addrs := make([]string, n)
	for i := range addrs {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		// Every listener stays open until the function returns, so that no port is chosen twice.
		defer listener.Close()
		addrs[i] = listener.Addr().String()
	}
	return addrs, nil
}

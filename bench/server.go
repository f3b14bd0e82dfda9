//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// verifiers is the number of connections that verify uses.
const verifiers = 16

// A server is a process that answers HTTP, with a count of what it was sent.
type server struct {
	*process
	addr   string
	client *http.Client

	answered  int64 // successful answers that a client saw
	abandoned int64 // at most this many requests were in flight when turns ended
}

func newServer(addr string) server {
	return server{addr: addr, client: &http.Client{
		Transport:     &http.Transport{MaxIdleConnsPerHost: verifiers},
		Timeout:       30 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// verify visits each link once, and fails unless every answer is the right
// redirect. wrk cannot check that without becoming the bottleneck.
func (s *server) verify(ctx context.Context, host string, links []link) error {
	defer s.client.CloseIdleConnections()
	g, ctx := errgroup.WithContext(ctx)
	for share := range slices.Chunk(links, len(links)/verifiers+1) {
		g.Go(func() error {
			for _, l := range share {
				if err := s.visit(ctx, host, l); err != nil {
					return fmt.Errorf("visit /%s on %s: %w", l.Code, s.name, err)
				}
			}
			return nil
		})
	}
	s.answered += int64(len(links))
	return g.Wait()
}

func (s *server) visit(ctx context.Context, host string, l link) error {
	status, header, err := s.get(ctx, host, l.Code)
	if err != nil {
		return err
	}
	location, caching := header.Get("Location"), header.Get("Cache-Control")
	if status != http.StatusFound || location != l.URL || caching != "no-store" {
		return fmt.Errorf("got %d to %q with Cache-Control %q, want 302 to %q with no-store",
			status, location, caching, l.URL)
	}
	return nil
}

// get visits a code, and follows no redirect.
func (s *server) get(ctx context.Context, host, code string) (status int, header http.Header, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.addr+"/"+code, nil)
	if err != nil {
		return 0, nil, err
	}
	req.Host = host
	resp, err := s.client.Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	return resp.StatusCode, resp.Header, err
}

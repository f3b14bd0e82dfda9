package app

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"atajo/internal/testutil/servicetest"
)

// freePort makes the system choose a port on the loopback interface.
const freePort = "127.0.0.1:0"

// newConfig returns the configuration of a server on SQLite, with a data folder that does not exist yet.
func newConfig(t *testing.T) ServerConfig {
	return ServerConfig{
		ProcessConfig: ProcessConfig{
			ClickRetention: time.Hour,
			ClickLogBytes:  1 << 30,
			Storage:        Storage{DataDir: filepath.Join(t.TempDir(), "data"), LookupConnections: 1},
			Log:            slog.New(slog.DiscardHandler),
		},
		Listen:         freePort,
		MaxConnections: 100,
		CacheBytes:     1 << 20,
		SpoolBytes:     1 << 20,
		MaxStaleness:   time.Hour,
	}
}

// testServer is a call of Serve that is running in another goroutine.
type testServer struct {
	ServerInfo
	t *testing.T

	// requestStop ends the server's context, and does not wait.
	requestStop func()
	// stop ends the server's context, and waits for Serve to return without an error. It may be called repeatedly.
	stop func()
}

// startServer waits until a new server is ready. The server stops when the test ends, at the latest.
func startServer(t *testing.T, config ServerConfig) testServer {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	ready := make(chan ServerInfo, 1)
	result := make(chan error, 1)
	go func() { result <- Serve(ctx, config, func(info ServerInfo) { ready <- info }) }()

	server := testServer{t: t, requestStop: cancel}
	select {
	case server.ServerInfo = <-ready:
	case err := <-result:
		t.Fatalf("the server did not start: %v", err)
	}
	server.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-result; err != nil {
			t.Errorf("the server failed: %v", err)
		}
	})
	t.Cleanup(server.stop)
	return server
}

// startAndStop runs a server until it is ready, and returns what it reported.
func startAndStop(t *testing.T, config ServerConfig) ServerInfo {
	t.Helper()
	server := startServer(t, config)
	server.stop()
	return server.ServerInfo
}

// wantStartError expects a server not to start, with an error that contains each of the parts.
func wantStartError(t *testing.T, config ServerConfig, parts ...string) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	wantError(t, Serve(ctx, config, func(ServerInfo) { cancel() }), parts...)
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one that contains %q", err, part)
		}
	}
}

// send makes a request to the public port, on a new connection. key and body may be empty.
func (s testServer) send(method, path, key, body string) (status int, responseBody string) {
	s.t.Helper()
	return send(s.t, method, s.LocalURL()+path, key, body)
}

// wantResponse makes a request as send does, and expects a status and a body that contains each of the parts.
func (s testServer) wantResponse(method, path, key, body string, wantStatus int, parts ...string) {
	s.t.Helper()
	status, responseBody := s.send(method, path, key, body)
	if status != wantStatus {
		s.t.Errorf("%s %s: got the status %d, want %d: %s", method, path, status, wantStatus, responseBody)
	}
	for _, part := range parts {
		if !strings.Contains(responseBody, part) {
			s.t.Errorf("%s %s: %q is missing from %s", method, path, part, responseBody)
		}
	}
}

// send makes a request without a proxy, and does not follow redirects.
func send(t *testing.T, method, url, key, body string) (status int, responseBody string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	servicetest.Check(t, err)
	request.Header.Set("Content-Type", "application/json")
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	servicetest.Check(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	servicetest.Check(t, err)
	return response.StatusCode, string(data)
}

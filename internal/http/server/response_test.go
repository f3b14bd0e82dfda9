package server

import (
	"io"
	"net/http"
	"slices"
	"testing"
)

// streamingApp streams "first", waits for a value on proceed, and then calls finish.
func streamingApp(t *testing.T, proceed <-chan struct{}, finish func(http.ResponseWriter)) AppHandler {
	return appFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "first")
		w.(http.Flusher).Flush()
		select {
		case <-proceed:
			finish(w)
		case <-t.Context().Done():
		}
	})
}

// startStream requests an export, and reads the part that streamingApp sends before it waits.
func startStream(t *testing.T, c *client, protocol string) (transferEncoding []string, rest io.Reader) {
	t.Helper()
	c.send("GET /api/export " + protocol + "\r\nHost: go.example\r\nConnection: keep-alive\r\n\r\n")
	response, err := http.ReadResponse(c.reader, nil) //nolint:bodyclose // The connection is closed instead.
	must(t, err)
	first := make([]byte, len("first"))
	_, err = io.ReadFull(response.Body, first)
	if string(first) != "first" || err != nil {
		t.Fatalf("the stream starts with %q: %v", first, err)
	}
	return response.TransferEncoding, response.Body
}

func TestStreamIsChunkedExceptForHTTP10(t *testing.T) {
	proceed := make(chan struct{})
	app := streamingApp(t, proceed, func(w http.ResponseWriter) { _, _ = io.WriteString(w, "second") })
	s := newTestServer(t, app).start(t)
	for protocol, want := range map[string][]string{"HTTP/1.1": {"chunked"}, "HTTP/1.0": nil} {
		c := s.dial(t)
		encoding, body := startStream(t, c, protocol)
		proceed <- struct{}{}
		rest, err := io.ReadAll(body)
		if !slices.Equal(encoding, want) || string(rest) != "second" || err != nil {
			t.Errorf("%s: the encoding is %q, and the rest %q: %v", protocol, encoding, rest, err)
		}
		if protocol == "HTTP/1.1" {
			c.send(requestHead("GET /sale")).expect(302)
		}
	}
}

func TestAbortedStreamDoesNotLookComplete(t *testing.T) {
	proceed := make(chan struct{})
	app := streamingApp(t, proceed, func(http.ResponseWriter) { panic(http.ErrAbortHandler) })
	s := newTestServer(t, app).start(t)
	for _, protocol := range []string{"HTTP/1.1", "HTTP/1.0"} {
		_, body := startStream(t, s.dial(t), protocol)
		proceed <- struct{}{}
		if _, err := io.ReadAll(body); err == nil || isTimeout(err) {
			t.Errorf("%s: the stream ended with the error %v", protocol, err)
		}
	}
}

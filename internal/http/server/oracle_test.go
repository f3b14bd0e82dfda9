package server

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// oracleRequest is what net/http makes of the bytes at the front of a stream.
type oracleRequest struct {
	*http.Request
	// headText is the head as net/http has accepted it.
	headText string
	// length includes the body. It is -1 if that is malformed or cut short.
	length int
}

// readWithNetHTTP parses the request at the front of stream.
//
// The fast path differs from net/http on purpose in that it accepts a "%" in the path that starts no escape. So
// net/http is shown such a request line with another character in its place.
func readWithNetHTTP(stream string) (oracleRequest, error) {
	r, err := readStrictly(stream)
	if _, isEscapeError := errors.AsType[url.EscapeError](err); !isEscapeError {
		return r, err
	}
	line, _, _ := strings.Cut(stream, "\n")
	r, err = readStrictly(strings.ReplaceAll(line, "%", "_") + stream[len(line):])
	if err == nil {
		r.RequestURI = strings.Split(line, " ")[1]
	}
	return r, err
}

func readStrictly(stream string) (oracleRequest, error) {
	source := strings.NewReader(stream)
	reader := bufio.NewReader(source)
	position := func() int { return len(stream) - source.Len() - reader.Buffered() }

	request, err := http.ReadRequest(reader)
	if err != nil {
		return oracleRequest{}, err
	}
	r := oracleRequest{Request: request, headText: stream[:position()], length: -1}
	if _, err := io.Copy(io.Discard, request.Body); err == nil {
		r.length = position()
	}
	return r, nil
}

// oracleServer is a plain http.Server, which checks more of a head than http.ReadRequest does.
type oracleServer struct {
	listener *handoverListener
}

func startOracleServer(t testing.TB) oracleServer {
	listener := newHandoverListener()
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusNoContent)
	})}
	go func() { _ = server.Serve(listener) }() // ends only when it is closed
	t.Cleanup(func() { _ = server.Close() })
	return oracleServer{listener: listener}
}

// accepts reports whether a head reaches the server's handler.
func (o oracleServer) accepts(t *testing.T, head string) bool {
	t.Helper()
	serverEnd, clientEnd := net.Pipe()
	defer clientEnd.Close()
	o.listener.add(serverEnd)
	go func() { _, _ = io.WriteString(clientEnd, head) }() // The server need not read all of a head that it rejects.
	return readReply(t, bufio.NewReader(clientEnd), http.MethodGet).StatusCode == http.StatusNoContent
}

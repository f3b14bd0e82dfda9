package server

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/http/redirect"
)

// FuzzFastPath compares the fast path with net/http. For any bytes, cut into any pieces, it must either pass a request
// on untouched, or agree with net/http about where the request ends and what it says. See comparison.run for cuts.
func FuzzFastPath(f *testing.F) {
	visit := requestHead("GET /sale")
	for _, stream := range []string{
		visit + visit + "GET /sa",
		"\r\n\n" + visit + "\r\n" + post(visit) + visit,
		postChunked(visit) + visit,
		"HEAD /unknown HTTP/1.0\r\n\r\n" + visit,
		"GET /sale HTTP/1.0\r\nConnection: keep-alive\r\n\r\n" + visit,
		"GET /sale HTTP/1.1\nHost: a\n\r\n" + visit,
		"GET /sale HTTP/1.1\r\n\r\n",
		requestHead("GET /100%") + requestHead("POST /100%") + requestHead("GET /api/100%"),
		requestHead("GET /query?a=%&b#c", "accept-language:  de ", "Accept-Language: en"),
		requestHead("GET http://other.example/sale"),
		requestHead("GET /sale", "Connection: keep-alive", "CONNECTION: Close") + visit,
		requestHead("GET /sale", "Connection: keep-alive, close") + visit,
		requestHead("GET /sale", "Content-Length: 4") + visit,
		requestHead("GET /sale", "Content-Length : 4") + visit,
		requestHead("GET /sale", "Transfer-Encoding: chunked") + "0\r\n\r\n" + visit,
		requestHead("GET /sale", "A: b", " Content-Length: 4") + visit,
		requestHead("GET /sale", "A: b\rContent-Length: 4") + visit,
		requestHead("GET /sale", "A: b\nContent-Length: 4") + visit,
		requestHead("GET /sale", "Host: other.example"),
		requestHead("GET /sale", "Expect: nothing"),
		requestHead("GET /sale", "Pragma: no-cache", "Sec-Purpose: prefetch", "A: \xff"),
		requestHead("GET /sale", "origin: null") +
			requestHead("OPTIONS /sale", "Origin: https://a.example", "Access-Control-Request-Method: GET") + visit,
		requestHead("GET /sale", "Cookie: "+strings.Repeat("c", bufferBytes)) + visit,
	} {
		f.Add(stream, []byte{})
		f.Add(stream, []byte{1})
		f.Add(stream, []byte{37, 2, 0})
	}
	f.Fuzz(newComparison(f).run)
}

// comparison feeds streams to the fast path, and checks what that does against net/http.
type comparison struct {
	server *testServer
	oracle oracleServer
	socket socket
	peer   *client
	// marker is sent after the fast path's responses, so that the client knows when it has them all.
	marker []byte

	answered, passedOn int // counts of requests, over all streams
}

func newComparison(t testing.TB) *comparison {
	server := newTestServer(t, echoApp())
	c, peer := newTestConn(t, server)
	return &comparison{
		server: server,
		oracle: startOracleServer(t),
		socket: c.socket,
		peer:   peer,
		marker: []byte(rand.Text()),
	}
}

// feeder delivers a stream to a conn in pieces, as its socket would.
type feeder struct {
	conn   *conn
	stream string
	cuts   []byte
	fed    int // bytes of the stream
	pieces int
}

// feed puts the next piece into the connection's buffer, and returns its size.
func (f *feeder) feed() int {
	piece := f.stream[f.fed:]
	if len(f.cuts) > 0 {
		if size := int(f.cuts[f.pieces%len(f.cuts)]); size > 0 {
			piece = piece[:min(size, len(piece))]
		}
	}
	n := copy(f.conn.buffer(), piece)
	f.fed += n
	f.pieces++
	return n
}

// runFastPath returns true at the end of the stream, or false if the fast path stops before that.
func (f *feeder) runFastPath() (more bool) {
	more = f.conn.received(0)
	for more && f.fed < len(f.stream) {
		more = f.conn.received(f.feed())
	}
	return more
}

// skipTo drops the stream up to position, as net/http would by reading a request.
func (f *feeder) skipTo(position int) {
	c := f.conn
	remaining := max(0, f.fed-position)
	c.consume(c.end - c.start - remaining)
	c.headLength = 0
	f.fed = max(f.fed, position)
}

// run checks one stream. cuts are the sizes of its pieces, which repeat. A size of 0 means as much as fits.
func (d *comparison) run(t *testing.T, stream string, cuts []byte) {
	c := newConn(d.server.Server)
	c.socket = d.socket
	f := &feeder{conn: c, stream: stream, cuts: cuts}

	position := 0 // where net/http would start to read the next request
	for {
		var more bool
		responses := d.collectOutput(t, func() { more = f.runFastPath() })
		position = skipLineBreaks(stream, position)
		for hasMore(responses) {
			r := d.checkAnswer(t, c, stream[position:], responses)
			if r.Close {
				if more || c.headLength > 0 || hasMore(responses) {
					t.Fatalf("the fast path goes on after %q", r.headText)
				}
				return
			}
			position = skipLineBreaks(stream, position+r.length)
		}

		if position > f.fed || string(c.input[c.start:c.end]) != stream[position:f.fed] {
			t.Fatalf("the fast path has left %q; want the bytes from %d to %d", c.input[c.start:c.end], position, f.fed)
		}
		length := d.checkStop(t, c, stream[position:], more)
		if length < 0 {
			return
		}
		position += length
		f.skipTo(position)
	}
}

// skipLineBreaks returns the position after any line breaks. Unlike net/http, the fast path allows them before every
// request.
func skipLineBreaks(stream string, position int) int {
	return len(stream) - len(strings.TrimLeft(stream[position:], "\r\n"))
}

func hasMore(reader *bufio.Reader) bool {
	_, err := reader.Peek(1)
	return err == nil
}

// collectOutput returns what the client receives while serve runs.
func (d *comparison) collectOutput(t *testing.T, serve func()) *bufio.Reader {
	must(t, d.peer.SetDeadline(time.Now().Add(waitTimeout)))
	var output bytes.Buffer
	done := make(chan error, 1)
	go func() {
		buffer := make([]byte, bufferBytes)
		var err error
		for err == nil && !bytes.HasSuffix(output.Bytes(), d.marker) {
			var n int
			n, err = d.peer.Read(buffer)
			output.Write(buffer[:n])
		}
		done <- err
	}()
	serve()
	must(t, d.socket.send(d.marker, false))
	must(t, <-done)
	return bufio.NewReader(io.LimitReader(&output, int64(output.Len()-len(d.marker))))
}

// checkAnswer checks the request at the front of stream, which the fast path has answered with the next response.
func (d *comparison) checkAnswer(t *testing.T, c *conn, stream string, responses *bufio.Reader) oracleRequest {
	d.answered++
	want, err := readWithNetHTTP(stream)
	if err != nil || !d.oracle.accepts(t, want.headText) {
		t.Fatalf("the fast path has answered %q, which net/http rejects: %v", stream, err)
	}
	checkParsedHead(t, stream, want)

	// The response must be the one that the request would have got by way of net/http.
	ctx := withHandoverConn(context.Background(), &handoverConn{byteStream: c.stream, conn: c})
	var answer redirect.Response
	if !d.server.config.Redirects.Serve(d.server.toVisit(want.WithContext(ctx), nil), &answer) {
		t.Fatalf("the fast path has answered %q, which is for the app handler", want.headText)
	}
	got := readReply(t, responses, want.Method)
	if got.StatusCode != answer.Status || got.ContentLength != int64(len(answer.Body)) || got.Close != want.Close {
		t.Fatalf("%q got %+v; want status %d and close = %t", want.headText, got.Response, answer.Status, want.Close)
	}
	for name, value := range answer.Headers() {
		if got.Header.Get(name) != strings.TrimSpace(value) {
			t.Fatalf("%q got %s: %q; want %q", want.headText, name, got.Header.Get(name), value)
		}
	}
	return want
}

// checkParsedHead checks that parseHead reads the request at the front of stream as net/http has.
func checkParsedHead(t *testing.T, stream string, want oracleRequest) {
	fields := http.Header{}
	got, ok := parseHead(stream, fields.Add)
	wantHead := head{method: want.Method, uri: want.RequestURI, host: want.Host, close: want.Close, length: want.length}
	if !ok || got != wantHead {
		t.Fatalf("%q is parsed as %+v, %t; want %+v", want.headText, got, ok, wantHead)
	}

	wantFields := want.Header.Clone()
	wantFields.Del("Connection")
	if fields.Get("Pragma") == "no-cache" && fields["Cache-Control"] == nil {
		wantFields.Del("Cache-Control") // net/http has added it.
	}
	if !maps.EqualFunc(fields, wantFields, slices.Equal) {
		t.Fatalf("%q has the fields %q; want %q", want.headText, fields, wantFields)
	}
}

// checkStop checks why the fast path has not answered the request at the front of stream. It returns the length of
// that request, or -1 if no other can follow it.
func (d *comparison) checkStop(t *testing.T, c *conn, stream string, more bool) (length int) {
	want, err := readWithNetHTTP(stream)
	isValid := err == nil
	switch {
	case more:
		if isValid {
			t.Fatalf("the fast path waits for more of %q, which is complete", want.headText)
		}
	case c.rejection != nil:
		if len(stream) < maxHeadBytes || (isValid && len(want.headText) <= maxHeadBytes) {
			t.Fatalf("a head within the limit is rejected: %v", c.rejection)
		}
	case c.headLength == 0:
		t.Fatalf("the fast path closes the connection at %q", stream)
	case isValid:
		d.passedOn++
		if c.headLength != len(want.headText) {
			t.Fatalf("the fast path passes on %q; want %q", stream[:c.headLength], want.headText)
		}
		return want.length
	default:
		// net/http gets no more than the head, so that must be enough for it to find the same fault.
		_, headErr := readWithNetHTTP(stream[:c.headLength])
		if headErr == nil || headErr.Error() != err.Error() {
			t.Fatalf("%q has the error %v, but its head %v", stream, err, headErr)
		}
	}
	return -1
}

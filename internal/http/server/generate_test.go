package server

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// This checks the property of FuzzFastPath on streams that are nearly valid, which a fuzzer takes long to find.
func TestFastPathAgreesWithNetHTTPOnGeneratedRequests(t *testing.T) {
	const streams = 5000
	d := newComparison(t)
	g := generator{rand.New(rand.NewPCG(1, 2))}
	var stream string
	var cuts []byte
	defer func() {
		if t.Failed() {
			t.Logf("the last stream was %q, with the cuts %v", stream, cuts)
		}
	}()
	for range streams {
		stream = g.stream()
		cuts = g.cuts()
		d.run(t, stream, cuts)
	}
	if d.answered < streams/2 || d.passedOn < streams/2 {
		t.Errorf("the streams test too little: %d requests were answered, and %d passed on", d.answered, d.passedOn)
	}
}

// generator makes streams of requests, most of which are plain visits or differ from one in one detail.
type generator struct {
	*rand.Rand
}

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// mostly returns usual, or sometimes one of the others.
func (g generator) mostly(usual string, others ...string) string {
	if g.oneIn(16) {
		return g.pick(others...)
	}
	return usual
}

func (g generator) cuts() []byte {
	cuts := make([]byte, g.IntN(4))
	for i := range cuts {
		cuts[i] = byte(g.IntN(1 << g.IntN(9)))
	}
	return cuts
}

func (g generator) stream() string {
	var stream strings.Builder
	for range 1 + g.IntN(6) {
		request := g.request()
		for g.oneIn(5) {
			request = g.mutate(request)
		}
		stream.WriteString(g.mostly("", "\r\n", "\n", "\r", "\r\n\r\n"))
		stream.WriteString(request)
	}
	return stream.String()
}

func (g generator) request() string {
	method := g.mostly(g.pick("GET", "GET", "HEAD"), "POST", "PUT", "get", "CONNECT")
	path := g.pick("/sale", "/query?a=1&b=%", "/query#x", "/100%", "/caf\xc3\xa9", "/", "//sale", "/sale+", "/api/x")
	uri := g.mostly(path, "*", "sale", "http://other.example/sale", "/a b", "")
	protocol := g.mostly("HTTP/1.1", "HTTP/1.0", "HTTP/1.0", "HTTP/1.2", "HTTP/2.0", "http/1.1")

	fields := []string{g.mostly("Host: go.example", "host:[::1]:80 ", "Host:", "Host: a b", "Host: a/b", "A: b")}
	for range g.IntN(4) {
		fields = append(fields, g.field())
	}
	if g.oneIn(100) {
		fields = append(fields, slices.Repeat([]string{"A: b"}, maxHeaderFields-g.IntN(5))...)
	}
	framing, body := g.body()
	fields = append(fields, framing...)
	g.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })

	head := method + " " + uri + " " + protocol + g.mostly("\r\n", "\n")
	for _, field := range fields {
		head += field + "\r\n"
	}
	return head + g.mostly("\r\n", "\n") + body
}

func (g generator) field() string {
	if g.oneIn(40) {
		size := []int{bufferBytes, maxHeadBytes}[g.IntN(2)]
		return "Cookie: " + strings.Repeat("c", size-g.IntN(150))
	}
	usual := g.pick("User-Agent: Mozilla/5.0 (X11)", "accept-language:de", "Accept-Language:  en  ", "Referer:",
		"X-Forwarded-For: 10.0.0.1", "Connection: keep-alive", "Pragma: no-cache", "A: \xff\xa0", "Purpose: prefetch")
	if !g.oneIn(6) {
		return usual
	}
	return g.pick("Connection: close", "connection: CLOSE", "Connection: keep-alive, close", "Connection: upgrade",
		"Connection:", "Host: other.example", "Expect: 100-continue", "Expect: nothing", "A:\tb\t", " folded", " ",
		": b", "A : b", "Content-Length : 3", "Content-Length: 0", "Transfer-Encoding: identity", "Trailer: A")
}

// body returns the fields that frame a body, if any, and the body. That looks like a visit, which must get no answer.
func (g generator) body() (framing []string, body string) {
	visit := requestHead("GET /sale")
	switch g.IntN(16) {
	case 0:
		return []string{fmt.Sprint(g.pick("Content-Length: ", "content-LENGTH:"), len(visit))}, visit
	case 1:
		field := g.pick("Transfer-Encoding: chunked", "transfer-encoding:Chunked")
		return []string{field}, fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", len(visit), visit)
	default:
		return nil, ""
	}
}

// mutate inserts, replaces or deletes a few bytes.
func (g generator) mutate(request string) string {
	start := g.IntN(len(request) + 1)
	end := min(len(request), start+g.IntN(3))
	anyByte := string([]byte{byte(g.IntN(256))})
	inserted := g.pick("", "\r", "\n", "\r\n", " ", "\t", ":", "%", "\x00", "\x1f", "\x7f", "\x80", anyByte)
	return request[:start] + inserted + request[end:]
}

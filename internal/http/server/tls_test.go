//go:build unix

package server

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"atajo/internal/testutil/servers"
)

// tlsServer is a testServer with an HTTPS port.
type tlsServer struct {
	*testServer
	tlsAddress *net.TCPAddr
	roots      *x509.CertPool
}

// newTLSServer returns a server that is not running yet.
func newTLSServer(t *testing.T, app AppHandler) *tlsServer {
	t.Helper()
	certificateFile, keyFile := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	must(t, servers.WriteCertificate(certificateFile, keyFile))
	certificate, err := tls.LoadX509KeyPair(certificateFile, keyFile)
	must(t, err)

	listener := listenOnLoopback(t)
	s := &tlsServer{testServer: newTestServer(t, app), tlsAddress: listener.Addr().(*net.TCPAddr)}
	s.config.TLS = &TLSConfig{
		Listener:       listener,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return &certificate, nil },
	}
	s.roots = x509.NewCertPool()
	s.roots.AddCert(certificate.Leaf)
	return s
}

func startTLSServer(t *testing.T, app AppHandler) *tlsServer {
	t.Helper()
	s := newTLSServer(t, app)
	s.start(t)
	return s
}

func (s *tlsServer) clientConfig(protocols ...string) *tls.Config {
	return &tls.Config{RootCAs: s.roots, ServerName: "localhost", NextProtos: protocols}
}

// dialTLS opens a connection that writes its ciphertext in pieces of the given size.
func (s *tlsServer) dialTLS(t *testing.T, config *tls.Config, pieceSize int) *client {
	t.Helper()
	c := dial(t, s.tlsAddress)
	encrypted := tls.Client(piecewiseConn{Conn: c.TCPConn, size: pieceSize}, config)
	must(t, encrypted.HandshakeContext(t.Context()))
	c.writer = encrypted
	c.reader = bufio.NewReader(encrypted)
	return c
}

func (s *tlsServer) dialHTTP1(t *testing.T) *client {
	t.Helper()
	return s.dialTLS(t, s.clientConfig(protocolHTTP1), wholeWrites)
}

const wholeWrites = 1 << 30

type piecewiseConn struct {
	net.Conn
	size int
}

func (c piecewiseConn) Write(p []byte) (int, error) {
	for piece := range slices.Chunk(p, c.size) {
		if _, err := c.Conn.Write(piece); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func TestVisitsAndAPICallsShareATLSConnectionHoweverItsBytesArrive(t *testing.T) {
	s := startTLSServer(t, echoApp())
	largeBody := strings.Repeat("x", 10*bufferBytes)
	visit := requestHead("GET /sale")
	requests := []string{
		visit, post(visit), visit, post(largeBody),
		requestHead("GET /sale", "Cookie: "+strings.Repeat("c", 2*bufferBytes)), visit,
	}
	expectReply := func(c *client, request string) {
		t.Helper()
		if !strings.HasPrefix(request, "POST") {
			c.expect(302)
			return
		}
		_, body, _ := strings.Cut(request, "\r\n\r\n")
		if got := c.expect(200).body; got != "POST /api/links "+body {
			t.Errorf("the app got %.80q", got)
		}
	}

	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		for _, pieceSize := range []int{7, 1000, wholeWrites} {
			config := s.clientConfig()
			config.MaxVersion = version
			c := s.dialTLS(t, config, pieceSize)
			for _, request := range requests {
				expectReply(c.send(request), request)
			}
			c.send(strings.Join(requests, ""))
			for _, request := range requests {
				expectReply(c, request)
			}
			c.send(requestHead("GET /sale", "Connection: close")).expect(302)
			c.expectEOF()
		}
	}
	eventually(t, "all connections are released", func() bool { return s.open.Load() == 0 })
}

func TestLimitsOnHeadsAndBodiesHoldUnderTLS(t *testing.T) {
	s := startTLSServer(t, echoApp())
	s.dialHTTP1(t).send(requestHead("GET /sale", "Cookie: "+strings.Repeat("c", maxHeadBytes))).expectProblem(431)
	s.dialHTTP1(t).send(requestHead("POST /api/links", fmt.Sprint("Content-Length: ", maxBodyBytes+1))).
		expectProblem(413)
	s.dialHTTP1(t).send("GET /api/% HTTP/1.1\r\n\r\n").expectProblem(400)
}

func TestAppHandlerSeesWhetherARequestCameOverTLS(t *testing.T) {
	s := startTLSServer(t, appFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, r.TLS != nil) }))
	request := requestHead("GET /api/me")
	got := s.dial(t).send(request).expect(200).body + " " + s.dialHTTP1(t).send(request).expect(200).body
	if got != "false true" {
		t.Errorf("got %q for the plain port and the HTTPS one", got)
	}
}

func TestPlainRequestToTheHTTPSPortIsToldSo(t *testing.T) {
	s := startTLSServer(t, echoApp())
	body := dial(t, s.tlsAddress).send(requestHead("GET /sale")).expect(400).body
	if !strings.Contains(body, "https://") {
		t.Errorf("got %s", body)
	}
}

func TestConnectionForAnACMEChallengeServesNothing(t *testing.T) {
	s := startTLSServer(t, echoApp())
	s.dialTLS(t, s.clientConfig(protocolACME), wholeWrites).expectEOF()
}

func TestOversizedHandshakeIsRefused(t *testing.T) {
	s := startTLSServer(t, echoApp())
	config := s.clientConfig(protocolHTTP1)
	for i := range 2 * maxHandshakeBytes / 200 {
		config.NextProtos = append(config.NextProtos, fmt.Sprintf("%0200d", i))
	}
	if err := tls.Client(dial(t, s.tlsAddress).TCPConn, config).HandshakeContext(t.Context()); err == nil {
		t.Error("the handshake succeeded")
	}
}

func TestStalledHandshakesTakeConnectionSlotsButHoldUpNoOtherHandshake(t *testing.T) {
	s := newTLSServer(t, echoApp())
	lookUp := s.config.TLS.GetCertificate
	s.config.TLS.GetCertificate = func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		if hello.ServerName == "slow.example" {
			<-t.Context().Done()
		}
		return lookUp(hello)
	}
	s.start(t)

	// Half of them wait for their client, and half for their certificate.
	for i := range s.maxConnections - 1 {
		c := dial(t, s.tlsAddress)
		if i%2 == 0 {
			c.send("\x16\x03\x01")
			continue
		}
		go func() {
			_ = tls.Client(c.TCPConn, &tls.Config{ServerName: "slow.example"}).HandshakeContext(t.Context())
		}()
	}
	eventually(t, "they are accepted", func() bool { return s.open.Load() == s.maxConnections-1 })

	last := s.dialHTTP1(t)
	if rest, _ := io.ReadAll(dial(t, s.tlsAddress).reader); len(rest) > 0 {
		t.Errorf("a connection over the limit got %q", rest)
	}
	s.dial(t).send(requestHead("GET /sale")).expectProblem(503)
	last.send(requestHead("GET /sale")).expect(302)
}

func TestShutdownClosesIdleTLSConnectionsWithoutWaitingForATimeout(t *testing.T) {
	s := startTLSServer(t, echoApp())
	silent := dial(t, s.tlsAddress)
	visited := s.dialHTTP1(t)
	visited.send(requestHead("GET /sale")).expect(302)
	s.newHTTP2Client(t).get("/sale", 302)

	s.stop()
	<-s.stopped
	silent.expectEOF()
	visited.expectEOF()
	if s.open.Load() != 0 || strings.Contains(s.log.String(), "still open") {
		t.Errorf("%d connections are open: %s", s.open.Load(), s.log)
	}
}

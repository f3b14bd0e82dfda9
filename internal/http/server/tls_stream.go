package server

import (
	"crypto/tls"
	"errors"
)

// tlsStream is a byteStream that is encrypted. It lets the fast path serve a visit with the same two system calls as
// on a plain connection: the socket passes ciphertext in as it arrives, and crypto/tls never waits for more.
type tlsStream struct {
	*tls.Conn
	transport *tlsTransport

	ciphertext []byte   // the buffer that the socket reads into
	plaintext  receiver // set during receive
	err        error    // why decrypting has stopped
}

func (s *tlsStream) receive(r receiver) error {
	s.plaintext = r
	s.err = nil
	s.transport.isReceiving = true
	defer func() { s.transport.isReceiving = false }()

	// An earlier read may have taken more from the socket than was used.
	if s.decrypt() {
		if err := s.transport.receive(s); err != nil {
			return err
		}
	}
	return s.err
}

// buffer implements receiver. It is called only after all earlier ciphertext has been used.
func (s *tlsStream) buffer() []byte {
	if s.ciphertext == nil {
		s.ciphertext = make([]byte, bufferBytes)
	}
	return s.ciphertext
}

// received implements receiver.
func (s *tlsStream) received(n int) (more bool) {
	s.transport.unread = s.ciphertext[:n]
	return s.decrypt()
}

// decrypt passes on all plaintext that has arrived. It returns false if the receiver wants no more, or on an error.
func (s *tlsStream) decrypt() (more bool) {
	for {
		n, err := s.Read(s.plaintext.buffer())
		if n > 0 && !s.plaintext.received(n) {
			return false
		}
		if errors.Is(err, noCiphertextError{}) {
			return true
		}
		if err != nil {
			s.err = err
			return false
		}
	}
}

func (s *tlsStream) send(p []byte, _ bool) error {
	s.transport.isSending = true
	_, err := s.Write(p)
	s.transport.isSending = false
	return err
}

// noCiphertextError ends a read that would have to wait. crypto/tls keeps its state after a net.Error that is
// temporary, as it must after a read deadline.
type noCiphertextError struct{}

func (noCiphertextError) Error() string   { return "no ciphertext has arrived" }
func (noCiphertextError) Timeout() bool   { return true }
func (noCiphertextError) Temporary() bool { return true }

// tlsTransport is the socket as crypto/tls sees it.
//
// It makes the fast path's raw system calls only on behalf of the fast path, while no other goroutine uses the
// connection. For net/http, which may write and close from several, it goes through Go's poller.
type tlsTransport struct {
	*socket
	conn *conn

	handshake   *handshake // nil once that is complete
	isReceiving bool       // within tlsStream.receive
	isSending   bool       // within tlsStream.send
	// unread is ciphertext that the socket has passed in, and crypto/tls has yet to read.
	unread []byte
}

func (t *tlsTransport) Read(p []byte) (int, error) {
	switch {
	case len(t.unread) > 0:
		n := copy(p, t.unread)
		t.unread = t.unread[n:]
		return n, nil
	case t.isReceiving:
		return 0, noCiphertextError{}
	case t.handshake != nil:
		return t.readHandshake(p)
	default:
		return t.socket.Read(p)
	}
}

func (t *tlsTransport) Write(p []byte) (int, error) {
	switch {
	case t.isSending || t.isReceiving:
		if err := t.send(p, false); err != nil {
			return 0, err
		}
		return len(p), nil
	case t.handshake != nil:
		return t.writeHandshake(p)
	default:
		return t.socket.Write(p)
	}
}

func (t *tlsTransport) Close() error {
	t.conn.release()
	return nil
}

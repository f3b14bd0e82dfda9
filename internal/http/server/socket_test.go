package server

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"testing"
	"time"
)

// collector is a receiver that fills a buffer.
type collector struct {
	data []byte
}

func (c *collector) buffer() []byte { return c.data[len(c.data):cap(c.data)] }

func (c *collector) received(n int) (more bool) {
	c.data = c.data[:len(c.data)+n]
	return len(c.data) < cap(c.data)
}

func TestSocketTransfersMoreThanTheKernelBuffers(t *testing.T) {
	server, peer := newSocketPair(t)
	defer server.Close()
	sent := make([]byte, 16<<20)
	_, _ = rand.Read(sent)
	go func() {
		echo, _ := io.ReadAll(io.LimitReader(peer, int64(len(sent))))
		_, _ = peer.Write(echo)
	}()

	must(t, server.send(sent, false))
	must(t, server.register())
	must(t, server.SetReadDeadline(time.Now().Add(waitTimeout)))
	got := collector{data: make([]byte, 0, len(sent))}
	err := server.receive(&got)
	if !bytes.Equal(got.data, sent) || err != nil {
		t.Errorf("read %d bytes that are not those sent: %v", len(got.data), err)
	}
}

func TestSocketReturnsTheErrorsOfAnOrdinaryConn(t *testing.T) {
	server, peer := newSocketPair(t)
	must(t, server.register())
	input := &collector{data: make([]byte, 0, 1)}
	large := make([]byte, 64<<20)

	must(t, server.SetDeadline(time.Now().Add(10*time.Millisecond)))
	if err := server.receive(input); !isTimeout(err) {
		t.Errorf("a read past its deadline: %v", err)
	}
	if _, err := server.Write(large); !isTimeout(err) {
		t.Errorf("a write past its deadline: %v", err)
	}
	must(t, server.SetDeadline(time.Now().Add(waitTimeout)))

	// Closing without lingering resets the connection.
	must(t, peer.SetLinger(0))
	must(t, peer.Close())
	if err := server.receive(input); err == nil || errors.Is(err, io.EOF) || isTimeout(err) {
		t.Errorf("a read after a reset: %v", err)
	}
	if err := server.send(large, false); err == nil {
		t.Error("a write after a reset succeeded")
	}

	must(t, server.Close())
	if err := server.receive(input); err == nil {
		t.Error("a read after Close succeeded")
	}
}

//go:build !linux

package server

import (
	"net"
	"net/netip"
	"time"
)

// acceptor and socket use package net here. See socket_linux.go for what their methods must do.
type acceptor struct {
	listener *net.TCPListener
}

func newAcceptor(listener *net.TCPListener) (*acceptor, error) {
	return &acceptor{listener: listener}, nil
}

func (a *acceptor) acceptSome(start func(socket)) error {
	conn, err := a.listener.AcceptTCP()
	if err != nil {
		return err
	}
	start(socket{TCPConn: conn, peer: normalizePeer(conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr())})
	return nil
}

func (a *acceptor) close() { _ = a.listener.Close() }

type socket struct {
	*net.TCPConn
	peer netip.Addr
}

func (s *socket) receiveReady(receiver) (more bool) { return true }
func (s *socket) register() error                   { return nil }
func (s *socket) isRegistered() bool                { return true }
func (s *socket) interrupt()                        { _ = s.Close() }
func (s *socket) resetOnClose()                     { _ = s.SetLinger(0) }

func (s *socket) receive(r receiver) error {
	for {
		n, err := s.Read(r.buffer())
		if err != nil || !r.received(n) {
			return err
		}
	}
}

func (s *socket) send(p []byte, _ bool) error {
	if err := s.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	_, err := s.Write(p)
	return err
}

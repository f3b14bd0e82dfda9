package server

import (
	"io"
	"net"
	"net/netip"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// socket is a TCP connection that costs a visit two system calls, as few as nginx needs.
//
// It starts as a bare file descriptor, on which only receiveReady, send and Close work. register adds it to Go's
// poller, after which it can wait, and is a net.Conn.
//
// The fast path makes raw system calls, of which Go's scheduler is not told. That is safe because the socket never
// blocks. It is faster because an ordinary call wakes the scheduler's monitor thread, which competes for the core.
type socket struct {
	*os.File // nil until the socket is registered
	fd       uintptr
	peer     netip.Addr
}

// register makes the socket able to wait.
func (s *socket) register() error {
	if s.File == nil {
		s.File = os.NewFile(s.fd, "tcp")
	}
	return s.SetWriteDeadline(time.Time{}) // fails if the poller has not taken the socket
}

func (s *socket) isRegistered() bool { return s.File != nil }

// receiveReady passes on the bytes that have arrived already, if any. It returns false if the receiver wants no more,
// or the connection has ended.
func (s *socket) receiveReady(r receiver) (more bool) {
	n, errno := s.rawCall(unix.SYS_RECVFROM, r.buffer(), 0)
	if errno == unix.EAGAIN {
		return true
	}
	return n > 0 && r.received(n)
}

// receive passes on bytes as they arrive. It returns nil once the receiver wants no more.
//
// After a response, the next request has seldom arrived, so net.Conn.Read would make a system call in vain before it
// waits. Here a read that does not fill the buffer shows that the socket is empty, and the poller reports whatever
// arrives later. That holds only within one call of RawConn.Read, which begins by forgetting earlier reports.
func (s *socket) receive(r receiver) error {
	raw, err := s.SyscallConn()
	if err != nil {
		return err
	}
	var readErr error
	// The end of the stream may arrive together with a request, and then gets no report of its own. A client that
	// does that sends one request, so the first is always followed by another read.
	isFirstRead := true
	err = raw.Read(func(uintptr) (done bool) {
		for {
			buffer := r.buffer()
			n, errno := s.rawCall(unix.SYS_RECVFROM, buffer, 0)
			switch {
			case errno == unix.EAGAIN:
				return false
			case errno != 0:
				readErr = os.NewSyscallError("read", errno)
				return true
			case n == 0:
				readErr = io.EOF
				return true
			case !r.received(n):
				return true
			case n < len(buffer) && !isFirstRead:
				return false
			}
			isFirstRead = false
		}
	})
	if err != nil {
		return err
	}
	return readErr
}

// send writes a response. isLast says that Close follows, so the kernel can hold the response back, and send it in one
// packet with the end of the stream. It must be false if input may be unread: Close then resets the connection, which
// drops whatever is held back.
func (s *socket) send(p []byte, isLast bool) error {
	flags := uintptr(unix.MSG_NOSIGNAL)
	if isLast {
		flags |= unix.MSG_MORE
	}
	n, errno := s.rawCall(unix.SYS_SENDTO, p, flags)
	if n == len(p) {
		return nil
	}
	if errno != 0 && errno != unix.EAGAIN {
		return os.NewSyscallError("write", errno)
	}

	// The client is slow to read, so the rest has to wait.
	if err := s.register(); err != nil {
		return err
	}
	if err := s.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	_, err := s.Write(p[n:])
	return err
}

// rawCall receives into p or sends from it, and returns the number of bytes. p must not be empty.
func (s *socket) rawCall(trap uintptr, p []byte, flags uintptr) (int, unix.Errno) {
	for {
		n, _, errno := unix.RawSyscall6(trap, s.fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), flags, 0, 0)
		if errno == 0 {
			return int(n), 0
		}
		if errno != unix.EINTR {
			return 0, errno
		}
	}
}

// interrupt makes reads and writes fail, so that the connection's goroutine closes it. Unlike Close, it may be called
// from another goroutine, because the file descriptor stays valid.
func (s *socket) interrupt() { _ = unix.Shutdown(int(s.fd), unix.SHUT_RDWR) }

// resetOnClose makes Close reset the connection, so that the client sees an error in place of the end of the stream.
func (s *socket) resetOnClose() {
	_ = unix.SetsockoptLinger(int(s.fd), unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1})
}

// CloseWrite ends the stream to the client. net/http calls it before it closes a connection with unread data.
func (s *socket) CloseWrite() error { return unix.Shutdown(int(s.fd), unix.SHUT_WR) }

func (s *socket) Close() error {
	if s.File != nil {
		return s.File.Close()
	}
	if _, _, errno := unix.RawSyscall(unix.SYS_CLOSE, s.fd, 0, 0); errno != 0 {
		return os.NewSyscallError("close", errno)
	}
	return nil
}

// RemoteAddr has no port, since nothing needs that.
func (s *socket) RemoteAddr() net.Addr { return &net.TCPAddr{IP: s.peer.AsSlice()} }

// LocalAddr is empty, since nothing needs it.
func (s *socket) LocalAddr() net.Addr { return &net.TCPAddr{} }

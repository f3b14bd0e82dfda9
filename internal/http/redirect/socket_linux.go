package redirect

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// socket reads and writes without telling the scheduler, which is safe because
// neither call blocks. Told of a call, the scheduler wakes its monitor thread, which
// then takes turns on the core, and may move the connections to another thread.
// Apart from Close, a socket serves one goroutine.
type socket struct {
	*net.TCPConn
	raw syscall.RawConn

	// The call that is under way. As variables of a closure these would be allocated.
	buffer        []byte
	done          int
	errno         syscall.Errno
	receive, send func(fd uintptr) bool
}

// direct returns conn as a socket, if it can.
func direct(conn net.Conn) net.Conn {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return conn
	}
	s := &socket{TCPConn: tcp, raw: raw}
	s.receive, s.send = s.tryReceive, s.trySend
	return s
}

// call makes one system call on the rest of the buffer.
func (s *socket) call(trap, fd, flags uintptr) {
	for rest := s.buffer[s.done:]; ; {
		n, _, errno := unix.RawSyscall6(trap, fd, uintptr(unsafe.Pointer(&rest[0])), uintptr(len(rest)), flags, 0, 0)
		if s.errno = errno; errno == 0 {
			s.done += int(n)
		}
		if errno != unix.EINTR {
			return
		}
	}
}

// tryReceive and trySend return false to be called again when the socket is ready.
func (s *socket) tryReceive(fd uintptr) bool {
	s.call(unix.SYS_RECVFROM, fd, 0)
	return s.errno != unix.EAGAIN
}

func (s *socket) trySend(fd uintptr) bool {
	for s.errno = 0; s.errno == 0 && s.done < len(s.buffer); {
		s.call(unix.SYS_SENDTO, fd, unix.MSG_NOSIGNAL)
	}
	return s.errno != unix.EAGAIN
}

func (s *socket) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	s.buffer, s.done = p, 0
	err := s.outcome("read", s.raw.Read(s.receive))
	if err == nil && s.done == 0 {
		err = io.EOF
	}
	return s.done, err
}

func (s *socket) Write(p []byte) (int, error) {
	s.buffer, s.done = p, 0
	err := s.outcome("write", s.raw.Write(s.send))
	return s.done, err
}

func (s *socket) outcome(op string, err error) error {
	if s.buffer = nil; err != nil || s.errno == 0 {
		return err
	}
	return &net.OpError{Op: op, Net: "tcp", Source: s.LocalAddr(), Addr: s.RemoteAddr(), Err: os.NewSyscallError(op, s.errno)}
}

package server

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// rawSyscallConn is a TCP connection that reads and writes with raw system calls,
// of which Go's scheduler is not told. That is safe because the socket is
// non-blocking. It is faster because an ordinary system call wakes the scheduler's
// monitor thread, which then competes for the core and may move the connections
// to another thread.
//
// Only Close may be called concurrently with its other methods.
type rawSyscallConn struct {
	*net.TCPConn
	raw syscall.RawConn

	// These hold the state of the Read or Write in progress. As variables of a
	// closure they would be allocated on each call.
	buffer      []byte
	transferred int
	errno       syscall.Errno

	// These are the methods tryRead and tryWrite, bound once for the same reason.
	tryReadFunc  func(fd uintptr) bool
	tryWriteFunc func(fd uintptr) bool
}

// withRawSyscalls wraps a TCP connection in a rawSyscallConn. It returns conn
// unchanged if that is not possible.
func withRawSyscalls(conn net.Conn) net.Conn {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return conn
	}
	c := &rawSyscallConn{TCPConn: tcp, raw: raw}
	c.tryReadFunc = c.tryRead
	c.tryWriteFunc = c.tryWrite
	return c
}

func (c *rawSyscallConn) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	c.begin(p)
	pollErr := c.raw.Read(c.tryReadFunc)
	err := c.finish("read", pollErr)
	if err == nil && c.transferred == 0 {
		return 0, io.EOF
	}
	return c.transferred, err
}

func (c *rawSyscallConn) Write(p []byte) (int, error) {
	c.begin(p)
	pollErr := c.raw.Write(c.tryWriteFunc)
	err := c.finish("write", pollErr)
	return c.transferred, err
}

func (c *rawSyscallConn) begin(buffer []byte) {
	c.buffer = buffer
	c.transferred = 0
}

// finish lets go of the caller's buffer, and returns the error of a Read or Write
// in the form that package net uses. pollErr is the error from waiting for the
// socket, such as a timeout.
func (c *rawSyscallConn) finish(op string, pollErr error) error {
	c.buffer = nil
	if pollErr != nil || c.errno == 0 {
		return pollErr
	}
	return &net.OpError{
		Op:     op,
		Net:    "tcp",
		Source: c.LocalAddr(),
		Addr:   c.RemoteAddr(),
		Err:    os.NewSyscallError(op, c.errno),
	}
}

// tryRead reads once. It returns false to be called again when there is data.
func (c *rawSyscallConn) tryRead(fd uintptr) bool {
	c.transfer(unix.SYS_RECVFROM, fd, 0)
	return c.errno != unix.EAGAIN
}

// tryWrite writes until the buffer is sent or a call fails. It returns false to be
// called again when the socket has room.
func (c *rawSyscallConn) tryWrite(fd uintptr) bool {
	c.errno = 0
	for c.errno == 0 && c.transferred < len(c.buffer) {
		c.transfer(unix.SYS_SENDTO, fd, unix.MSG_NOSIGNAL)
	}
	return c.errno != unix.EAGAIN
}

// transfer makes the system call with the number trap on the rest of the buffer,
// and repeats it if a signal interrupts it.
func (c *rawSyscallConn) transfer(trap, fd, flags uintptr) {
	rest := c.buffer[c.transferred:]
	for {
		n, _, errno := unix.RawSyscall6(trap, fd, uintptr(unsafe.Pointer(&rest[0])), uintptr(len(rest)), flags, 0, 0)
		c.errno = errno
		if errno == 0 {
			c.transferred += int(n)
		}
		if errno != unix.EINTR {
			return
		}
	}
}

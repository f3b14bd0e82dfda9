package server

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// acceptor accepts connections with one system call each. Package net makes three more, and allocates.
type acceptor struct {
	file *os.File
	raw  syscall.RawConn
}

// newAcceptor takes over the listener's socket, and closes the listener.
func newAcceptor(listener *net.TCPListener) (*acceptor, error) {
	defer listener.Close()
	file, err := listener.File()
	if err != nil {
		return nil, err
	}
	raw, err := file.SyscallConn()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	// Each connection inherits this option, with which a response is sent without delay.
	var optionErr error
	err = raw.Control(func(fd uintptr) {
		optionErr = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NODELAY, 1)
	})
	if err != nil || optionErr != nil {
		return nil, errors.Join(err, optionErr, file.Close())
	}
	return &acceptor{file: file, raw: raw}, nil
}

// acceptSome waits for new connections, and calls start for each. It returns after a number of them, or an error.
func (a *acceptor) acceptSome(start func(socket)) error {
	var acceptErr error
	err := a.raw.Read(func(listenerFD uintptr) (done bool) {
		// Under a flood the queue never empties. The limit lets the caller see that the server is stopping.
		const maxPerRead = 64
		for range maxPerRead {
			accepted, errno := accept(listenerFD)
			switch errno {
			case 0:
				start(accepted)
			case unix.EAGAIN:
				return false
			case unix.EINTR, unix.ECONNABORTED:
			default:
				acceptErr = os.NewSyscallError("accept", errno)
				return true
			}
		}
		return true
	})
	return errors.Join(err, acceptErr)
}

func accept(listenerFD uintptr) (socket, unix.Errno) {
	var address unix.RawSockaddrAny
	length := uint32(unix.SizeofSockaddrAny)
	fd, _, errno := unix.RawSyscall6(unix.SYS_ACCEPT4, listenerFD,
		uintptr(unsafe.Pointer(&address)), uintptr(unsafe.Pointer(&length)),
		unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0, 0)

	var peer netip.Addr
	switch address.Addr.Family {
	case unix.AF_INET:
		peer = netip.AddrFrom4((*unix.RawSockaddrInet4)(unsafe.Pointer(&address)).Addr)
	case unix.AF_INET6:
		peer = netip.AddrFrom16((*unix.RawSockaddrInet6)(unsafe.Pointer(&address)).Addr)
	}
	return socket{fd: fd, peer: normalizePeer(peer)}, errno
}

func (a *acceptor) close() { _ = a.file.Close() }

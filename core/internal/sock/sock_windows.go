package sock

import (
	"os"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// The options that package syscall lacks on Windows.
const (
	OptionError     = 0x1007 // SO_ERROR
	OptionType      = 0x1008 // SO_TYPE
	OptionListening = 0x0002 // SO_ACCEPTCONN
)

const (
	fionbio          = 0x8004667e
	fromProtocolInfo = -1
	socketFlags      = windows.WSA_FLAG_OVERLAPPED | windows.WSA_FLAG_NO_HANDLE_INHERIT
)

// x/sys lacks these two calls.
var (
	winsock    = windows.NewLazySystemDLL("ws2_32.dll")
	procAccept = winsock.NewProc("accept")
	procPoll   = winsock.NewProc("WSAPoll")
)

var startup = sync.OnceValue(func() error {
	const version = 0x0202
	return windows.WSAStartup(version, new(windows.WSAData))
})

// Socket returns a blocking socket that no child process inherits.
func Socket(family, kind int) (int, error) {
	if err := startup(); err != nil {
		return -1, err
	}
	h, err := windows.WSASocket(int32(family), int32(kind), 0, nil, 0, socketFlags)
	return int(h), err
}

// Dup returns a duplicate that no child process inherits.
func Dup(fd int) (int, error) {
	var info windows.WSAProtocolInfo
	if err := windows.WSADuplicateSocket(windows.Handle(fd), uint32(os.Getpid()), &info); err != nil {
		return -1, err
	}
	h, err := windows.WSASocket(fromProtocolInfo, fromProtocolInfo, fromProtocolInfo, &info, 0, socketFlags)
	if err != nil {
		return -1, err
	}
	return uninherited(h)
}

// uninherited closes h after an error.
func uninherited(h windows.Handle) (int, error) {
	if err := windows.SetHandleInformation(h, windows.HANDLE_FLAG_INHERIT, 0); err != nil {
		_ = windows.Closesocket(h)
		return -1, err
	}
	return int(h), nil
}

// Close is closesocket.
func Close(fd int) error { return windows.Closesocket(windows.Handle(fd)) }

// SetNonblock makes fd non-blocking.
func SetNonblock(fd int) error { return Ioctl(fd, fionbio, 1) }

// Ioctl is WSAIoctl for a setting of four bytes.
func Ioctl(fd int, code, value uint32) error {
	var returned uint32
	return windows.WSAIoctl(windows.Handle(fd), code, (*byte)(unsafe.Pointer(&value)), uint32(unsafe.Sizeof(value)), nil, 0, &returned, nil, 0)
}

// Bind is bind.
func Bind(fd int, sa syscall.Sockaddr) error { return syscall.Bind(syscall.Handle(fd), sa) }

// Listen is listen.
func Listen(fd, backlog int) error { return syscall.Listen(syscall.Handle(fd), backlog) }

// Accept returns a socket that no child process inherits. It is non-blocking if
// the listener is.
func Accept(listener int) (int, syscall.Sockaddr, error) {
	var peer syscall.RawSockaddrAny
	size := int32(unsafe.Sizeof(peer))
	h, _, err := procAccept.Call(uintptr(listener), uintptr(unsafe.Pointer(&peer)), uintptr(unsafe.Pointer(&size)))
	if windows.Handle(h) == windows.InvalidHandle {
		if err == windows.WSAECONNRESET { // the peer gave up while in the backlog
			err = syscall.ECONNABORTED
		}
		return -1, nil, retryable(err)
	}
	sa, _ := peer.Sockaddr() // nil for a peer with no name
	fd, err := uninherited(windows.Handle(h))
	return fd, sa, err
}

// Connect is connect.
func Connect(fd int, sa syscall.Sockaddr) error {
	switch err := syscall.Connect(syscall.Handle(fd), sa); err {
	case windows.WSAEWOULDBLOCK:
		return syscall.EINPROGRESS
	case windows.WSAEALREADY:
		return syscall.EALREADY
	default:
		return err
	}
}

// Getsockname is getsockname.
func Getsockname(fd int) (syscall.Sockaddr, error) { return syscall.Getsockname(syscall.Handle(fd)) }

// Getpeername gives ENOTCONN while a connect is under way, as on Unix. Winsock's
// own call may answer already.
func Getpeername(fd int) (syscall.Sockaddr, error) {
	ask := []PollFd{NewPollFd(fd, POLLOUT)}
	if _, err := wsaPoll(ask, 0); err != nil {
		return nil, err
	}
	switch {
	case ask[0].Revents == 0:
		return nil, syscall.ENOTCONN
	case ask[0].Revents&POLLERR != 0:
		return nil, windows.WSAENOTCONN
	}
	return syscall.Getpeername(syscall.Handle(fd))
}

// Shutdown is shutdown.
func Shutdown(fd, how int) error { return syscall.Shutdown(syscall.Handle(fd), how) }

// GetsockoptInt is getsockopt.
func GetsockoptInt(fd, level, option int) (int, error) {
	return windows.GetsockoptInt(windows.Handle(fd), level, option)
}

// SetsockoptInt is setsockopt.
func SetsockoptInt(fd, level, option, value int) error {
	return windows.SetsockoptInt(windows.Handle(fd), level, option, value)
}

// ResetOnClose makes Close reset the connection.
func ResetOnClose(fd int) error {
	return syscall.SetsockoptLinger(syscall.Handle(fd), syscall.SOL_SOCKET, syscall.SO_LINGER, &syscall.Linger{Onoff: 1})
}

// Buffer describes p to Winsock.
func Buffer(p []byte) syscall.WSABuf {
	return syscall.WSABuf{Len: uint32(min(len(p), 1<<30)), Buf: unsafe.SliceData(p)}
}

// Read is recv.
func Read(fd int, p []byte) (int, error) { return recv(fd, p, 0) }

// Peek is Read, but leaves the bytes to be read.
func Peek(fd int, p []byte) (int, error) { return recv(fd, p, windows.MSG_PEEK) }

func recv(fd int, p []byte, flags uint32) (int, error) {
	var n uint32
	buf := Buffer(p)
	if err := syscall.WSARecv(syscall.Handle(fd), &buf, 1, &n, &flags, nil, nil); err != nil {
		return -1, retryable(err)
	}
	return int(n), nil
}

// Write is send.
func Write(fd int, p []byte) (int, error) { return Writev(fd, []syscall.WSABuf{Buffer(p)}) }

// Writev is WSASend.
func Writev(fd int, bufs []syscall.WSABuf) (int, error) { return send(fd, bufs, 0) }

// WriteUrgent sends TCP's urgent data.
func WriteUrgent(fd int, p []byte) error {
	_, err := send(fd, []syscall.WSABuf{Buffer(p)}, windows.MSG_OOB)
	return err
}

func send(fd int, bufs []syscall.WSABuf, flags uint32) (int, error) {
	var n uint32
	if err := syscall.WSASend(syscall.Handle(fd), &bufs[0], uint32(len(bufs)), &n, flags, nil, nil); err != nil {
		return -1, retryable(err)
	}
	return int(n), nil
}

// RecvFrom receives a datagram, and says whether it was longer than p.
func RecvFrom(fd int, p []byte) (n int, from syscall.Sockaddr, truncated bool, err error) {
	var (
		got, flags uint32
		sender     syscall.RawSockaddrAny
	)
	buf, size := Buffer(p), int32(unsafe.Sizeof(sender))
	switch err := syscall.WSARecvFrom(syscall.Handle(fd), &buf, 1, &got, &flags, &sender, &size, nil, nil); err {
	case nil:
	case windows.WSAEMSGSIZE:
		got, truncated = buf.Len, true
	default:
		return -1, nil, false, datagramError(err)
	}
	from, _ = sender.Sockaddr() // nil for a sender with no name
	return int(got), from, truncated, nil
}

// SendTo sends a datagram, to the socket's peer if to is nil.
func SendTo(fd int, p []byte, to syscall.Sockaddr) error {
	var n uint32
	buf := Buffer(p)
	return datagramError(syscall.WSASendto(syscall.Handle(fd), &buf, 1, &n, 0, to, nil, nil))
}

// Pair returns the blocking ends of a TCP connection on the loopback interface,
// since Winsock has no socketpair.
func Pair() (a, b int, err error) {
	listener, err := Socket(syscall.AF_INET, syscall.SOCK_STREAM)
	if err != nil {
		return -1, -1, err
	}
	defer Close(listener) //nolint:errcheck // it has no output to lose
	if a, err = Socket(syscall.AF_INET, syscall.SOCK_STREAM); err != nil {
		return -1, -1, err
	}
	if b, err = acceptOwn(listener, a); err != nil {
		_ = Close(a)
		return -1, -1, err
	}
	for _, fd := range [...]int{a, b} {
		_ = SetsockoptInt(fd, syscall.IPPROTO_TCP, syscall.TCP_NODELAY, 1) // it only saves time
	}
	return a, b, nil
}

// acceptOwn connects client to listener, and turns away anybody who comes first.
func acceptOwn(listener, client int) (int, error) {
	if err := Bind(listener, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		return -1, err
	}
	if err := Listen(listener, syscall.SOMAXCONN); err != nil {
		return -1, err
	}
	to, err := Getsockname(listener)
	if err != nil {
		return -1, err
	}
	if err := Connect(client, to); err != nil {
		return -1, err
	}
	from, err := Getsockname(client)
	if err != nil {
		return -1, err
	}
	for own := from.(*syscall.SockaddrInet4); ; {
		fd, sa, err := Accept(listener)
		if peer, ok := sa.(*syscall.SockaddrInet4); err != nil || ok && peer.Addr == own.Addr && peer.Port == own.Port {
			return fd, err
		}
		_ = Close(fd)
	}
}

// List returns the process's sockets, for checks that look for leaks. Handles are
// multiples of four and free ones are used again, so a long gap is the end.
func List() (open []int) {
	for fd, last := 4, 0; fd < last+4096; fd += 4 {
		if _, err := GetsockoptInt(fd, syscall.SOL_SOCKET, OptionType); err == nil {
			open, last = append(open, fd), fd
		}
	}
	return open
}

package pollertest

import (
	"fmt"
	"net"
	"sync"
	"syscall"
	"testing"

	"github.com/rouse-rt/rouse/core/internal/sock"
)

// A fixture is a test with a promise to check, and the descriptors for it.
type fixture struct {
	t       *testing.T
	promise string // what each failure begins with
}

func (f fixture) fatalf(format string, args ...any) {
	f.t.Helper()
	f.t.Fatalf("%s: %s", f.promise, fmt.Sprintf(format, args...))
}

func (f fixture) must(err error, what string) {
	f.t.Helper()
	if err != nil {
		f.fatalf("%s failed: %v", what, err)
	}
}

// An end is a non-blocking descriptor that is closed once, at the latest when
// the test ends.
type end struct {
	fd    int
	close func()
}

func (f fixture) own(fd int) end {
	f.t.Helper()
	e := end{fd, sync.OnceFunc(func() { _ = sock.Close(fd) })}
	f.t.Cleanup(e.close)
	closeOnExec(fd)
	f.must(sock.SetNonblock(fd), "setting non-blocking mode")
	return e
}

// netPair returns the ends of a TCP connection.
func (f fixture) netPair() (*net.TCPConn, *net.TCPConn) {
	f.t.Helper()
	ln, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	f.must(err, "listen")
	defer ln.Close()
	a, err := net.DialTCP("tcp", nil, ln.Addr().(*net.TCPAddr))
	f.must(err, "dial")
	f.t.Cleanup(func() { _ = a.Close() })
	b, err := ln.AcceptTCP()
	f.must(err, "accept")
	f.t.Cleanup(func() { _ = b.Close() })
	return a, b
}

func (f fixture) tcpPair() (end, end) {
	f.t.Helper()
	a, b := f.netPair()
	defer a.Close()
	defer b.Close()
	return f.dupConn(a), f.dupConn(b)
}

func (f fixture) dup(fd int) end {
	f.t.Helper()
	dup, err := sock.Dup(fd)
	f.must(err, "dup")
	return f.own(dup)
}

func (f fixture) dupConn(c syscall.Conn) (dup end) {
	f.t.Helper()
	raw, err := c.SyscallConn()
	f.must(err, "SyscallConn")
	f.must(raw.Control(func(fd uintptr) { dup = f.dup(int(fd)) }), "Control")
	return dup
}

func (f fixture) send(e end, data string) {
	f.t.Helper()
	_, err := sock.Write(e.fd, []byte(data))
	f.must(err, "write")
}

// reset closes a TCP socket so that its peer gets an error.
func (f fixture) reset(e end) {
	f.t.Helper()
	f.must(sock.ResetOnClose(e.fd), "setsockopt")
	e.close()
}

// fill writes until e would block.
func (f fixture) fill(e end) { f.t.Helper(); f.exhaust(sock.Write, e) }

// drain reads until e would block.
func (f fixture) drain(e end) { f.t.Helper(); f.exhaust(sock.Read, e) }

func (f fixture) exhaust(call func(int, []byte) (int, error), e end) {
	f.t.Helper()
	for buf := make([]byte, 32<<10); ; {
		n, err := call(e.fd, buf)
		if err == syscall.EAGAIN || n == 0 {
			return
		}
		f.must(err, "read or write")
	}
}

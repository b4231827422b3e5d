package netio

import (
	"net/netip"
	"syscall"

	"golang.org/x/sys/windows"

	"github.com/rouse-rt/rouse/core/internal/sock"
)

// inheritsOptions says that an accepted socket has its listener's TCP options.
const inheritsOptions = false

var keepAliveOptions = [...]int{windows.TCP_KEEPIDLE, windows.TCP_KEEPINTVL, windows.TCP_KEEPCNT}

// maxWrite bounds what the system holds for a socket. Winsock takes the whole of a
// send, however long, if its buffer has any room.
const maxWrite = 256 << 10

func sysSocket(family, kind int) (int, error) { return asNonblocking(sock.Socket(family, kind)) }

// sysDup sets the mode, since package net's sockets are blocking on Windows.
func sysDup(fd int) (int, error) { return asNonblocking(sock.Dup(fd)) }

func sysAccept(listener int, _ bool) (int, netip.AddrPort, error) {
	fd, peer, err := sock.Accept(listener)
	fd, err = asNonblocking(fd, err)
	return fd, addrPortOf(peer), err
}

func asNonblocking(fd int, err error) (int, error) {
	if err != nil {
		return -1, err
	}
	if err := sock.SetNonblock(fd); err != nil {
		_ = sock.Close(fd)
		return -1, err
	}
	return fd, nil
}

// setNonblock returns no flags: Winsock cannot be asked for a socket's mode.
func setNonblock(fd int) (int, error) { return 0, sock.SetNonblock(fd) }

func (*desc) restoreMode() {}

func (*desc) readFD(fd int, p []byte) (int, error) { return sock.Read(fd, p) }

func (*desc) writeFD(fd int, p []byte) (int, error) { return sock.Write(fd, p[:min(len(p), maxWrite)]) }

// A window is the scratch space of one vectored write.
type window struct {
	slices [maxSlices][]byte
	bufs   [maxSlices]syscall.WSABuf
}

func (*desc) writevFD(fd int, w *window, slices [][]byte) (int, error) {
	defer clear(slices)
	defer clear(w.bufs[:len(slices)])
	bufs, room := w.bufs[:0], maxWrite
	for i := 0; i < len(slices) && room > 0; i++ {
		p := slices[i][:min(len(slices[i]), room)]
		bufs, room = append(bufs, sock.Buffer(p)), room-len(p)
	}
	return sock.Writev(fd, bufs)
}

func sysClose(fd int, _, _ bool) error { return sock.Close(fd) }

// sysUnacknowledged returns 0, for unknown.
func sysUnacknowledged(int) int { return 0 }

// setReusePort fails: with SO_REUSEADDR, Windows spreads no peers, and lets
// another program take the port.
func setReusePort(int) error { return unsupported("ReusePort") }

//go:build linux

// Floor is an echo server with no runtime: one edge-triggered epoll loop that
// makes the fewest system calls that are correct.
package main

import (
	"bytes"
	"net/netip"

	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/benchmarks/internal/rawio"
	"github.com/rouse-rt/rouse/benchmarks/internal/setup"
)

func main() {
	setup.Main(map[string]func(setup.Config) error{"echo": serveTCP, "udp": serveUDP})
}

func serveTCP(cfg setup.Config) error {
	scratch := make([]byte, setup.Scratch)
	blocked := map[int][]byte{} // output that waits for room; such a connection is not read

	// echo returns false when the connection is over.
	echo := func(fd int, ready uint32) bool {
		if out, ok := blocked[fd]; ok {
			rest, err := rawio.Send(fd, out)
			if blocked[fd] = rest; len(rest) > 0 {
				return err == nil
			}
			delete(blocked, fd)
		} else if ready == unix.EPOLLOUT {
			return true
		}
		for {
			n, err := rawio.Recv(fd, scratch)
			if n == 0 {
				return err == unix.EAGAIN
			}
			if rest, err := rawio.Send(fd, scratch[:n]); len(rest) > 0 {
				blocked[fd] = bytes.Clone(rest)
				return err == nil
			}
			// A short read took everything, unless the end of the stream follows.
			if n < len(scratch) && ready&^(unix.EPOLLIN|unix.EPOLLOUT) == 0 {
				return true
			}
		}
	}

	return loop(cfg, unix.SOCK_STREAM, func(epoll, listener int, ev unix.EpollEvent) error {
		if fd := int(ev.Fd); fd != listener {
			if !echo(fd, ev.Events) {
				delete(blocked, fd)
				rawio.Close(fd)
			}
			return nil
		}
		for {
			fd, err := rawio.Accept(listener)
			if err == nil {
				err = rawio.Watch(epoll, fd, fd)
			}
			if err != nil {
				return err
			}
		}
	})
}

func serveUDP(cfg setup.Config) error {
	batch := rawio.NewBatch(setup.Batch)
	return loop(cfg, unix.SOCK_DGRAM, func(_, fd int, _ unix.EpollEvent) error {
		for {
			// A short batch took everything.
			if n, err := batch.Echo(fd); err != nil || n < setup.Batch {
				return err
			}
		}
	})
}

// loop binds a socket and hands each event to handle, until that fails with
// anything but EAGAIN.
func loop(cfg setup.Config, kind int, handle func(epoll, socket int, ev unix.EpollEvent) error) error {
	socket, err := bind(cfg.Addr, kind)
	if err != nil {
		return err
	}
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return err
	}
	// Without EPOLLOUT, which a UDP socket would report after every datagram.
	watch := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET, Fd: int32(socket)}
	if err := unix.EpollCtl(epoll, unix.EPOLL_CTL_ADD, socket, &watch); err != nil {
		return err
	}
	events := make([]unix.EpollEvent, 1024)
	for {
		ready, err := rawio.Wait(epoll, events, 5)
		if len(ready) == 0 && err == nil {
			// The load has stopped. Tell Go, or its monitor keeps interrupting the wait.
			var n int
			n, err = unix.EpollWait(epoll, events, -1)
			ready = events[:max(n, 0)]
		}
		if err != nil && err != unix.EINTR {
			return err
		}
		for _, ev := range ready {
			if err := handle(epoll, socket, ev); err != nil && err != unix.EAGAIN {
				return err
			}
		}
	}
}

func bind(address string, kind int) (int, error) {
	addr, err := netip.ParseAddrPort(address)
	if err != nil {
		return 0, err
	}
	fd, err := unix.Socket(unix.AF_INET, kind|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	if err := unix.Bind(fd, &unix.SockaddrInet4{Addr: addr.Addr().As4(), Port: int(addr.Port())}); err != nil {
		return 0, err
	}
	if kind == unix.SOCK_STREAM {
		// Connections inherit the option.
		if err := unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1); err != nil {
			return 0, err
		}
		if err := unix.Listen(fd, unix.SOMAXCONN); err != nil {
			return 0, err
		}
	}
	bound, err := unix.Getsockname(fd)
	if err != nil {
		return 0, err
	}
	setup.Ready(netip.AddrPortFrom(addr.Addr(), uint16(bound.(*unix.SockaddrInet4).Port)))
	return fd, nil
}

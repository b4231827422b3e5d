//go:build unix

package pollertest

import (
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/netio"
)

// systemSituations need Unix.
var systemSituations = []situation{
	{"signals", signals, "Signals disturb neither timers nor sockets (Poller rule 6)"},
	{"reused number", reusedNumber, "A late event never reaches the next owner of a number (Poller rules 1 and 5)"},
	{"child process", childProcess, "A child process inherits no descriptor (Poller rule 10)"},
	{"broken pipe", brokenPipe, "A pipe that loses its reader fails with EPIPE (Poller rule 3)"},
	{"odd descriptors", oddDescriptors, "A regular file and descriptor 0 work (Poller rules 1 and 2)"},
	{"full Unix backlog", fullUnixBacklog, "A Unix dial fails as package net's does, and leaks nothing (Poller rules 3 and 5)"},
}

func signals(s *stage) {
	roundTrip := s.echoes()
	c, _ := s.connect()
	defer signalStorm()()
	start := time.Now()
	s.must(c.SetReadDeadline(start.Add(moment)), "SetReadDeadline")
	s.ends(s.start(reads(c, "x")), "a read with a deadline", os.ErrDeadlineExceeded)
	s.do("a timer", func(co *core.Co) error { return core.Do(co, core.Sleep(moment)) })
	if took := time.Since(start); took < 2*moment {
		s.fatalf("two waits of %v took %v.", moment, took)
	}
	roundTrip()
}

func reusedNumber(s *stage) {
	unanswered, hasUnanswered := s.unanswered()
	for round := range 16 {
		e, oldPeer := s.socketPair()
		next, nextPeer := s.socketPair()
		old := s.adopt(e)
		fd, err := number(old)
		s.must(err, "SyscallConn")
		oldReader := s.start(reads(old, "never sent"))
		// The executor is in this task from the old socket's last events until
		// the number has a new owner. A loop beside it may have taken them.
		retire := func() error {
			_, err := unix.Write(oldPeer.fd, []byte("old"))
			oldPeer.close()
			time.Sleep(time.Duration(round/2) * 50 * time.Microsecond)
			return errors.Join(err, old.Close())
		}
		if round%2 == 0 || !hasUnanswered {
			heir := s.start(func(co *core.Co) error {
				if err := retire(); err != nil {
					return err
				}
				dup, err := unix.FcntlInt(uintptr(next.fd), unix.F_DUPFD_CLOEXEC, fd) // fd, which is now free
				if err != nil {
					return err
				}
				c, err := netio.AdoptFD(dup, "heir")
				if err != nil {
					return err
				}
				defer c.Close()
				return reads(c, "new")(co)
			})
			s.ends(oldReader, "the old socket's reader", net.ErrClosed)
			s.send(nextPeer, "new")
			s.ends(heir, "a reader on a reused number", nil)
			continue
		}
		s.ends(s.start(func(co *core.Co) error {
			if err := retire(); err != nil {
				return err
			}
			release := occupyBelow(fd, next)
			defer release()
			return dials(netio.Dialer{Timeout: 2 * time.Millisecond}, "tcp", unanswered)(co)
		}), "an unanswered dial on a reused number", os.ErrDeadlineExceeded)
		s.ends(oldReader, "the old socket's reader", net.ErrClosed)
	}
}

// occupyBelow takes the free numbers below fd, so that the next descriptor gets fd.
func occupyBelow(fd int, filler end) (release func()) {
	var taken []int
	for {
		dup, err := unix.FcntlInt(uintptr(filler.fd), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			break
		}
		if dup >= fd {
			_ = unix.Close(dup)
			break
		}
		taken = append(taken, dup)
	}
	return func() {
		for _, dup := range taken {
			_ = unix.Close(dup)
		}
	}
}

func childProcess(s *stage) {
	ln := s.listen()
	accepted, _ := s.accept(ln)
	s.start(reads(accepted, "x"))
	var dialed *netio.Conn
	s.do("a dial", func(co *core.Co) (err error) {
		dialed, err = core.Await(co, netio.Dial("tcp", ln.Addr().String()))
		return err
	})
	s.closeLater(dialed)
	udp, err := netio.ListenUDP("udp", "127.0.0.1:0")
	s.must(err, "ListenUDP")
	s.closeLater(udp)
	r, w, err := netio.Pipe()
	s.must(err, "Pipe")
	s.closeLater(r)
	s.closeLater(w)
	if fds := s.inherited(descriptorsSince(s.before)); fds != "" {
		s.fatalf("descriptors%s are open in the child.", fds)
	}
}

func brokenPipe(s *stage) {
	r, w, err := netio.Pipe()
	s.must(err, "Pipe")
	s.closeLater(w)
	writer := s.start(floods(w))
	s.must(r.Close(), "close")
	s.ends(writer, "a writer whose pipe loses its reader", syscall.EPIPE)
	s.staysIdle("while a broken pipe stays open")
}

func oddDescriptors(s *stage) {
	path := filepath.Join(s.t.TempDir(), "regular")
	s.must(os.WriteFile(path, []byte("on disk"), 0o600), "writing a file")
	f, err := os.Open(path)
	s.must(err, "opening a file")
	file, err := netio.AdoptFile(f)
	s.must(err, "adopting a regular file")
	s.closeLater(file)
	s.do("a reader of a regular file", func(co *core.Co) error {
		return errors.Join(core.Do(co, file.Readable()), reads(file, "on disk")(co))
	})
	s.ends(s.start(reads(file, "x")), "a reader at the end of a regular file", io.EOF)

	e, typist := s.socketPair()
	s.asStdin(e)
	stdin, err := netio.AdoptFD(0, "stdin")
	s.must(err, "adopting descriptor 0")
	reader := s.start(func(co *core.Co) error {
		// Descriptor 0 is filled again in the same poll, before anything else can take it.
		return errors.Join(reads(stdin, "typed")(co), stdin.Close(), unix.Dup2(e.fd, 0))
	})
	s.send(typist, "typed")
	s.ends(reader, "a reader of descriptor 0", nil)
}

func fullUnixBacklog(s *stage) {
	dir, err := os.MkdirTemp("", "rouse") // a socket's path must be short
	s.must(err, "making a directory")
	defer func() { s.must(os.RemoveAll(dir), "removing a directory") }()
	path := filepath.Join(dir, "s")
	s.swamped(unix.AF_UNIX, &syscall.SockaddrUnix{Name: path})
	before := descriptors()
	s.failsAsNetDoes("a dial to a full Unix backlog", "unix", path, 0)
	s.leftNoSockets(before)
}

package netio

import (
	"sync"
	"syscall"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/sock"
)

// fullReceivers waits for room at the receivers of a Unix datagram socket. Linux
// reports that only to a socket that is connected to the receiver; any other is
// always writable. So each full receiver gets a probe: a socket that is connected
// to it and sends nothing. A nil *fullReceivers has nothing to forget or set.
type fullReceivers[A Address] struct {
	connect func(to A) (*desc, error)
	retry   sendRetry // in place of probes, where a full receiver gives ENOBUFS

	mu       sync.Mutex
	probes   map[A]*desc
	deadline time.Time
}

var probeInfo = info{socket: true}

func connectProbe(path string) (*desc, error) {
	fd, err := sysSocket(syscall.AF_UNIX, syscall.SOCK_DGRAM)
	if err != nil {
		return nil, named("socket", err)
	}
	if err := sock.Connect(fd, &syscall.SockaddrUnix{Name: path}); err != nil {
		_ = sock.Close(fd)
		return nil, err
	}
	return &desc{fd: int32(fd), info: &probeInfo}, nil
}

// wait has the task woken when the receiver has room, or has gone.
func (r *fullReceivers[A]) wait(cx *core.Context, to A) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	probe := r.probes[to]
	if probe == nil || writable(int(probe.fd)) { // the path may be a new receiver's
		r.closeProbe(to)
		var err error
		if probe, err = r.connect(to); err == syscall.EPERM {
			// The receiver is connected. If to us, it has no limit; if not, the send will fail.
			cx.Wake(cx.Waker())
			return core.ErrPending
		} else if err != nil {
			return err
		}
		if r.probes == nil {
			r.probes = map[A]*desc{}
		}
		r.probes[to] = probe
		probe.source.SetDeadline(core.Writable, r.deadline)
	}
	return probe.source.Wait(cx, int(probe.fd), core.Writable)
}

// closeProbe needs mu. It wakes the probe's waiters, who make another if need be.
func (r *fullReceivers[A]) closeProbe(to A) {
	if probe := r.probes[to]; probe != nil {
		_ = probe.close() // it has sent nothing
		delete(r.probes, to)
	}
}

func (r *fullReceivers[A]) forget(to A) {
	if r == nil {
		return
	}
	r.retry.reset()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closeProbe(to)
}

func (r *fullReceivers[A]) forgetAll() {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for to := range r.probes {
		r.closeProbe(to)
	}
}

func (r *fullReceivers[A]) setDeadline(t time.Time) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.deadline = t
	for _, probe := range r.probes {
		probe.source.SetDeadline(core.Writable, t)
	}
}

func writable(fd int) bool { return pollNow(fd, sock.POLLOUT) != 0 }

// pollNow returns the events that fd has at this moment.
func pollNow(fd int, events int16) int16 {
	ask := []sock.PollFd{sock.NewPollFd(fd, events)}
	for {
		if _, err := sock.Poll(ask, 0); err != syscall.EINTR {
			return ask[0].Revents
		}
	}
}

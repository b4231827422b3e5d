package sock

import (
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A PollFd is one socket's entry in a call of [Poll].
type PollFd struct {
	Fd              windows.Handle
	Events, Revents int16
}

// The events of a [PollFd].
const (
	POLLIN   = 0x0100 // POLLRDNORM alone: no read would take the urgent data of POLLRDBAND
	POLLOUT  = 0x0010
	POLLERR  = 0x0001
	POLLHUP  = 0x0002
	POLLNVAL = 0x0004
)

// halfClosedTick is how often, in milliseconds, a half-closed socket is asked for room.
const halfClosedTick = 10

// NewPollFd returns an entry that asks for events.
func NewPollFd(fd int, events int16) PollFd { return PollFd{Fd: windows.Handle(fd), Events: events} }

// Poll is WSAPoll with the events of poll(2). It may return 0 early.
//
// Once a peer has ended its stream, WSAPoll reports POLLHUP at once and unasked,
// though writing can go on. That is input, as on Unix. A socket that waits only for
// room would spin, so it is left out of a short wait instead.
func Poll(fds []PollFd, milliseconds int) (int, error) {
	n, err := wsaPoll(fds, milliseconds)
	if n <= 0 {
		return n, err
	}
	if n = endOfStreamAsInput(fds); n > 0 || milliseconds == 0 {
		return n, nil
	}
	others := slices.Clone(fds)
	if _, err := wsaPoll(others, 0); err != nil {
		return 0, err
	}
	others = slices.DeleteFunc(others, func(fd PollFd) bool { return fd.Revents == POLLHUP && fd.Events&POLLIN == 0 })
	if milliseconds < 0 || milliseconds > halfClosedTick {
		milliseconds = halfClosedTick
	}
	if len(others) == 0 { // WSAPoll refuses an empty list
		windows.SleepEx(uint32(milliseconds), false)
		return 0, nil
	}
	_, err = wsaPoll(others, milliseconds)
	return 0, err // the next call reports what ended the wait
}

// endOfStreamAsInput returns how many entries have events after the change.
func endOfStreamAsInput(fds []PollFd) (n int) {
	for i := range fds {
		fd := &fds[i]
		if fd.Revents&(POLLHUP|POLLERR) == POLLHUP {
			fd.Revents = fd.Revents&^POLLHUP | fd.Events&POLLIN
		}
		if fd.Revents != 0 {
			n++
		}
	}
	return n
}

func wsaPoll(fds []PollFd, milliseconds int) (int, error) {
	n, _, err := procPoll.Call(uintptr(unsafe.Pointer(unsafe.SliceData(fds))), uintptr(len(fds)), uintptr(milliseconds))
	if int32(n) >= 0 {
		return int(int32(n)), nil
	}
	for i := range fds {
		fds[i].Revents = 0
	}
	if err == windows.WSAENOTSOCK || err == windows.ERROR_OPERATION_ABORTED {
		return 0, syscall.EINTR // another goroutine has closed one of the sockets
	}
	return 0, retryable(err)
}

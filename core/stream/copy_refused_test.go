//go:build linux && (amd64 || arm64)

package stream_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/testkit"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/stream"
)

// The arguments of splice that are descriptors.
const (
	spliceFrom = 0
	spliceTo   = 2
)

// failSplice makes splice give errno on this goroutine when that argument is c. Of two
// such filters, the later decides.
func failSplice(t *testing.T, c *netio.Conn, argument uint32, errno syscall.Errno) {
	runtime.LockOSThread() // for good, so that the thread and its filter end with the goroutine
	raw, err := c.SyscallConn()
	assert.NoError(t, err)
	assert.NoError(t, raw.Control(func(fd uintptr) {
		const load, equal = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		steps := []unix.SockFilter{
			{Code: load}, {Code: equal, K: unix.SYS_SPLICE, Jf: 3},
			{Code: load, K: 16 + 8*argument}, {Code: equal, K: uint32(fd), Jf: 1},
			{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(errno)},
			{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
		}
		program := &unix.SockFprog{Len: uint16(len(steps)), Filter: &steps[0]}
		assert.NoError(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		_, _, failure := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(program)))
		assert.Zero(t, failure)
	}))
}

func TestCopyGoesOnWhereSpliceIsRefusedAndDoesNotAskAgain(t *testing.T) {
	p := noise(12 << 20)
	for i, errno := range []syscall.Errno{syscall.EINVAL, syscall.ENOSYS, syscall.EPERM, syscall.EOPNOTSUPP} {
		for _, argument := range []uint32{spliceFrom, spliceTo} {
			t.Run(fmt.Sprint(errno, " for argument ", argument), func(t *testing.T) {
				src, sender := tcpPair(t)
				dst, receiver := tcpPair(t)
				filtered := map[uint32]*netio.Conn{spliceFrom: src, spliceTo: dst}[argument]
				ex := testkit.NewExecutor(t)
				defer ex.Close()

				transfer := func() error {
					sent := elsewhere(func() error { _, err := sender.Write(p); return err })
					time.Sleep(50 * time.Millisecond) // a backlog makes the reads large
					got := make([]byte, len(p))
					if _, err := io.ReadFull(receiver, got); err != nil || !bytes.Equal(p, got) {
						return errors.Join(err, errors.New("other bytes came"))
					}
					_, err := sent.Wait()
					return err
				}
				copying, both := stream.Copy(dst, src), stream.CopyBoth(src, dst, 0)
				for _, result := range []syscall.Errno{errno, syscall.EIO} { // another try would fail the copy
					var done *core.Shared[core.Void]
					_, err := core.BlockOn(ex, core.PollFunc[core.Void](func(cx *core.Context) (_ core.Void, err error) {
						if done == nil { // here, since the loop has a goroutine of its own
							failSplice(t, filtered, argument, result)
							done = elsewhere(transfer)
						}
						if i%2 == 0 {
							_, err = copying.Poll(cx)
						} else {
							_, err = both.Poll(cx)
						}
						if err != core.ErrPending {
							return core.Void{}, fmt.Errorf("the copy has ended: %w", err)
						}
						return done.Poll(cx)
					}))
					must(t, err)
				}
				must(t, errors.Join(src.Close(), dst.Close()))
			})
		}
	}
}

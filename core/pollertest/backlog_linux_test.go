package pollertest

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/unix"

	"github.com/rouse-rt/rouse/core/pollerkit"
)

func TestOnlyAFullBacklogCountsAsUnanswered(t *testing.T) {
	s := newStage(t, pollerkit.NewPoll, "")
	ln := s.socket(unix.AF_INET, unix.SOCK_STREAM)
	addr := s.bind(ln, &syscall.SockaddrInet4{Addr: loopback})
	assert.True(t, s.answers(addr), "a reset")
	s.must(unix.Listen(ln.fd, 1), "listen")
	assert.True(t, s.answers(addr), "a connection")
	_, ok := s.unanswered()
	assert.True(t, ok, "on Linux no check is left out")
}

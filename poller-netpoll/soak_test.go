//go:build soak && (darwin || (linux && (amd64 || arm64 || loong64 || riscv64)))

package netpollpoller_test

import (
	"testing"

	"github.com/rouse-rt/rouse/core/pollertest"
	netpollpoller "github.com/rouse-rt/rouse/poller-netpoll"
)

func TestSoak(t *testing.T) { pollertest.Soak(t, netpollpoller.New) }

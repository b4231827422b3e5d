//go:build darwin || (linux && (amd64 || arm64 || loong64 || riscv64))

package netpollpoller_test

import (
	"testing"

	"github.com/rouse-rt/rouse/core/pollertest"
	netpollpoller "github.com/rouse-rt/rouse/poller-netpoll"
)

func TestConformance(t *testing.T) { pollertest.Run(t, netpollpoller.New) }

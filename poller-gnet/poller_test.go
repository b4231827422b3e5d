//go:build darwin || dragonfly || freebsd || linux

package gnetpoller_test

import (
	"testing"

	"github.com/rouse-rt/rouse/core/pollertest"
	gnetpoller "github.com/rouse-rt/rouse/poller-gnet"
)

func TestConformance(t *testing.T) { pollertest.Run(t, gnetpoller.New) }

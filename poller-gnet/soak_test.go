//go:build soak && (darwin || dragonfly || freebsd || linux)

package gnetpoller_test

import (
	"testing"

	"github.com/rouse-rt/rouse/core/pollertest"
	gnetpoller "github.com/rouse-rt/rouse/poller-gnet"
)

func TestSoak(t *testing.T) { pollertest.Soak(t, gnetpoller.New) }

package testkit

import (
	"testing"

	"github.com/rouse-rt/rouse/core/internal/sock"
)

// Descriptors counts the open sockets.
func Descriptors(testing.TB) int { return len(sock.List()) }

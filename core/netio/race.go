//go:build unix && race

package netio

import (
	"runtime"
	"unsafe"
)

// Raw system calls do not tell the race detector what the kernel touches.

func kernelRead(p []byte)  { runtime.RaceReadRange(unsafe.Pointer(unsafe.SliceData(p)), len(p)) }
func kernelWrote(p []byte) { runtime.RaceWriteRange(unsafe.Pointer(unsafe.SliceData(p)), len(p)) }

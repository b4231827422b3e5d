//go:build !linux

package core

func newKernelAlarm(ring func()) alarm { return newTimerAlarm(ring) }

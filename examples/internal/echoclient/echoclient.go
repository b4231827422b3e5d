// Package echoclient is a client on package net that checks an echo server.
package echoclient

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"time"
)

// Check sends size bytes made from seed, in writes of up to chunk bytes, while
// it reads. It then half-closes, and must have got exactly those bytes back.
func Check(addr string, seed uint64, size, chunk int) error {
	c, err := net.Dial("tcp", addr)
	if err != nil {
		return err
	}
	defer c.Close()
	if err := c.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		return err
	}
	want := make([]byte, size)
	for i, random := 0, rand.NewPCG(seed, 0); i < size; i++ {
		want[i] = byte(random.Uint64())
	}
	sent := make(chan error, 1)
	go func() { sent <- send(c.(*net.TCPConn), want, chunk) }()
	got, err := io.ReadAll(c)
	if err := errors.Join(err, <-sent); err != nil {
		return err
	}
	if !bytes.Equal(got, want) {
		return fmt.Errorf("sent %d bytes and got %d back that differ", len(want), len(got))
	}
	return nil
}

func send(c *net.TCPConn, p []byte, chunk int) error {
	for part := range slices.Chunk(p, chunk) {
		if _, err := c.Write(part); err != nil {
			return err
		}
	}
	return c.CloseWrite()
}

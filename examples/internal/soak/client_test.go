//go:build unix

package main

import (
	"bufio"
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse-rt/rouse/examples/internal/child"
)

// visitEcho sends a client to an echo server that passes its reply through spoil.
func visitEcho(t *testing.T, stopping bool, spoil func([]byte) []byte) error {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer ln.Close()
	p := &process{service: service{network: "tcp", script: echoScript}, Server: &child.Server{Addr: ln.Addr().String()}}
	go func() {
		c, err := ln.Accept()
		if !assert.NoError(t, err) {
			return
		}
		defer c.Close()
		request, err := io.ReadAll(c)
		assert.NoError(t, err)
		p.stopping.Store(stopping)
		_, _ = c.Write(spoil(request)) // the client judges it
	}()
	halfClose := manner{act: func(c *client) error { return c.converse(1000, true, 0) }}
	return p.visit(halfClose, false, rand.New(rand.NewPCG(1, 1)))
}

func TestStoppingExcusesOnlyAShortReply(t *testing.T) {
	short := func(p []byte) []byte { return p[:len(p)-1] }
	for _, stopping := range []bool{false, true} {
		assert.NoError(t, visitEcho(t, stopping, bytes.Clone))
		assert.ErrorIs(t, visitEcho(t, stopping, func(p []byte) []byte { p[500]++; return short(p) }), errWrong)
		assert.ErrorIs(t, visitEcho(t, stopping, func(p []byte) []byte { return append(p, 0) }), errWrong)
	}
	assert.ErrorIs(t, visitEcho(t, false, short), io.ErrUnexpectedEOF)
	assert.NoError(t, visitEcho(t, true, short))
}

func TestAChatLineMayBeMissingOnlyIfTheServerSaysSo(t *testing.T) {
	for heard, want := range map[string]error{
		"guest1: a\nguest2: x\nguest1: b\n":       nil,
		"* you missed 1 lines\nguest1: b\n":       nil,
		"guest1: b\n":                             errWrong,
		"guest1: a\nguest1: a\n":                  errWrong,
		"guest1: a\nguest2: \x1b[2J\nguest1: b\n": errWrong,
		"guest1: a\n":                             io.EOF,
	} {
		s := chatSay([]string{"a\n", "b\n"})
		r := bufio.NewReader(strings.NewReader("* you are guest1\n" + heard + "* goodbye\n"))
		assert.ErrorIs(t, inTurn(s.reply, s.ending)(r), want, heard)
	}
}

package server

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/internal/bufpool"
	"github.com/rouse-rt/rouse/core/netio"
)

// maxHeader is far above a PROXY header with a load balancer's extensions.
const maxHeader = 4 << 10

// WithHeader has a header read from each connection before its handler starts,
// such as that of the PROXY protocol. The address that read returns, unless it is
// nil, becomes the connection's RemoteAddr, and is what the cap for each peer counts.
//
// Read runs on the worker, over the bytes that have come. If it fails after
// reaching their end, it is called again from the start once there are more. What
// it leaves unread goes to the handler. A connection is closed if its header is
// bad, over 4 KB, or not there within timeout, which has to be positive.
func WithHeader(timeout time.Duration, read func(*bufio.Reader) (net.Addr, error)) ListenerOption {
	if timeout <= 0 {
		panic("server: a header's timeout must be positive")
	}
	return func(l *listener) { l.header = &header{timeout, read} }
}

type header struct {
	timeout time.Duration
	read    func(*bufio.Reader) (net.Addr, error)
}

// A headerFuture only peeks at bytes until it knows that they are the header's.
type headerFuture struct {
	*header
	conn  *netio.Conn
	taken []byte
}

func (f *headerFuture) Poll(cx *core.Context) (core.Void, error) {
	scratch := bufpool.Get(maxHeader)
	defer bufpool.Put(scratch)
	data := scratch.Room()[:maxHeader]
	for len(f.taken) < maxHeader {
		have := copy(data, f.taken)
		n, err := f.conn.PollPeek(cx, data[have:])
		if err != nil {
			return core.Void{}, err
		}
		size, parsed := f.parse(data[:have+n])
		switch {
		case parsed != nil && parsed != errShortHeader:
			return core.Void{}, parsed
		case size < have:
			return core.Void{}, errors.New("it ends before bytes that it had asked for")
		}
		if n, err = f.conn.PollRead(cx, data[have:size]); err != nil || parsed == nil && have+n == size {
			return core.Void{}, err
		}
		f.taken = append(f.taken, data[have:have+n]...)
	}
	return core.Void{}, fmt.Errorf("it is over %d bytes", maxHeader)
}

var errShortHeader = errors.New("short header")

// parse returns how much of data is the header's.
func (f *headerFuture) parse(data []byte) (size int, err error) {
	var end endReader
	r := bufio.NewReaderSize(io.MultiReader(bytes.NewReader(data), &end), maxHeader)
	_, _ = r.Peek(len(data)) // fills the buffer
	peer, err := f.read(r)
	switch {
	case err != nil && (end.reached || r.Buffered() == 0):
		return len(data), errShortHeader
	case err == nil && peer != nil:
		f.conn.SetRemoteAddr(peer)
	}
	return len(data) - r.Buffered(), core.Final(err)
}

type endReader struct{ reached bool }

func (e *endReader) Read([]byte) (int, error) {
	e.reached = true
	return 0, io.EOF
}

package websocket

import (
	"bytes"
	"io"
	"net/http"
	"sync"

	"github.com/gobwas/httphead"
	"github.com/klauspost/compress/flate"
)

// This file is permessage-deflate, RFC 7692. No state outlasts a message, so
// connections share compressors.

const (
	// minDeflated is the size below which compressing saves next to nothing.
	minDeflated = 128
	// flushMarker ends every compressed message, and is not sent (section 7.2.1).
	flushMarker = "\x00\x00\xff\xff"
	// finalBlock is an empty block that tells the decompressor that it is done.
	finalBlock = "\x01\x00\x00\xff\xff"

	deflateName  = "permessage-deflate"
	deflateTerms = deflateName + "; server_no_context_takeover; client_no_context_takeover"
)

type deflater struct {
	out    bytes.Buffer
	writer *flate.Writer
}

var deflaters = sync.Pool{New: func() any {
	d := new(deflater)
	d.writer, _ = flate.NewWriter(&d.out, flate.BestSpeed) // the level is valid
	return d
}}

func deflate(p []byte) *deflater {
	d := deflaters.Get().(*deflater)
	d.out.Reset()
	d.writer.Reset(&d.out)
	_, _ = d.writer.Write(p) // a bytes.Buffer takes everything
	_ = d.writer.Flush()
	return d
}

func (d *deflater) bytes() []byte { return bytes.TrimSuffix(d.out.Bytes(), []byte(flushMarker)) }

// release accepts nil.
func (d *deflater) release() {
	if d == nil {
		return
	}
	if d.out.Cap() > maxPooled {
		d.out = bytes.Buffer{}
	}
	deflaters.Put(d)
}

type inflater struct {
	in     bytes.Reader
	reader io.ReadCloser
	limit  io.LimitedReader
}

var inflaters = sync.Pool{New: func() any {
	f := new(inflater)
	f.reader = flate.NewReader(&f.in)
	return f
}}

// inflate decompresses a message into out, and stops one byte past the limit.
func inflate(out, compressed *bytes.Buffer, limit int) error {
	f := inflaters.Get().(*inflater)
	defer inflaters.Put(f)
	defer f.in.Reset(nil)
	compressed.WriteString(flushMarker + finalBlock)
	f.in.Reset(compressed.Bytes())
	if err := f.reader.(flate.Resetter).Reset(&f.in, nil); err != nil {
		return err
	}
	f.limit = io.LimitedReader{R: f.reader, N: int64(limit) + 1}
	_, err := out.ReadFrom(&f.limit)
	return err
}

// extensions returns those that h lists. A malformed line lists none after the fault.
func extensions(h http.Header) (all []httphead.Option) {
	for _, line := range h.Values("Sec-WebSocket-Extensions") {
		all, _ = httphead.ParseOptions([]byte(line), all)
	}
	return all
}

// acceptable reports whether e is permessage-deflate on terms that we can keep.
// Our compressor has one size of window, so ourWindow may not ask for less.
func acceptable(e httphead.Option, ourWindow string) (ok bool) {
	ok = bytes.EqualFold(e.Name, []byte(deflateName))
	e.Parameters.ForEach(func(name, value []byte) bool {
		switch string(name) {
		case ourWindow:
			ok = ok && string(value) == "15"
		case "server_no_context_takeover", "client_no_context_takeover", "server_max_window_bits", "client_max_window_bits":
		default:
			ok = false
		}
		return ok
	})
	return ok
}

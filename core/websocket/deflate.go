package websocket

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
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
	// inflateTrailer is added to a message before it is decompressed.
	inflateTrailer = flushMarker + finalBlock
	// maxFinalBlocks bounds the restarts in a message, each of which copies the window.
	maxFinalBlocks = 1024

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

// inflate decompresses a message and its inflateTrailer into out, and stops one byte past the limit.
func inflate(out *bytes.Buffer, compressed []byte, limit int) error {
	f := inflaters.Get().(*inflater)
	defer inflaters.Put(f)
	defer f.in.Reset(nil)
	f.in.Reset(compressed)
	f.limit = io.LimitedReader{R: f.reader, N: int64(limit) + 1}
	// The decompressor stops at a final block, but more may follow (section 7.2.1).
	for range maxFinalBlocks {
		if err := f.reader.(flate.Resetter).Reset(&f.in, out.Bytes()); err != nil {
			return err
		}
		if _, err := out.ReadFrom(&f.limit); err != nil || f.limit.N == 0 || f.in.Len() <= len(inflateTrailer) {
			return err
		}
	}
	return errors.New("too many final blocks")
}

// extensions returns those that h lists, without any line that is malformed.
func extensions(h http.Header) (all []httphead.Option, wellFormed bool) {
	wellFormed = true
	for _, line := range h.Values("Sec-WebSocket-Extensions") {
		if listed, ok := httphead.ParseOptions([]byte(line), nil); ok {
			all = append(all, listed...)
		} else if line != "" {
			wellFormed = false
		}
	}
	return all, wellFormed
}

var windowBits = []string{"8", "9", "10", "11", "12", "13", "14", "15"}

// acceptable reports whether e, a client's offer or else a server's response, is
// permessage-deflate on valid terms (section 7.1) that we can keep. Our compressor
// has one size of window.
func acceptable(e httphead.Option, offer bool) (ok bool) {
	ok = bytes.EqualFold(e.Name, []byte(deflateName))
	var seen []string
	e.Parameters.ForEach(func(key, value []byte) bool {
		name, bits := string(key), string(value)
		ok = ok && !slices.Contains(seen, name)
		switch seen = append(seen, name); name {
		case "server_no_context_takeover", "client_no_context_takeover":
			ok = ok && bits == ""
		case "server_max_window_bits":
			ok = ok && (bits == "15" || !offer && slices.Contains(windowBits, bits))
		case "client_max_window_bits": // our own offer does not have it
			ok = ok && offer && (bits == "" || slices.Contains(windowBits, bits))
		default:
			ok = false
		}
		return ok
	})
	return ok
}

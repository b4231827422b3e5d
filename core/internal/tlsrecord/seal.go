package tlsrecord

import (
	"fmt"
	"io"
	"slices"
)

const (
	overhead = HeaderSize + 1 + tagSize
	// AlertSize is how much SealAlert appends at most.
	AlertSize = overhead + 2
	// recordsPerKey is below the 2^24.5 that AES-GCM allows (section 5.5).
	recordsPerKey = 1 << 24
)

var errWriteClosed = fmt.Errorf("tls: writing has ended: %w", io.ErrClosedPipe)

// WriteErr returns the error that Seal would give.
func (c *Conn) WriteErr() error {
	if err := c.failed(); err != nil || !c.out.erased() {
		return err
	}
	return errWriteClosed
}

// SealedSize returns how much Seal appends at most for n bytes, if they fill no
// more than recordsPerKey records.
func SealedSize(n int) int {
	return n + (n/MaxContent+1)*overhead + overhead + len(keyUpdateHeader) + 1
}

// Seal appends the records for data to dst, which must not overlap it.
func (c *Conn) Seal(dst, data []byte) ([]byte, error) {
	if err := c.WriteErr(); err != nil {
		return dst, err
	}
	for content := range slices.Chunk(data, MaxContent) {
		// One KeyUpdate before the next data answers any number of requests (section
		// 4.6.3). As each needs data, the 2^48 that RFC 9846 allows are out of reach.
		if c.updateOwed || c.out.seq >= recordsPerKey {
			dst = c.out.seal(dst, typeHandshake, append([]byte(keyUpdateHeader), updateNotRequested))
			c.out.update()
			c.updateOwed = false
		}
		dst = c.out.seal(dst, typeApplicationData, content)
	}
	return dst, nil
}

// SealAlert ends writing. Unless that had ended already, it appends the last
// record: the error alert if Open has failed (section 6.2), or else close_notify
// (section 6.1).
func (c *Conn) SealAlert(dst []byte) []byte {
	if c.out.erased() {
		return dst
	}
	level := byte(levelFatal)
	if c.failure == closeNotify {
		level = levelWarning
	}
	dst = c.out.seal(dst, typeAlert, []byte{level, byte(c.failure)})
	c.CloseWrite()
	return dst
}

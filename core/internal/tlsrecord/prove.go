package tlsrecord

import (
	"bytes"
	"errors"
	"io"
)

const probe = "rouse"

var errUnproved = errors.New("tls: the record layer's keys are not those of the handshake")

// Prove follows Start. It exchanges a record each way with original, the server's
// side of the handshake, which has to read and write only wire. After an error c is
// closed.
//
// The first real record of each direction has the nonce of a probe. That is safe only
// while the probe is never seen: original must not be used again, nor wire be sent.
func (c *Conn) Prove(original io.ReadWriter, wire *bytes.Buffer) error {
	in, out := c.in.seq, c.out.seq
	if !c.opensProbe(original, wire) || !c.sealsProbe(original, wire) {
		c.close()
		return errUnproved
	}
	c.in.seq, c.out.seq = in, out
	c.Shrink()
	return nil
}

// opensProbe proves the server's keys. Opening overwrites the ciphertext.
func (c *Conn) opensProbe(original io.Writer, wire *bytes.Buffer) bool {
	if _, err := original.Write([]byte(probe)); err != nil || wire.Len() < HeaderSize {
		return false
	}
	inner, ok := c.out.open(wire.Next(wire.Len()))
	return ok && string(bytes.TrimRight(inner, "\x00")) == probe+string(rune(typeApplicationData))
}

// sealsProbe proves the client's keys, and that original holds no input.
func (c *Conn) sealsProbe(original io.Reader, wire *bytes.Buffer) bool {
	wire.Reset()
	wire.Write(c.in.seal(wire.AvailableBuffer(), typeApplicationData, []byte(probe)))
	defer clear(wire.Bytes())
	got := make([]byte, len(probe)+1)
	n, err := original.Read(got)
	return err == nil && string(got[:n]) == probe
}

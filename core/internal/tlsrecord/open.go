package tlsrecord

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"io"
	"math"
)

// maxUseless is the bound of crypto/tls on records in a row that bring no data.
const maxUseless = 16

// Open decrypts the first record of in, in place. It returns the record's size, or
// zero if in holds only a part, and its application data, which may be none and
// starts at in[HeaderSize].
//
// An error is permanent: io.EOF after close_notify, and otherwise an error alert.
// After the latter, the caller sends what SealAlert gives.
func (c *Conn) Open(in []byte) (data []byte, size int, err error) {
	if !c.in.erased() && len(in) >= HeaderSize {
		// The header's version is ignored (section 5.1), but it is authenticated.
		switch size = recordSize(in); {
		case in[0] != typeApplicationData: // change_cipher_spec too, after Finished (section 5)
			c.fail(unexpectedMessage)
		case size > HeaderSize+maxCiphertext: // section 5.2
			c.fail(recordOverflow)
		case size > len(in):
			return nil, 0, nil
		default:
			data = c.openRecord(in[:size])
		}
	}
	if c.in.erased() { // what follows an alert is ignored (sections 6.1 and 6.2)
		return nil, 0, cmp.Or(c.failed(), io.EOF)
	}
	return data, size, nil
}

func (c *Conn) openRecord(record []byte) (data []byte) {
	if c.in.seq == math.MaxUint64 { // it must not wrap (section 5.3)
		c.fail(internalError)
		return nil
	}
	inner, ok := c.in.open(record)
	unpadded := bytes.TrimRight(inner, "\x00") // section 5.4
	switch {
	case !ok: // section 5.2
		c.fail(badRecordMAC)
	case len(inner) > MaxContent+1: // section 5.4
		c.fail(recordOverflow)
	case len(unpadded) == 0: // section 5.4
		c.fail(unexpectedMessage)
	default:
		last := len(unpadded) - 1
		return c.receive(unpadded[last], unpadded[:last])
	}
	return nil
}

func (c *Conn) receive(contentType byte, content []byte) (data []byte) {
	switch {
	case contentType == typeHandshake && len(content) > 0: // an empty one is unexpected (section 5.4)
		c.receiveHandshake(content)
	case c.updateRead > 0: // nothing may come between the parts of a message (section 5.1)
		c.fail(unexpectedMessage)
	case contentType == typeAlert:
		c.receiveAlert(content)
	case contentType != typeApplicationData: // section 5
		c.fail(unexpectedMessage)
	case len(content) == 0: // allowed (section 5.1)
		c.countUseless()
	default:
		c.useless = 0
		return content
	}
	return nil
}

// receiveHandshake takes a part of a KeyUpdate. A client may send no other message,
// since the server never asks for a certificate after the handshake (section 4.6).
func (c *Conn) receiveHandshake(part []byte) {
	for ; len(part) > 0 && int(c.updateRead) < len(keyUpdateHeader); part = part[1:] {
		switch {
		case part[0] == keyUpdateHeader[c.updateRead]:
			c.updateRead++
		case c.updateRead == 0: // the type
			c.fail(unexpectedMessage)
			return
		default: // the length (section 6)
			c.fail(decodeError)
			return
		}
	}
	switch {
	case len(part) == 0: // the rest is in the next record
	case len(part) > 1: // keys change only at the end of a record (section 5.1)
		c.fail(unexpectedMessage)
	case part[0] != updateNotRequested && part[0] != updateRequested: // section 4.6.3
		c.fail(illegalParameter)
	default:
		c.updateRead = 0
		c.updateOwed = c.updateOwed || part[0] == updateRequested
		c.in.update()
		c.countUseless()
	}
}

// receiveAlert ignores the level (section 6).
func (c *Conn) receiveAlert(content []byte) {
	switch {
	case len(content) == 0: // section 5.4
		c.fail(unexpectedMessage)
	case len(content) != 2: // a record holds exactly one (sections 5.1 and 6)
		c.fail(decodeError)
	case tls.AlertError(content[1]) == closeNotify: // writing stays open (section 6.1)
		c.CloseRead()
	case tls.AlertError(content[1]) == userCanceled: // close_notify is to follow (RFC 9846, section 6.1)
		c.countUseless()
	default: // unknown ones too, and none is answered (section 6.2)
		c.fail(tls.AlertError(content[1]))
		c.peerFailed = true
		c.CloseWrite()
	}
}

func (c *Conn) countUseless() {
	if c.useless++; c.useless > maxUseless {
		c.fail(unexpectedMessage)
	}
}

// fail ends reading, and leaves nothing to be written but the alert (section 6.2).
func (c *Conn) fail(alert tls.AlertError) {
	c.failure = alert
	c.CloseRead()
}

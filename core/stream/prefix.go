package stream

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// A Prefix is a way to write the length of a frame before it. The length does
// not count the prefix.
type Prefix uint8

// The prefixes are unsigned integers, big-endian (BE) or little-endian (LE), and
// the varint of encoding/binary and Protocol Buffers.
const (
	Uint8    Prefix = 1
	Uint16BE Prefix = 2
	Uint24BE Prefix = 3
	Uint32BE Prefix = 4
	Uint64BE Prefix = 8
	Uint16LE Prefix = littleEndian | 2
	Uint24LE Prefix = littleEndian | 3
	Uint32LE Prefix = littleEndian | 4
	Uint64LE Prefix = littleEndian | 8
	Uvarint  Prefix = 0

	littleEndian Prefix = 1 << 4
)

var errPrefix = errors.New("stream: not one of the Prefix constants")

func (p Prefix) width() int { return int(p &^ littleEndian) }

func (p Prefix) valid() bool { return p == Uvarint || 1 <= p.width() && p.width() <= 8 }

// decode returns the length that data starts with, and the prefix's own.
func (p Prefix) decode(data []byte) (size uint64, width int, err error) {
	switch width = p.width(); {
	case !p.valid():
		return 0, 0, errPrefix
	case p == Uvarint:
		size, width = binary.Uvarint(data)
		if width < 0 || width == 0 && len(data) >= binary.MaxVarintLen64 {
			return 1 << 63, 0, nil // over any limit
		} else if width == 0 {
			return 0, 0, errShort
		}
		return size, width, nil
	case len(data) < width:
		return 0, 0, errShort
	}
	var word [8]byte
	if p&littleEndian != 0 {
		copy(word[:], data[:width])
		return binary.LittleEndian.Uint64(word[:]), width, nil
	}
	copy(word[8-width:], data)
	return binary.BigEndian.Uint64(word[:]), width, nil
}

// encode appends the prefix for a frame of n bytes.
func (p Prefix) encode(dst []byte, n int) ([]byte, error) {
	size, width := uint64(n), p.width()
	switch {
	case !p.valid():
		return nil, errPrefix
	case p == Uvarint:
		return binary.AppendUvarint(dst, size), nil
	case size>>(8*width) != 0:
		return nil, fmt.Errorf("%w: %d bytes do not fit a prefix of %d bits", ErrTooLong, n, 8*width)
	}
	start := len(dst)
	dst = binary.LittleEndian.AppendUint64(dst, size)[:start+width]
	if p&littleEndian == 0 {
		slices.Reverse(dst[start:])
	}
	return dst, nil
}

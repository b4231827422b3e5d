package tlsrecord

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/subtle"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"hash"
	"sync/atomic"
)

const (
	ivSize  = 12 // section 5.3
	tagSize = 16
)

// suites are the cipher suites of appendix B.4 that use AES-GCM.
var suites = map[uint16]struct {
	hash                func() hash.Hash
	secretSize, keySize int
}{
	tls.TLS_AES_128_GCM_SHA256: {sha256.New, sha256.Size, 16},
	tls.TLS_AES_256_GCM_SHA384: {sha512.New384, sha512.Size384, 32},
}

// keys protect the records of one direction.
type keys struct {
	expanded atomic.Pointer[expandedKey] // made from secret on demand; anybody may clear it
	seq      uint64                      // of the next record
	secret   [sha512.Size384]byte
	iv       [ivSize]byte
	suite    uint16 // zero without a secret
}

// An expandedKey takes several times the memory of all the rest.
type expandedKey struct {
	cipher.AEAD
	nonce [ivSize]byte // here, since it would escape from the stack
}

// must is for calls that fail only on sizes, which are constants here.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// errErased is a panic: Conn asks before it uses keys, so only a data race gets
// there. Anybody could read a record under a secret of zeros.
var errErased = errors.New("tls: use of erased keys")

// blank reports whether secret is all zeros, in constant time.
func blank(secret []byte) bool {
	var zeros [sha512.Size384]byte
	return subtle.ConstantTimeCompare(secret, zeros[:len(secret)]) == 1
}

// expandLabel is HKDF-Expand-Label of section 7.1, on the secret and with an empty context.
func (k *keys) expandLabel(label string, length int) []byte {
	suite, secret := suites[k.suite], k.secret // a copy, so that what is checked is what is used
	defer clear(secret[:])
	if blank(secret[:suite.secretSize]) {
		panic(errErased)
	}
	label = "tls13 " + label
	info := string([]byte{0, byte(length), byte(len(label))}) + label + "\x00"
	return must(hkdf.Expand(suite.hash, secret[:suite.secretSize], info, length))
}

// setSecret derives the IV (section 7.3), and restarts the sequence (section 5.3).
func (k *keys) setSecret(secret []byte) {
	copy(k.secret[:], secret)
	copy(k.iv[:], k.expandLabel("iv", ivSize))
	k.seq = 0
	k.expanded.Store(nil)
}

// update moves to the next traffic secret (section 7.2).
func (k *keys) update() { k.setSecret(k.expandLabel("traffic upd", suites[k.suite].secretSize)) }

// forget erases the keys.
func (k *keys) forget() {
	k.suite = 0
	k.expanded.Store(nil)
	clear(k.secret[:])
	clear(k.iv[:])
}

func (k *keys) erased() bool { return k.suite == 0 }

// next returns the cipher, with the nonce of the next record (section 5.3).
func (k *keys) next() *expandedKey {
	e := k.expanded.Load()
	if e == nil {
		key := k.expandLabel("key", suites[k.suite].keySize) // section 7.3
		e = &expandedKey{AEAD: must(cipher.NewGCM(must(aes.NewCipher(key))))}
		k.expanded.Store(e)
	}
	var padded [ivSize]byte
	binary.BigEndian.PutUint64(padded[ivSize-8:], k.seq)
	subtle.XORBytes(e.nonce[:], padded[:], k.iv[:])
	if k.erased() { // last, since the nonce may have come from an erased IV
		panic(errErased)
	}
	return e
}

// seal appends a record without padding (section 5.2). Nothing else encrypts, and
// it always counts, so no nonce is used twice whatever becomes of the record. Only
// Prove takes a count back.
func (k *keys) seal(dst []byte, contentType byte, content []byte) []byte {
	start := len(dst)
	dst = append(dst, typeApplicationData, 3, 3)
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(content)+1+tagSize))
	body := len(dst)
	dst = append(append(dst, content...), contentType)
	e := k.next()
	k.seq++
	// Seal's output may overlap its input only exactly, and its additional data not at all.
	return append(dst[:body], e.Seal(dst[body:body], e.nonce[:], dst[body:], dst[start:body])...)
}

// open decrypts a whole record in place, and returns its TLSInnerPlaintext (section 5.2).
func (k *keys) open(record []byte) (inner []byte, ok bool) {
	header, body := record[:HeaderSize], record[HeaderSize:]
	e := k.next()
	inner, err := e.Open(body[:0], e.nonce[:], body, header)
	if err != nil {
		return nil, false
	}
	k.seq++
	return inner, true
}

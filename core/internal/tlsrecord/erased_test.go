package tlsrecord

import (
	"crypto/tls"
	"testing"

	"github.com/stretchr/testify/assert"
)

func assertClosed(t *testing.T, c *Conn, record []byte) {
	sealed, err := c.Seal(nil, []byte("private"))
	assert.Error(t, err)
	assert.Empty(t, c.SealAlert(sealed))
	data, _, err := c.Open(record)
	assert.Error(t, err)
	assert.Empty(t, data)
	assertForgotten(t, c)
}

func TestConnWithoutKeysIsClosed(t *testing.T) {
	const suite = tls.TLS_AES_128_GCM_SHA256
	_, client, server := started(t)
	zeros := &sender{secret: make([]byte, 32)}
	var unstarted, refused, blank Conn
	assert.Error(t, refused.Start(suite, client.secret, server.secret, []byte{23}))
	assert.Error(t, blank.Start(suite, zeros.secret, zeros.secret, nil))
	assertClosed(t, &unstarted, zeros.record("x\x17"))
	assertClosed(t, &refused, client.record("x\x17"))
	assertClosed(t, &blank, zeros.record("x\x17"))
}

// These are the states that a race with forget could show.
func TestPartlyErasedKeysNeitherSealNorOpen(t *testing.T) {
	for name, erase := range map[string]func(*keys){
		"whole":       (*keys).forget,
		"only secret": func(k *keys) { clear(k.secret[:]) },
		"stale cipher": func(k *keys) {
			e := k.next()
			k.forget()
			k.expanded.Store(e)
		},
	} {
		c, client, _ := started(t)
		erase(&c.in)
		assert.PanicsWithValue(t, errErased, func() { c.in.seal(nil, typeApplicationData, []byte("private")) }, name)
		assert.PanicsWithValue(t, errErased, func() { c.in.open(client.record("x\x17")) }, name)
		assert.PanicsWithValue(t, errErased, c.in.update, name)
	}
}

package nethttp_test

import (
	"bufio"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rouse-rt/rouse/core/nethttp"
)

type (
	opaqueWriter   struct{ http.ResponseWriter }
	refusingWriter struct{ http.ResponseWriter }
	opaqueListener struct{ net.Listener }
)

func (refusingWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return nil, nil, errors.New("not a Hijacker")
}

func (l opaqueListener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	return struct{ net.Conn }{c}, err
}

func TestFailedHijackLeavesAnErrorStatus(t *testing.T) {
	s := start(t)
	failures := make(chan error, 1)
	s.HandleFunc("/hijack/{wrapper}", func(w http.ResponseWriter, r *http.Request) {
		switch r.PathValue("wrapper") {
		case "opaque":
			w = opaqueWriter{w}
		case "refusing":
			w = refusingWriter{w}
		}
		err := nethttp.Hijack(w, r, echo)
		if errors.Is(err, http.ErrNotSupported) {
			w.WriteHeader(http.StatusNotImplemented)
		}
		failures <- err
	})
	status := func(addr, wrapper string) int {
		resp := ask(t, s.dial(addr), "/hijack/"+wrapper)
		assert.Error(t, <-failures)
		return resp.StatusCode
	}
	for _, addr := range []string{s.plain, s.secure, s.foreign} {
		assert.Equal(t, http.StatusNotImplemented, status(addr, "opaque"))
		assert.Equal(t, http.StatusNotImplemented, status(addr, "refusing"))
	}

	wrapping := httptest.NewUnstartedServer(nethttp.Adopt(s.server, s))
	wrapping.Listener = opaqueListener{wrapping.Listener}
	wrapping.Start()
	defer wrapping.Close()
	assert.Equal(t, http.StatusInternalServerError, status(wrapping.Listener.Addr().String(), "none"))

	s.stop()
	s.wait()
	assert.Equal(t, http.StatusServiceUnavailable, status(s.foreign, "none"))
}

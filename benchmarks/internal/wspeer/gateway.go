package wspeer

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"unicode/utf8"
)

// Routes gives a gateway's two endpoints. Publish returns the number of subscribers.
func Routes(upgrade http.HandlerFunc, publish func(topic string, text []byte) (int, error)) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /ws", upgrade)
	mux.HandleFunc("POST /publish", func(w http.ResponseWriter, r *http.Request) {
		text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, GatewayLimit))
		if err != nil || !utf8.Valid(text) {
			http.Error(w, "the body must be UTF-8, of at most 1 MB", http.StatusBadRequest)
			return
		}
		n, err := publish(r.URL.Query().Get("topic"), text)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_, _ = fmt.Fprintln(w, n) // fails only if the publisher has left
	})
	return mux
}

// Topics lists the topics that an upgrade request asks for.
func Topics(r *http.Request) []string { return r.URL.Query()["topic"] }

// Command carries out a subscriber's message, and returns the answer.
func (h *Hub[C]) Command(s *Subscriber[C], message []byte) []byte {
	if name, ok := bytes.CutPrefix(message, []byte("sub ")); ok {
		h.Subscribe(s, string(name))
	} else if name, ok := bytes.CutPrefix(message, []byte("unsub ")); ok {
		h.Unsubscribe(s, string(name))
	} else {
		return []byte("error: send sub TOPIC or unsub TOPIC")
	}
	return []byte("ok")
}

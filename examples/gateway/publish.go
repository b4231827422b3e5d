package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/rouse-rt/rouse/core/websocket"
)

const maxBody = 1 << 20

func (g *gateway) publish(w http.ResponseWriter, r *http.Request) {
	topics, err := topicsOf(r)
	if err == nil && len(topics) != 1 {
		err = errors.New("name one topic, as in /publish?topic=news")
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, fmt.Sprintf("the body is too large: the limit is %d bytes", maxBody), http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		http.Error(w, "reading the body: "+err.Error(), http.StatusBadRequest)
		return
	}
	message, err := websocket.Prepare(websocket.Message{Type: websocket.Text, Data: body})
	if err != nil {
		http.Error(w, "the body is not valid UTF-8", http.StatusBadRequest)
		return
	}
	// A client that has sent everything may close its side, which ends r's context.
	// The wait is short: the hub drops a subscriber that holds it up.
	subscribers, err := g.hub.Publish(topics[0], message).Wait(context.WithoutCancel(r.Context()))
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, subscribers) // the client may have left
}

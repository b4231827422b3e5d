// Package wsclient checks a gateway with clients that do not use rouse.
package wsclient

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

// CheckDelivery subscribes clients to three topics each, publishes on them in
// turn, and checks that each client gets every message in order. It then calls
// idle, unless that is nil, before the clients leave.
func CheckDelivery(addr string, clients, messages int, idle func() error) error {
	var conns []*websocket.Conn
	for range clients {
		c, _, err := new(websocket.Dialer).Dial("ws://"+addr+"/ws?topic=t0&topic=t1&topic=t2", nil)
		if err != nil {
			return err
		}
		defer c.Close()
		conns = append(conns, c)
	}
	text := func(i int) string { return fmt.Sprint("message ", i, strings.Repeat("é", 7*i)) }
	for i := range messages {
		response, err := http.Post(fmt.Sprintf("http://%s/publish?topic=t%d", addr, i%3), "text/plain", strings.NewReader(text(i)))
		if err != nil {
			return err
		}
		answer, err := io.ReadAll(response.Body)
		if err := errors.Join(err, response.Body.Close()); err != nil || response.StatusCode != http.StatusOK {
			return fmt.Errorf("publishing: %s, %q, %v", response.Status, answer, err)
		}
	}
	for _, c := range conns {
		if err := c.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
			return err
		}
		for i := range messages {
			if _, got, err := c.ReadMessage(); err != nil || string(got) != text(i) {
				return fmt.Errorf("message %d: got %.40q, %v", i, got, err)
			}
		}
	}
	if idle == nil {
		return nil
	}
	return idle()
}

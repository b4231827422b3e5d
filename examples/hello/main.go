// Hello is a push gateway: what is posted to a topic goes to its WebSocket clients.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/nethttp"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/core/pubsub"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/core/websocket"
	syscallpoller "github.com/rouse-rt/rouse/poller-syscall"
)

//go:generate go tool asyncgen

var hub = pubsub.New[*websocket.Prepared](pubsub.Options{})

//rouse:future
func visit(co *core.Co, c *websocket.Conn, topics []string) error {
	subscriber := hub.Subscribe(co.Context(), c, topics...)
	defer subscriber.Close()
	for { // the hub writes, and c pings for itself
		if err := core.Do(co, c.Read()); err != nil {
			return err
		}
	}
}

func subscribe(w http.ResponseWriter, r *http.Request) {
	topics := r.URL.Query()["topic"] // ordinary Go: authenticate here
	if err := websocket.Upgrade(w, r, func(c *websocket.Conn) *visitMachine { return visitFuture(c, topics) }); err != nil {
		log.Print(err)
	}
}

func publish(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
	var message *websocket.Prepared
	if err == nil {
		message, err = websocket.Prepare(websocket.Message{Type: websocket.Text, Data: body})
	}
	if err == nil {
		_, err = hub.Publish(r.URL.Query().Get("topic"), message).Wait(r.Context())
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ln, err := netio.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("listening on", ln.Addr())
	http.HandleFunc("GET /ws", subscribe)
	http.Handle("POST /publish", http.NewCrossOriginProtection().Handler(http.HandlerFunc(publish)))
	s := server.New(syscallpoller.New)
	nethttp.New(s, &http.Server{ReadTimeout: time.Minute}).Handle(ln)
	if err := s.Run(ctx); err != nil {
		log.Fatal(err)
	}
}

// Gateway pushes messages to WebSocket clients.
//
//	GET /ws?topic=a&topic=b   subscribes; the messages "sub T" and "unsub T" change that
//	POST /publish?topic=T     sends the body, as text, and answers with the number of subscribers
//	GET /, /healthz, /metrics a page to try it, a health check, and Prometheus metrics
//
// With -token, the first two need "Authorization: Bearer TOKEN" or &token=TOKEN.
package main

import (
	"context"
	"crypto/subtle"
	_ "embed"
	"flag"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/pubsub"
	"github.com/rouse-rt/rouse/core/server"
	"github.com/rouse-rt/rouse/core/websocket"
	"github.com/rouse-rt/rouse/examples/internal/app"
	"github.com/rouse-rt/rouse/examples/internal/web"
)

//go:embed index.html
var page string

type gateway struct {
	hub    *pubsub.Hub[*websocket.Prepared]
	config websocket.Config
	token  string
}

func main() {
	g := &gateway{hub: pubsub.New[*websocket.Prepared](pubsub.Options{})}
	flag.StringVar(&g.token, "token", "", "`secret` that /ws, /publish and /debug require")
	flag.DurationVar(&g.config.PingInterval, "ping", 30*time.Second, "how often a client is pinged; negative for never")
	debug := flag.Bool("debug", false, "mount /debug/pprof/ and /debug/tasks")

	app.Main(func(ctx context.Context, a app.App) error {
		var options []core.Option
		if *debug {
			options = append(options, core.WithProfileLabels())
		}
		s, mux := web.NewServer(a, server.WithExecutorOptions(options...)), http.NewServeMux()
		mux.Handle("GET /ws", g.guard(http.HandlerFunc(g.subscribe)))
		// Any page could otherwise have its visitors' browsers publish.
		mux.Handle("POST /publish", http.NewCrossOriginProtection().Handler(g.guard(http.HandlerFunc(g.publish))))
		mux.Handle("GET /metrics", metrics(s, g.hub))
		mux.Handle("GET /healthz", text("text/plain", "ok\n"))
		mux.Handle("GET /{$}", text("text/html", page))
		if *debug {
			mux.Handle("/debug/", g.guard(debugHandler(s)))
		}
		return web.Run(ctx, a, s, mux)
	})
}

func text(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType+"; charset=utf-8")
		_, _ = io.WriteString(w, body) // the client may have left
	}
}

// guard requires the token. A browser can give it to /ws only in the URL.
func (g *gateway) guard(next http.Handler) http.Handler {
	if g.token == "" {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		given := r.URL.Query().Get("token")
		if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
			given = strings.TrimSpace(token)
		}
		if subtle.ConstantTimeCompare([]byte(given), []byte(g.token)) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "the token is missing or wrong", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/pubsub"
	"github.com/rouse-rt/rouse/core/websocket"
)

//go:generate go tool asyncgen

const (
	maxTopics    = 1000 // for one client
	maxTopicSize = 256
)

var errTooManyTopics = fmt.Errorf("a client may have up to %d topics", maxTopics)

func parseTopic(typed string) (string, error) {
	topic := strings.TrimSpace(typed)
	if topic == "" || len(topic) > maxTopicSize {
		return "", fmt.Errorf("a topic has 1 to %d bytes", maxTopicSize)
	}
	return topic, nil
}

// topicsOf returns the topics in r's URL.
func topicsOf(r *http.Request) ([]string, error) {
	query, err := url.ParseQuery(r.URL.RawQuery) // URL.Query would drop a bad one in silence
	topics := query["topic"]
	if len(topics) > maxTopics {
		return nil, errTooManyTopics
	}
	for i := 0; i < len(topics) && err == nil; i++ {
		topics[i], err = parseTopic(topics[i])
	}
	return topics, err
}

func (g *gateway) subscribe(w http.ResponseWriter, r *http.Request) {
	topics, err := topicsOf(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	// It answers a bad request itself.
	_ = g.config.Upgrade(w, r, func(c *websocket.Conn) core.Future[core.Void] { return g.visitFuture(c, topics) })
}

// visit only reads: the hub writes to the connection, and that pings for itself.
//
//rouse:future
func (g *gateway) visit(co *core.Co, c *websocket.Conn, topics []string) error {
	subscriber := g.hub.Subscribe(co.Context(), c, topics...)
	defer subscriber.Close()
	for {
		m, err := core.Await(co, c.Read().Borrow())
		if err != nil {
			return err
		}
		if err := answer(co, c, obey(subscriber, m)); err != nil {
			return err
		}
	}
}

//rouse:future
func answer(co *core.Co, c *websocket.Conn, refusal error) error {
	text := "ok"
	if refusal != nil {
		text = "error: " + refusal.Error()
	}
	return core.Do(co, c.WriteText(text))
}

func obey(subscriber *pubsub.Subscriber[*websocket.Prepared], m websocket.Message) error {
	line := strings.TrimSpace(string(m.Data))
	rest := strings.TrimLeftFunc(line, unicode.IsLetter)
	verb := strings.ToLower(line[:len(line)-len(rest)])
	topic, err := parseTopic(rest)
	switch {
	case m.Type != websocket.Text || verb != "sub" && verb != "unsub" || topic == rest && err == nil:
		return errors.New(`send the text "sub TOPIC" or "unsub TOPIC"`)
	case err != nil:
		return err
	case verb == "unsub":
		subscriber.Remove(topic)
	case subscriber.Add(topic) && subscriber.Len() > maxTopics:
		subscriber.Remove(topic)
		return errTooManyTopics
	}
	return nil
}

//go:build unix

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A script is what a client sends, and how it checks what comes back.
type script struct {
	request []byte
	reply   check
	ending  check // what may follow until the end of the stream; nil for nothing
}

// A check reads part of a reply. Its error matches errWrong unless reading failed.
type check func(*bufio.Reader) error

func exactly(want []byte) check {
	return func(r *bufio.Reader) error {
		got := make([]byte, len(want))
		n, err := io.ReadFull(r, got)
		if bytes.Equal(got[:n], want[:n]) {
			return err
		}
		at := 0
		for got[at] == want[at] {
			at++
		}
		return fmt.Errorf("%w: at byte %d of %d: got %.40q, want %.40q", errWrong, at, len(want), got[at:n], want[at:])
	}
}

func text(format string, args ...any) check { return exactly(fmt.Appendf(nil, format, args...)) }

func lineLike(pattern string) check {
	want := regexp.MustCompile("^" + pattern + "$")
	return func(r *bufio.Reader) error {
		line, err := r.ReadString('\n')
		if err == nil && !want.MatchString(line) {
			return fmt.Errorf("%w: got %.80q, want %q", errWrong, line, pattern)
		}
		return err
	}
}

func inTurn(checks ...check) check {
	return func(r *bufio.Reader) error {
		for _, check := range checks {
			if err := check(r); err != nil {
				return err
			}
		}
		return nil
	}
}

func expectEOF(r *bufio.Reader) error {
	if extra, err := r.Peek(1); err == nil {
		return fmt.Errorf("%w: %q after the end", errWrong, extra)
	} else if err != io.EOF {
		return err
	}
	return nil
}

func echoScript(c *client, size int) script {
	p := c.bytes(size)
	return script{request: p, reply: exactly(p)}
}

var httpDate = lineLike(`Date: \w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d GMT\r\n`)

// httpMayClose takes the header of a server that is stopping. That is the first if
// nethttp sets it, and the last if net/http does.
func httpMayClose(r *bufio.Reader) error {
	next, err := r.Peek(1)
	if err == nil && next[0] == 'C' {
		return text("Connection: close\r\n")(r)
	}
	return err
}

// httpScript pipelines requests, some with a body for the server to skip.
func httpScript(c *client, size int) (s script) {
	body := fmt.Sprintln("hello,", c.LocalAddr())
	response := inTurn(text("HTTP/1.1 200 OK\r\n"), httpMayClose, httpDate,
		text("Content-Length: %d\r\nContent-Type: text/plain; charset=utf-8\r\n", len(body)),
		httpMayClose, text("\r\n%s", body))
	var replies []check
	for len(s.request) <= size {
		n := c.random.IntN(2) * c.random.IntN(min(size+1, 4000))
		s.request = fmt.Appendf(s.request, "GET / HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", n, c.bytes(n))
		replies = append(replies, response)
	}
	s.reply = inTurn(replies...)
	return s
}

var (
	kvInteger = lineLike(`:\d+\r\n`)
	kvNews    = strings.Repeat("extra! ", 300)
	kvMessage = []byte(resp("message", "news", kvNews))
)

func resp(words ...string) string {
	s := fmt.Sprintf("*%d\r\n", len(words))
	for _, word := range words {
		s += bulk(word)
	}
	return s
}

func bulk(s string) string { return fmt.Sprintf("$%d\r\n%s\r\n", len(s), s) }

// kvScript stores, fetches, publishes and deletes, and may end as a subscriber.
func kvScript(c *client, size int) (s script) {
	var replies []check
	do := func(reply check, words ...string) {
		s.request, replies = append(s.request, resp(words...)...), append(replies, reply)
	}
	// Each SET and DEL aborts the task that would expire the key. A rude client
	// may not get as far as DEL, so its keys expire soon.
	key, lifetime := fmt.Sprint(c.random.Uint64()), "3600000"
	if c.rude {
		lifetime = fmt.Sprint(1 + c.random.IntN(200))
	}
	for rounds := 1 + c.random.IntN(min(1+size/100, 20)); len(replies) < 3*rounds; {
		value := string(c.bytes(size / rounds))
		do(text("+OK\r\n"), "SET", key, value, "PX", lifetime)
		do(text("%s", bulk(value)), "GET", key)
		if size > 100 {
			do(kvInteger, "PUBLISH", "news", kvNews)
		} else {
			do(text("+PONG\r\n"), "PING")
		}
	}
	do(text(":1\r\n"), "DEL", key)
	if c.toss() {
		do(text("*3\r\n%s%s:1\r\n", bulk("subscribe"), bulk("news")), "SUBSCRIBE", "news")
		do(inTurn(skipNews, text("%s", resp("pong", key))), "PING", key)
		s.ending = skipNews
	}
	s.reply = inTurn(replies...)
	return s
}

// skipNews checks the messages that other clients have published meanwhile.
func skipNews(r *bufio.Reader) error {
	for {
		if next, err := r.Peek(2); err == io.EOF || err == nil && !bytes.HasPrefix(kvMessage, next) {
			return nil // the next check judges it
		} else if err != nil {
			return err
		}
		if err := exactly(kvMessage)(r); err != nil {
			return err
		}
	}
}

func chatScript(c *client, size int) script {
	var lines []string
	for part := range slices.Chunk(c.bytes(size/2+1), 200+c.random.IntN(1800)) {
		lines = append(lines, fmt.Sprintf("%x\n", part))
	}
	return chatSay(lines)
}

// chatForget pushes long lines out of the room's backlog.
func chatForget(c *client) error {
	s := chatSay(slices.Repeat([]string{"\n"}, 1024))
	return c.follow(s, true, 0)
}

var chatLine = regexp.MustCompile(`^(\* guest\d+ (joined|left)\n|guest\d+: )`)

func isControl(r rune) bool { return r != '\t' && r != '\n' && unicode.IsControl(r) }

// chatSay wants its own lines back in order, but for as many as the server says
// that it has missed. Those of other guests must be well-formed.
func chatSay(lines []string) script {
	var name, last string
	missed := 0
	hear := func(r *bufio.Reader) (err error) {
		if last, err = r.ReadString('\n'); err != nil {
			return err
		}
		if guest, ok := strings.CutPrefix(last, "* you are "); ok && name == "" {
			name = strings.TrimSpace(guest)
		} else if own, ok := strings.CutPrefix(last, name+": "); ok {
			i := slices.Index(lines, own)
			if i < 0 || i > missed {
				return fmt.Errorf("%w: %.80q is not the next line that was sent", errWrong, last)
			}
			lines, missed = lines[i+1:], missed-i
		} else if count, ok := strings.CutPrefix(last, "* you missed "); ok {
			var n int
			_, err = fmt.Sscanf(count, "%d lines\n", &n)
			missed += n
		} else if last == "* the server is stopping\n" {
			return io.ErrUnexpectedEOF
		} else if last != "* goodbye\n" && !chatLine.MatchString(last) || strings.ContainsFunc(last, isControl) {
			return fmt.Errorf("%w: %.80q", errWrong, last)
		}
		return err
	}
	until := func(done func() bool) check {
		return func(r *bufio.Reader) (err error) {
			for err == nil && !done() {
				err = hear(r)
			}
			return err
		}
	}
	return script{
		request: []byte(strings.Join(lines, "")),
		reply:   until(func() bool { return len(lines) <= missed }),
		ending:  until(func() bool { return last == "* goodbye\n" }),
	}
}

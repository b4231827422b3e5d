package main

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const (
	maxValue   = 16 << 20
	maxCommand = maxValue + 1<<20
	maxArgs    = 1 << 20
	maxInline  = 64 << 10
	maxDigits  = 10
)

var errProtocol = errors.New("protocol error")

// A parser cuts commands from a stream. It remembers how far it has come in an
// unfinished one, so its time is linear however the bytes arrive.
type parser struct {
	args [][]byte // the last command, borrowed from the stream

	pos   int
	count int      // of the array that is under way
	spans [][2]int // its elements so far; offsets, since the bytes may move
}

func (p *parser) reset() {
	clear(p.args)
	if p.args = p.args[:0]; cap(p.args) > 16 {
		p.args, p.spans = nil, nil
	}
}

// split is a bufio.SplitFunc that leaves the words of each token in p.args.
func (p *parser) split(data []byte, _ bool) (advance int, token []byte, err error) {
	if len(data) == 0 {
		return 0, nil, nil
	}
	parse := p.inline
	if data[0] == '*' {
		parse = p.array
	}
	if whole, err := parse(data); !whole {
		return 0, nil, err
	}
	advance, p.pos, p.count, p.spans = p.pos, 0, 0, p.spans[:0]
	if len(p.args) == 0 {
		return advance, nil, nil // an empty command gets no reply
	}
	return advance, data[:advance], nil
}

// array parses what client libraries send: *2\r\n$3\r\nGET\r\n$1\r\nk\r\n.
func (p *parser) array(data []byte) (whole bool, err error) {
	if p.pos == 0 {
		if null := "*-1\r\n"; strings.HasPrefix(null, string(data[:min(len(data), len(null))])) {
			if len(data) >= len(null) {
				p.pos = len(null)
			}
			return p.pos > 0, nil
		}
		if p.count, p.pos, err = header(data, '*', maxArgs); p.pos == 0 {
			return false, err
		}
	}
	for len(p.spans) < p.count {
		size, width, err := header(data[p.pos:], '$', maxValue)
		start, end := p.pos+width, p.pos+width+size
		if width == 0 || len(data) < end+2 {
			return false, err
		}
		if string(data[end:end+2]) != "\r\n" {
			return false, fmt.Errorf("%w: no CRLF after a string of %d bytes", errProtocol, size)
		}
		p.spans, p.pos = append(p.spans, [2]int{start, end}), end+2
	}
	for _, span := range p.spans {
		p.args = append(p.args, data[span[0]:span[1]])
	}
	return true, nil
}

// header parses a line such as $3\r\n. Its width is 0 until the line is whole.
func header(data []byte, kind byte, limit int64) (n, width int, err error) {
	var value int64
	for i, b := range data {
		switch {
		case i == 0 && b == kind:
		case i > 0 && i <= maxDigits && '0' <= b && b <= '9':
			if value = value*10 + int64(b-'0'); value > limit {
				return 0, 0, fmt.Errorf("%w: the limit after %q is %d", errProtocol, kind, limit)
			}
		case i > 1 && b == '\r' && i+1 == len(data):
		case i > 1 && b == '\r' && data[i+1] == '\n':
			return int(value), i + 2, nil
		default:
			return 0, 0, fmt.Errorf("%w: expected %q, a length and CRLF, got %q", errProtocol, kind, data[:i+1])
		}
	}
	return 0, 0, nil
}

// inline parses what people type: SET greeting "hello, world".
func (p *parser) inline(data []byte) (whole bool, err error) {
	end := bytes.IndexByte(data[p.pos:min(len(data), maxInline)], '\n')
	if end < 0 {
		if p.pos = len(data); p.pos >= maxInline {
			err = fmt.Errorf("%w: the limit for an inline command is %d bytes", errProtocol, maxInline)
		}
		return false, err
	}
	p.pos += end + 1
	for line := string(data[:p.pos]); ; {
		var word []byte
		if line = strings.TrimLeft(line, spaces); line == "" {
			return true, nil
		}
		if word, line, err = cutWord(line); err != nil {
			return false, err
		}
		p.args = append(p.args, word)
	}
}

const spaces = " \t\r\n"

// cutWord takes the first word off a line that ends in a newline. It quotes as
// redis-cli does: a quote may open anywhere in a word, and closes at its end.
func cutWord(line string) (word []byte, rest string, err error) {
	end := strings.IndexAny(line, spaces+`"'`)
	word, quote := []byte(line[:end]), line[end]
	if quote != '"' && quote != '\'' {
		return word, line[end:], nil
	}
	for rest = line[end+1:]; len(rest) > 1 && rest[0] != quote; {
		b, width := unescape(rest, quote)
		word, rest = append(word, b), rest[width:]
	}
	if len(rest) < 2 || !strings.Contains(spaces, rest[1:2]) {
		return nil, "", fmt.Errorf("%w: unbalanced quotes", errProtocol)
	}
	return word, rest[1:], nil
}

// unescape returns the first byte that text, of two or more, stands for.
func unescape(text string, quote byte) (b byte, width int) {
	if text[0] != '\\' || quote == '\'' && text[1] != quote {
		return text[0], 1
	}
	if text[1] == 'x' && len(text) >= 4 {
		if n, err := strconv.ParseUint(text[2:4], 16, 8); err == nil {
			return byte(n), 4
		}
	}
	if i := strings.IndexByte("nrtba", text[1]); i >= 0 {
		return "\n\r\t\b\a"[i], 2
	}
	return text[1], 2
}

package main

import "strconv"

// A reply is built up in the Redis protocol.
type reply []byte

// Status and error texts are one line, so a client's bytes go into them quoted.
func (r *reply) status(text string) { r.line("+", text) }
func (r *reply) error(text string)  { r.line("-ERR ", text) }
func (r *reply) null()              { r.line("$", "-1") }
func (r *reply) integer(n int64)    { r.number(':', n) }

func (r *reply) bulk(p []byte) {
	r.number('$', int64(len(p)))
	*r = append(append(*r, p...), "\r\n"...)
}

// push starts an array of n elements for a subscriber, with the first of them.
func (r *reply) push(kind string, n int64) {
	r.number('*', n)
	r.bulk([]byte(kind))
}

func (r *reply) line(prefix, text string) {
	*r = append(append(append(*r, prefix...), text...), "\r\n"...)
}

func (r *reply) number(prefix byte, n int64) {
	*r = append(strconv.AppendInt(append(*r, prefix), n, 10), "\r\n"...)
}

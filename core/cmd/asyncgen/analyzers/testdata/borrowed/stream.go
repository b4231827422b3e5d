package borrowed

import (
	"bytes"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/stream"
)

func use[T any](...T) {}

func headerThenBody(co *core.Co, s *stream.Stream) {
	header, _ := core.Await(co, s.ReadExactly(2).Borrow())
	body, _ := core.Await(co, s.ReadExactly(int(header[1])).Borrow())
	use(header[0]) // want `header holds bytes that were borrowed from s only until line 15`
	use(body)
	use(len(header), cap(header))
	use(header == nil)
}

func owned(co *core.Co, s *stream.Stream) {
	line, _ := core.Await(co, s.ReadLine())
	core.Do(co, s.ReadLine().Borrow())
	use(line)
}

func echo(co *core.Co, s, other *stream.Stream) error {
	var line []byte
	for {
		var err error
		if line, err = core.Await(co, s.ReadLine().Borrow()); err != nil {
			return err
		}
		next := s.ReadLine()
		core.Do(co, core.Sleep(1))
		core.Do(co, other.ReadLine())
		core.Do(co, s.WriteAll(line))
		core.Cancel(next)
	}
}

func copies(co *core.Co, s *stream.Stream) {
	line, err := core.Await(co, s.ReadLine().Borrow())
	text, clone, appended, first, upper := string(line), bytes.Clone(line), append([]byte(nil), line...), line[0], bytes.ToUpper(line)
	_, _, found := bytes.Cut(line, nil)
	line = bytes.Clone(line)
	core.Do(co, s.ReadLine())
	use[any](text, clone, appended, first, upper, found, line, err)
}

type request struct {
	key  []byte
	size int
}

func parts(co *core.Co, s *stream.Stream) {
	line, _ := core.Await(co, s.ReadLine().Borrow())
	var verb = line[:3]
	_, value, _ := bytes.Cut(line, []byte(":"))
	word := bytes.Fields(bytes.TrimSpace(line))[0]
	r := request{key: line[4:]}
	var later request
	later.key = line
	core.Do(co, s.Peek(1))
	use(verb)      // want `verb holds bytes`
	use(value)     // want `value holds bytes`
	use(word)      // want `word holds bytes`
	use(r)         // want `r holds bytes`
	use(later.key) // want `later.key holds bytes`
	use(r.size, later.size)
}

func collects(co *core.Co, s *stream.Stream) ([][]byte, map[string][]byte) {
	var lines [][]byte
	headers := map[string][]byte{}
	for range 3 {
		line, _ := core.Await(co, s.ReadLine().Borrow())
		lines = append(lines, line) // want `lines holds bytes`
		headers[string(line)] = line
	}
	return nil, headers // want `headers holds bytes`
}

func reusesAList(co *core.Co, s *stream.Stream) {
	var args [][]byte
	options := map[int][]byte{}
	for {
		line, _ := core.Await(co, s.ReadLine().Borrow())
		clear(options)
		options[0] = line
		use(options)
		args = args[:0]
		for _, word := range bytes.Fields(line) {
			args = append(args, word)
		}
		use(args)
	}
}

func readsPerWord(co *core.Co, s *stream.Stream) {
	line, _ := core.Await(co, s.ReadLine().Borrow())
	words := bytes.Fields(bytes.Clone(line))
	for _, word := range bytes.Fields(line) { // want `bytes.Fields\(line\) holds bytes`
		use(word)
		core.Do(co, s.ReadLine())
	}
	for _, word := range words {
		core.Do(co, s.ReadLine())
		use(word)
	}
}

func previous(co *core.Co, s *stream.Stream) {
	var last []byte
	for {
		line, _ := core.Await(co, s.ReadLine().Borrow())
		use(bytes.Equal(line, last)) // want `last holds bytes`
		last = line
	}
}

func oneFromEach(co *core.Co, all []*stream.Stream) (lines [][]byte) {
	for _, s := range all {
		line, _ := core.Await(co, s.ReadLine().Borrow())
		lines = append(lines, line)
	}
	for i := range all {
		line, _ := core.Await(co, all[i].ReadLine().Borrow())
		lines = append(lines, line)
	}
	return lines
}

func onAnotherPath(co *core.Co, s *stream.Stream) {
	line, _ := core.Await(co, s.ReadLine().Borrow())
	if len(line) == 0 {
		core.Do(co, s.ReadLine())
		return
	}
	defer s.Close()
	use(line)
	s.Discard(1)
	use(line) // want `line holds bytes`
}

func wrapped(co *core.Co, s *stream.Stream, outbox core.Future[[]byte]) {
	line, _ := core.Await(co, future.Timeout(1, s.ReadLine().Borrow()))
	var sel future.Selector
	won, _ := core.Await(co, future.Select2(&sel, outbox, s.ReadLine().Borrow()))
	use(line) // want `line holds bytes`
	use(won.Second)
	core.Do(co, s.Read(nil))
	use(won.Arm)
	use(won.First)
	use(won.Second) // want `won.Second holds bytes`
}

type client struct {
	in   *stream.Stream
	name []byte
}

func (c *client) skip(co *core.Co) error { return skipLine(co, 0, c.in) }

func (c *client) reply(co *core.Co) error { return core.Do(co, c.in.WriteAll(nil)) }

func skipLine(co *core.Co, n int, s *stream.Stream) error {
	if n > 0 {
		return skipLine(co, n-1, s)
	}
	return core.Do(co, s.ReadLine())
}

func throughHelpers(co *core.Co, c, other *client) {
	c.name, _ = core.Await(co, c.in.ReadLine().Borrow())
	c.reply(co)
	other.skip(co)
	use(c.name)
	c.skip(co)
	c.reply(co)
	use(c.name) // want `c.name holds bytes that were borrowed from c.in`
}

func (c *client) Poll(cx *core.Context) (byte, error) {
	header, _ := c.in.Peek(2).Borrow().Poll(cx)
	if _, err := c.in.ReadExactly(int(header[0])).Poll(cx); err != nil {
		return 0, err
	}
	return header[1], nil // want `header holds bytes`
}

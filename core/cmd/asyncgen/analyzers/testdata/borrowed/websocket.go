package borrowed

import (
	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/websocket"
)

func echoMessages(co *core.Co, c *websocket.Conn) error {
	for {
		m, err := core.Await(co, c.Read().Borrow())
		if err != nil {
			return err
		}
		core.Do(co, c.Write(m))
	}
}

func topicThenPayload(co *core.Co, c *websocket.Conn) {
	kept, _ := core.Await(co, c.Read())
	topic, _ := core.Await(co, c.Read().Borrow())
	data, name := topic.Data, string(topic.Data)
	core.Do(co, c.Read())
	use[any](kept, topic.Type, len(topic.Data), name)
	use(topic.Data)             // want `topic.Data holds bytes that were borrowed from c`
	use(data)                   // want `data holds bytes`
	core.Do(co, c.Write(topic)) // want `topic holds bytes`
}

// Reactor accepts one connection and prints up to three reads from it. Try it
// with nc.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/future"
	"github.com/rouse-rt/rouse/core/netio"
	"github.com/rouse-rt/rouse/examples/internal/app"
)

func serve(co *core.Co, ln *netio.Listener) error {
	c, err := core.Await(co, ln.Accept())
	if err != nil {
		return err
	}
	defer c.Close()

	buf := make([]byte, 1024)
	for i := 1; i <= 3; i++ {
		n, err := core.Await(co, c.Read(buf))
		if err == io.EOF || errors.Is(err, syscall.ECONNRESET) {
			fmt.Println("the peer closed the connection")
			return nil
		}
		if err != nil {
			return err
		}
		fmt.Printf("request %d: %s\n", i, printable(buf[:n]))
	}
	return nil
}

// printable quotes text that could move the cursor or forge a line.
func printable(p []byte) string {
	text := string(bytes.TrimSpace(p))
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}

func main() {
	app.Main(func(ctx context.Context, a app.App) error {
		ex, err := a.NewExecutor()
		if err != nil {
			return err
		}
		defer ex.Close()
		ln, err := a.Listen()
		if err != nil {
			return err
		}
		defer ln.Close()
		_, err = future.BlockOn(ctx, ex, core.AsyncVoid(func(co *core.Co) error { return serve(co, ln) }))
		return err
	})
}

//go:build soak && unix

package app

import (
	"flag"

	"github.com/rouse-rt/rouse/examples/internal/soak/probe"
)

func init() {
	flag.BoolFunc("probe", "answer the soak test on standard input", func(string) error {
		go probe.Serve()
		return nil
	})
}

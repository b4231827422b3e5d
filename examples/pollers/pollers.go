// Package pollers is the one list of poller modules. The examples, the demo, the
// soak test, the conformance tests and the benchmarks all range over it.
package pollers

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/rouse-rt/rouse/core"
	gnetpoller "github.com/rouse-rt/rouse/poller-gnet"
	netpollpoller "github.com/rouse-rt/rouse/poller-netpoll"
	syscallpoller "github.com/rouse-rt/rouse/poller-syscall"
)

// A Poller is a poller module, by the name that -poller takes.
type Poller struct {
	Name string
	New  func() (core.Poller, error)
}

// All lists the pollers. The first is the default.
var All = forThisSystem([]Poller{
	{"syscall", syscallpoller.New},
	{"netpoll", netpollpoller.New},
	{"gnet", gnetpoller.New},
})

// forThisSystem leaves out those that cannot run.
func forThisSystem(all []Poller) []Poller {
	switch runtime.GOOS {
	case "windows":
		return all[:1]
	case "freebsd":
		return slices.DeleteFunc(all, func(p Poller) bool { return p.Name == "netpoll" })
	}
	return all
}

// Names lists the pollers for a message.
func Names() string {
	var names []string
	for _, p := range All {
		names = append(names, p.Name)
	}
	return strings.Join(names, ", ")
}

// String returns the name. With Set it makes a Poller a flag.Value.
func (p *Poller) String() string { return p.Name }

// Set chooses a poller by name.
func (p *Poller) Set(name string) error {
	for _, known := range All {
		if strings.EqualFold(known.Name, name) {
			*p = known
			return nil
		}
	}
	return fmt.Errorf("choose one of %s", Names())
}

//go:build unix

package web

import (
	"context"
	"errors"
	"flag"
	"log"
	"net"
	"os"
	"syscall"

	"github.com/cloudflare/tableflip"
	"github.com/coreos/go-systemd/v22/activation"

	"github.com/rouse-rt/rouse/core/netio"
)

var pidFile = flag.String("pidfile", "", "`file` for the id of the process that serves, which SIGUSR2 replaces")

// listen returns the listener of this process's predecessor or of systemd, or else
// a new one. SIGUSR2 starts a successor with it, and the context then ends.
func listen(ctx context.Context, addr string) (context.Context, *netio.Listener, error) {
	upgrader, err := tableflip.New(tableflip.Options{PIDFile: *pidFile})
	if err != nil {
		return nil, nil, err
	}
	ln, err := open(upgrader, addr)
	if err != nil {
		return nil, nil, err
	}
	file, err := ln.File()
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()

	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, upgrader.Stop) // which closes its copy of the listener
	go func() {
		<-upgrader.Exit()
		cancel()
	}()
	onSignal(ctx, syscall.SIGUSR2, func() {
		if err := upgrader.Upgrade(); err != nil {
			log.Print("not restarting: ", err)
		}
	})
	return ctx, ln, errors.Join(upgrader.AddFile("listener", file), upgrader.Ready())
}

func open(upgrader *tableflip.Upgrader, addr string) (*netio.Listener, error) {
	inherited, err := upgrader.File("listener")
	if err != nil {
		return nil, err
	}
	if inherited != nil {
		return adopt(inherited)
	}
	if activated := activation.Files(true); len(activated) > 0 {
		return adopt(activated[0])
	}
	return netio.Listen("tcp", addr)
}

func adopt(file *os.File) (*netio.Listener, error) {
	defer file.Close()
	ln, err := net.FileListener(file)
	if err != nil {
		return nil, err
	}
	return netio.AdoptListener(ln)
}

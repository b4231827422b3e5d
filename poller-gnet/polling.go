//go:build (darwin || dragonfly || freebsd || linux) && !poll_opt

package gnetpoller

func (p *poller) polling() error { return p.loop.Polling(p.report) }

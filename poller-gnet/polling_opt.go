//go:build (darwin || dragonfly || freebsd || linux) && poll_opt

package gnetpoller

// Under poll_opt the loop finds report in each descriptor's attachment.
func (p *poller) polling() error { return p.loop.Polling() }

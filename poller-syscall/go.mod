module github.com/rouse-rt/rouse/poller-syscall

go 1.26.0

require (
	github.com/rouse-rt/rouse/core v0.0.0-00010101000000-000000000000
	golang.org/x/sys v0.50.0
)

replace github.com/rouse-rt/rouse/core => ../core

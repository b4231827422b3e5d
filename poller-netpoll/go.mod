module github.com/rouse-rt/rouse/poller-netpoll

go 1.26.0

require (
	github.com/cloudwego/netpoll v0.7.2
	github.com/rouse-rt/rouse/core v0.0.0-00010101000000-000000000000
	github.com/rouse-rt/rouse/poller-syscall v0.0.0-00010101000000-000000000000
	github.com/stretchr/testify v1.12.1
)

require (
	github.com/bytedance/gopkg v0.1.1 // indirect
	github.com/cloudwego/gopkg v0.1.4 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
	golang.org/x/sys v0.50.0 // indirect
)

replace (
	github.com/rouse-rt/rouse/core => ../core
	github.com/rouse-rt/rouse/poller-syscall => ../poller-syscall
)

module github.com/rouse-rt/rouse/examples

go 1.26.0

require (
	github.com/cloudflare/tableflip v1.2.3
	github.com/coder/websocket v1.8.15
	github.com/coreos/go-systemd/v22 v22.7.0
	github.com/gobwas/ws v1.5.0
	github.com/gorilla/websocket v1.5.3
	github.com/pires/go-proxyproto v0.15.0
	github.com/prometheus/client_golang v1.25.0
	github.com/redis/go-redis/v9 v9.24.1
	github.com/rouse-rt/rouse/core v0.0.0-00010101000000-000000000000
	github.com/rouse-rt/rouse/core/websocket v0.0.0-00010101000000-000000000000
	github.com/rouse-rt/rouse/poller-gnet v0.0.0-00010101000000-000000000000
	github.com/rouse-rt/rouse/poller-netpoll v0.0.0-00010101000000-000000000000
	github.com/rouse-rt/rouse/poller-syscall v0.0.0-00010101000000-000000000000
	github.com/stretchr/testify v1.12.1
	golang.org/x/mod v0.42.0
	golang.org/x/net v0.61.0
	golang.org/x/sync v0.24.0
)

require golang.org/x/tools v0.52.0 // indirect

require (
	github.com/beorn7/perks v1.0.1 // indirect
	github.com/bytedance/gopkg v0.1.1 // indirect
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/cloudwego/gopkg v0.1.4 // indirect
	github.com/cloudwego/netpoll v0.7.2 // indirect
	github.com/gobwas/httphead v0.1.0 // indirect
	github.com/klauspost/compress v1.20.5 // indirect
	github.com/munnerz/goautoneg v0.0.0-20191010083416-a7dc8b61c822 // indirect
	github.com/panjf2000/gnet/v2 v2.9.7 // indirect
	github.com/prometheus/client_model v0.6.3 // indirect
	github.com/prometheus/common v0.72.0 // indirect
	github.com/prometheus/procfs v0.22.0 // indirect
	github.com/rouse-rt/rouse/core/cmd/asyncgen v0.0.0-00010101000000-000000000000 // indirect
	go.uber.org/atomic v1.12.0 // indirect
	go.uber.org/multierr v1.11.0 // indirect
	go.uber.org/zap v1.27.0 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
	golang.org/x/sys v0.50.0 // indirect
	google.golang.org/protobuf v1.36.12 // indirect
	gopkg.in/natefinch/lumberjack.v2 v2.2.1 // indirect
)

replace (
	github.com/rouse-rt/rouse/core => ../core
	github.com/rouse-rt/rouse/core/websocket => ../core/websocket
	github.com/rouse-rt/rouse/poller-gnet => ../poller-gnet
	github.com/rouse-rt/rouse/poller-netpoll => ../poller-netpoll
	github.com/rouse-rt/rouse/poller-syscall => ../poller-syscall
)

replace github.com/rouse-rt/rouse/core/cmd/asyncgen => ../core/cmd/asyncgen

tool github.com/rouse-rt/rouse/core/cmd/asyncgen

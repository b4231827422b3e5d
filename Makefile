# "work" is Go's pattern for every package of every module in go.work.

LINT_VERSION := v2.15.0
LINT         := $(CURDIR)/.bin/golangci-lint-$(LINT_VERSION)
MODULES      := $(shell go list -m -f '{{.Dir}}')
PLATFORMS    := darwin/arm64 freebsd/amd64 netbsd/amd64 openbsd/amd64 linux/arm64 linux/386 windows/amd64
ASYNCGEN     := github.com/rouse-rt/rouse/core/cmd/asyncgen

# With poll_opt, gnet loads a pointer from an unaligned address, which -race rejects.
POLL_OPT := -tags poll_opt -gcflags=github.com/panjf2000/gnet/v2/pkg/netpoll=-d=checkptr=0

# What is tested on Windows. poller-syscall's tests are pollertest's checks.
WINDOWS_TESTS := ./core/netio ./core/stream ./core/server ./core/nethttp ./core/pubsub ./core/websocket \
	./poller-syscall ./examples/internal/wstest

SOAK_TIME ?= 10m

.PHONY: demo test test-proxies test-windows test-go1.27 lint cross generate generate-check tidy-check install-check bench micro soak wakes

demo:
	cd examples && go run ./internal/demo

# The race detector allocates, so the tests that count allocations run without it.
test:
	go test -race work
	go test -race $(POLL_OPT) ./poller-gnet/...
	go test -run '^TestAlloc' work

# Go's test cache does not know the proxies' versions.
test-proxies:
	go vet -tags proxies ./examples/gateway
	go test -race -tags proxies -run '^TestProxy' -count 1 -timeout 5m ./examples/gateway

test-windows:
	.ci/wine/run go test -skip "$$(grep '^^' .ci/wine/skip | paste -sd '|')" $(WINDOWS_TESTS)

test-go1.27:
	GOTOOLCHAIN=go1.27.3 go test ./core ./core/future ./core/tasksync ./core/cmd/asyncgen/... \
		./core/stream ./core/internal/tlsrecord ./core/nethttp

lint: $(LINT)
	$(LINT) run $(addsuffix /...,$(MODULES))

$(LINT):
	GOWORK=off GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	mv $(@D)/golangci-lint $@

cross:
	for p in $(PLATFORMS); do echo "vet $$p"; GOOS=$${p%/*} GOARCH=$${p#*/} go vet work || exit 1; done
	GOOS=darwin go vet -tags poll_opt ./poller-gnet/...
	GOOS=js GOARCH=wasm go vet ./core ./core/future ./core/tasksync

generate:
	go generate work

generate-check:
	go run $(ASYNCGEN) -check work

tidy-check:
	for m in $(MODULES); do (cd $$m && GOWORK=off go mod tidy -diff) || exit 1; done

install-check:
	cd examples && go run ./internal/installcheck

bench:
	cd benchmarks && go run . $(BENCH_FLAGS)

micro:
	go test ./benchmarks/micro -run '^$$' -bench . $(BENCH_FLAGS)

soak:
	cd examples && go run ./internal/soak -time $(SOAK_TIME) $(SOAK_FLAGS)

# A million wakes at the edge of sleep, on every poller. `make test` does poller-syscall.
wakes:
	go test -tags soak -run Soak work

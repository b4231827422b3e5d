name: test
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache-dependency-path: "**/go.sum"
      - run: make test
  proxies:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache-dependency-path: "**/go.sum"
      - run: sudo apt-get update && sudo apt-get install -y --no-install-recommends nginx haproxy
      - run: make test-proxies
  windows:
    runs-on: windows-latest
    timeout-minutes: 45
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache-dependency-path: "**/go.sum"
      - run: go vet work
      # The examples' own tests stop their servers with SIGTERM, which Windows cannot send.
      - run: >-
          go test ./core ./core/future ./core/tasksync ./core/netio ./core/stream ./core/server ./core/nethttp
          ./core/pubsub ./core/websocket ./poller-syscall ./examples/internal/wstest

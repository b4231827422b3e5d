version: "2"
run:
  allow-parallel-runners: true
  build-tags: [proxies]
linters:
  default: none
  enable: [errcheck, govet, ineffassign, misspell, revive, staticcheck, unconvert, unused]
  settings:
    errcheck:
      exclude-functions:
        - (io.Closer).Close
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: error-strings
        - name: indent-error-flow
        - name: receiver-naming
  exclusions:
    rules:
      # A deferred Close has nobody to tell.
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(.*\)'
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0

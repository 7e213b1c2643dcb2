version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - misspell
    - nilerr
    - revive
    - unconvert
  settings:
    errcheck:
      exclude-functions:
        # Closing what was only read, and printing to a terminal or a buffer, leave nothing to do on failure.
        - (io.Closer).Close
        - (io/fs.File).Close
        - (*os.File).Close
        - (*os.Root).Close
        - (*github.com/guardrail/guardrail/host.Host).Close
        - (github.com/tetratelabs/wazero/api.Closer).Close
        - os.RemoveAll
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    misspell:
      # Tests type the first two on purpose, and the last is a program.
      ignore-rules: [gaurd, ouput, mosquitto]
    staticcheck:
      # ST1005 would forbid ending an error with: did you mean "x"?
      checks: [all, -ST1005]
  exclusions:
    rules:
      # The linter does not know that go:wasmexport makes a function used.
      - path: _wasip1\.go$
        linters: [unused]
formatters:
  enable:
    - gofmt

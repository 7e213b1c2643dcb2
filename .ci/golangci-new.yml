# Rules for code that is new or rewritten since the commit below. Older code is left as it is.
version: "2"
run:
  tests: false
  relative-path-mode: gomod
issues:
  new-from-rev: 078b435
linters:
  default: none
  enable:
    - gocognit
  settings:
    gocognit:
      min-complexity: 20

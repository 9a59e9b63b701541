version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - rowserrcheck
    - testifylint
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    misspell:
      mode: restricted # comments only
    testifylint:
      # Tests compare JSON byte for byte where checksums cover it, and keep large texts out of their messages.
      disable: [contains, encoded-compare, float-compare, require-error]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

version: "2"
linters:
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    gocritic:
      disabled-checks: [appendAssign]
    misspell:
      ignore-rules: [exemple] # French, in a word list
    revive:
      enable-default-rules: true
      rules:
        - name: error-strings
          disabled: true # an error may end in a question: did you mean …?
    staticcheck:
      checks: [all, -ST1005]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/tenon/tenon]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0

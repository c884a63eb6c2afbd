version: "2"
linters:
  enable: [copyloopvar, errorlint, gocritic, intrange, misspell, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    gocritic:
      disabled-checks: [appendAssign] # buffers are reused on purpose
    staticcheck:
      checks: [all, -QF1005]
    misspell:
      mode: restricted
  exclusions:
    rules:
      - path: kernel/generate/ # avo is meant to be read as assembly
        text: dot.imports
formatters:
  enable: [gofmt]

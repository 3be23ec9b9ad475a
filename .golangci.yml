version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nolintlint, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]

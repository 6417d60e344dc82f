version: "2"
linters:
  default: standard
  enable: [errorlint, exhaustive, gocognit, gocritic, misspell, revive, unconvert, unparam]
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 30
    errcheck:
      exclude-functions: ["(*os.File).Close", "(*net.conn).Close", "(*debug/elf.File).Close"]
formatters:
  enable: [gofmt]

version: "2"

run:
  tests: true
  build-tags: [soak, fuzzapi]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - lll
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
  exclusions:
    presets:
      - std-error-handling
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true

    lll:
      line-length: 120
      tab-width: 4

    # One rule for each layer in docs/architecture.md. It lists the packages of Atajo that the layer may import.
    # A name is a prefix. Tests may import any layer.
    depguard:
      rules:
        lib:
          files: ["**/internal/lib/**", "!$test"]
          list-mode: lax
          allow: [atajo/internal/lib/, atajo/internal/core/errs]
          deny: &others
            - { pkg: atajo/, desc: "this layer may not import that one; see docs/architecture.md" }
        core:
          files: ["**/internal/core/**", "!$test"]
          list-mode: lax
          allow: [atajo/internal/core/, atajo/internal/lib/cowmap]
          deny: *others
        storage:
          files: ["**/internal/storage/**", "!$test"]
          list-mode: lax
          allow: [atajo/internal/core/, atajo/internal/lib/]
          deny: *others
        resolve-and-clicks:
          files: ["**/internal/{resolve,clicks}/**", "!$test"]
          list-mode: lax
          allow:
            - atajo/internal/core/
            - atajo/internal/lib/
            - atajo/internal/storage/clickhouse
            - atajo/internal/storage/spool
            - atajo/internal/storage/sqldb
          deny: *others
        service:
          files: ["**/internal/service/**", "!$test"]
          list-mode: lax
          allow:
            - atajo/internal/clicks/eventlog
            - atajo/internal/core/
            - atajo/internal/lib/
            - atajo/internal/resolve
            - atajo/internal/service
            - atajo/internal/storage/sqldb
          deny: *others
        http:
          files: ["**/internal/http/**", "!$test"]
          list-mode: lax
          allow:
            - atajo/internal/clicks/
            - atajo/internal/core/
            - atajo/internal/http/
            - atajo/internal/lib/
            - atajo/internal/resolve
            - atajo/internal/service
            - atajo/internal/storage/sqldb
          deny: *others
        start-up:
          files: ["**/internal/{app,cli}/**", "**/cmd/**", "!$test"]
          deny:
            - { pkg: atajo/internal/testutil, desc: only tests and the benchmark use testutil }

        sql-only-in-sqldb:
          files: ["**/{cmd,internal}/**", "!**/internal/{storage/sqldb,testutil}/**", "!$test"]
          deny:
            - { pkg: database/sql, desc: &sql all SQL lives in storage/sqldb }
            - { pkg: modernc.org/sqlite, desc: *sql }
            - { pkg: github.com/jackc/pgx, desc: *sql }
            - { pkg: github.com/pressly/goose, desc: *sql }

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [atajo/]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

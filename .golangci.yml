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

    # The layers. A package imports only from the rows below its own, or one
    # way within its row. Tests may import any layer.
    #
    #   start-up      cli -> app
    #   doors         redirect, api, dashboard, shlink, yourls -> door
    #   work          transfer -> manage -> resolve, track, stats
    #   outside       store, redis, kafka, spool, geoip
    #   plain values  link, code, click, visitor, auth, ratelimit, pace, page, sheet
    #
    # A file obeys every rule that matches it. "pkg" is a prefix unless it ends in $.
    depguard:
      rules:
        cli-is-the-top:
          files: ["**/internal/**", "!**/internal/cli/**", "!$test"]
          deny:
            - { pkg: atajo/internal/cli$, desc: only cmd imports cli }
        only-cli-starts-app:
          files: ["**/internal/**", "!**/internal/{cli,app}/**", "!$test"]
          deny:
            - { pkg: atajo/internal/app$, desc: only cli imports app }
        only-start-up-opens-doors:
          files: ["**/internal/**", "!**/internal/{cli,app}/**", "!$test"]
          deny:
            - { pkg: atajo/internal/redirect$, desc: &door only cli and app import a door }
            - { pkg: atajo/internal/api$, desc: *door }
            - { pkg: atajo/internal/dashboard$, desc: *door }
            - { pkg: atajo/internal/shlink$, desc: *door }
            - { pkg: atajo/internal/yourls$, desc: *door }
        work-is-used-from-above:
          files: ["**/internal/**", "!**/internal/{cli,app,redirect,api,dashboard,shlink,yourls}/**", "!$test"]
          deny:
            - { pkg: atajo/internal/transfer$, desc: &work only start-up and the doors import this package }
            - { pkg: atajo/internal/track$, desc: *work }
            - { pkg: atajo/internal/stats$, desc: *work }
            - { pkg: atajo/internal/door$, desc: *work }
        transfer-to-manage:
          files: ["**/internal/**", "!**/internal/{cli,app,redirect,api,dashboard,shlink,yourls,door,transfer}/**", "!$test"]
          deny:
            - { pkg: atajo/internal/manage$, desc: "only start-up, the doors and transfer import manage" }
        manage-to-resolve:
          files: ["**/internal/**", "!**/internal/{cli,app,redirect,api,dashboard,shlink,yourls,manage}/**", "!$test"]
          deny:
            - { pkg: atajo/internal/resolve$, desc: "only start-up, the doors and manage import resolve" }
        outside-is-used-from-above:
          files: ["**/internal/{store,redis,kafka,spool,geoip,link,code,click,visitor,auth,ratelimit,pace,page,sheet}/**", "!$test"]
          deny:
            - { pkg: atajo/internal/store$, desc: &outside only the rows above import this package }
            - { pkg: atajo/internal/spool$, desc: *outside }
            - { pkg: atajo/internal/geoip$, desc: *outside }
        only-app-wires-optional-parts:
          files: ["**/{cmd,internal}/**", "!**/internal/app/**", "!$test"]
          deny:
            - { pkg: atajo/internal/redis$, desc: &optional "declare an interface, and let app wire it" }
            - { pkg: atajo/internal/kafka$, desc: *optional }
        only-store-speaks-sql:
          files: ["**/{cmd,internal}/**", "!**/internal/store/**", "!$test"]
          deny:
            - { pkg: database/sql, desc: &sql all SQL lives in store }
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

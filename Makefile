# Each target gets the tools that it lacks: see scripts/need.sh.

.PHONY: help build check test lint vuln bench cluster soak fuzz dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-7s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build ./atajo
	CGO_ENABLED=0 go build -trimpath -o atajo ./cmd/atajo

check: ## Lint, then run the quick tests, which need no server
	@scripts/check

test: ## Lint, then run every test under the race detector
	@scripts/test

lint: ## Run golangci-lint and shellcheck
	@scripts/lint

vuln: ## Look for known vulnerabilities in the dependencies (needs the internet)
	@scripts/vuln

bench: ## Measure Atajo beside nginx, in about 40 minutes (ARGS=-h lists the flags)
	@scripts/bench $(ARGS)

cluster: ## Run two nodes on throw-away PostgreSQL, Redis and Kafka, until Ctrl-C
	@scripts/cluster $(ARGS)

soak: ## Kill and hang the parts of a cluster for 10 minutes (ARGS='-soak.length=2m -soak.seed=7')
	@scripts/services with go test -tags soak -count 1 -timeout 0 -v -run TestSoak ./e2e $(ARGS)

fuzz: ## Run each fuzz target for 10 seconds (TIME=1m), then schemathesis on the API
	@scripts/fuzz $(TIME)
	@scripts/fuzz-api $(ARGS)

dist: ## Build release archives in dist/ (PLATFORMS='linux/amd64 darwin/arm64')
	@scripts/dist $(PLATFORMS)

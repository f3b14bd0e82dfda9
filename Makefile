# Each target gets the tools that it lacks: see scripts/need.sh.

.PHONY: help build test lint bench cluster

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-7s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build ./atajo
	CGO_ENABLED=0 go build -trimpath -o atajo ./cmd/atajo

test: lint ## Lint, then run every test under the race detector
	@scripts/test

lint: ## Run golangci-lint and shellcheck
	@scripts/lint

bench: ## Measure Atajo beside nginx, in about 3 minutes (ARGS=-h lists the flags)
	@scripts/bench $(ARGS)

cluster: ## Run two nodes on throw-away PostgreSQL, Redis and Kafka, until Ctrl-C
	@scripts/cluster $(ARGS)

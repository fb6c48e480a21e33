export GOTOOLCHAIN := $(shell scripts/toolchain.sh)

# What `make dist` packages. contrib/go.mod must require the core at VERSION.
VERSION := v0.1.0
PUBLISHED := . $(patsubst %/go.mod,%,$(wildcard contrib/go.mod))

MODULES := $(sort $(patsubst %/go.mod,%,$(shell find . -name go.mod -not -path '*/testdata/*' -not -path '*/.*')))
# Building the others' dependencies a second time takes minutes. For all: make test RACE_MODULES=%
RACE_MODULES := . ./contrib ./examples/workers
PLATFORMS := windows/amd64 darwin/arm64 linux/arm64 linux/386 js/wasm

LINT_VERSION := v2.15.0
LINT := bin/golangci-lint-$(LINT_VERSION)/golangci-lint

# $(call each,MODULES,COMMAND) runs the command in every module, and then fails if it failed in any.
each = @status=0; for module in $(1); do echo "== $@: $$module"; (cd $$module && $(2)) || status=1; done; exit $$status

# Two modules at a time, because the tests of brokers and servers mostly wait.
.PHONY: test
test:
	@$(MAKE) --no-print-directory -j2 -k $(MODULES:%=test-in/%) test-without-race

test-in/%:
	go test -C $* $(if $(filter $(RACE_MODULES),$*),-race) ./...

# The race detector allocates, and has no room for these depths and sizes.
.PHONY: test-without-race
test-without-race:
	go test -run 'Allocations|TestRecursion' ./flux ./mono
	go test -run TestStress ./internal/registry
	go test -short -run KeepNoMemory ./internal/registry

# The memory test at full size, and then random pipelines for SECONDS.
.PHONY: soak
soak:
	go test -run KeepNoMemory ./internal/registry
	scripts/soak.sh $(or $(SECONDS),600)

.PHONY: test-postgres
test-postgres:
	examples/orders/test-postgres.sh
	scripts/with-postgres.sh go test -C connect/interop -count=1 -run Postgres

# Needs chromium on the PATH.
.PHONY: test-browser
test-browser:
	go test -tags browser -run Browser ./inspect

# The linter starts with an empty cache. What it has cached about a type with generic methods comes
# back attached to the wrong methods, and staticcheck then crashes.
.PHONY: lint
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache
lint: $(LINT)
	rm -rf "$$GOLANGCI_LINT_CACHE"
	$(call each,$(MODULES),go vet -tags browser ./... && "$(CURDIR)/$(LINT)" run --build-tags browser ./...)

# Built here, because it can parse generic methods only if Go 1.27 or later compiled it.
$(LINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

.PHONY: demo
demo:
	go build -o bin/ ./examples/checksums
	bin/checksums "$$(go env GOROOT)/src/" > bin/checksums.txt
	@head -n 5 bin/checksums.txt
	@echo "All $$(wc -l < bin/checksums.txt) lines are in bin/checksums.txt."

# For the flags: make bench ARGS=-h
.PHONY: bench
bench:
	go build -C bench -o ../bin/ .
	bin/bench $(ARGS)

.PHONY: tck-jvm
tck-jvm:
	tck/jvm/run.sh

.PHONY: dist
dist:
	scripts/dist.sh $(VERSION) $(PUBLISHED)

.PHONY: test-install
test-install: dist
	scripts/test-install.sh $(VERSION) $(PUBLISHED)

# The tests on 386 need a Linux host on x86.
.PHONY: cross $(PLATFORMS)
cross: $(PLATFORMS)
	$(call each,$(PUBLISHED),GOARCH=386 go test ./...)

$(PLATFORMS):
	$(call each,$(PUBLISHED),GOOS=$(@D) GOARCH=$(@F) go build ./...)

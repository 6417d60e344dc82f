PREFIX ?= /usr/local
GO ?= go
WARNINGS := -Wall -Wextra -Werror
# Fetched and built by `go run`, outside the module's own dependencies.
GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

AGENT_SOURCES := $(wildcard opencl/agent/c/*.c) build/agent/wrappers.c
AGENT_FLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Iopencl/agent/c -Ibuild/agent $(WARNINGS)
AGENT_LINK := -O2 -shared -fPIC -fvisibility=hidden -fno-plt -Wl,-z,now,-z,nodelete,--no-undefined -pthread -ldl
AGENTS := opencl/agent/built/agent64.so
# The 32-bit agent is built wherever the compiler can (Debian's gcc-multilib).
ifeq ($(shell echo 'int main(void){return errno;}' | $(CC) -m32 -include errno.h -x c -o /dev/null - 2>/dev/null && echo yes),yes)
AGENTS += opencl/agent/built/agent32.so
endif

SAMPLES := $(notdir $(patsubst %/,%,$(dir $(wildcard assets/samples/*/*.clscope))))
SAMPLE_PROGRAMS := $(foreach name,$(SAMPLES),assets/samples/$(name)/build/$(name))
EDITOR_CLIENT := tests/editor/node_modules/.package-lock.json
EMBEDDED := $(AGENTS) $(SAMPLE_PROGRAMS)

.PHONY: build cli run test lint bench conformance install install-cli dist embedded clean

build: cli
	@scripts/setup window
	$(GO) build -o bin/clscope-gui ./cmd/clscope-gui

cli:
	@scripts/setup build
	@$(MAKE) --no-print-directory embedded
	$(GO) build -tags netgo -ldflags "-extldflags '-no-pie $$(cat build/glibc64/flags)'" -o bin/clscope ./cmd/clscope

run:
	@scripts/setup build device $(if $(DISPLAY),window)
ifdef DISPLAY
	@$(MAKE) --no-print-directory build
	bin/clscope-gui "$$(bin/clscope sample pipeline)"
else
	@$(MAKE) --no-print-directory cli
	@echo "There is no display, so the sample is profiled on the command line."
	project="$$(bin/clscope sample pipeline)" && session="$${project%.clscope}.sessions/$$(date +%F_%H-%M-%S)" && \
		bin/clscope profile --quiet -o "$$session" "$$project" && bin/clscope report "$$session"
endif

test:
	@scripts/setup build device window dist test
	@$(MAKE) --no-print-directory build lint
	$(GO) test -count=1 -p 1 ./...

lint: embedded $(EDITOR_CLIENT)
	$(GO) vet ./...
	$(GO) run $(GOLANGCI_LINT) run
	clang-tidy --quiet $(wildcard opencl/agent/c/*.c) -- -fno-caret-diagnostics $(AGENT_FLAGS)
	clang-tidy --quiet $(wildcard assets/samples/*/*.c testdata/*.c testdata/debug/*.c testdata/debug/*.cpp bench/*/*.c packaging/*.c) -- -fno-caret-diagnostics -D_GNU_SOURCE -Iinclude -Iassets/samples $(WARNINGS)
	shellcheck scripts/setup packaging/old-glibc packaging/install packaging/dist .ci/run
	pyflakes3 testdata/*.py bench/*/*.py
	mypy --cache-dir=build/mypy --strict --ignore-missing-imports testdata/*.py bench/*/*.py
	npm --prefix tests/editor run --silent lint
	luacheck --quiet --no-max-line-length --globals vim -- editors/neovim

$(EDITOR_CLIENT): tests/editor/package-lock.json
	npm --prefix tests/editor ci --no-audit --no-fund --ignore-scripts

bench: build
	@scripts/setup device window test bench
	$(GO) run ./bench

conformance: cli
	@scripts/setup device test
	$(GO) run ./conformance

install: build
	packaging/install '$(DESTDIR)$(PREFIX)' cli window

install-cli: cli
	packaging/install '$(DESTDIR)$(PREFIX)' cli

dist: build
	@scripts/setup dist
	packaging/dist dist

embedded: $(EMBEDDED) build/glibc64/flags
	@:

# All but the window runs with glibc 2.28, since any build may be sent to a server.
.PRECIOUS: build/glibc%/flags
build/glibc%/flags: packaging/old-glibc packaging/newer-functions.c
	packaging/old-glibc $(@D) $(CC) $(if $(filter 32,$*),-m32)

build/agent/wrappers.c: $(wildcard opencl/api/*.go opencl/agent/*.go opencl/agent/wrapgen/*.go) opencl/capture/file.go opencl/stream/format.go session/session.go
	@mkdir -p $(@D)
	$(GO) run ./opencl/agent/wrapgen $(@D)

opencl/agent/built/agent%.so: $(AGENT_SOURCES) $(wildcard opencl/agent/c/*.h) build/glibc%/flags
	$(CC) $(if $(filter 32,$*),-m32 -msse2) $(AGENT_FLAGS) -o $@ $(AGENT_SOURCES) @build/glibc$*/flags $(AGENT_LINK)

.SECONDEXPANSION:
$(SAMPLE_PROGRAMS): $$(wildcard $$(dir $$(@D))*.c) assets/samples/sample.h include/clscope_markers.h build/glibc64/flags
	@mkdir -p $(@D)
	cd $(@D)/.. && $(CC) -c -g -O0 $(WARNINGS) -fdebug-prefix-map='$(CURDIR)/$(patsubst %/,%,$(dir $(@D)))'=. \
		-I.. -I../../../include -o ../../../build/$(@F).o $(@F).c
	$(CC) -o $@ build/$(@F).o @build/glibc64/flags -lOpenCL -lm -ldl

clean:
	rm -rf bin build dist opencl/agent/built/*.so assets/samples/*/build

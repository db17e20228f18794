PREFIX ?= /usr/local
BINARY := .build/release/pace

# A static executable starts several times faster, and needs no Swift runtime where it is installed.
ifeq ($(shell uname -s),Linux)
RELEASE_FLAGS := -Xswiftc -static-executable
endif

.PHONY: all test lint format bench install uninstall clean

all:
	swift build -c release --product pace $(RELEASE_FLAGS)

test:
	swift test

lint:
	swift format lint --strict --recursive --parallel Package.swift Sources Tests
	shellcheck .ci/run
	mypy --strict --cache-dir .build/mypy Tests/Benchmarks
	mandoc -Tlint man/pace.1

format:
	swift format --in-place --recursive --parallel Package.swift Sources Tests

bench: all
	python3 Tests/Benchmarks/bench.py $(BINARY) $(ROWS)

ROOT = $(DESTDIR)$(PREFIX)
BASH_COMPLETIONS = $(ROOT)/share/bash-completion/completions
ZSH_COMPLETIONS = $(ROOT)/share/zsh/site-functions
FISH_COMPLETIONS = $(ROOT)/share/fish/vendor_completions.d

install: all
	install -d "$(ROOT)/bin" "$(ROOT)/share/man/man1" "$(BASH_COMPLETIONS)" "$(ZSH_COMPLETIONS)" "$(FISH_COMPLETIONS)"
	install -m 755 -s $(BINARY) "$(ROOT)/bin/pace"
	install -m 644 man/pace.1 "$(ROOT)/share/man/man1/pace.1"
	for shell in bash zsh fish; do $(BINARY) --completions $$shell > .build/completions.$$shell || exit; done
	install -m 644 .build/completions.bash "$(BASH_COMPLETIONS)/pace"
	install -m 644 .build/completions.zsh "$(ZSH_COMPLETIONS)/_pace"
	install -m 644 .build/completions.fish "$(FISH_COMPLETIONS)/pace.fish"

uninstall:
	rm -f "$(ROOT)/bin/pace" "$(ROOT)/share/man/man1/pace.1"
	rm -f "$(BASH_COMPLETIONS)/pace" "$(ZSH_COMPLETIONS)/_pace" "$(FISH_COMPLETIONS)/pace.fish"

clean:
	rm -rf .build

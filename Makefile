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

install: all
	install -d "$(DESTDIR)$(PREFIX)/bin" "$(DESTDIR)$(PREFIX)/share/man/man1"
	install -m 755 $(BINARY) "$(DESTDIR)$(PREFIX)/bin/pace"
	install -m 644 man/pace.1 "$(DESTDIR)$(PREFIX)/share/man/man1/pace.1"

uninstall:
	rm -f "$(DESTDIR)$(PREFIX)/bin/pace" "$(DESTDIR)$(PREFIX)/share/man/man1/pace.1"

clean:
	rm -rf .build

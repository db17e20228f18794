PREFIX ?= /usr/local
FUZZ_SECONDS ?= 120
SOAK_SECONDS ?= 600
TRIALS ?= 5000
KILLS ?= 200
HISTORIES ?= 1000

BINARY := .build/release/pace
VERSION := $(shell sed -n 's/.*static let version = "\(.*\)"/\1/p' Sources/CommandLine/Options/Help.swift)
PAGES := $(notdir $(wildcard man/*))
SWIFT_FILES := Package.swift Sources Tests

# A static executable starts several times faster, and needs no Swift runtime where it is installed.
ifeq ($(shell uname -s),Linux)
RELEASE_FLAGS := -Xswiftc -static-executable -Xlinker --wrap=swift_copyAuxiliaryExecutablePath
LINK_NOTE := @echo "Any linker warnings about static linking are harmless: pace uses only the name lookups built into glibc."
endif
# The tests run with these checks; in a release they would cost a tenth of the time spent on each turn.
RELEASE_FLAGS += -Xswiftc -enforce-exclusivity=unchecked

.PHONY: all test test-release lint format bench fuzz sanitize soak install uninstall dist deb clean

all:
	swift build -c release --product pace $(RELEASE_FLAGS)
	$(LINK_NOTE)

test:
	swift test

# The release build's reference counts are not atomic, which the debug build never exercises.
BINARY_SUITES = $(shell sed -n 's/^@Suite.* struct \([A-Za-z]*\) .*/\1/p' Tests/PaceTests/Binary/*.swift)
test-release: all
	PACE_TEST_BINARY_DIRECTORY=$(CURDIR)/$(dir $(BINARY)) swift test $(BINARY_SUITES:%=--filter PaceTests.%)

lint:
	swift format lint --strict --recursive --parallel $(SWIFT_FILES)
	shellcheck .ci/run .ci/check-darwin Tests/Fuzz/run
	mypy --strict --cache-dir .build/mypy Tests/Benchmarks Tests/Soak Tests/Servers
	mandoc -Tlint -Wwarning man/*

format:
	swift format --in-place --recursive --parallel $(SWIFT_FILES)

bench: all
	python3 Tests/Benchmarks/bench.py $(BINARY) $(ROWS)

fuzz:
	Tests/Fuzz/run $(FUZZ_SECONDS) $(TARGETS)

# The binary that the tests start is sanitized too, and its stderr is theirs to judge, so reports go to files.
# The thousands of pairs of options would take too long, and start no thread that the others do not. The sanitizer
# multiplies the memory of a run, so the bound on memory cannot be tested under it.
sanitize:
	rm -rf .build/races && mkdir -p .build/races
	TSAN_OPTIONS=log_path=$(CURDIR)/.build/races/race swift test --sanitize thread --scratch-path .build/sanitize \
	    --skip 'PairTests|EffectTests|memoryStaysWithinTwiceTheBuffer'
	! grep -r '' .build/races

soak: all
	python3 Tests/Soak/trials.py $(BINARY) 1000 $(TRIALS)
	python3 Tests/Soak/crashes.py $(BINARY) 1000 $(KILLS)
	python3 Tests/Soak/slots.py $(BINARY) 1000 $(KILLS)
	python3 Tests/Soak/workers.py $(BINARY) 1000 20000
	python3 Tests/Soak/rotations.py $(BINARY) 1
	python3 Tests/Soak/logs.py $(BINARY) 1000 $(HISTORIES)
	python3 Tests/Soak/rotators.py $(BINARY)
	PACE_TEST_HISTORIES=$(HISTORIES) swift test --filter HistoryTests
	python3 Tests/Soak/results.py $(BINARY) 1000 $(KILLS)
	python3 Tests/Soak/soak.py $(BINARY) $(SOAK_SECONDS)

ROOT = $(DESTDIR)$(PREFIX)
BASH_COMPLETIONS = $(ROOT)/share/bash-completion/completions
ZSH_COMPLETIONS = $(ROOT)/share/zsh/$(ZSH_FOLDER)
FISH_COMPLETIONS = $(ROOT)/share/fish/vendor_completions.d
ZSH_FOLDER = site-functions

install: all
	for shell in bash zsh fish; do $(BINARY) --completions $$shell > .build/completions.$$shell || exit; done
	umask 022 && mkdir -p "$(ROOT)/bin"
	umask 022 && mkdir -p "$(BASH_COMPLETIONS)" "$(ZSH_COMPLETIONS)" "$(FISH_COMPLETIONS)"
	install -m 755 -s $(BINARY) "$(ROOT)/bin/pace"
	for page in $(PAGES); do folder="$(ROOT)/share/man/man$${page##*.}"; \
	    umask 022 && mkdir -p "$$folder" && install -m 644 man/$$page "$$folder" || exit; done
	install -m 644 .build/completions.bash "$(BASH_COMPLETIONS)/pace"
	install -m 644 .build/completions.zsh "$(ZSH_COMPLETIONS)/_pace"
	install -m 644 .build/completions.fish "$(FISH_COMPLETIONS)/pace.fish"

uninstall:
	rm -f "$(ROOT)/bin/pace" $(foreach page,$(PAGES),"$(ROOT)/share/man/man$(subst .,,$(suffix $(page)))/$(page)")
	rm -f "$(BASH_COMPLETIONS)/pace" "$(ZSH_COMPLETIONS)/_pace" "$(FISH_COMPLETIONS)/pace.fish"

DIST := .build/dist
TARBALL := pace-$(VERSION)-$(shell uname -s | tr '[:upper:]' '[:lower:]')-$(shell uname -m)

dist:
	rm -rf $(DIST)/$(TARBALL)
	$(MAKE) install DESTDIR= PREFIX=$(DIST)/$(TARBALL)
	install -m 644 README.md $(DIST)/$(TARBALL)
	cd $(DIST) && tar -czf $(TARBALL).tar.gz $(TARBALL)
	cd $(DIST) && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) $(TARBALL).tar.gz > $(TARBALL).tar.gz.sha256

DEB_MAINTAINER ?= The pace project

deb:
	rm -rf $(DIST)/deb
	$(MAKE) install DESTDIR=$(DIST)/deb PREFIX=/usr ZSH_FOLDER=vendor-completions
	gzip -9n $(DIST)/deb/usr/share/man/man*/*
	install -d -m 755 $(DIST)/deb/DEBIAN
	printf '%s\n' 'Package: pace' 'Version: $(VERSION)' "Architecture: $$(dpkg --print-architecture)" \
	    'Maintainer: $(DEB_MAINTAINER)' 'Section: utils' 'Priority: optional' \
	    "Installed-Size: $$(du -sk $(DIST)/deb/usr | cut -f 1)" \
	    'Description: let records out of a stream no faster than asked' \
	    ' pace keeps lines or commands to an interval, a rate or a quota.' > $(DIST)/deb/DEBIAN/control
	dpkg-deb --root-owner-group --build $(DIST)/deb $(DIST)

clean:
	rm -rf .build

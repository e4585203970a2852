# Installing, and the wheel. Recipes quote the destination, since it may hold a space.

PREFIX  ?= /usr/local
DEST     = $(DESTDIR)$(PREFIX)
MANUAL  := $(BUILD)/share/man/man1

# Each is built or gathered in $(BUILD) at the place that it has under the prefix.
INSTALLED_FILES := include/nantrace.h lib/pkgconfig/nantrace.pc \
                   share/bash-completion/completions/nantrace share/zsh/site-functions/_nantrace

$(BUILD)/lib/pkgconfig/nantrace.pc: package/nantrace.pc.in Makefile
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

$(BUILD)/share/bash-completion/completions/nantrace: package/completion.bash
	install -D -m 644 $< $@

$(BUILD)/share/zsh/site-functions/_nantrace: package/completion.zsh
	install -D -m 644 $< $@

$(MANUAL)/nantrace.1: package/man-pages $(BUILD)/bin/nantrace
	$^ $(@D)

.PHONY: install uninstall wheel

# Files are replaced, never written over: a running job may have the old ones mapped.
install: all $(INSTALLED_FILES:%=$(BUILD)/%) $(MANUAL)/nantrace.1 ## install under PREFIX
	install -D $(BUILD)/bin/nantrace "$(DEST)/bin/nantrace"
	install -D $(SHIM) "$(DEST)/lib/libnantrace.so"
	rm -rf "$(DEST)/lib/nantrace"
	@for file in $(INSTALLED_FILES) $(PYTORCH_FILES:$(BUILD)/%=%); do \
	    install -D -m 644 $(BUILD)/$$file "$(DEST)/$$file" || exit; \
	done
	install -D -m 644 -t "$(DEST)/share/man/man1" $(MANUAL)/*.1

uninstall: ## remove what `make install` put under PREFIX
	rm -rf "$(DEST)/lib/nantrace"
	for file in bin/nantrace lib/libnantrace.so $(INSTALLED_FILES); do rm -f "$(DEST)/$$file"; done
	rm -f "$(DEST)"/share/man/man1/nantrace.1 "$(DEST)"/share/man/man1/nantrace-*.1

wheel: ## build a wheel for pip, in build/wheel
	tests/python tools -m pip wheel --no-deps --wheel-dir $(BUILD)/wheel .

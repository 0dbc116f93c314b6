ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir)/src/include $(GLIB_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wmissing-prototypes $(WERROR_CFLAGS) \
	-fvisibility=hidden

# The library

lib_LTLIBRARIES = libjitscope.la
include_HEADERS = src/include/jitscope.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = src/jitscope.pc

libjitscope_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBRARY_CFLAGS)
libjitscope_la_LIBADD = $(GLIB_LIBS) $(LIBRARY_LIBS) $(OTHER_LIBS)
libjitscope_la_LDFLAGS = -version-info 0:0:0 -no-undefined -Wl,--exclude-libs,ALL
libjitscope_la_SOURCES = \
	src/base/arena.c \
	src/base/arena.h \
	src/base/cursor.h \
	src/base/error.c \
	src/base/error.h \
	src/base/escape.c \
	src/base/escape.h \
	src/base/file.c \
	src/base/file.h \
	src/arch/decode_x86.h \
	src/arch/instruction.h \
	src/arch/instruction_x86.c \
	src/arch/lookahead.h \
	src/arch/lookahead_x86.c \
	src/arch/registers.h \
	src/arch/registers_x86.c \
	src/arch/x86.h \
	src/target/callbacks.c \
	src/target/core.c \
	src/target/core_file.c \
	src/target/core_file.h \
	src/target/module.c \
	src/target/module.h \
	src/target/proc.c \
	src/target/proc.h \
	src/target/process.c \
	src/target/symbols.c \
	src/target/target.c \
	src/target/target.h \
	src/target/tracer.c \
	src/target/tracer.h \
	src/model/class.h \
	src/model/code.c \
	src/model/code.h \
	src/model/method.c \
	src/model/method.h \
	src/model/note.c \
	src/model/note.h \
	src/model/runtime.h \
	src/model/stack.c \
	src/model/stack.h \
	src/model/value.c \
	src/model/value.h \
	src/java/assign.c \
	src/java/assign.h \
	src/java/bytecode.c \
	src/java/bytecode.h \
	src/java/contents.c \
	src/java/contents.h \
	src/java/expression.c \
	src/java/expression.h \
	src/java/names.c \
	src/java/names.h \
	src/java/object.c \
	src/java/object.h \
	src/java/slots.c \
	src/java/slots.h \
	src/java/thread.c \
	src/java/thread.h \
	src/hotspot/archive.c \
	src/hotspot/archive.h \
	src/hotspot/blob.c \
	src/hotspot/blob.h \
	src/hotspot/callers.c \
	src/hotspot/callers.h \
	src/hotspot/class.c \
	src/hotspot/class.h \
	src/hotspot/code_cache.c \
	src/hotspot/code_cache.h \
	src/hotspot/continuation.c \
	src/hotspot/continuation.h \
	src/hotspot/explain.h \
	src/hotspot/explain_code.c \
	src/hotspot/explain_frame.c \
	src/hotspot/frame.c \
	src/hotspot/frame.h \
	src/hotspot/handlers.c \
	src/hotspot/handlers.h \
	src/hotspot/heap.c \
	src/hotspot/heap.h \
	src/hotspot/interpreter.c \
	src/hotspot/interpreter.h \
	src/hotspot/layout.c \
	src/hotspot/layout.h \
	src/hotspot/method.c \
	src/hotspot/method.h \
	src/hotspot/oop_map.c \
	src/hotspot/oop_map.h \
	src/hotspot/relocation.c \
	src/hotspot/relocation.h \
	src/hotspot/runtime.c \
	src/hotspot/scope_values.c \
	src/hotspot/scope_values.h \
	src/hotspot/settle.h \
	src/hotspot/settle_x86.c \
	src/hotspot/site.c \
	src/hotspot/site.h \
	src/hotspot/stream.h \
	src/hotspot/symbol.c \
	src/hotspot/symbol.h \
	src/hotspot/tables.c \
	src/hotspot/tables.h \
	src/hotspot/threads.c \
	src/hotspot/threads.h \
	src/hotspot/variables.c \
	src/hotspot/variables.h \
	src/hotspot/vm.h \
	src/hotspot/zgc.c \
	src/hotspot/zgc.h \
	src/walk/locks.c \
	src/walk/locks.h \
	src/walk/native.c \
	src/walk/native.h \
	src/walk/stops.c \
	src/walk/stops.h \
	src/walk/threads.c \
	src/walk/threads.h \
	src/walk/walker.c \
	src/walk/walker.h \
	src/dwarf/class_types.c \
	src/dwarf/class_types.h \
	src/dwarf/description.c \
	src/dwarf/description.h \
	src/dwarf/elf.c \
	src/dwarf/elf.h \
	src/dwarf/export.c \
	src/dwarf/export.h \
	src/dwarf/expression.c \
	src/dwarf/expression.h \
	src/dwarf/frames.c \
	src/dwarf/frames.h \
	src/dwarf/functions.c \
	src/dwarf/functions.h \
	src/dwarf/producer.c \
	src/dwarf/producer.h \
	src/dwarf/symbol_set.c \
	src/dwarf/symbol_set.h \
	src/dwarf/types.c \
	src/dwarf/types.h \
	src/perf/map.c \
	src/perf/map.h \
	src/text/address.c \
	src/text/code.c \
	src/text/code.h \
	src/text/explain.h \
	src/text/frame_layout.c \
	src/text/stacks.h \
	src/text/stacks_json.c \
	src/text/stacks_text.c \
	src/text/value_json.c \
	src/text/value_json.h \
	src/text/value_text.c \
	src/text/value_text.h \
	src/api/code.c \
	src/api/debugger.c \
	src/api/reports.c \
	src/api/stacks.c \
	src/api/values.c \
	src/api/vm.c \
	src/api/vm.h

# The command

bin_PROGRAMS = jitscope
jitscope_CPPFLAGS = $(AM_CPPFLAGS) -DPKGDATADIR='"$(pkgdatadir)"'
jitscope_LDADD = libjitscope.la $(GLIB_LIBS)
jitscope_SOURCES = \
	src/cli/cli.h \
	src/cli/code.c \
	src/cli/common.c \
	src/cli/dwarf.c \
	src/cli/gdb.c \
	src/cli/main.c \
	src/cli/perfmap.c \
	src/cli/stack.c

# The GDB plugin. Its script finds its package and the extension in its own folder.

pkglib_LTLIBRARIES = _jitscope.la
_jitscope_la_CPPFLAGS = $(AM_CPPFLAGS) $(PYTHON_CFLAGS) -DPy_LIMITED_API=0x03090000 \
	-DPY_SSIZE_T_CLEAN
_jitscope_la_LIBADD = libjitscope.la $(GLIB_LIBS)
_jitscope_la_LDFLAGS = -module -avoid-version
_jitscope_la_SOURCES = \
	src/python/inferior.c \
	src/python/inferior.h \
	src/python/module.c \
	src/python/queries.c \
	src/python/session.c \
	src/python/session.h

dist_pkgdata_DATA = gdb/jitscope-gdb.py
plugindir = $(pkgdatadir)/jitscope_gdb
dist_plugin_DATA = \
	gdb/jitscope_gdb/__init__.py \
	gdb/jitscope_gdb/backtrace.py \
	gdb/jitscope_gdb/breakpoints.py \
	gdb/jitscope_gdb/commands.py \
	gdb/jitscope_gdb/guards.py \
	gdb/jitscope_gdb/jvm.py \
	gdb/jitscope_gdb/messages.py \
	gdb/jitscope_gdb/plugin.py \
	gdb/jitscope_gdb/printers.py \
	gdb/jitscope_gdb/protection.py \
	gdb/jitscope_gdb/rival.py \
	gdb/jitscope_gdb/signals.py \
	gdb/jitscope_gdb/symbols.py \
	gdb/jitscope_gdb/sync.py \
	gdb/jitscope_gdb/target.py \
	gdb/jitscope_gdb/unwinder.py

all-local: _jitscope.la
	@$(MKDIR_P) gdb
	@$(LN_S) -f ../.libs/_jitscope.so gdb/
	@test -e gdb/jitscope-gdb.py || \
		$(LN_S) "$(abs_srcdir)/gdb/jitscope-gdb.py" "$(abs_srcdir)/gdb/jitscope_gdb" gdb/

distclean-local:
	rm -f gdb/_jitscope.so
	test ! -L gdb/jitscope-gdb.py || rm gdb/jitscope-gdb.py gdb/jitscope_gdb

# The extension is linked again as it is installed, against the installed library.
install_extension = install-pkglibLTLIBRARIES
$(install_extension): install-libLTLIBRARIES

install-data-hook:
	$(LN_S) -fr "$(DESTDIR)$(pkglibdir)/_jitscope.so" "$(DESTDIR)$(pkgdatadir)/"

# Has GDB load the installed plugin with the libjvm.so of each JDK in JDKS.
JDKS = /usr/lib/jvm
AUTO_LOAD_DIR = /usr/share/gdb/auto-load
.PHONY: install-auto-load
install-auto-load:
	find -H $(JDKS) -name libjvm.so -exec realpath {} + | while read -r library; do \
		script="$(DESTDIR)$(AUTO_LOAD_DIR)$$library-gdb.gdb"; \
		$(MKDIR_P) "$${script%/*}" && \
		echo "source $(pkgdatadir)/jitscope-gdb.py" >"$$script" && echo "$$script" || exit; \
	done

uninstall-hook:
	rm -f "$(DESTDIR)$(pkgdatadir)/_jitscope.so"

# Programs that use the C API, for scripts/test and scripts/bench

check_PROGRAMS = tests/drivers/assign tests/drivers/hold tests/drivers/inspect tests/drivers/stepper tests/drivers/stops \
	tests/drivers/walk_all
LDADD = libjitscope.la $(GLIB_LIBS)

print-lint-flags:
	@echo $(libjitscope_la_CPPFLAGS) $(_jitscope_la_CPPFLAGS) $(AM_CFLAGS) \
		-DPACKAGE_VERSION='""' -DPKGDATADIR='""' -I$(abs_srcdir)/src -I$(abs_srcdir)/src/include

EXTRA_DIST = README.md CHANGELOG.md doc gdb/_jitscope.pyi pyproject.toml scripts tests

dist-hook:
	find "$(distdir)" -name __pycache__ -prune -exec rm -r {} +

ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir)/src/include -Isrc $(GLIB_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wmissing-prototypes $(WERROR_CFLAGS) \
	-fvisibility=hidden

EXTRA_DIST = README.md CHANGELOG.md doc gdb/_jitscope.pyi pyproject.toml scripts tests

# The library

lib_LTLIBRARIES = libjitscope.la
include_HEADERS = src/include/jitscope.h src/include/jitscope_profile.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = src/jitscope.pc

libjitscope_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBRARY_CFLAGS) $(FLAME_CPPFLAGS)
libjitscope_la_LIBADD = $(GLIB_LIBS) $(LIBRARY_LIBS) $(OTHER_LIBS)
libjitscope_la_LDFLAGS = -version-info 0:0:0 -no-undefined -Wl,--exclude-libs,ALL
libjitscope_la_SOURCES =
include src/base/sources.am
include src/arch/sources.am
include src/target/sources.am
include src/model/sources.am
include src/java/sources.am
include src/hotspot/sources.am
include src/jet/sources.am
include src/hsail/sources.am
include src/walk/sources.am
include src/sample/sources.am
include src/dwarf/sources.am
include src/perf/sources.am
include src/text/sources.am
include src/api/sources.am

# The command

bin_PROGRAMS = jitscope
jitscope_CPPFLAGS = $(AM_CPPFLAGS) -DPKGDATADIR='"$(pkgdatadir)"'
jitscope_LDADD = libjitscope.la $(GLIB_LIBS)
jitscope_SOURCES = \
	src/cli/child.c \
	src/cli/child.h \
	src/cli/cli.h \
	src/cli/code.c \
	src/cli/common.c \
	src/cli/counters.c \
	src/cli/dwarf.c \
	src/cli/follow.c \
	src/cli/follow.h \
	src/cli/gdb.c \
	src/cli/hsail.c \
	src/cli/jitdump.c \
	src/cli/main.c \
	src/cli/perfmap.c \
	src/cli/record.c \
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
	src/python/jet.c \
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
	gdb/jitscope_gdb/slots.py \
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

check_PROGRAMS = \
	tests/drivers/assign \
	tests/drivers/hold \
	tests/drivers/inspect \
	tests/drivers/jet_frames \
	tests/drivers/stepper \
	tests/drivers/stops \
	tests/drivers/walk_all
LDADD = libjitscope.la $(GLIB_LIBS)
include tests/fuzz/sources.am

print-lint-flags:
	@echo $(libjitscope_la_CPPFLAGS) $(_jitscope_la_CPPFLAGS) $(AM_CFLAGS) \
		-DPACKAGE_VERSION='""' -DPKGDATADIR='""' -I$(abs_srcdir)/src -I$(abs_srcdir)/src/include \
		-isystem $(abs_builddir)/src

dist-hook:
	find "$(distdir)" -name __pycache__ -prune -exec rm -r {} +

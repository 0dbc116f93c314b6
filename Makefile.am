ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir)/src/include -Isrc $(GLIB_CFLAGS)
AM_CFLAGS = -Wall -Wextra -Wshadow -Wmissing-prototypes $(WERROR_CFLAGS) -fvisibility=hidden

EXTRA_DIST =

# The library

lib_LTLIBRARIES = libjitscope.la
include_HEADERS = src/include/jitscope.h src/include/jitscope_profile.h src/include/jitscope_watch.h
noinst_HEADERS = src/include/jitscope_debugger.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = src/jitscope.pc

libjitscope_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBRARY_CFLAGS)
libjitscope_la_LIBADD = $(GLIB_LIBS) $(LIBRARY_LIBS) $(OTHER_LIBS)
libjitscope_la_LDFLAGS = -version-info 0:0:0 -no-undefined -Wl,--exclude-libs,ALL
# Libtool records the prefix as it links, so a new one needs a new link.
EXTRA_libjitscope_la_DEPENDENCIES = config.status
libjitscope_la_SOURCES =
include src/base/sources.am
include src/arch/sources.am
include src/target/sources.am
include src/model/sources.am
include src/java/sources.am
include src/java/contents/sources.am
include src/java/expression/sources.am
include src/hotspot/sources.am
include src/jet/sources.am
include src/hsail/sources.am
include src/code/sources.am
include src/walk/sources.am
include src/threads/sources.am
include src/watch/sources.am
include src/dwarf/sources.am
include src/debugger/sources.am
include src/profile/sources.am
include src/sample/sources.am
include src/perf/sources.am
include src/text/sources.am
include src/api/sources.am

# The command, the GDB plugin and the manual

include src/cli/sources.am
include src/python/sources.am
include gdb/sources.am
include doc/sources.am

uninstall-hook:
	for folder in "$(plugindir)" "$(pkgdatadir)" "$(pkglibdir)" "$(docdir)"; do \
		test ! -d "$(DESTDIR)$$folder" || \
			rmdir --ignore-fail-on-non-empty "$(DESTDIR)$$folder" || exit; \
	done

# Programs that use the C API, for scripts/test and scripts/bench

check_PROGRAMS = \
	tests/drivers/assign \
	tests/drivers/breakpoints \
	tests/drivers/hold \
	tests/drivers/inspect \
	tests/drivers/jet_frames \
	tests/drivers/lifetimes \
	tests/drivers/random_pauses \
	tests/drivers/registers \
	tests/drivers/stepper \
	tests/drivers/walk_all
LDADD = libjitscope.la $(GLIB_LIBS)
include tests/drivers/sources.am
include tests/fuzz/sources.am
include tests/units/sources.am

print-lint-flags:
	@echo $(C_STANDARD) $(libjitscope_la_CPPFLAGS) $(_jitscope_la_CPPFLAGS) $(AM_CFLAGS) \
		-DPACKAGE_VERSION='""' -DPKGDATADIR='""' -I$(abs_srcdir)/src -I$(abs_srcdir)/src/include \
		-isystem $(abs_builddir)/src

# A release holds the files that git tracks, and their list for the next `make dist`.
tracked = build-aux/tracked-files
dist-hook:
	if test -e "$(srcdir)/.git"; then git -C "$(srcdir)" ls-files; \
	else cat "$(srcdir)/$(tracked)"; fi >"$(distdir)/$(tracked)"
	tar -cf "$(distdir)/tracked.tar" -C "$(srcdir)" -T - <"$(distdir)/$(tracked)"
	cd "$(distdir)" && tar -xf tracked.tar && rm tracked.tar

AC_INIT([jitscope], [0.1.0])
AC_CONFIG_SRCDIR([src/include/jitscope.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
# Autoconf 2.71 knows no standard past C11.
AC_SUBST([C_STANDARD], [-std=gnu23])
CC="$CC $C_STANDARD"
AC_MSG_CHECKING([for GCC 16 or clang 22, in C23])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if __STDC_VERSION__ < 202311L || (__GNUC__ < 16 && __clang_major__ < 22)
#error
#endif
]])], [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])
AC_MSG_ERROR([jitscope is written in C23 and needs GCC 16 or later (or clang 22), but
${CC%% *} is version $(${CC%% *} -dumpversion). Put GCC 16 first in PATH, or name it as CC=...])])
# Some linkers write RPATH by default, which LD_LIBRARY_PATH cannot override as it can RUNPATH.
LDFLAGS="$LDFLAGS -Wl,--enable-new-dtags"
AC_PROG_LN_S
AM_PROG_AR
# Any other folder is recorded in what is installed, so that even /usr/local needs no ldconfig.
: "${LT_SYS_LIBRARY_PATH:=/lib:/lib64:/usr/lib:/usr/lib64:/usr/lib/x86_64-linux-gnu}"
LT_INIT([disable-static])

AC_CANONICAL_HOST
AS_CASE([$host], [x86_64-*-linux*], [], [AC_MSG_ERROR([jitscope runs only on x86-64 Linux])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR_CFLAGS], [-Werror])])

PKG_CHECK_MODULES([GLIB], [glib-2.0 >= 2.72])
PKG_CHECK_MODULES([LIBRARY], [libelf libunwind-generic json-c >= 0.15 libprotobuf-c zlib minizip gmp])
# Only the header.
PKG_CHECK_MODULES([XXHASH], [libxxhash >= 0.8])
# Only the headers: the extension uses the stable ABI and is linked to no Python.
PKG_CHECK_MODULES([PYTHON], [python3 >= 3.9])

AC_DEFUN([JS_NEED], [AC_MSG_ERROR([$1 is missing; on Debian, scripts/setup installs it])])
AC_CHECK_PROG([PROTOC_C], [protoc-c], [protoc-c])
AS_IF([test -z "$PROTOC_C"], [JS_NEED([protoc-c])])
AC_CHECK_PROG([HELP2MAN], [help2man], [help2man])
AS_IF([test -z "$HELP2MAN"], [JS_NEED([help2man])])
# A release holds the flame graph's libraries, and a checkout has npm fetch them.
AS_IF([test ! -e "$srcdir/src/profile/flame/libraries.js"], [
AC_MSG_CHECKING([for Node.js 26])
node_version=$(node -p 'parseInt(process.versions.node)' 2>/dev/null)
AC_MSG_RESULT([${node_version:=none}])
AS_IF([test "$node_version" = none || test "$node_version" -lt 26 || ! command -v npm >/dev/null],
[AC_MSG_ERROR([a checkout needs Node.js 26 or later, with npm; found: $node_version. Put it first in PATH])])])
saved_LIBS=$LIBS
AC_SEARCH_LIBS([ZydisDecoderDecodeFull], [Zydis], [], [JS_NEED([Zydis 4])])
AC_SEARCH_LIBS([cplus_demangle_v3], [iberty], [], [JS_NEED([libiberty])])
# The producer is part of libdwarf up to 20210528, and a library of its own after that.
AC_SEARCH_LIBS([dwarf_encode_leb128], [dwarf], [], [JS_NEED([libdwarf])])
AC_SEARCH_LIBS([dwarf_producer_init], [dwarfp], [], [JS_NEED([libdwarf's producer])])
AC_SUBST([OTHER_LIBS], [$LIBS])
LIBS=$saved_LIBS
AC_CHECK_HEADERS([libdwarf/libdwarfp.h], [], [], [[#include <libdwarf/libdwarf.h>]])

# Programs built with pkg-config find the library as the command does.
AS_IF([test "$prefix" != /usr], [AC_SUBST([CLIENT_RPATH], ['-Wl,-rpath,${libdir}'])])

AC_CONFIG_FILES([Makefile src/jitscope.pc])
AC_OUTPUT

# shellcheck shell=bash
# Sourced by the other scripts.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export JITSCOPE_BUILD=${JITSCOPE_BUILD:-$root/build}
# Extra JDKs, GDBs and linters, one folder each.
export JITSCOPE_TOOLS=${JITSCOPE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/jitscope}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Prints the home of the JDK that JAVA_HOME names, or else of the javac in PATH.
system_jdk() {
    local javac=${JAVA_HOME:-}/bin/javac
    [ -n "${JAVA_HOME:-}" ] && [ -x "$javac" ] || javac=$(command -v javac) || return 0
    dirname "$(dirname "$(realpath "$javac")")"
}

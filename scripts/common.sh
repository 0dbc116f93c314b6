# shellcheck shell=bash
# Sourced by the other scripts.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export JITSCOPE_BUILD=${JITSCOPE_BUILD:-$root/build}
# Extra JDKs, GDBs and linters, one folder each.
export JITSCOPE_TOOLS=${JITSCOPE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/jitscope}

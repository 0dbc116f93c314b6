#!/usr/bin/env bash
# Writes the flame graph's libraries to the file $1: their licences, an empty line, and their code.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cp "$(dirname "$0")"/package*.json "$work"
(
    cd "$work"
    npm ci --loglevel=error --engine-strict --ignore-scripts --no-audit --no-fund --no-update-notifier >/dev/null
    cd node_modules
    # Only d3-dsv's command-line tools use these. The bundles hold code of all the others.
    rm -r commander iconv-lite rw safer-buffer
    tail -v -n +1 -- */LICENSE | awk '{ print "// " $0 }'
    for bundle in d3/dist/d3.min.js d3-flame-graph/dist/d3-flamegraph.umd.min.js; do
        echo
        cat "$bundle"
    done
    echo
) >"$work/libraries.js"
cp "$work/libraries.js" "$1"

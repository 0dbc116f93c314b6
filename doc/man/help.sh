#!/usr/bin/env bash
# Prints the help of the program $1 and of each of its commands as one text, in help2man's form.
set -euo pipefail

overview=$("$1" --help)
sed '/^Commands:/,$d' <<<"$overview"
sed -n '/^Commands:/,/^$/ s/^  \([a-z]*\) .*/\1/p' <<<"$overview" | while read -r command; do
    echo "*jitscope $command*"
    "$1" "$command" --help |
        sed -E '/^(Usage|Options):$/d; /--help/d; s/…/.../; s/^  (jitscope .*)/\1\n/'
    echo
done
sed -n '/^Exit status:/,$ { s/^Exit status:/*Exit status*/; s/^  jitscope/  $ jitscope/; p }' \
    <<<"$overview"

# shellcheck shell=bash
# Sourced by the scripts that download from Debian what the system's own apt sources do not list.
# It moves to a scratch folder that holds apt's state, so the system's stays as it is.

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)

private_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$scratch/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State="$scratch" -o Dir::State::status=/dev/null -o Dir::Cache="$scratch" \
        -o APT::Sandbox::User="$(id -un)" "$@"
}

# Usage: use_suite deb|deb-src SUITE. The mirror is the one that the system uses.
use_suite() {
    local mirrors
    # shellcheck disable=SC2016 # apt expands it
    mirrors=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' \
        "Release: $codename" 'Component: main')
    if [ -z "$mirrors" ]; then
        echo "setup: apt has no source for $codename" >&2
        exit 1
    fi
    echo "$1 ${mirrors%%$'\n'*} $2 main" >sources.list
    mkdir -p lists/partial
    private_apt update
}

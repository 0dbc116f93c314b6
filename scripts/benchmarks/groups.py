"""Chooses the benchmarks to run."""

import sys
import tempfile
from pathlib import Path

from . import code, gdb_sessions, growth, profiles, shares, stacks, variables, watch
from .rig import Rig

GROUPS = {
    "stack": stacks.live,
    "locals": variables.run,
    "watch": watch.run,
    "pause": stacks.pause,
    "core": stacks.cores,
    "gdb": gdb_sessions.backtraces,
    "step": gdb_sessions.stops,
    "code": code.run,
    "record": profiles.overhead,
    "shares": shares.run,
    "growth": growth.run,
    "soak": profiles.soak,
}


def main(names: list[str]) -> int:
    if not GROUPS.keys() >= set(names):
        print(f"usage: scripts/bench [{'|'.join(GROUPS)}]...", file=sys.stderr)
        return 64
    with tempfile.TemporaryDirectory() as directory:
        rig = Rig(Path(directory))
        for name in names or [each for each in GROUPS if each != "soak"]:
            GROUPS[name](rig)
    return int(rig.table.missed > 0)

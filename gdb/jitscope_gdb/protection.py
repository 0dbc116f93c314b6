"""The VM reads, patches and frees its generated code, so no breakpoint may be written into it."""

from __future__ import annotations

import contextlib
import re

import gdb


class CodeProtection:
    """In memory that is marked read-only, GDB uses hardware for every breakpoint, even its own."""

    def __init__(self, ranges: list[tuple[int, int]]) -> None:
        self._starts = [start for start, _ in ranges]
        gdb.execute("set mem inaccessible-by-default off")
        for start, end in ranges:
            with contextlib.suppress(gdb.error):  # the user has a region of their own there
                gdb.execute(f"mem {start:#x} {end:#x} ro", to_string=True)

    def lift(self) -> None:
        regions = re.findall(r"^(\d+) +\w +(0x\w+)", gdb.execute("info mem", to_string=True), re.M)
        for number, start in regions:
            if int(start, 16) in self._starts:
                gdb.execute(f"delete mem {number}")

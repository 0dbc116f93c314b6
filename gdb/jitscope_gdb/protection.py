"""Marks as read-only, in `info mem`, the memory that GDB must not write to."""

from __future__ import annotations

import contextlib
import re

import gdb

Range = tuple[int, int]


class Protection:
    def __init__(self, ranges: list[Range]) -> None:
        self._starts: list[int] = []
        gdb.execute("set mem inaccessible-by-default off")
        self.protect(ranges)

    def protect(self, ranges: list[Range]) -> None:
        self._starts = [start for start, end in ranges if start < end]
        for start, end in ranges:
            if start < end:
                with contextlib.suppress(gdb.error):  # the user has a region of their own there
                    gdb.execute(f"mem {start:#x} {end:#x} ro", to_string=True)

    def unprotect(self) -> None:
        regions = re.findall(
            r"^(\d+)\s+\w\s+(0x\w+)", gdb.execute("info mem", to_string=True), re.M
        )
        for number, start in regions:
            if int(start, 16) in self._starts:
                gdb.execute(f"delete mem {number}")

"""Loads and unloads the symbol files that the library writes."""

from __future__ import annotations

import contextlib
import re
import shlex

import gdb

DISPLAY = re.compile(r"^\d+: +y +(?:/(\w+) )?(.*?)(?: \(cannot be evaluated.*)?$", re.M)


def load(paths: list[str]) -> None:
    for path in paths:
        gdb.execute(f"add-symbol-file -readnow {shlex.quote(path)}", to_string=True)


def unload(paths: list[str]) -> None:
    """Unloads PATHS. GDB then deletes the user's `display` expressions, so they are put back."""
    if not paths:
        return
    displays = DISPLAY.findall(gdb.execute("info display", to_string=True))
    for path in paths:
        with contextlib.suppress(gdb.error):  # `file` and exec drop all symbols by themselves
            gdb.execute(f"remove-symbol-file {shlex.quote(path)}", to_string=True)
    if not displays or DISPLAY.search(gdb.execute("info display", to_string=True)):
        return
    for letters, expression in displays:
        with contextlib.suppress(gdb.error):
            gdb.execute(f"display{'/' if letters else ''}{letters} {expression}", to_string=True)

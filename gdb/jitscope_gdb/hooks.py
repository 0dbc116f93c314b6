"""Registers the unwinder and the pretty-printer on the first objfile, which GDB asks first.

For each frame and value, GDB goes through the lists of every objfile before its global lists. That
search would take a tenth of the time of a long backtrace.
"""

from __future__ import annotations

import gdb

from .dead_variables import find_printer
from .unwinder import UNWINDER


def install() -> None:
    """Call this whenever objfiles may have been added or removed."""
    owners: list[gdb.Objfile | gdb.Progspace] = [*gdb.objfiles(), gdb.current_progspace()]
    if not any(UNWINDER in each.frame_unwinders for each in owners):
        owners[0].frame_unwinders.append(UNWINDER)
        owners[0].pretty_printers.append(find_printer)

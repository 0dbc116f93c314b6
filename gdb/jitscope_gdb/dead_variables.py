"""Prints a variable that the compiler dropped, which the library may be able to recover.

GDB's value of such a variable is three words that only say which variable of which frame it is.
"""

from __future__ import annotations

import contextlib
import functools

import _jitscope
import gdb

from . import jvm, printers
from .messages import encodable, guarded

OPTIMIZED_OUT = "<optimized out>"


def is_dead(value: gdb.Value) -> bool:
    return (value.type.name or "").startswith("dead ")


@functools.cache
def _words() -> gdb.Type:
    return gdb.selected_inferior().architecture().integer_type(64, False).array(2)


class Printer:
    def __init__(self, value: gdb.Value) -> None:
        self._value = value

    @guarded
    def _recover(self) -> str | None:
        words = self._value.cast(_words())
        pc, sp, index = int(words[0]), int(words[1]), int(words[2])
        limits = printers.limits(gdb.print_options())
        # A value in the history outlives its frame.
        with contextlib.suppress(_jitscope.Error):
            if current := jvm.current():
                return current.current_session().dead_variable_text(pc, sp, index, limits)
        return None

    def to_string(self) -> str:
        return encodable(self._recover() or OPTIMIZED_OUT, gdb.target_charset())


def find_printer(value: gdb.Value) -> Printer | printers.Printer | None:
    return Printer(value) if is_dead(value) else printers.find_printer(value)

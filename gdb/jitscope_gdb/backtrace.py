"""Leaves the glue frames out of `bt`: the raw halves of shadowed frames, and the call stub."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

import gdb
from gdb.FrameDecorator import FrameDecorator

from .messages import encodable, guarded
from .unwinder import Link, link_of


class Variable:
    def __init__(self, symbol: gdb.Symbol) -> None:
        self._symbol = symbol

    def symbol(self) -> gdb.Symbol:
        return self._symbol

    def value(self) -> None:
        """GDB reads it."""


def _blocks(frame: gdb.Frame) -> Iterator[gdb.Block]:
    """Up to the function's own. GDB 13's decorator goes on into the one it is inlined in."""
    try:
        block: gdb.Block | None = frame.block()
    except RuntimeError:
        return
    while block and not block.is_static:
        yield block
        block = None if block.function else block.superblock


def _is_local(symbol: gdb.Symbol) -> bool:
    is_variable = symbol.is_variable or symbol.addr_class == gdb.SYMBOL_LOC_OPTIMIZED_OUT
    return is_variable and not symbol.is_argument


class Row(FrameDecorator):
    def __init__(self, base: FrameDecorator, link: Link | None, real_pc: int | None) -> None:
        super().__init__(base)
        self._frame = base.inferior_frame()
        self._link = link
        self._real_pc = real_pc

    def address(self) -> int | None:
        return self._real_pc or super().address()

    def function(self) -> str | int | None:
        function = self._link and self._frame.function()
        if not self._link or not function:
            return super().function()
        note = " [approximate]" if self._link.is_approximate else ""
        return encodable(function.name + note, gdb.host_charset())

    def filename(self) -> str | None:
        if not self._link:
            return super().filename()
        try:
            symtab = self._frame.find_sal().symtab
            return os.path.basename(symtab.filename) if symtab else None
        except UnicodeError:
            return "?"

    def line(self) -> int | None:
        return self._frame.find_sal().line or None if self._link else super().line()

    def frame_args(self) -> Iterable[Variable] | None:
        if not self._link:
            return super().frame_args()
        return [
            Variable(each) for block in _blocks(self._frame) for each in block if each.is_argument
        ]

    def frame_locals(self) -> Iterable[Variable]:
        return [
            Variable(each) for block in _blocks(self._frame) for each in block if _is_local(each)
        ]


class Filter:
    name = "jitscope"
    priority = 100
    enabled = True

    def filter(self, frames: Iterable[FrameDecorator]) -> Iterator[FrameDecorator]:
        real_pc = link = frame = None
        for base in frames:
            frame = base.inferior_frame()
            link = guarded(link_of)(frame)
            if link and link.has_shadow:
                real_pc = frame.pc()
            elif not (link and link.is_entry and frame.level()):
                yield Row(base, link, real_pc)
                if frame.type() != gdb.INLINE_FRAME:
                    real_pc = None
        # With a filter, GDB does not say why a backtrace ends.
        if link and link.problem:
            gdb.write(encodable(f"Backtrace stopped: {link.problem}\n", gdb.host_charset()))
        elif frame and frame.unwind_stop_reason() > gdb.FRAME_UNWIND_OUTERMOST:
            reason = gdb.frame_stop_reason_string(frame.unwind_stop_reason())
            gdb.write(f"Backtrace stopped: {reason}\n")

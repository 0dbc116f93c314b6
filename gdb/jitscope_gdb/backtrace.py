"""Leaves the glue frames out of `bt`: the raw halves of shadowed frames, and the call stub."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator

import gdb
from gdb.FrameDecorator import FrameDecorator

from .messages import encodable, guarded
from .unwinder import UNWINDER, Link, link_of


class Variable:
    """With no value, GDB reads it."""

    def __init__(self, symbol: gdb.Symbol, value: gdb.Value | str | None) -> None:
        self._symbol = symbol
        self._value = value

    def symbol(self) -> gdb.Symbol:
        return self._symbol

    def value(self) -> gdb.Value | str | None:
        return self._value


class CheckedVariable(Variable):
    """Under a filter, GDB gives up on a whole frame at a variable that it cannot read."""

    def __init__(self, symbol: gdb.Symbol, frame: gdb.Frame) -> None:
        super().__init__(symbol, None)
        self._frame = frame

    def value(self) -> str | None:
        with contextlib.suppress(gdb.error):  # too large, for one: GDB copes with that
            try:
                self._frame.read_var(self._symbol).fetch_lazy()
            except gdb.MemoryError as error:
                return f"<error reading variable: {error}>"
        return None


def _argument(frame: gdb.Frame, symbol: gdb.Symbol) -> Variable:
    """Left to read it, GDB also looks for its value at entry, which costs a C++ exception."""
    try:
        return Variable(symbol, frame.read_var(symbol))
    except gdb.error:
        return Variable(symbol, None)


def _if_optimized_out(frame: gdb.Frame, symbol: gdb.Symbol) -> Variable | None:
    with contextlib.suppress(gdb.error):
        if (value := frame.read_var(symbol)).is_optimized_out:
            return Variable(symbol, value)
    return None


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


def _symbols(frame: gdb.Frame) -> Iterator[gdb.Symbol]:
    return (each for block in _blocks(frame) for each in block)


class Heading:
    """What is the same for all frames of one method at one pc."""

    def __init__(self, frame: gdb.Frame, link: Link) -> None:
        function, place = frame.function(), frame.find_sal()
        is_guess = function and function.name.endswith(" [guess]")
        note = " [approximate]" if link.is_approximate and not is_guess else ""
        self.function = function and encodable(function.name + note, gdb.host_charset())
        self.line = place.line or None
        self.arguments = [
            (each, _if_optimized_out(frame, each)) for each in _symbols(frame) if each.is_argument
        ]
        try:
            self.file = os.path.basename(place.symtab.filename) if place.symtab else None
        except UnicodeError:
            self.file = "?"


class Row(FrameDecorator):
    def __init__(self, base: FrameDecorator, frame: gdb.Frame) -> None:
        super().__init__(base)
        self._frame = frame

    def inferior_frame(self) -> gdb.Frame:
        return self._frame

    def _checked(self, is_wanted: Callable[[gdb.Symbol], bool]) -> list[Variable]:
        return [
            CheckedVariable(each, self._frame) for each in _symbols(self._frame) if is_wanted(each)
        ]

    def frame_args(self) -> Iterable[Variable]:
        return self._checked(lambda each: each.is_argument)

    def frame_locals(self) -> Iterable[Variable]:
        return self._checked(_is_local)


class JavaRow(Row):
    def __init__(self, base: FrameDecorator, frame: gdb.Frame, heading: Heading, pc: int) -> None:
        super().__init__(base, frame)
        self._heading = heading
        self._pc = pc

    def address(self) -> int:
        return self._pc

    def function(self) -> str | int | None:
        return self._heading.function or super().function()

    def filename(self) -> str | None:
        return self._heading.file

    def line(self) -> int | None:
        return self._heading.line

    def frame_args(self) -> Iterable[Variable]:
        return [known or _argument(self._frame, each) for each, known in self._heading.arguments]


_link_of = guarded(link_of)


class Filter:
    name = "jitscope"
    priority = 100
    enabled = True

    def __init__(self) -> None:
        self._headings: dict[tuple[int, int, int], Heading] = {}  # until the symbols change

    def forget(self) -> None:
        self._headings.clear()

    def _heading(self, frame: gdb.Frame, link: Link, pc: int, inlined: int) -> Heading:
        # At the top, GDB may hide inlined frames, and it looks at the pc and not just before it.
        if frame.level() <= inlined:
            return Heading(frame, link)
        key = pc, inlined, link.is_approximate
        if key not in self._headings:
            self._headings[key] = Heading(frame, link)
        return self._headings[key]

    def filter(self, frames: Iterable[FrameDecorator]) -> Iterator[FrameDecorator]:
        real_pc = link = frame = None
        inlined = 0  # rows so far in this machine frame
        for base in frames:
            frame = base.inferior_frame()
            if not inlined:
                link = _link_of(frame)
            if not link:
                yield Row(base, frame)
            elif link.has_shadow:
                real_pc = frame.pc()
                continue
            elif not (link.is_entry and frame.level()):
                pc = frame.pc()
                yield JavaRow(base, frame, self._heading(frame, link, pc, inlined), real_pc or pc)
            inlined = inlined + 1 if frame.type() == gdb.INLINE_FRAME else 0
            real_pc = real_pc if inlined else None
        # With a filter, GDB does not say why a backtrace ends.
        problem = link.problem if link else frame and UNWINDER.native_problems.get(frame.pc())
        if problem:
            gdb.write(encodable(f"Backtrace stopped: {problem}\n", gdb.host_charset()))
        elif frame and frame.unwind_stop_reason() > gdb.FRAME_UNWIND_OUTERMOST:
            reason = gdb.frame_stop_reason_string(frame.unwind_stop_reason())
            gdb.write(f"Backtrace stopped: {reason}\n")

"""The frame filter for `bt`. It hides the call stub, and each raw frame that has a shadow."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator

import gdb
from gdb.FrameDecorator import FrameDecorator

from .messages import encodable, guarded
from .unwinder import UNWINDER, UnwindInfo, unwind_info_of


class Variable:
    """A variable of a frame decorator. If its value is None, GDB reads the symbol itself."""

    def __init__(self, symbol: gdb.Symbol, value: gdb.Value | str | None) -> None:
        self._symbol = symbol
        self._value = value

    def symbol(self) -> gdb.Symbol:
        return self._symbol

    def value(self) -> gdb.Value | str | None:
        return self._value


class CheckedVariable(Variable):
    """Catches a read error, since under a filter GDB would give up on the whole frame."""

    def __init__(self, symbol: gdb.Symbol, frame: gdb.Frame) -> None:
        super().__init__(symbol, None)
        self._frame = frame

    def value(self) -> str | None:
        with contextlib.suppress(gdb.error):  # GDB copes with the others, such as too large a value
            try:
                self._frame.read_var(self._symbol).fetch_lazy()
            except gdb.MemoryError as error:
                return f"<error reading variable: {error}>"
        return None


def _argument(frame: gdb.Frame, symbol: gdb.Symbol) -> Variable:
    """Reads an argument. GDB would also look for its entry value, which costs a C++ exception."""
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
    """Yields FRAME's blocks, out to that of its function.

    GDB 13's own decorator goes on into the function that this one is inlined in.
    """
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


class FrameSummary:
    """The parts of a backtrace line that are the same for all frames of one method at one pc."""

    def __init__(self, frame: gdb.Frame, info: UnwindInfo) -> None:
        function, sal = frame.function(), frame.find_sal()
        is_guess = function and function.name.endswith(" [guess]")
        note = " [approximate]" if info.is_approximate and not is_guess else ""
        self.function = function and encodable(function.name + note, gdb.host_charset())
        self.line = sal.line or None
        self.arguments = [
            (each, _if_optimized_out(frame, each)) for each in _symbols(frame) if each.is_argument
        ]
        try:
            self.file = os.path.basename(sal.symtab.filename) if sal.symtab else None
        except UnicodeError:
            self.file = "?"


class CheckedDecorator(FrameDecorator):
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


class JavaDecorator(CheckedDecorator):
    def __init__(
        self, base: FrameDecorator, frame: gdb.Frame, summary: FrameSummary, pc: int
    ) -> None:
        super().__init__(base, frame)
        self._summary = summary
        self._pc = pc

    def address(self) -> int:
        return self._pc

    def function(self) -> str | int | None:
        return self._summary.function or super().function()

    def filename(self) -> str | None:
        return self._summary.file

    def line(self) -> int | None:
        return self._summary.line

    def frame_args(self) -> Iterable[Variable]:
        return [known or _argument(self._frame, each) for each, known in self._summary.arguments]


_unwind_info_of = guarded(unwind_info_of)


class Filter:
    name = "jitscope"
    priority = 100
    enabled = True

    def __init__(self) -> None:
        self._summaries: dict[tuple[int, int, int], FrameSummary] = {}

    def clear_cache(self) -> None:
        """Call this whenever the symbols may change."""
        self._summaries.clear()

    def _summary(self, frame: gdb.Frame, info: UnwindInfo, pc: int, inlined: int) -> FrameSummary:
        # The top machine frame is not cached. GDB may hide its inlined frames, and looks up its pc
        # instead of the byte before.
        if frame.level() <= inlined:
            return FrameSummary(frame, info)
        key = pc, inlined, info.is_approximate
        if key not in self._summaries:
            self._summaries[key] = FrameSummary(frame, info)
        return self._summaries[key]

    def filter(self, frames: Iterable[FrameDecorator]) -> Iterator[FrameDecorator]:
        real_pc = info = frame = None
        inlined = 0  # inlined frames so far in this machine frame
        for base in frames:
            frame = base.inferior_frame()
            if not inlined:
                info = _unwind_info_of(frame)
            if not info:
                yield CheckedDecorator(base, frame)
            elif info.has_shadow:
                real_pc = frame.pc()
                continue
            elif not info.is_hidden(frame):
                pc = frame.pc()
                yield JavaDecorator(
                    base, frame, self._summary(frame, info, pc, inlined), real_pc or pc
                )
            inlined = inlined + 1 if frame.type() == gdb.INLINE_FRAME else 0
            real_pc = real_pc if inlined else None
        # With a filter, GDB does not say why a backtrace ends.
        problem = info.problem if info else frame and UNWINDER.native_problems.get(frame.pc())
        if problem:
            gdb.write(encodable(f"Backtrace stopped: {problem}\n", gdb.host_charset()))
        elif frame and frame.unwind_stop_reason() > gdb.FRAME_UNWIND_OUTERMOST:
            reason = gdb.frame_stop_reason_string(frame.unwind_stop_reason())
            gdb.write(f"Backtrace stopped: {reason}\n")

"""Asks the library for the caller of each frame in generated code."""

from __future__ import annotations

import functools
from typing import NamedTuple

import _jitscope
import gdb
import gdb.unwinder

from . import jvm
from .messages import guarded
from .target import REGISTERS, thread_id


class FrameId:
    __slots__ = ("pc", "sp")

    def __init__(self, sp: int, pc: int) -> None:
        self.sp = gdb.Value(sp)
        self.pc = gdb.Value(pc)


class UnwindInfo(NamedTuple):
    """The fields of a jitscope_unwind_info that a gdb.UnwindInfo has no room for."""

    has_shadow: int
    is_entry: int
    is_approximate: int
    has_variables: int
    problem: str | None

    def is_hidden(self, frame: gdb.Frame) -> bool:
        """Whether FRAME is a raw frame, or the call stub below some Java method."""
        return bool(self.has_shadow or (self.is_entry and frame.level()))


# Equal values share one object, since one for each frame would keep Python's collector busy.
_intern_unwind_info = functools.lru_cache(UnwindInfo._make)


def unwind_info_of(frame: gdb.Frame) -> UnwindInfo | None:
    """How FRAME was unwound, or None if it is native code."""
    current = jvm.current()
    if current is None or frame.type() == gdb.SIGTRAMP_FRAME:
        return None
    pc = frame.pc()
    if not current.session.claims(pc):
        return None
    sp = int(frame.read_register(REGISTERS[current.target.names.sp]))
    return UNWINDER.unwind_infos.get((pc, sp))


def selected_frame_key() -> tuple[int, int, int] | None:
    """The selected frame as the library names it: (pc, sp, inlined). None if it is native."""
    frame = gdb.selected_frame()
    if not unwind_info_of(frame):
        return None
    inlined = 0
    newer = frame.newer()
    while newer and newer.type() == gdb.INLINE_FRAME:
        inlined, newer = inlined + 1, newer.newer()
    return frame.pc(), int(frame.read_register("sp")), inlined


class Unwinder(gdb.unwinder.Unwinder):
    def __init__(self) -> None:
        super().__init__("jitscope")
        self.unwind_infos: dict[tuple[int, int], UnwindInfo] = {}  # by pc and sp
        self.native_problems: dict[int, str | None] = {}  # by pc
        self._last_level = -1
        self._expected_pc: int | None = None

    def _starts_at_top(self, frame: gdb.PendingFrame, pc: int) -> bool:
        """Whether FRAME is a thread's top machine frame.

        Inlined frames count as levels, so the top machine frame need not be at level 0.
        """
        level = frame.level()
        is_top = level <= self._last_level or self._expected_pc not in (None, pc)
        self._last_level = level
        self._expected_pc = None
        return is_top or level == 0

    @guarded
    def __call__(self, frame: gdb.PendingFrame) -> gdb.UnwindInfo | None:
        current = jvm.current()
        if current is None or current.is_busy:
            return None
        names = current.target.names
        try:
            pc = int(frame.read_register(REGISTERS[names.pc]))
        except gdb.error:
            return None
        is_top = self._starts_at_top(frame, pc)
        if is_top and current.is_running:  # GDB has stopped for a moment, and sends no event
            current.invalidate()
        if current.is_stale:
            self.unwind_infos.clear()
            self.native_problems.clear()
        if current.claims(pc):
            sp = int(frame.read_register(REGISTERS[names.sp]))
            base, start, caller, fields = _unwind(current, frame, pc, sp, is_top)
            self.unwind_infos[pc, sp] = _intern_unwind_info(fields)
        # With no unwind table, GDB would take any word on the stack for a return address.
        elif current.target.lacks_file_at(pc) and (
            unwind_result := current.current_session().unwind_native(
                current.target.read_registers(frame), is_top
            )
        ):
            sp = int(frame.read_register(REGISTERS[names.sp]))
            base, start, caller, fields = unwind_result
            self.native_problems[pc] = fields[-1]
        else:
            return None
        result = frame.create_unwind_info(FrameId(base, start))
        # With no caller, the frame is made its own caller. That is the only way to end the
        # backtrace without GDB inventing more frames.
        for name, value in (caller or {names.pc: pc, names.sp: sp}).items():
            result.add_saved_register(REGISTERS[name], gdb.Value(value))
        self._expected_pc = caller.get(names.pc, pc)
        return result


def _unwind(
    current: jvm.Jvm, frame: gdb.PendingFrame, pc: int, sp: int, is_top: bool
) -> _jitscope.UnwindResult:
    session = current.current_session()
    try:
        unwind_result = session.unwind(pc, sp)
        if unwind_result is None:
            session.walk(
                thread_id(gdb.selected_thread()), current.target.read_registers(frame), is_top
            )
            unwind_result = session.unwind(pc, sp)
        assert unwind_result
        return unwind_result
    except _jitscope.Error as error:
        return sp + 1, pc, {}, (False, False, False, False, error.args[0])


UNWINDER = Unwinder()

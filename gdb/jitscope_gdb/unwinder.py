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


class Link(NamedTuple):
    has_shadow: int
    is_entry: int
    is_approximate: int
    has_variables: int
    problem: str | None


# One object for each frame would keep Python's collector busy.
_shared_link = functools.lru_cache(Link._make)


def link_of(frame: gdb.Frame) -> Link | None:
    """How FRAME was unwound, or None if it is native code."""
    current = jvm.current()
    if current is None or frame.type() == gdb.SIGTRAMP_FRAME:
        return None
    pc = frame.pc()
    if not current.session.claims(pc):
        return None
    return UNWINDER.links.get((pc, int(frame.read_register(REGISTERS[current.target.names.sp]))))


def selected_place() -> tuple[int, int, int] | None:
    frame = gdb.selected_frame()
    if not link_of(frame):
        return None
    inlined = 0
    newer = frame.newer()
    while newer and newer.type() == gdb.INLINE_FRAME:
        inlined, newer = inlined + 1, newer.newer()
    return frame.pc(), int(frame.read_register("sp")), inlined


class Unwinder(gdb.unwinder.Unwinder):
    def __init__(self) -> None:
        super().__init__("jitscope")
        self.links: dict[tuple[int, int], Link] = {}  # by pc and sp
        self.native_problems: dict[int, str | None] = {}  # by pc
        self._last_level = -1
        self._expected_pc: int | None = None

    def _starts_at_top(self, frame: gdb.PendingFrame, pc: int) -> bool:
        """Inlined frames count as levels, so the top frame need not be level 0."""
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
            self.links.clear()
        if current.claims(pc):
            sp = int(frame.read_register(REGISTERS[names.sp]))
            base, start, caller, link = _unwind(current, frame, pc, sp, is_top)
            self.links[pc, sp] = _shared_link(link)
        # With no unwind table, GDB would take any word on the stack for a return address.
        elif current.target.lacks_file_at(pc) and (
            unwound := current.current_session().unwind_native(
                current.target.read_registers(frame), is_top
            )
        ):
            sp = int(frame.read_register(REGISTERS[names.sp]))
            base, start, caller, link = unwound
            self.native_problems[pc] = link[-1]
        else:
            return None
        info = frame.create_unwind_info(FrameId(base, start))
        # A frame that is its own caller is the one way to make GDB stop without inventing any.
        for name, value in (caller or {names.pc: pc, names.sp: sp}).items():
            info.add_saved_register(REGISTERS[name], gdb.Value(value))
        self._expected_pc = caller.get(names.pc, pc)
        return info


def _unwind(
    current: jvm.Jvm, frame: gdb.PendingFrame, pc: int, sp: int, is_top: bool
) -> _jitscope.Unwound:
    session = current.current_session()
    try:
        unwound = session.unwind(pc, sp)
        if unwound is None:
            session.walk(
                thread_id(gdb.selected_thread()), current.target.read_registers(frame), is_top
            )
            unwound = session.unwind(pc, sp)
        assert unwound
        return unwound
    except _jitscope.Error as error:
        return sp + 1, pc, {}, (False, False, False, False, error.args[0])


UNWINDER = Unwinder()

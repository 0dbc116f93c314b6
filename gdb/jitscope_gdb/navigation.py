"""Makes `up` and `down` pass the frames that `bt` hides, and `info threads` show Java's names."""

from __future__ import annotations

import functools

import gdb

from . import jvm, sources
from .messages import describe, encodable, guarded
from .target import thread_id
from .unwinder import unwind_info_of


def _next_shown(frame: gdb.Frame, is_up: bool) -> gdb.Frame | None:
    found = frame.older() if is_up else frame.newer()
    while found and (info := unwind_info_of(found)) and info.is_hidden(found):
        found = found.older() if is_up else found.newer()
    return found


class Move(gdb.Command):
    def __init__(self, name: str, direction: int, at_end: str) -> None:
        own_help = gdb.execute(f"help {name}", to_string=True).removeprefix("down, dow, dwn\n")
        self.__doc__ = (
            f"{own_help}\nFrames that `bt` hides are passed. `{name}-silently` counts them."
        )
        super().__init__(name, gdb.COMMAND_STACK, gdb.COMPLETE_EXPRESSION)
        self._direction = direction
        self._at_end = at_end

    def _move(self, argument: str) -> None:
        count = self._direction * (int(gdb.parse_and_eval(argument)) if argument else 1)
        frame = gdb.selected_frame()
        for _ in range(abs(count)):
            found = _next_shown(frame, count > 0)
            if not found and not argument:
                raise gdb.GdbError(self._at_end)
            if not found:
                break
            frame = found
        start, level = gdb.selected_frame(), frame.level()
        frame.select()
        sources.find_for_selected_frame()
        start.select()  # so that GDB tells an IDE of the change
        gdb.execute(f"frame level {level}")

    def invoke(self, argument: str, _from_tty: bool) -> None:
        try:
            self._move(argument)
        except Exception as error:
            raise gdb.GdbError(describe(error)) from None


@guarded
def name_threads() -> None:
    """The kernel keeps only 15 bytes of a name. A name that the user has changed since stays."""
    current, selected = jvm.current(), gdb.selected_thread()
    if not current or not selected or not selected.is_stopped():
        return
    names = {tid: name for tid, name, _ in current.current_session().threads()}
    for thread in gdb.selected_inferior().threads():
        name = names.get(thread_id(thread))
        if name and current.thread_names.get(thread.num, thread.name) == thread.name:
            thread.name = current.thread_names[thread.num] = encodable(name, gdb.host_charset())


@functools.cache
def register() -> None:
    """Replaces GDB's own `up` and `down`, so call this only once there is a JVM."""
    Move("up", 1, "Initial frame selected; you can't go up.")
    Move("down", -1, "Bottom (innermost) frame selected; you can't go down.")

"""Keeps GDB's own commands from going wrong on a JVM."""

from __future__ import annotations

from collections.abc import Callable

import gdb

from . import jvm
from .messages import guarded, say
from .unwinder import unwind_info_of

is_finishing = False


def select_shadow() -> bool:
    """If the selected frame is a raw frame, selects its shadow. Returns whether it did."""
    frame: gdb.Frame | None = gdb.selected_frame()
    has_moved = False
    while (
        frame and (info := unwind_info_of(frame)) and info.has_shadow and (frame := frame.older())
    ):
        frame.select()
        has_moved = True
    return has_moved


@guarded
def before_finish() -> None:
    """A raw frame never returns to its shadow, so `finish` would let the program run away."""
    global is_finishing
    is_finishing = True
    if jvm.current():
        select_shadow()


def add_hook(hook: str, function: Callable[[], object]) -> None:
    """Makes HOOK, such as `hook-finish`, call FUNCTION before any lines that the user gave it."""
    call = f"python __import__('sys').modules['{function.__module__}'].{function.__name__}()"
    # A command that fails while the program runs, as in auto-loading, makes GDB 13 stop waiting.
    has_hook = hook in gdb.execute(f"complete {hook}", to_string=True).splitlines()
    own_lines = (
        gdb.execute(f"show user {hook}", to_string=True).splitlines()[1:] if has_hook else []
    )
    lines = [line for line in own_lines if line.strip()]
    gdb.execute("\n".join([f"define {hook}", call, *lines, "end"]))


@guarded
def check_breakpoint(point: gdb.Breakpoint) -> None:
    """Disables a breakpoint on a Java symbol, whose address can be inside an instruction."""
    current = jvm.current()
    if not current or point.type != gdb.BP_BREAKPOINT or (point.location or "*").startswith("*"):
        return
    unsafe = [
        each for each in point.locations if each.enabled and current.session.claims(each.address)
    ]
    for location in unsafe:
        location.enabled = False
    if unsafe:
        say(f"breakpoint {point.number} is disabled in Java code: use `jit break` there")

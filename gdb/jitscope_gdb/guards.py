"""Keeps GDB's own commands from going wrong on a JVM."""

from __future__ import annotations

import gdb

from . import jvm
from .messages import guarded, say
from .unwinder import link_of

BEFORE_FINISH = "python __import__('sys').modules['jitscope_gdb.guards'].before_finish()"

is_finishing = False


def select_shadow() -> bool:
    """Moves from the raw half of a frame to the half that has its symbols."""
    frame: gdb.Frame | None = gdb.selected_frame()
    has_moved = False
    while frame and (link := link_of(frame)) and link.has_shadow and (frame := frame.older()):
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


def hook_finish() -> None:
    # A command that fails while the program runs, as in auto-loading, makes GDB 13 stop waiting.
    has_hook = "hook-finish" in gdb.execute("complete hook-finish", to_string=True).split()
    own_lines = (
        gdb.execute("show user hook-finish", to_string=True).splitlines()[1:] if has_hook else []
    )
    lines = [line for line in own_lines if line.strip()]
    gdb.execute("\n".join(["define hook-finish", BEFORE_FINISH, *lines, "end"]))


@guarded
def check_breakpoint(point: gdb.Breakpoint) -> None:
    """A Java method's symbols can start inside an instruction, where no breakpoint would work."""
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


@guarded
def check_write(event: gdb.MemoryChangedEvent) -> None:
    """GDB cannot be made to refuse this."""
    current = jvm.current()
    if current and not current.is_busy and current.current_session().is_reference(event.address):
        say(
            "that write changed a reference without the collector's barriers. The collector may"
            " now free or move the object while it is in use, and the JVM may crash"
        )

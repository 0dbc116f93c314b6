"""Keeps two of GDB's own commands from going wrong on Java frames."""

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
    try:
        own_lines = gdb.execute("show user hook-finish", to_string=True).splitlines()[1:]
    except gdb.error:
        own_lines = []
    lines = [line for line in own_lines if line.strip()]
    gdb.execute("\n".join(["define hook-finish", BEFORE_FINISH, *lines, "end"]))


@guarded
def check_breakpoint(point: gdb.Breakpoint) -> None:
    """A Java method's symbols can start inside an instruction, which a breakpoint would break."""
    current = jvm.current()
    if not current or point.type != gdb.BP_BREAKPOINT or (point.location or "*").startswith("*"):
        return
    unsafe = [
        each for each in point.locations if each.enabled and current.session.claims(each.address)
    ]
    for location in unsafe:
        location.enabled = False
    if unsafe:
        say(f"breakpoint {point.number} is disabled in Java code, which it could corrupt")

"""Keeps watchpoints on Java values from reporting false changes.

A watchpoint watches an address, and a collection may move the object that is there. So a watchpoint
in the heap is deleted at the next collection.
"""

from __future__ import annotations

import contextlib
import re

import gdb

from . import jvm
from .messages import guarded, say

COMMANDS = {
    gdb.BP_WATCHPOINT: "watch",
    gdb.BP_HARDWARE_WATCHPOINT: "watch",
    gdb.BP_READ_WATCHPOINT: "rwatch",
    gdb.BP_ACCESS_WATCHPOINT: "awatch",
}

_is_in_command = False
_pending: list[gdb.Breakpoint] = []
_in_heap: list[gdb.Breakpoint] = []
_collection_watchpoints: list[CollectionWatchpoint] = []


def _heap_watchpoints() -> list[gdb.Breakpoint]:
    return [each for each in _in_heap if each.is_valid()]


class CollectionWatchpoint(gdb.Breakpoint):
    """Watches the VM's flag for a collection.

    It disables the watchpoints in the heap as a collection begins, and stops the program as the
    collection ends.
    """

    def __init__(self, flag: int) -> None:
        super().__init__(f"*(char *) {flag:#x}", gdb.BP_WATCHPOINT, internal=True)
        self.silent = True
        self.flag = flag

    @guarded
    def _has_ended(self) -> bool:
        for point in _heap_watchpoints():
            point.enabled = False
        return (
            bool(_heap_watchpoints())
            and gdb.selected_inferior().read_memory(self.flag, 1)[0] == b"\0"
        )

    def stop(self) -> bool:
        return bool(self._has_ended())


def _address_of(expression: str) -> int | None:
    with contextlib.suppress(gdb.error):
        address = gdb.parse_and_eval(expression.removeprefix("-location ")).address
        return None if address is None else int(address)
    return None


def _names_a_local(expression: str) -> bool:
    symbols = (gdb.lookup_symbol(each)[0] for each in re.findall(r"(?<![.\w])\w+", expression))
    return not expression.startswith("-location ") and any(
        each and (each.needs_frame or each.is_argument) for each in symbols
    )


def _is_scoped(current: jvm.Jvm, expression: str) -> bool:
    return current.claims(gdb.selected_frame().pc()) and _names_a_local(expression)


def _is_in_heap(current: jvm.Jvm, expression: str) -> bool:
    address = _address_of(expression)
    if address is not None:
        return current.is_in_heap(address)
    # A sum or a comparison has no address, so guess from the text whether it reads the heap.
    return current.claims(gdb.selected_frame().pc()) and any(each in expression for each in ".[")


def _replace_by_address(current: jvm.Jvm, point: gdb.Breakpoint) -> None:
    """Replaces a watchpoint that names a Java local by one on its address, if that is in the heap.

    GDB loses track of a Java frame as the frame runs, and would claim that it has returned.
    """
    number, expression = point.number, point.expression or ""
    condition = f" if {point.condition}" if point.condition else ""
    command = f"{COMMANDS[point.type]} -l {expression}{condition}"
    point.delete()
    if current.is_in_heap(_address_of(expression) or 0):
        say(f"watchpoint {number} is replaced by `{command}`")
        gdb.execute(command)
    else:
        say(
            f"watchpoint {number} is deleted: a Java local has no fixed place."
            " Watch a field or an element"
        )


def _enable_until_collection(current: jvm.Jvm, point: gdb.Breakpoint) -> None:
    if current.current_session().heap()[-1]:
        say(f"watchpoint {point.number} is disabled: the collector may be moving its object")
        return
    point.enabled = True
    _in_heap.append(point)
    if not _collection_watchpoints:
        _collection_watchpoints.append(CollectionWatchpoint(current.collecting_flag))
    say(f"watchpoint {point.number} lasts until the next collection, which may move its object")


def before_command() -> None:
    global _is_in_command
    _is_in_command = True


@guarded
def check(point: gdb.Breakpoint) -> None:
    """Disables a new watchpoint on a Java value, and leaves it for after_command() to handle.

    GDB crashes if a watchpoint is made or deleted while it is still making another.
    """
    current = jvm.current()
    if not current or point.type not in COMMANDS or not point.visible:
        return
    if _is_scoped(current, point.expression or "") or _is_in_heap(current, point.expression or ""):
        point.enabled = False
        if _is_in_command:
            _pending.append(point)
        else:
            say(f"watchpoint {point.number} is disabled: in Java, use the console's `watch`")


@guarded
def after_command() -> None:
    global _is_in_command
    while _pending and (current := jvm.current()):
        if (point := _pending.pop()).is_valid():
            (
                _replace_by_address
                if _is_scoped(current, point.expression or "")
                else _enable_until_collection
            )(current, point)
    _is_in_command = False


def clear() -> None:
    _in_heap.clear()
    while _collection_watchpoints:
        if (point := _collection_watchpoints.pop()).is_valid():
            point.delete()


def note_stop(event: gdb.StopEvent) -> None:
    points = event.breakpoints if isinstance(event, gdb.BreakpointEvent) else []
    if any(isinstance(each, CollectionWatchpoint) for each in points):
        for point in _heap_watchpoints():
            say(
                f"a collection may have moved the object, so watchpoint {point.number}"
                f" ({point.expression}) is deleted. Set it again in its frame"
            )
            point.delete()
    if not _heap_watchpoints():
        clear()

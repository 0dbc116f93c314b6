"""`jit break`: sets the hardware breakpoints that the library asks for, and reports new code."""

from __future__ import annotations

import contextlib

import _jitscope
import gdb

from . import jvm
from .messages import guarded, say_once, show
from .target import has_libjvm

_table = _jitscope.Breakpoints()


def _refreshed_jvm() -> jvm.Jvm | None:
    """GDB asks a breakpoint whether to stop before any event says that the program has moved."""
    current = jvm.inferior_state().open()
    if current:
        current.invalidate()
    return current


class HardwareBreakpoint(gdb.Breakpoint):
    """A hardware breakpoint at one pc, which any number of Java breakpoints may share."""

    def __init__(self, pc: int) -> None:
        super().__init__(f"*{pc:#x}", gdb.BP_HARDWARE_BREAKPOINT, internal=True)
        self.silent = True
        self.pc = pc
        self.hits = ""

    @guarded
    def _find_hits(self) -> None:
        current = _refreshed_jvm()
        self.hits = _table.hit(current.current_session(), self.pc) if current else ""

    def stop(self) -> bool:
        self._find_hits()
        return bool(self.hits)


class NewCodeBreakpoint(gdb.Breakpoint):
    """Tells the library of each method that the VM installs, and lets the program go on."""

    def __init__(self, address: str) -> None:
        super().__init__(f"*{address}", internal=True)
        self.silent = True

    @guarded
    def _follow(self) -> None:
        if current := _refreshed_jvm():
            code = gdb.newest_frame().read_register(current.target.names.first_argument)
            _table.follow(current.current_session(), int(code))
            _apply_plan()

    def stop(self) -> bool:
        self._follow()
        return False


_hardware_breakpoints: dict[int, HardwareBreakpoint] = {}
_new_code_breakpoints: list[NewCodeBreakpoint] = []


def _apply_plan() -> None:
    pcs, lacks_registers = _table.plan()
    if lacks_registers:
        limit = _jitscope.HARDWARE_BREAKPOINTS
        say_once(f"only {limit} Java breakpoints can be set at once: `jit break` lists them")
    for pc in _hardware_breakpoints.keys() - set(pcs):
        _hardware_breakpoints.pop(pc).delete()
    for pc in pcs:
        if pc not in _hardware_breakpoints:
            _hardware_breakpoints[pc] = HardwareBreakpoint(pc)


def follow_new_code() -> None:
    if _new_code_breakpoints or not len(_table):
        return
    is_hotspot = has_libjvm()
    for name in _jitscope.new_code_functions(is_hotspot):
        with contextlib.suppress(gdb.error):
            address = gdb.parse_and_eval(f"&'{name}'")
            # Another VM's function may be in a program that is not relocated yet.
            _new_code_breakpoints.append(
                NewCodeBreakpoint(hex(int(address)) if is_hotspot else name)
            )
            return
    if is_hotspot:
        say_once(
            "libjvm.so is stripped, so Java breakpoints cannot follow new code: set them again"
        )
    elif jvm.current():
        say_once("Java breakpoints cannot follow this VM's new code: set them again")


def drop_code() -> None:
    _table.drop_code()
    _apply_plan()
    while _new_code_breakpoints:
        _new_code_breakpoints.pop().delete()


def add(spec: str) -> None:
    current = jvm.current()
    number = _table.add(current.current_session() if current else None, spec)
    _apply_plan()
    follow_new_code()
    show(_table.describe(number))


def delete(numbers: list[str]) -> None:
    for each in numbers:
        if not (each.isascii() and each.isdigit() and int(each) < 2**31):
            raise gdb.GdbError(f"There is no Java breakpoint {each}.")
    _table.delete(*map(int, numbers))
    _apply_plan()
    if not len(_table):
        drop_code()


def show_all() -> None:
    show(_table.describe(0))


def show_hit(event: gdb.StopEvent) -> bool:
    points = event.breakpoints if isinstance(event, gdb.BreakpointEvent) else []
    hits = "".join(each.hits for each in points if isinstance(each, HardwareBreakpoint))
    if hits:
        show(hits)
    return bool(hits)

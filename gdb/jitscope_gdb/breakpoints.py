"""`jit break`: hardware breakpoints in compiled code, which move as methods are compiled again."""

from __future__ import annotations

import contextlib
import itertools
from typing import NamedTuple

import _jitscope
import gdb

from . import jvm
from .messages import guarded, say_once, show
from .target import has_libjvm

# The processor has four, and `finish` and `nexti` need one.
MOST_BREAKPOINTS = 3
# The VM calls one of these with new code. Where it has both, the second is inlined in the first.
CODE_INSTALLED = ["nmethod::post_compiled_method", "nmethod::post_compiled_method_load_event"]

# A JIT that exports its methods as a list may call this, with new code too.
CODE_LINKED = "jitscope_jet_linked"


class Stop(NamedTuple):
    compile_id: int
    pc: int
    line: int
    is_inlined: bool


class Request:
    def __init__(self, place: str) -> None:
        self.number = next(_numbers)
        self.place = place
        self.stops: set[Stop] = set()

    def search(self, session: _jitscope.Session, within: int) -> set[Stop]:
        return {Stop(*each) for each in session.stops(self.place, within)}

    def is_current(self, session: _jitscope.Session, stop: Stop) -> bool:
        """Its code may have been retired, or freed and its address used again."""
        with contextlib.suppress(_jitscope.Error):
            return stop in self.search(session, stop.pc)
        return False

    def describe(self) -> str:
        if not self.stops:
            return (
                f"Java breakpoint {self.number} at {self.place} is pending: so far that code is"
                " only interpreted, or has no call or poll to stop at. It will stop once compiled."
            )
        rows = [
            f"\n  {stop.pc:#x}{f', line {stop.line}' if stop.line else ''}"
            f"{', inlined' if stop.is_inlined else ''}"
            + ("" if stop.pc in _planted else " (not set: no debug register is free)")
            for stop in sorted(self.stops, reverse=True)
        ]
        return f"Java breakpoint {self.number} at {self.place}:{''.join(rows)}"


def _fresh_session() -> _jitscope.Session | None:
    """GDB asks whether to stop without saying that the program has moved."""
    current = jvm.current_slot().open()
    if current is None:
        return None
    current.invalidate()
    return current.current_session()


class Planted(gdb.Breakpoint):
    def __init__(self, pc: int) -> None:
        super().__init__(f"*{pc:#x}", gdb.BP_HARDWARE_BREAKPOINT, internal=True)
        self.silent = True
        self.pc = pc
        self.hits: list[Request] = []

    @guarded
    def _find_hits(self) -> None:
        session = _fresh_session()
        self.hits = [
            request
            for request in _requests
            for stop in request.stops
            if session and stop.pc == self.pc and request.is_current(session, stop)
        ]

    def stop(self) -> bool:
        self._find_hits()
        return bool(self.hits)


class NewCode(gdb.Breakpoint):
    def __init__(self, address: str) -> None:
        super().__init__(f"*{address}", internal=True)
        self.silent = True

    @guarded
    def _follow(self) -> None:
        code = int(gdb.newest_frame().read_register(_jitscope.FIRST_ARGUMENT))
        session = _fresh_session()
        for request in _requests:
            if session and (found := request.search(session, code)):
                request.stops = found | {
                    each for each in request.stops if request.is_current(session, each)
                }
                _plant()

    def stop(self) -> bool:
        self._follow()
        return False


_numbers = itertools.count(1)
_requests: list[Request] = []
_planted: dict[int, Planted] = {}
_watchers: list[NewCode] = []


def _plant() -> None:
    """Each request gets its newest code first, since that is what the VM calls."""
    newest_first = (sorted(request.stops, reverse=True) for request in _requests)
    in_turns = (stop.pc for turn in itertools.zip_longest(*newest_first) for stop in turn if stop)
    pcs = list(dict.fromkeys(in_turns))
    if len(pcs) > MOST_BREAKPOINTS:
        say_once(
            f"only {MOST_BREAKPOINTS} Java breakpoints can be set at once: `jit break` lists them"
        )
    del pcs[MOST_BREAKPOINTS:]
    for pc in [each for each in _planted if each not in pcs]:
        _planted.pop(pc).delete()
    for pc in pcs:
        if pc not in _planted:
            _planted[pc] = Planted(pc)


def _watch_list() -> None:
    try:
        gdb.parse_and_eval(f"&{CODE_LINKED}")
        _watchers.append(NewCode(CODE_LINKED))  # by name: the program may not be relocated yet
    except gdb.error:
        if jvm.current():
            say_once("Java breakpoints cannot follow this VM's new code: set them again")


def start_watching() -> None:
    if _watchers or not _requests:
        return
    if not has_libjvm():
        _watch_list()
        return
    for name in CODE_INSTALLED:
        with contextlib.suppress(gdb.error):
            _watchers.append(NewCode(hex(int(gdb.parse_and_eval(f"&'{name}'")))))
            return
    say_once("libjvm.so is stripped, so Java breakpoints cannot follow new code: set them again")


def forget_code() -> None:
    for request in _requests:
        request.stops = set()
    _plant()
    while _watchers:
        _watchers.pop().delete()


def add(place: str) -> None:
    request = Request(place)
    if current := jvm.current():
        request.stops = request.search(current.current_session(), 0)
    _requests.append(request)
    _plant()
    start_watching()
    show(request.describe())


def delete(numbers: list[str]) -> None:
    unknown = set(numbers) - {str(each.number) for each in _requests}
    if unknown:
        raise gdb.GdbError(f"There is no Java breakpoint {unknown.pop()}.")
    _requests[:] = [each for each in _requests if numbers and str(each.number) not in numbers]
    _plant()
    if not _requests:
        forget_code()


def show_all() -> None:
    show("\n".join(each.describe() for each in _requests) or "No Java breakpoints.")


def show_hit(event: gdb.StopEvent) -> bool:
    points = event.breakpoints if isinstance(event, gdb.BreakpointEvent) else []
    hits = [request for each in points if isinstance(each, Planted) for request in each.hits]
    for request in hits:
        show(f"Java breakpoint {request.number}, {request.place}")
    return bool(hits)

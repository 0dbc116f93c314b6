"""HotSpot faults on purpose. Pass those signals silently, and still stop at a real crash."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

import gdb

from .messages import guarded, say
from .target import connection_type, has_libjvm, thread_id

FAULTS = "SIGSEGV SIGBUS SIGFPE SIGILL"
# The JVM handles these too. In order: a closed pipe, a file at its size limit, a request for a
# thread dump, the suspension of a thread for Flight Recorder, and NIO's way to wake a thread whose
# channel is closed.
ROUTINE_SIGNALS = "SIGPIPE SIGXFSZ SIGQUIT SIGUSR2 SIG62"
HANDLER_DEPTH = 20
REPORT_DEPTH = 60
REPORT = re.compile(r"os::abort|VMError::|report_")
LIBC = re.compile(r"/(libc[.-]|libpthread|libstdc\+\+|libgcc_s|ld-musl)")


def _is_in_vm(frame: gdb.Frame) -> bool:
    return "/libjvm" in (gdb.solib_name(frame.pc()) or "")


def _frames() -> Iterator[gdb.Frame]:
    frame: gdb.Frame | None = gdb.newest_frame()
    while frame:
        yield frame
        frame = frame.older()


def _faulting_frame() -> gdb.Frame | None:
    """The frame that the VM's signal handler interrupted, if that handler is running."""
    is_under_vm = False
    for frame in itertools.islice(_frames(), HANDLER_DEPTH):
        if frame.type() == gdb.SIGTRAMP_FRAME:
            return frame.older() if is_under_vm else None
        is_under_vm = is_under_vm or _is_in_vm(frame)
    return None


def crashed_frame() -> gdb.Frame | None:
    """The frame of the first fault or, after an abort, the frame that caused the abort."""
    frames = list(itertools.islice(_frames(), REPORT_DEPTH))
    if handlers := [each for each in frames if each.type() == gdb.SIGTRAMP_FRAME]:
        return handlers[-1].older()
    if not any(re.fullmatch(r"(__GI_)?abort", each.name() or "") for each in frames):
        return None
    callers = [each for each in frames if not LIBC.search(gdb.solib_name(each.pc()) or "")]
    causes = [each for each in callers if not REPORT.match(each.name() or "")]
    # The VM aborts on behalf of the Java or JNI code that has called it, if there is any.
    return next((each for each in causes if not _is_in_vm(each)), causes[0] if causes else None)


class CrashDetector:
    """Owns the signal settings and the breakpoints that tell a crash from a routine fault."""

    def __init__(self) -> None:
        self.crashed: set[int] = set()  # threads that have been reported
        self.breakpoints: list[gdb.Breakpoint] = []

    def is_new_crash(self) -> bool:
        tid = thread_id(gdb.selected_thread())
        is_new = tid not in self.crashed
        self.crashed.add(tid)
        return is_new

    def start(self) -> None:
        if self.breakpoints or not SETTING.value:
            return
        gdb.execute(f"handle {FAULTS} {ROUTINE_SIGNALS} nostop noprint pass", to_string=True)
        gdb.execute(f"catch signal {FAULTS}", to_string=True)
        catchpoint = gdb.breakpoints()[-1]
        catchpoint.condition = "$_jit_fault_is_native()"
        # Set one breakpoint for each address: GDB 13 warns about an internal one that has several.
        locations = gdb.decode_line("sigaction")[1]
        self.breakpoints = [catchpoint, *(ReportBreakpoint(each.pc) for each in locations)]

    def stop(self) -> None:
        if self.breakpoints:
            gdb.execute(f"handle {FAULTS} {ROUTINE_SIGNALS} stop print", to_string=True)
        for point in self.breakpoints:
            if point.is_valid():
                point.delete()
        self.breakpoints = []
        self.crashed.clear()


class FaultIsNative(gdb.Function):
    """Whether the thread is in a library other than the JVM, which makes a fault a crash."""

    def __init__(self) -> None:
        super().__init__("_jit_fault_is_native")

    def invoke(self, *_: gdb.Value) -> bool:
        frame = gdb.newest_frame()
        if not gdb.solib_name(frame.pc()) or _is_in_vm(frame):
            return False
        DETECTOR.is_new_crash()
        return True


class ReportBreakpoint(gdb.Breakpoint):
    """A breakpoint in sigaction, since the VM's crash report first replaces the signal handlers."""

    def __init__(self, address: int) -> None:
        super().__init__(f"*{address:#x}", internal=True)
        self.silent = True

    def stop(self) -> bool:
        return bool(guarded(_faulting_frame)()) and DETECTOR.is_new_crash()


def show_crash(event: gdb.StopEvent) -> bool:
    """If EVENT is the start of a crash report, selects the frame that crashed."""
    points = event.breakpoints if isinstance(event, gdb.BreakpointEvent) else []
    frame = (
        _faulting_frame() if any(isinstance(each, ReportBreakpoint) for each in points) else None
    )
    if frame:
        say("the JVM has crashed, and is about to write its report")
        frame.select()
    return bool(frame)


class Setting(gdb.Parameter):
    """When on, GDB passes the faults that the JVM handles, and stops only at a crash."""

    set_doc = "Set whether to tell the JVM's own faults from crashes."
    show_doc = "Show whether to tell the JVM's own faults from crashes."

    def __init__(self) -> None:
        for verb in ("set", "show"):
            gdb.Command(f"{verb} jit", gdb.COMMAND_RUNNING, prefix=True)
        super().__init__("jit signals", gdb.COMMAND_RUNNING, gdb.PARAM_BOOLEAN)
        self.value = True

    def get_set_string(self) -> str:
        if not self.value:
            DETECTOR.stop()
        detect_crashes_if_jvm()
        return ""


def is_core() -> bool:
    return connection_type(gdb.selected_inferior()) == "core"


def detect_crashes_if_jvm() -> None:
    if gdb.selected_inferior().connection_num and not is_core() and has_libjvm():
        DETECTOR.start()


DETECTOR = CrashDetector()
SETTING = Setting()
FaultIsNative()

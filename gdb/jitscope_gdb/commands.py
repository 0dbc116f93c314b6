"""The commands under `jit`. Each docstring is the command's help."""

from __future__ import annotations

import collections
import re
from collections.abc import Callable

import _jitscope
import gdb

from . import breakpoints, guards, jvm, printers, signals, slots
from .messages import describe, say, show
from .sync import sync_symbols
from .target import Target, thread_id
from .unwinder import selected_frame_key, unwind_info_of

MAX_STEPS = 5000

# `jit safepoint` makes many stops, and only the last needs symbols.
is_stepping = False


def _jvm() -> jvm.Jvm:
    sync_symbols()
    current = jvm.current()
    if current is None:
        raise gdb.GdbError("There is no stopped JVM here.")
    return current


def _session() -> _jitscope.Session:
    return _jvm().current_session()


def _real_pc() -> int:
    """The selected frame's pc. For a shadow, whose pc is made up, it is the raw frame's."""
    frame = newer = gdb.selected_frame()
    while (newer := newer.newer()) and newer.type() == gdb.INLINE_FRAME:
        pass
    info = newer and unwind_info_of(newer)
    return newer.pc() if info and info.has_shadow else frame.pc()


def _address(expression: str) -> int:
    value = gdb.parse_and_eval(expression)
    if value.type.strip_typedefs().code in (gdb.TYPE_CODE_FUNC, gdb.TYPE_CODE_ARRAY):
        value = value.address
    return printers.object_address(value) or int(value) % 2**64


def _code_query(argument: str) -> str:
    if not argument:
        return hex(_real_pc())
    return hex(_address(argument)) if re.match(r"[\d$*&(]", argument) else argument


def do_print(argument: str) -> None:
    """Print a Java expression in the selected frame.
    Usage: jit print EXPRESSION
    It may have variables, fields, indexes, literals, operators, casts, instanceof, plain getters,
    and accessors such as size(), get() and startsWith(). It is worked out from memory, and no code
    is run in the JVM. In a C frame, each name must start with a class."""
    show(_session().evaluate(selected_frame_key(), argument, printers.limits(gdb.print_options())))


def do_break(argument: str) -> None:
    """Stop in compiled Java code, or with no argument list such breakpoints.
    Usage: jit break [shop.Cart.total | Cart.java:41]
    It stops at the first call or poll there, in inlined copies too, and follows recompilation."""
    if argument:
        sync_symbols()
        breakpoints.add(argument)
    else:
        breakpoints.show_all()


def do_delete(argument: str) -> None:
    """Delete Java breakpoints.
    Usage: jit delete [NUMBER...]"""
    breakpoints.delete(argument.split())


def _has_variables() -> bool:
    info = unwind_info_of(gdb.newest_frame())
    return bool(info and info.has_variables)


def do_safepoint(_: str) -> None:
    """Step the selected thread to the next place in Java code that has variables.
    Usage: jit safepoint
    It gives up after 5000 instructions: a counted loop may have no such place."""
    global is_stepping
    _session()
    is_stepping = True
    try:
        thread = gdb.selected_thread()
        for _step in range(MAX_STEPS):
            if gdb.selected_thread() != thread or _has_variables():
                break
            gdb.execute("with suppress-cli-notifications on -- stepi", to_string=True)
    finally:
        is_stepping = False
    sync_symbols()
    gdb.execute("frame 0")
    if not _has_variables():
        raise gdb.GdbError(f"There is no safepoint within {MAX_STEPS} instructions.")


def do_code(argument: str) -> None:
    """Print what the JVM knows of a compilation.
    Usage: jit code [ADDRESS | METHOD]
    The default is the selected frame's code, or outside Java a list of all code."""
    session = _session()
    show(session.report_code(_code_query(argument) if argument or selected_frame_key() else None))


def do_disassemble(argument: str) -> None:
    """Disassemble compiled code, with its sites, calls and handlers between the instructions.
    Usage: jit disassemble [ADDRESS | METHOD]
    The default is the selected frame's code."""
    for start, end, notes in _session().code_notes(_code_query(argument)):
        remarks = collections.defaultdict(list)
        for address, kind, text in notes:
            remarks[address].append(f"oop map: {text}" if kind == _jitscope.OOP_MAP else text)
        here = _real_pc()
        lines = [_session().explain_address(start)]
        for row in gdb.selected_inferior().architecture().disassemble(start, end - 1):
            for address in range(row["addr"], row["addr"] + row["length"]):
                lines += [f"   ; {text}" for text in remarks.get(address, [])]
            mark = "=>" if row["addr"] == here else "  "
            lines.append(f"{mark} {row['addr']:#x} <+{row['addr'] - start}>:\t{row['asm']}")
        show("\n".join(lines))


def do_frame(_: str) -> None:
    """Label each slot of the selected frame, and say where an exception raised there would go.
    Usage: jit frame"""
    session = _session()
    frame_key = selected_frame_key()
    if frame_key is None:
        raise gdb.GdbError("The selected frame is native code: use `info frame`.")
    show(session.explain_frame(frame_key))


def do_find(argument: str) -> None:
    """Say what an address is: code, an object, a class, a stack and so on.
    Usage: jit find ADDRESS"""
    if not argument:
        raise gdb.GdbError("Usage: jit find ADDRESS")
    show(_session().explain_address(_address(argument)))


def do_crash(argument: str) -> None:
    """Select the frame in which the selected thread crashed, under those of the JVM's report.
    Usage: jit crash [-q]
    With -q it says nothing if there is none."""
    sync_symbols()
    current = jvm.current()
    frame = current and signals.crashed_frame()
    if current:
        current.has_shown_crash = True
    if frame:
        frame.select()
        guards.select_shadow()
        gdb.execute("frame")
    elif argument != "-q":
        raise gdb.GdbError("This thread is not in the JVM's crash report, nor in an abort.")


def do_threads(_: str) -> None:
    """List the Java threads' names and states beside GDB's thread numbers.
    Usage: jit threads"""
    threads = _session().threads()
    numbers = {thread_id(each): each.num for each in gdb.selected_inferior().threads()}
    selected = thread_id(gdb.selected_thread())
    rows = [
        f"{'*' if tid == selected else ' '} {numbers.get(tid, '-'):<5} {tid:<8}"
        f" {state or '':<14} {name or ''}"
        for tid, name, state in threads
    ]
    show("\n".join([f"  {'Id':<5} {'LWP':<8} {'State':<14} Name", *rows]))


def do_counters(argument: str) -> None:
    """List the profile counters in Jitrino.JET's code, or replace them by no-ops.
    Usage: jit counters [-patch] [ADDRESS | METHOD]
    The default is all code. -patch changes the program, and needs every thread to be stopped."""
    first, _, rest = argument.partition(" ")
    patch = first == "-patch"
    selector = rest.strip() if patch else argument
    query = _code_query(selector) if selector else None
    if patch and not all(each.is_stopped() for each in gdb.selected_inferior().threads()):
        raise gdb.GdbError("Some threads are running: stop them all first, with `interrupt -a`.")
    current = _jvm()
    with current.allowing_writes():
        report = current.current_session().report_counters(query, patch)
    show(report)
    sync_symbols()


def do_local(argument: str) -> None:
    """Print or change a local of the selected Jitrino.JET frame, by its slot.
    Usage: jit local SLOT int|long|float|double|reference [= VALUE]
    It needs no table of names, and it can change a register that `set var` cannot."""
    current = _jvm()
    frame_key = selected_frame_key()
    if frame_key is None:
        raise gdb.GdbError("The selected frame is native code.")
    show(slots.access(current, frame_key, argument))
    sync_symbols()


def do_hsail(argument: str) -> None:
    """Decode a GPU deoptimization buffer: each work item's reason, registers and stack slots.
    Usage: jit hsail ADDRESS
    ADDRESS is that of an HSAILDeoptimizationInfo. The records name no methods or locals."""
    if not argument:
        raise gdb.GdbError("Usage: jit hsail ADDRESS")
    text, problem = _jitscope.report_hsail(Target(gdb.selected_inferior()), _address(argument))
    show(text)
    if problem:
        say(problem)


class Prefix(gdb.Command):
    """Commands for a JVM and its compiled code."""

    def __init__(self) -> None:
        super().__init__("jit", gdb.COMMAND_STACK, prefix=True)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError(f'Undefined jit command: "{argument}".  Try "help jit".')
        gdb.execute("help jit")


class Command(gdb.Command):
    def __init__(self, function: Callable[[str], None]) -> None:
        self.__doc__ = re.sub(r"\n +", "\n", function.__doc__ or "")
        self._function = function
        name = function.__name__.removeprefix("do_")
        super().__init__(f"jit {name}", gdb.COMMAND_STACK, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        self.dont_repeat()
        try:
            self._function(argument.strip())
        except Exception as error:
            raise gdb.GdbError(describe(error)) from None


def register() -> None:
    Prefix()
    for function in (
        do_print,
        do_break,
        do_delete,
        do_safepoint,
        do_code,
        do_disassemble,
        do_frame,
        do_find,
        do_crash,
        do_threads,
        do_counters,
        do_local,
        do_hsail,
    ):
        Command(function)

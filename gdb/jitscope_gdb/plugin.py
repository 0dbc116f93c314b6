"""Connects the plugin's parts to GDB's events."""

from __future__ import annotations

import gdb
import gdb.unwinder

from . import backtrace, guards, jvm, printers, rival, signals
from .messages import guarded, say
from .unwinder import UNWINDER

_is_connected = False


def _catch_up() -> bool:
    """Brings the symbols up to date if the program is stopped. Returns whether any changed."""
    slot = jvm.current_slot()
    thread = gdb.selected_thread()
    if thread is None or not thread.is_stopped():
        return False
    current = slot.open()
    if current is None or current.is_busy or current.has_symbols:
        return False
    current.is_running = False
    gdb.current_progspace().frame_filters.setdefault("jitscope", backtrace.Filter())
    UNWINDER.links.clear()
    return current.update_symbols()


@guarded
def _on_idle(*_: object) -> None:
    is_first = jvm.current() is None
    if _catch_up() and is_first:
        guards.select_shadow()


@guarded
def _on_stop(event: gdb.StopEvent) -> None:
    is_step = type(event) is gdb.StopEvent and jvm.current() and not guards.is_finishing
    guards.is_finishing = False
    has_changed = _catch_up()
    current = jvm.current()
    has_moved = signals.show_crash(event)
    if current is None:
        return
    # After a step, $pc must stay the real one.
    has_moved = (not is_step and guards.select_shadow()) or has_moved
    # GDB has printed the frame already, with the symbols that it had then.
    if has_moved or (has_changed and current.session.claims(gdb.selected_frame().pc())):
        gdb.execute("frame")


@guarded
def _on_resume(_: object) -> None:
    if current := jvm.current():
        current.is_running = True
        current.invalidate()


@guarded
def _on_change(_: object) -> None:
    if current := jvm.current():
        current.invalidate()


@guarded
def _on_new_objfile(event: gdb.NewObjFileEvent) -> None:
    current = jvm.current()
    if current and current.is_busy:
        return
    jvm.current_slot().note_new_library()
    if "/libjvm.so" in (event.new_objfile.filename or ""):
        signals.watch_if_jvm()
    # Opening a core sends no other event, and in batch mode there is no prompt.
    connection = gdb.selected_inferior().connection
    if connection and connection.type == "core":
        _on_idle()


@guarded
def _on_exit(event: gdb.ExitedEvent) -> None:
    jvm.close(event.inferior)
    event.inferior.progspace.frame_filters.pop("jitscope", None)
    signals.WATCH.stop()


def _connect() -> None:
    gdb.unwinder.register_unwinder(None, UNWINDER, replace=True)
    gdb.pretty_printers.append(printers.find_printer)
    guards.hook_finish()
    rival.displace()
    events = gdb.events
    events.stop.connect(_on_stop)
    events.cont.connect(_on_resume)
    events.before_prompt.connect(_on_idle)
    events.memory_changed.connect(_on_change)
    events.register_changed.connect(_on_change)
    events.new_objfile.connect(_on_new_objfile)
    events.exited.connect(_on_exit)
    events.breakpoint_created.connect(guards.check_breakpoint)
    events.breakpoint_modified.connect(guards.check_breakpoint)
    events.gdb_exiting.connect(lambda _: jvm.delete_files())


@guarded
def load() -> None:
    global _is_connected
    if not hasattr(gdb, "print_options"):
        say(f"GDB 13 or later is needed, and this is {gdb.VERSION}")
        return
    if not _is_connected:
        _is_connected = True
        _connect()
    signals.watch_if_jvm()
    _on_idle()

"""Connects the plugin's parts to GDB's events."""

from __future__ import annotations

import gdb

from . import (
    breakpoints,
    commands,
    expressions,
    guards,
    hooks,
    jvm,
    navigation,
    openjdk_unwinder,
    signals,
    sources,
    trap_flag,
    watchpoints,
)
from .messages import guarded, say
from .sync import sync_symbols

_is_connected = False


@guarded
def _on_idle(*_: object) -> None:
    is_first = jvm.current() is None
    if sync_symbols() and is_first:
        guards.select_shadow()


@guarded
def _on_prompt() -> None:
    _on_idle()
    if (current := jvm.current()) and signals.is_core() and not current.has_shown_crash:
        commands.do_crash("-q")


@guarded
def _on_stop(event: gdb.StopEvent) -> None:
    is_step = type(event) is gdb.StopEvent and jvm.current() and not guards.is_finishing
    guards.is_finishing = False
    if current := jvm.current():
        current.note_stop()
        gdb.invalidate_cached_frames()  # a cached frame may lead to a stale shadow
        if is_step and not signals.is_core():
            trap_flag.clear_after_step(current.target)
    watchpoints.note_stop(event)
    if commands.is_stepping:
        return
    has_changed = sync_symbols(is_at_top=current is not None)
    current = jvm.current()
    has_moved = signals.show_crash(event) or breakpoints.show_hit(event)
    if current is None:
        return
    # After a step, $pc must stay the real one.
    has_moved = (not is_step and guards.select_shadow()) or has_moved
    # GDB has printed the frame already, with the symbols that it had then.
    if has_moved or (has_changed and current.session.claims(gdb.selected_frame().pc())):
        sources.find_for_selected_frame()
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
        current.session.note_assignment()


@guarded
def _on_new_thread(event: gdb.NewThreadEvent) -> None:
    jvm.note_new_thread(event.inferior_thread.inferior)


@guarded
def _on_new_objfile(event: gdb.NewObjFileEvent) -> None:
    current = jvm.current()
    if current and current.is_busy:
        return
    hooks.install()
    jvm.inferior_state().note_new_library()
    breakpoints.follow_new_code()
    if "/libjvm.so" in (event.new_objfile.filename or ""):
        signals.detect_crashes_if_jvm()
    # Opening a core sends no other event, and in batch mode there is no prompt.
    if signals.is_core():
        _on_idle()


@guarded
def _on_exit(event: gdb.ExitedEvent) -> None:
    jvm.close(event.inferior)
    event.inferior.progspace.frame_filters.pop("jitscope", None)
    signals.DETECTOR.stop()
    breakpoints.drop_code()
    watchpoints.clear()


def _connect() -> None:
    commands.register()
    guards.add_hook("hook-finish", guards.before_finish)
    guards.add_hook("hook-display", expressions.before_display)
    guards.add_hook("hookpost-display", expressions.after_display)
    guards.add_hook("hook-list", sources.find_for_selected_frame)
    guards.add_hook("info hook-threads", navigation.name_threads)
    expressions.JavaFunction()
    for command in set(watchpoints.COMMANDS.values()):
        guards.add_hook(f"hook-{command}", watchpoints.before_command)
        guards.add_hook(f"hookpost-{command}", watchpoints.after_command)
    openjdk_unwinder.disable()
    events = gdb.events
    events.stop.connect(_on_stop)
    events.cont.connect(_on_resume)
    events.before_prompt.connect(_on_prompt)
    events.memory_changed.connect(_on_change)
    events.register_changed.connect(_on_change)
    events.new_objfile.connect(_on_new_objfile)
    events.new_thread.connect(_on_new_thread)
    events.exited.connect(_on_exit)
    events.breakpoint_created.connect(guards.check_breakpoint)
    events.breakpoint_created.connect(watchpoints.check)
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
    signals.detect_crashes_if_jvm()
    _on_idle()

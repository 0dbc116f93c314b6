"""Brings GDB up to date with a JVM that has stopped."""

from __future__ import annotations

import gdb

from . import assignment, backtrace, expressions, hooks, jvm, navigation
from .unwinder import UNWINDER


def sync_symbols(is_at_top: bool = False) -> bool:
    """Brings the symbols up to date if the program is stopped. Returns whether any changed."""
    state = jvm.inferior_state()
    thread = gdb.selected_thread()
    if thread is None or not thread.is_stopped():
        return False
    current = state.open()
    if current is None or current.is_busy or current.has_symbols:
        return False
    assignment.register()
    expressions.register()
    navigation.register()
    if current.is_running:
        current.note_stop()
    gdb.current_progspace().frame_filters.setdefault("jitscope", backtrace.Filter()).clear_cache()
    UNWINDER.unwind_infos.clear()
    try:
        return current.update_symbols(is_at_top)
    finally:
        hooks.install()

"""Tracks the JVM in each inferior, and keeps GDB's symbols in step with its stacks."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Iterator

import _jitscope
import gdb

from . import symbols
from .messages import say, say_once
from .protection import Protection
from .target import RegisterNames, Target, preserving_selection, thread_id


class Jvm:
    def __init__(self, target: Target, directory: tempfile.TemporaryDirectory[str]) -> None:
        self.target = target
        self.directory = directory
        self.session = _jitscope.Session(target, os.fsencode(directory.name), target.local_pid())
        target.names = RegisterNames(*self.session.register_names())
        self.is_running = False
        self.is_busy = False  # in the library or loading symbols, so the unwinder must not run
        self.is_stale = True  # the session has to be refreshed before its next use
        self.has_symbols = False  # for the stacks as they are now
        self.has_shown_crash = False
        self.loaded: set[str] = set()
        self.thread_names: dict[int, str] = {}  # the names that we gave, by GDB's thread number
        self.missing_sources: set[tuple[str, ...]] = set()
        self.code_ranges = self.session.code_ranges()
        # The VM reads, patches and frees its code. In memory that is read-only, GDB uses hardware
        # for every breakpoint, even its own.
        self.code_protection = Protection(self.code_ranges)
        self.heap_start, self.heap_end, self.collecting_flag, _ = self.session.heap()
        self.heap_protection = Protection([(self.heap_start, self.heap_end)])

    def is_in_heap(self, address: int) -> bool:
        return self.heap_start <= address < self.heap_end

    def invalidate(self) -> None:
        self.is_stale = True
        self.has_symbols = False

    def note_stop(self) -> None:
        self.is_running = False
        self.invalidate()

    def current_session(self) -> _jitscope.Session:
        if self.is_stale:
            self.session.refresh()
            self.is_stale = False
        return self.session

    def claims(self, pc: int) -> bool:
        """Whether PC is generated code or a shadow. With no fixed ranges, that needs fresh data."""
        return (self.session if self.code_ranges else self.current_session()).claims(pc)

    @contextlib.contextmanager
    def _busy(self) -> Iterator[None]:
        self.is_busy = self.target.may_switch_threads = True
        try:
            yield
        except BaseException:
            self.invalidate()
            raise
        finally:
            self.is_busy = self.target.may_switch_threads = False
            gdb.invalidate_cached_frames()

    @contextlib.contextmanager
    def allowing_writes(self) -> Iterator[None]:
        """Wraps a call in which the library may write to the program."""
        with preserving_selection(), self._busy():
            yield

    def update_symbols(self, is_at_top: bool) -> bool:
        """Loads the symbols that the stacks need now. Returns whether any file changed."""
        focus = thread_id(gdb.selected_thread())
        with preserving_selection(is_at_top), self._busy():
            stale, fresh = self.current_session().update(focus)
            symbols.unload(stale)
            self.loaded = self.loaded.difference(stale).union(fresh)
            symbols.load(fresh)
        self.has_symbols = True
        while warning := self.session.next_warning():
            say(warning)
        return bool(stale or fresh)

    def close(self) -> None:
        self.is_busy = True
        self.code_protection.unprotect()
        self.heap_protection.unprotect()
        symbols.unload(list(self.loaded))
        self.directory.cleanup()


class InferiorState:
    """The plugin's state for one process or core, which may not be a JVM."""

    def __init__(self, inferior: gdb.Inferior) -> None:
        self.identity = _identity(inferior)
        self.target = Target(inferior)
        self.jvm: Jvm | None = None
        self.may_be_jvm = True

    def note_new_library(self) -> None:
        self.target.drop_cached_mappings()
        self.may_be_jvm = True

    def open(self) -> Jvm | None:
        if self.jvm is None and self.may_be_jvm:
            self.may_be_jvm = False
            directory = tempfile.TemporaryDirectory(prefix="jitscope-")
            try:
                self.jvm = Jvm(self.target, directory)
            except gdb.error:
                pass  # a target with no /proc, such as a board
            except _jitscope.Error as error:
                message, code = error.args
                self.may_be_jvm = code == _jitscope.NOT_READY
                if code not in (_jitscope.NOT_A_JVM, _jitscope.NOT_READY):
                    say_once(message)
            finally:
                if self.jvm is None:
                    directory.cleanup()
        return self.jvm


_states: dict[int, InferiorState] = {}


def _identity(inferior: gdb.Inferior) -> tuple[int, int | None]:
    return inferior.pid, inferior.connection_num


def close(inferior: gdb.Inferior) -> None:
    state = _states.pop(inferior.num, None)
    if state and state.jvm:
        state.jvm.close()


def note_new_thread(inferior: gdb.Inferior) -> None:
    if state := _states.get(inferior.num):
        state.target.drop_cached_threads()


def delete_files() -> None:
    for state in _states.values():
        if state.jvm:
            state.jvm.directory.cleanup()


def inferior_state() -> InferiorState:
    inferior = gdb.selected_inferior()
    if inferior.num in _states and _states[inferior.num].identity != _identity(inferior):
        close(inferior)
    if inferior.num not in _states:
        _states[inferior.num] = InferiorState(inferior)
    return _states[inferior.num]


def current() -> Jvm | None:
    """The selected inferior's JVM, if it is open. Safe to call while GDB unwinds."""
    if not _states:
        return None
    inferior = gdb.selected_inferior()
    state = _states.get(inferior.num)
    return state.jvm if state and state.identity[0] == inferior.pid else None

"""The JVM in each inferior, and keeping GDB's symbols in step with its stacks."""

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
from .target import RegisterNames, Target, keeping_selection, thread_id


class Jvm:
    def __init__(self, target: Target, directory: tempfile.TemporaryDirectory[str]) -> None:
        self.target = target
        self.directory = directory
        self.session = _jitscope.Session(target, os.fsencode(directory.name), target.local_pid())
        target.names = RegisterNames(*self.session.register_names())
        self.is_running = False
        self.is_busy = False  # in the library or loading symbols, so the unwinder must keep out
        self.is_stale = True
        self.has_symbols = False  # for the stacks as they are now
        self.has_shown_crash = False
        self.loaded: set[str] = set()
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
        """A runtime with no fixed ranges has to look at the methods that it has now."""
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
    def changing(self) -> Iterator[None]:
        """Around a call in which the library may write to the program."""
        with keeping_selection(), self._busy():
            yield

    def update_symbols(self, is_at_top: bool) -> bool:
        """Returns whether any changed."""
        focus = thread_id(gdb.selected_thread())
        with keeping_selection(is_at_top), self._busy():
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
        self.code_protection.lift()
        self.heap_protection.lift()
        symbols.unload(list(self.loaded))
        self.directory.cleanup()


class Slot:
    """What is known of one process or core."""

    def __init__(self, inferior: gdb.Inferior) -> None:
        self.identity = _identity(inferior)
        self.target = Target(inferior)
        self.jvm: Jvm | None = None
        self.may_be_jvm = True

    def note_new_library(self) -> None:
        self.target.forget_mappings()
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


_slots: dict[int, Slot] = {}


def _identity(inferior: gdb.Inferior) -> tuple[int, int | None]:
    return inferior.pid, inferior.connection_num


def close(inferior: gdb.Inferior) -> None:
    slot = _slots.pop(inferior.num, None)
    if slot and slot.jvm:
        slot.jvm.close()


def note_new_thread(inferior: gdb.Inferior) -> None:
    if slot := _slots.get(inferior.num):
        slot.target.forget_threads()


def delete_files() -> None:
    for slot in _slots.values():
        if slot.jvm:
            slot.jvm.directory.cleanup()


def current_slot() -> Slot:
    inferior = gdb.selected_inferior()
    if inferior.num in _slots and _slots[inferior.num].identity != _identity(inferior):
        close(inferior)
    if inferior.num not in _slots:
        _slots[inferior.num] = Slot(inferior)
    return _slots[inferior.num]


def current() -> Jvm | None:
    """The selected inferior's JVM, if it is open. Safe to call while GDB unwinds."""
    if not _slots:
        return None
    inferior = gdb.selected_inferior()
    slot = _slots.get(inferior.num)
    return slot.jvm if slot and slot.identity[0] == inferior.pid else None

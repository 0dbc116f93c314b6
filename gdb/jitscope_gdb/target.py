"""A GDB inferior, as libjitscope reads it."""

from __future__ import annotations

import bisect
import contextlib
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

import gdb

PAGE = 4096
MAPPING = re.compile(
    r"^ *(0x\w+) +(0x\w+) +0x\w+ +(0x\w+) +(?:[-rwxps]{4} +)?(/.*?|\[vdso]) *$", re.M
)


def connection_type(inferior: gdb.Inferior) -> str | None:
    """Parses `info connections`: once Python reads `inferior.connection`, SIGTERM aborts GDB 13."""
    listing = gdb.execute("info connections", to_string=True)
    match = re.search(rf"^[* ] +{inferior.connection_num} +(\S+)", listing, re.M)
    return match[1] if match else None


def has_libjvm() -> bool:
    return any("/libjvm.so" in (each.filename or "") for each in gdb.objfiles())


def thread_id(thread: gdb.InferiorThread) -> int:
    pid, lwp, _ = thread.ptid
    return lwp or pid


class _Registers(dict[str, gdb.RegisterDescriptor]):
    """Caches register descriptors. Given a name, GDB would search all its registers each time."""

    def __missing__(self, name: str) -> gdb.RegisterDescriptor:
        self[name] = gdb.selected_inferior().architecture().registers().find(name)
        return self[name]


REGISTERS = _Registers()


class RegisterNames(NamedTuple):
    general: list[str]
    pc: str
    sp: str
    first_argument: str


def select_level(level: int) -> None:
    gdb.execute(f"select-frame level {level}", to_string=True)


@contextlib.contextmanager
def preserving_selection(is_at_top: bool = False) -> Iterator[None]:
    """Restores the selected thread and frame afterwards.

    Asking GDB for the selected frame makes it unwind. A caller that knows that the top frame is
    selected avoids that with IS_AT_TOP.
    """
    thread = gdb.selected_thread()
    level = 0 if is_at_top else gdb.selected_frame().level()
    try:
        yield
    finally:
        thread.switch()
        if level:
            select_level(level)


def _program_mapping() -> list[tuple[int, int, int, bytes]]:
    """The program's mapping, for a core that lists no files. The library finds the rest from it."""
    headers = re.search(r"AT_PHDR .* (0x\w+)", gdb.execute("info auxv", to_string=True))
    start = int(headers[1], 16) // PAGE * PAGE if headers else 0
    return [(start, start + PAGE, 0, os.fsencode(gdb.current_progspace().filename or "java"))]


class Target:
    names: RegisterNames  # set once the JVM is open and its CPU is known

    def __init__(self, inferior: gdb.Inferior) -> None:
        self.inferior = inferior
        REGISTERS.clear()
        # Switching threads drops the frames that GDB may be in the middle of building.
        self.may_switch_threads = False
        self._threads: dict[int, gdb.InferiorThread] = {}
        self._mappings: list[tuple[int, int, int, bytes]] | None = None
        self._lacks_file: dict[int, bool] = {}

    def local_pid(self) -> int:
        """The pid of a process on this machine, or 0 for a core or a remote process."""
        return self.inferior.pid if connection_type(self.inferior) == "native" else 0

    def drop_cached_mappings(self) -> None:
        self._mappings = None
        self._lacks_file = {}

    def drop_cached_threads(self) -> None:
        self._threads = {}

    def read(self, address: int, size: int) -> bytes | None:
        try:
            return bytes(self.inferior.read_memory(address, size))
        except gdb.error:
            return None

    def write(self, address: int, data: bytes) -> None:
        self.inferior.write_memory(address, data)

    def write_register(self, tid: int, name: str, value: int) -> None:
        self._threads[tid].switch()
        gdb.newest_frame().select()
        gdb.parse_and_eval(f"${name} = {value:#x}")

    def threads(self) -> list[int]:
        """The list is cached, because GDB asks the kernel about each thread when it lists them."""
        if not self._threads or not all(map(gdb.InferiorThread.is_valid, self._threads.values())):
            self._threads = {thread_id(thread): thread for thread in self.inferior.threads()}
        return list(self._threads)

    def read_registers(self, frame: gdb.Frame | gdb.PendingFrame) -> dict[str, int]:
        registers = {}
        for name in self.names.general:
            with contextlib.suppress(gdb.error, ValueError):
                registers[name] = int(frame.read_register(REGISTERS[name]))
        return registers

    def registers(self, tid: int) -> dict[str, int] | None:
        thread = self._threads.get(tid)
        if not self.may_switch_threads or thread is None or not thread.is_stopped():
            return None
        try:
            thread.switch()
            return self.read_registers(gdb.newest_frame())
        except gdb.error:
            return None

    def mappings(self) -> list[tuple[int, int, int, bytes]]:
        if self._mappings is None:
            table = gdb.execute("info proc mappings", to_string=True)
            self._mappings = [
                (int(start, 16), int(end, 16), int(offset, 16), os.fsencode(path))
                for start, end, offset, path in MAPPING.findall(table)
            ] or _program_mapping()
        return self._mappings

    def lacks_file_at(self, pc: int) -> bool:
        """Whether PC is in a library whose file GDB has not read, or is no longer on disk."""
        if pc not in self._lacks_file:
            mappings = self.mappings()
            index = bisect.bisect(mappings, (pc + 1,))
            _, end, _, path = mappings[index - 1] if index else (0, 0, 0, b"")
            program = os.path.realpath(self.inferior.progspace.filename or "")
            is_program = os.fsencode(program).endswith(path) or not path.startswith(b"/")
            is_read = gdb.solib_name(pc) and not path.endswith(b" (deleted)")
            self._lacks_file[pc] = pc < end and not is_program and not is_read
        return self._lacks_file[pc]

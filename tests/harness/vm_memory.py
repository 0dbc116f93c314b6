"""Reads and changes a stopped JVM's own records, by the table of fields that it exports."""

import os
import re
from pathlib import Path

from .tools import run


class VmMemory:
    def __init__(self, jvm):
        jvm.stop()
        self.path = f"/proc/{jvm.pid}/mem"
        maps = Path(f"/proc/{jvm.pid}/maps").read_text()
        base = int(re.search(r"^(\w+)-.*/libjvm.so$", maps, re.M)[1], 16)
        self.base, self.library = base, jvm.jdk.libjvm
        rows = re.findall(r"(\w+) . gHotSpotVMStruct(\w+)", run("nm", "-D", jvm.jdk.libjvm).stdout)
        table = {name: self.number(base + int(value, 16)) for value, name in rows}
        self.fields = {}
        entry = table["s"]
        while holder := self.number(entry + table["EntryTypeNameOffset"]):
            name = self.text(self.number(entry + table["EntryFieldNameOffset"]))
            place = "Address" if self.number(entry + table["EntryIsStaticOffset"], 4) else "Offset"
            self.fields[f"{self.text(holder)}::{name}"] = self.number(
                entry + table[f"Entry{place}Offset"]
            )
            entry += table["EntryArrayStride"]

    def read(self, address, size):
        with open(self.path, "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), size, address)

    def write(self, address, value, size=8):
        with open(self.path, "r+b", buffering=0) as memory:
            os.pwrite(memory.fileno(), value.to_bytes(size, "little"), address)

    def number(self, address, size=8):
        return int.from_bytes(self.read(address, size), "little")

    def text(self, address):
        return self.read(address, 200).partition(b"\0")[0].decode()

    def get(self, holder, field, size=8):
        """HOLDER is 0 for a static field."""
        return self.number(holder + self.fields[field], size)

    def set(self, holder, field, value, size=8):
        self.write(holder + self.fields[field], value, size)

    def rename(self, name):
        """Makes a constant or a field go missing from the tables."""
        offset = self.library.read_bytes().index(f"{name}\0".encode())
        self.write(self.base + offset, ord("?"), 1)

    def thread(self, tid):
        """The address of a JavaThread."""
        threads = self.get(0, "ThreadsSMRSupport::_java_thread_list")
        array = self.get(threads, "ThreadsList::_threads")
        for index in range(self.get(threads, "ThreadsList::_length", 4)):
            thread = self.number(array + 8 * index)
            if self.get(self.get(thread, "Thread::_osthread"), "OSThread::_thread_id", 4) == tid:
                return thread
        raise LookupError(tid)

"""Reads and changes a core's file by the addresses in it."""

import collections
import contextlib
import os
import re
import struct

Segment = collections.namedtuple("Segment", "type flags offset address physical size span align")
SEGMENT = struct.Struct("<2I6Q")
HEADER_SIZE, PAGE = 64, 4096
LOAD, NOTE, WRITABLE_CODE = 1, 4, 7
STATUS, FILES = 1, 0x46494C45  # the notes of a thread's registers and of the mapped files
SP_OFFSET = 264


class CoreFile:
    def __init__(self, path):
        self.path = path
        self.header = self.bytes_at(0, HEADER_SIZE)
        (count,) = struct.unpack_from("<H", self.header, 56)
        table = self.bytes_at(HEADER_SIZE, count * SEGMENT.size)
        self.segments = [Segment(*each) for each in SEGMENT.iter_unpack(table)]

    def bytes_at(self, offset, size):
        with open(self.path, "rb", buffering=0) as file:
            return os.pread(file.fileno(), size, offset)

    def segment_at(self, address):
        """None if ADDRESS was not dumped."""
        loads = (each for each in self.segments if each.type == LOAD)
        return next((each for each in loads if 0 <= address - each.address < each.size), None)

    def notes(self):
        """(type, offset of its contents, all its bytes) of each."""
        (segment,) = (each for each in self.segments if each.type == NOTE)
        data, at = self.bytes_at(segment.offset, segment.size), 0
        while at < len(data):
            name_size, size, kind = struct.unpack_from("<3I", data, at)
            contents = at + 12 + -(-name_size // 4) * 4
            end = contents + -(-size // 4) * 4
            yield kind, segment.offset + contents, data[at:end]
            at = end

    def program(self):
        (names,) = (data for kind, _, data in self.notes() if kind == FILES)
        return re.search(rb"\0(/[^\0]*/bin/java)\0", names)[1].decode()

    def stack_pointers(self):
        words = (self.bytes_at(at + SP_OFFSET, 8) for kind, at, _ in self.notes() if kind == STATUS)
        return [int.from_bytes(each, "little") for each in words]

    @contextlib.contextmanager
    def changed(self, edits):
        """EDITS are (offset, bytes). They are undone afterwards."""
        with open(self.path, "r+b", buffering=0) as file:
            saved = [(offset, os.pread(file.fileno(), len(new), offset)) for offset, new in edits]
            try:
                for offset, new in edits:
                    os.pwrite(file.fileno(), new, offset)
                yield
            finally:
                for offset, old in saved:
                    os.pwrite(file.fileno(), old, offset)

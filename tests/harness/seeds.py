"""What the fuzzers start from, in the forms that tests/fuzz describes."""

import struct

from .core_file import HEADER_SIZE, LOAD, NOTE, PAGE, SEGMENT, CoreFile, Segment
from .hsail import Kernel


def hsail_records(random):
    for counts in [(4, 3, 2), (6, 0, 0), (0, 1, 0), (32, 16, 70)]:
        kernel = Kernel(random, *counts)
        yield struct.pack("<H", len(kernel.oop_map)) + kernel.oop_map + kernel.buffer


def jet_method(is_ia32, is_static, offset, descriptor, bytecode, info, code):
    parts = descriptor.encode(), bytecode, b"", info, code
    shape = struct.pack("<2B6H", is_ia32, is_static, offset, *map(len, parts))
    return shape + b"".join(parts) + bytes(8)


def jet_methods_of(shop):
    """At the start of each bytecode. The test JIT does not say which methods are static."""
    for each in shop.methods.values():
        bytecode = shop.read(each["bytecode"], len(each["addresses"]))
        info, code = (shop.read(each[part], each[f"{part}_size"]) for part in ("info", "code"))
        for address in sorted(set(each["addresses"]) - {0}):
            for is_static in (False, True):
                offset = address - each["code"]
                yield jet_method(0, is_static, offset, each["descriptor"], bytecode, info, code)


def subjects(random, core_count):
    """Inputs that pick a subject and leave it whole."""
    return [struct.pack("<BH", each % core_count, random.getrandbits(16)) for each in range(24)]


def small_core(path):
    """The core without its larger notes, and with only the ELF headers of its memory."""
    core = CoreFile(path)
    notes = b"".join(data for _, _, data in core.notes() if b"LINUX" not in data[:20])
    parts = [(Segment(NOTE, *[0] * 7), notes)]
    for each in core.segments:
        if each.type == LOAD and each.size and core.bytes_at(each.offset, 4) == b"\x7fELF":
            is_whole = each.size <= 2 * PAGE  # the vDSO has no file
            parts.append((each, core.bytes_at(each.offset, each.size if is_whole else PAGE)))
    table, contents = b"", b""
    for segment, data in parts:
        offset = HEADER_SIZE + len(parts) * SEGMENT.size + len(contents)
        table += SEGMENT.pack(*segment._replace(offset=offset, size=len(data)))
        contents += data
    header = bytearray(core.header)
    struct.pack_into("<Q", header, 40, 0)  # no section headers
    struct.pack_into("<4H", header, 56, len(parts), 0, 0, 0)
    return header + table + contents

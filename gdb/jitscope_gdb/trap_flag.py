"""Keeps single steps from leaving x86's trap flag set in the program.

HotSpot's stubs save the flags with `pushf`, which during a step includes the trap flag. The `popf`
that follows sets it for good, and the JVM then gets SIGTRAP, or dies of it once GDB has detached.
"""

from __future__ import annotations

import gdb

from .target import REGISTERS, Target

PUSHF = b"\x9c"
TRAP_FLAG = 1 << 8
# `pushf` clears the resume flag, which GDB may show as set.
RESUME_FLAG = 1 << 16


def clear_after_step(target: Target) -> None:
    frame = gdb.newest_frame()
    if not REGISTERS["eflags"]:
        return
    flags = int(frame.read_register(REGISTERS["eflags"]))
    if flags & TRAP_FLAG:
        gdb.parse_and_eval(f"$eflags = {flags & ~TRAP_FLAG}")
    if target.read(frame.pc() - 1, 1) != PUSHF:
        return
    # Another instruction may end in the same byte, so the word must also equal the flags.
    sp = int(frame.read_register(REGISTERS[target.names.sp]))
    pushed = int.from_bytes(target.read(sp, 8) or b"", "little")
    if pushed == flags & ~RESUME_FLAG | TRAP_FLAG:
        target.write(sp, (pushed & ~TRAP_FLAG).to_bytes(8, "little"))

"""`jit local`: a Jitrino.JET frame's locals by slot and type, as JVMTI names them."""

from __future__ import annotations

import re
import struct

import _jitscope
import gdb

from .jvm import Jvm

# Each type's descriptor, and its format for `struct`.
TYPES = {
    "int": ("I", "<i"),
    "long": ("J", "<q"),
    "float": ("F", "<f"),
    "double": ("D", "<d"),
    "reference": ("L", "<Q"),
}
REQUEST = re.compile(rf"(\d{{1,9}}) +({'|'.join(TYPES)})(?: *= *(.+))?")


def _bits(name: str, expression: str) -> int:
    value = gdb.parse_and_eval(expression)
    is_real = value.type.strip_typedefs().code == gdb.TYPE_CODE_FLT
    try:
        packed = struct.pack(TYPES[name][1], float(value) if is_real else int(value))
    except (struct.error, OverflowError):
        raise gdb.GdbError(f"The new value does not fit the type {name}.") from None
    return int.from_bytes(packed, "little")


def _text(session: _jitscope.Session, name: str, bits: int) -> str:
    (number,) = struct.unpack_from(TYPES[name][1], bits.to_bytes(8, "little"))
    if isinstance(number, float):
        kind = _jitscope.FLOAT if name == "float" else _jitscope.DOUBLE
        return session.primitive_text(kind, number)
    return hex(number) if name == "reference" else str(number)


def access(current: Jvm, frame: tuple[int, int, int], argument: str) -> str:
    request = REQUEST.fullmatch(argument)
    if not request:
        raise gdb.GdbError(f"Usage: jit local SLOT {'|'.join(TYPES)} [= VALUE]")
    slot, name, expression = request.groups()
    new_bits = _bits(name, expression) if expression else None
    with current.allowing_writes():
        bits, address, register = current.session.local(frame, int(slot), TYPES[name][0], new_bits)
    locations = [f"in {register}"] if register else []
    locations += [f"{'saved ' * bool(register)}at {address:#x}"] if address else []
    return f"local {slot} = {_text(current.session, name, bits)}, {', '.join(locations)}"

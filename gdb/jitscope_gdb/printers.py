"""Prints Java values as the library spells them."""

from __future__ import annotations

import sys

import _jitscope
import gdb

from . import jvm
from .messages import encodable, guarded

PREFIX = "jitscope_"
KINDS = {
    "byte": _jitscope.BYTE,
    "char": _jitscope.CHAR,
    "float": _jitscope.FLOAT,
    "double": _jitscope.DOUBLE,
    "object": _jitscope.REFERENCE,
}


def _kind_name(value_type: gdb.Type) -> str:
    """The KIND of the jitscope_KIND_SERIAL that a Java type stands for, or ""."""
    inner = value_type.strip_typedefs()
    if inner.code == gdb.TYPE_CODE_ARRAY:
        return "array" if _kind_name(inner.target()) else ""
    name = (inner.target() if inner.code == gdb.TYPE_CODE_PTR else inner).name or ""
    kind = name.split("_")[1] if name.startswith(PREFIX) else ""
    return kind if (inner.code == gdb.TYPE_CODE_PTR) == (kind == "object") else ""


def _scalar_text(value: gdb.Value, kind: int, depth: int) -> str:
    number = float(value) if kind in (_jitscope.FLOAT, _jitscope.DOUBLE) else int(value)
    current = jvm.current()
    if current is None:
        return hex(int(number)) if kind == _jitscope.REFERENCE else str(number)
    elements = gdb.print_options()["max_elements"] or sys.maxsize
    return current.current_session().text(kind, number, depth, elements)


def _eliminated_text(value: gdb.Value) -> str:
    name = value.type.name or ""
    inner = value.type.strip_typedefs()
    if inner.code == gdb.TYPE_CODE_ARRAY:
        parts = [_member_text(value[index]) for index in range(inner.range()[1] + 1)]
    else:
        label = "" if name.endswith("[]") else "{} = "
        parts = [label.format(field.name) + _member_text(value[field]) for field in inner.fields()]
    return f"{name.replace('[]', f'[{len(parts)}]', 1)} {{{', '.join(parts)}}}"


def _member_text(value: gdb.Value) -> str:
    kind = _kind_name(value.type)
    if kind in ("eliminated", "array"):
        return _eliminated_text(value)
    if kind in KINDS and not value.is_optimized_out:
        return _scalar_text(value, KINDS[kind], depth=0)
    return value.format_string(raw=True, summary=False)


class Printer:
    def __init__(self, value: gdb.Value, kind: str) -> None:
        self._value = value
        self._kind = kind

    @guarded
    def _text(self) -> str:
        is_brief = gdb.print_options()["summary"]
        if self._kind in KINDS:
            return _scalar_text(self._value, KINDS[self._kind], depth=0 if is_brief else 1)
        return f"{self._value.type.name} {{...}}" if is_brief else _eliminated_text(self._value)

    def to_string(self) -> str:
        return encodable(self._text() or "<unreadable>", gdb.target_charset())


@guarded
def find_printer(value: gdb.Value) -> Printer | None:
    if not jvm.current():
        return None
    kind = _kind_name(value.type)
    is_ours = kind in KINDS or kind in ("eliminated", "array")
    return Printer(value, kind) if is_ours and not gdb.print_options().get("format") else None

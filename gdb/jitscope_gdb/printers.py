"""Pretty-prints Java values in the library's format."""

from __future__ import annotations

import re
import sys
from typing import Any

import _jitscope
import gdb

from . import jvm
from .messages import encodable, guarded

PREFIX = "jitscope_"
PRIMITIVES = {
    "byte": _jitscope.BYTE,
    "char": _jitscope.CHAR,
    "float": _jitscope.FLOAT,
    "double": _jitscope.DOUBLE,
}
JNI_TARGET = re.compile(r"_j(object|class|throwable|string|\w*[aA]rray)")
# At GDB's default depth of 20, most objects would lead to half the heap. So that default means 2
# here, and unlimited (-1) means 20.
GDB_DEFAULT_DEPTH = 20
DEPTHS = {GDB_DEFAULT_DEPTH: 2, -1: GDB_DEFAULT_DEPTH}


Pointer = tuple[int, int, int]  # the kind, the bits and the size of an element


def limits(options: dict[str, Any]) -> tuple[int, int]:
    """The depth and the number of elements that GDB's print OPTIONS ask for."""
    depth = 0 if options["summary"] else DEPTHS.get(options["max_depth"], options["max_depth"])
    return depth, options["max_elements"] or sys.maxsize


def _kind_name(value_type: gdb.Type) -> str:
    """The KIND of the jitscope_KIND_SERIAL that a Java type stands for, or ""."""
    while not (name := value_type.name or "").startswith(PREFIX):
        if value_type.code == gdb.TYPE_CODE_TYPEDEF:
            value_type = value_type.target()
        elif value_type.code == gdb.TYPE_CODE_PTR:
            target = value_type.target().name or ""
            if target.startswith(f"{PREFIX}object"):
                return "object"
            return "jni" if JNI_TARGET.fullmatch(target) else ""
        elif value_type.code == gdb.TYPE_CODE_ARRAY and _kind_name(value_type.target()):
            return "field" if name else "array"
        else:
            return ""
    kind = name.split("_")[1]
    return "" if kind == "object" else kind


def _pointer(value: gdb.Value, kind: str) -> Pointer | None:
    if kind in ("reference", "object"):
        return _jitscope.COMPRESSED if value.type.sizeof == 4 else _jitscope.ADDRESS, int(value), 0
    if kind in ("field", "elements"):
        bits = int(value.address if kind == "field" else value)
        return _jitscope.ELEMENTS, bits, value.type.strip_typedefs().target().sizeof
    return (_jitscope.JNI, int(value), 0) if kind == "jni" else None


def object_address(value: gdb.Value) -> int | None:
    """The address of the object if VALUE is a compressed reference, or else None."""
    is_compressed = _kind_name(value.type) == "reference" and value.type.sizeof == 4
    return int(value.dereference().address) if is_compressed else None


def _text(current: jvm.Jvm, value: gdb.Value, kind: str, depth: int, elements: int) -> str:
    if kind in ("eliminated", "array"):
        return _eliminated_text(current, value, max(depth - 1, 0), elements)
    if kind == "flat":
        return "<a flattened value object, which cannot be read yet>"
    if kind != "field" and value.is_optimized_out:
        return "<optimized out>"
    if kind in PRIMITIVES:
        number = float(value) if kind in ("float", "double") else int(value)
        return current.session.primitive_text(PRIMITIVES[kind], number)
    if pointer := _pointer(value, kind):
        text = current.current_session().object_text(*pointer, (depth, elements))
        return f"{pointer[1]:#x} {text}" if kind == "jni" and text.startswith("<") else text
    return value.format_string(raw=True, summary=False)


def _class_name(value: gdb.Value) -> str:
    return (value.type.name or "").removeprefix("class ")


def _eliminated_text(current: jvm.Jvm, value: gdb.Value, depth: int, elements: int) -> str:
    name = _class_name(value)
    inner = value.type.strip_typedefs()
    if inner.code == gdb.TYPE_CODE_ARRAY:
        members = [("", value[index]) for index in range(inner.range()[1] + 1)]
    else:
        members = [
            ("" if name.endswith("[]") else f"{each.name} = ", value[each])
            for each in inner.fields()
        ]
    parts = [
        label + _text(current, member, _kind_name(member.type), depth, elements)
        for label, member in members
    ]
    return f"{name.replace('[]', f'[{len(parts)}]', 1)} {{{', '.join(parts)}}}"


class Printer:
    def __init__(self, value: gdb.Value, kind: str) -> None:
        self._value = value
        self._kind = kind

    @guarded
    def _format(self) -> str:
        current, options = jvm.current(), gdb.print_options()
        if not current or options.get("format"):
            return self._value.format_string(raw=True)
        if self._kind in ("eliminated", "array") and options["summary"]:
            return f"{_class_name(self._value)} {{...}}"
        return _text(current, self._value, self._kind, *limits(options))

    def to_string(self) -> str:
        return encodable(self._format() or "<unreadable>", gdb.target_charset())


@guarded
def find_printer(value: gdb.Value) -> Printer | None:
    kind = _kind_name(value.type)
    if kind in ("", "boolean", "short", "int", "long"):
        return None
    is_nameless = kind == "array" and not value.type.name  # made by GDB's @ operator
    return None if is_nameless or not jvm.current() else Printer(value, kind)

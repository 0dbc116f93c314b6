"""Makes `set var` safe in the Java heap.

A reference that is stored without the collector's barriers corrupts the heap, and GDB reports a
write only after making it. So the heap is marked read-only, and our `set variable` unprotects just
the primitives that it is about to assign to.
"""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Iterator

import _jitscope
import gdb

from . import dead_variables, jvm
from .messages import describe
from .protection import Range
from .unwinder import selected_frame_key

ASSIGNMENT = re.compile(r"(?:[-+*/%&|^]|<<|>>|(?<![=!<>]))=(?!=)")
INCREMENT = re.compile(r"^\s*(\+\+|--)|(\+\+|--)\s*$")
ELEMENT = re.compile(r"(.+)\[([^][]+)\]\s*")
SIDE_EFFECT = re.compile(r"\+\+|--|\w\s*\(")
PRIMITIVES = (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_FLT, gdb.TYPE_CODE_BOOL, gdb.TYPE_CODE_CHAR)


def _check_bounds(current: jvm.Jvm, text: str) -> None:
    """GDB checks no index, and past an array's end lies another object."""
    if match := ELEMENT.fullmatch(text):
        try:
            index = int(gdb.parse_and_eval(match[2]))
            current.current_session().evaluate(selected_frame_key(), f"{match[1]}[{index}]", (0, 0))
        except (gdb.error, _jitscope.Error) as error:
            if "out of bounds" in str(error):
                raise


def _assignment_targets(current: jvm.Jvm, expression: str) -> Iterator[gdb.Value]:
    """Yields the values that EXPRESSION assigns to.

    GDB will evaluate each of them again, so a target with side effects is skipped. The heap stays
    read-only for such a target.
    """
    for part in expression.split(","):
        *assigned, last = ASSIGNMENT.split(part)
        for text in [*assigned, *([INCREMENT.sub("", last)] if INCREMENT.search(last) else [])]:
            if not SIDE_EFFECT.search(text):
                _check_bounds(current, text)
                with contextlib.suppress(gdb.error):
                    yield gdb.parse_and_eval(text)


def _is_primitive(value_type: gdb.Type) -> bool:
    inner = value_type.strip_typedefs()
    is_array = inner.code == gdb.TYPE_CODE_ARRAY
    return (inner.target().strip_typedefs() if is_array else inner).code in PRIMITIVES


def _writable_ranges(current: jvm.Jvm, expression: str) -> Iterator[Range]:
    for value in _assignment_targets(current, expression):
        if dead_variables.is_dead(value):
            raise gdb.GdbError("The variable is dead, so it has no storage to assign to.")
        if value.address is None or not current.is_in_heap(address := int(value.address)):
            continue
        if not _is_primitive(value.type) or current.current_session().is_reference(address):
            raise gdb.GdbError(
                "Only a primitive can be changed in the Java heap. The collector would not know of"
                " a new reference, and might free or move its object."
            )
        yield address, address + value.type.sizeof


@contextlib.contextmanager
def _unprotected(current: jvm.Jvm, ranges: list[Range]) -> Iterator[None]:
    edges = [current.heap_start, *(edge for each in ranges for edge in each), current.heap_end]
    current.heap_protection.unprotect()
    current.heap_protection.protect(list(zip(edges[::2], edges[1::2])))  # noqa: B905
    try:
        yield
    finally:
        current.heap_protection.unprotect()
        current.heap_protection.protect([(current.heap_start, current.heap_end)])


class SetVariable(gdb.Command):
    """Evaluate expression EXP and assign result to variable VAR.
    Usage: set variable VAR = EXP
    In the Java heap, only this command can assign, and only to a primitive."""

    def __init__(self) -> None:
        super().__init__("set variable", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        try:
            current = jvm.current()
            ranges = sorted(set(_writable_ranges(current, argument))) if current else []
            with _unprotected(current, ranges) if current and ranges else contextlib.nullcontext():
                gdb.execute(f"set ({argument})")
        except Exception as error:
            raise gdb.GdbError(describe(error)) from None


@functools.cache
def register() -> None:
    """Replaces GDB's own `set variable`, so call this only once there is a JVM."""
    SetVariable()

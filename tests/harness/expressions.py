"""Makes random Java expressions, and compares jitscope's values with those of Java itself."""

from __future__ import annotations

import random
import re
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from . import tools

SOURCES = tools.PROGRAMS / "expressions"
INTEGERS = re.findall(
    r"\S+",
    r"""b b2 c c2 s s2 i i2 i3 zero l l2 l3 SMALL LARGE some.count shorts.length 0 1 2 7 31 32 64
    255 65536 2147483647 -2147483648 0x80000000 0xFFFF_FFFF 017 0b101 1L -9223372036854775808L
    0x7fffffffffffffffL 'a' '\n' '\177' '\u20ac' Integer.MAX_VALUE java.lang.Long.MIN_VALUE""",
)
REALS = re.findall(
    r"\S+",
    """f f2 f3 d d2 d3 some.ratio 0.0 1.5 .1f 1e10 3f 1e-45f 0x1.8p1 16777217d 9.3e18
    1.00000017881393432f Double.MAX_VALUE""",
)
BOXED_INTEGERS = ["boxedByte", "boxedChar", "boxedShort", "boxedInt", "boxedLong"]
THROWING = ["none.count", "(absent + 1)", "shorts[3]"]
ARITHMETIC = ["+", "-", "*", "/", "%"]
BITWISE = ["<<", ">>", ">>>", "&", "|", "^"]


class Generator:
    """Each method gives an expression of a primitive type, over the fields of Operands.java."""

    def __init__(self, source: random.Random) -> None:
        self.pick = source.choice
        self.chance = source.random

    def _chain(self, operands: list[str], operators: list[str]) -> str:
        """There are no parentheses between the operators, so that precedence decides."""
        first, *rest = operands
        return "(" + first + "".join(f" {self.pick(operators)} {each}" for each in rest) + ")"

    def _maybe_boxed(self, depth: int, is_integer: bool) -> str:
        if self.chance() < 0.15:
            return self.pick(BOXED_INTEGERS + ([] if is_integer else ["boxedFloat", "boxedDouble"]))
        return self.number(depth, is_integer)

    def number(self, depth: int, is_integer: bool) -> str:
        if not depth:
            leaves = INTEGERS if is_integer or self.chance() < 0.4 else REALS
            return self.pick(THROWING if self.chance() < 0.01 else leaves)
        below = self.pick(range(depth))
        form = self.pick(["chain", "chain", "unary", "cast", "conditional"])
        if form == "chain":
            operands = [self._maybe_boxed(below, is_integer) for _ in range(self.pick([2, 3, 4]))]
            return self._chain(operands, ARITHMETIC + BITWISE * is_integer)
        if form == "unary":
            return (
                f"{self.pick('+-~' if is_integer else '+-')} {self._maybe_boxed(below, is_integer)}"
            )
        if form == "cast":
            types = ["byte", "char", "short", "int", "long"]
            types += [] if is_integer else ["float", "double"]
            return f"({self.pick(types)}) {self.number(below, False)}"
        branches = [self._maybe_boxed(below, is_integer), self.number(below, is_integer)]
        first, second = self.pick([branches, branches[::-1]])
        return f"({self.boolean(below)} ? {first} : {second})"

    def boolean(self, depth: int) -> str:
        if not depth:
            return self.pick(["yes", "no", "true", "false", "!boxedYes", "(none == null)"])
        below = self.pick(range(depth))
        if self.chance() < 0.5:
            is_integer = self.chance() < 0.5
            operands = [self._maybe_boxed(below, is_integer), self.number(below, is_integer)]
            return self._chain(operands, ["<", "<=", ">", ">=", "==", "!="])
        operands = [self.pick(["", "!"]) + self.boolean(below) for _ in range(3)]
        return self._chain(operands, ["&&", "||", "&", "|", "^", "==", "!="])

    def expression(self) -> str:
        depth = self.pick([1, 2, 3, 4])
        if self.chance() < 0.25:
            return self.boolean(depth)
        if self.chance() < 0.1:
            return f'"" + {self.number(depth, True)} + {self.boolean(1)} + null'
        return self.number(depth, self.chance() < 0.6)


def compile_with(
    program: str, expressions: Iterable[str], directory: Path, release: int = 8
) -> None:
    """Compiles PROGRAM so that it prints the value of each of the EXPRESSIONS."""
    calls = "\n".join(f"Report.show(() -> Report.of({each}));" for each in expressions)
    source = directory / f"{program}.java"
    source.write_text((SOURCES / source.name).read_text().replace("// EXPRESSIONS", calls))
    tools.compile_java([source, SOURCES / "Report.java"], directory, release=release)


def java_results(output: str) -> list[tuple[str, str]]:
    """The type and value of each expression, from what Report.java printed."""
    return [
        (kind, float.fromhex(text).hex() if kind in ("float", "double") else text)
        for kind, text in re.findall(r"^= (\S+) (.*)", output, re.M)
    ]


EXCEPTIONS = {
    "division by zero": "ArithmeticException",
    "it is null": "NullPointerException",
    "out of bounds": "IndexOutOfBoundsException",
    "is needed": "ClassCastException",
}


def as_java(printed: dict[str, Any]) -> tuple[str, str]:
    """One of the `printed` of a frame, in the form of java_results()."""
    if reason := printed.get("unavailable"):
        return "throws", next((EXCEPTIONS[key] for key in EXCEPTIONS if key in reason), reason)
    kind, value = printed.get("type") or "null", printed["value"]
    if kind == "float":
        value = struct.unpack("f", struct.pack("f", float(value)))[0]
    if kind in ("float", "double"):
        return kind, float(value).hex()
    if kind == "java.lang.String":
        return kind, value.encode("utf-16-be", "surrogatepass").hex()
    if isinstance(value, dict):
        value = value.get("value", value.get("text", "").rpartition(".")[2])
    if isinstance(value, bool):
        return kind, str(value).lower()
    return kind, str(ord(value) if kind == "char" else "" if value is None else value)


def scope_cases() -> dict[str, str]:
    """The expressions of scopes.txt, each with its spelling in Java."""
    lines = (SOURCES / "scopes.txt").read_text().splitlines()
    parts = [line.split(" => ") for line in lines if line and not line.startswith("#")]
    return {each[0]: each[-1] for each in parts}


def compile_scopes(directory: Path) -> None:
    compile_with("Scopes", scope_cases().values(), directory)

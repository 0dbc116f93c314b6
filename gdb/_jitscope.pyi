"""libjitscope's debugger interface; see jitscope.h."""

from typing import Protocol

NOT_A_JVM: int
NOT_READY: int

BYTE: int
CHAR: int
FLOAT: int
DOUBLE: int
REFERENCE: int

GENERAL_REGISTERS: list[str]
PC: str
SP: str

class Error(Exception):
    """Its arguments are the message and the code."""

class Target(Protocol):
    def read(self, address: int, size: int) -> bytes | None: ...
    def registers(self, tid: int) -> dict[str, int] | None: ...
    def threads(self) -> list[int]: ...
    def mappings(self) -> list[tuple[int, int, int, bytes]]:
        """Start, end, file offset and path of each mapped file."""

class Session:
    def __init__(self, target: Target, symbol_directory: bytes) -> None: ...
    def refresh(self) -> None:
        """Forgets what was read."""
    def update(self, focus: int) -> tuple[list[str], list[str]]:
        """The symbol files to unload, and those to load."""
    def claims(self, pc: int) -> bool: ...
    def unwind(
        self, pc: int, sp: int
    ) -> tuple[int, int, int, int, int, str | None, dict[str, int]] | None:
        """The members of a jitscope_link, or None if walk() has to find the frame first."""
    def walk(self, tid: int, registers: dict[str, int], innermost: bool) -> None: ...
    def text(self, kind: int, number: float, depth: int, elements: int) -> str: ...
    def next_warning(self) -> str | None: ...

"""libjitscope's debugger interface; see jitscope_debugger.h."""

from typing import Protocol

from typing_extensions import TypeAlias

NOT_A_JVM: int
NOT_READY: int

BYTE: int
CHAR: int
FLOAT: int
DOUBLE: int

ADDRESS: int
COMPRESSED: int
ELEMENTS: int
JNI: int

OOP_MAP: int

HARDWARE_BREAKPOINTS: int

# A jitscope_unwind_info: frame_base, code_start, caller, and then the other fields in order.
UnwindResult: TypeAlias = tuple[int, int, dict[str, int], tuple[int, int, int, int, str | None]]

class Error(Exception):
    """Its arguments are the message and the code."""

class Target(Protocol):
    def read(self, address: int, size: int) -> bytes | None: ...
    def registers(self, tid: int) -> dict[str, int] | None: ...
    def threads(self) -> list[int]: ...
    def mappings(self) -> list[tuple[int, int, int, bytes]]:
        """Start, end, file offset and path of each mapped file."""
    def write(self, address: int, data: bytes) -> None: ...
    def write_register(self, tid: int, name: str, value: int) -> None: ...

def report_hsail(target: Target, address: int) -> tuple[str, str | None]:
    """The report, and a description of anything that is missing from it."""

class Session:
    def __init__(self, target: Target, symbol_directory: bytes, local_pid: int) -> None: ...
    def refresh(self) -> None:
        """Drops all that was read, because the program has run or been changed."""
    def update(self, focus: int) -> tuple[list[str], list[str]]:
        """The symbol files to unload, and those to load."""
    def claims(self, pc: int) -> bool: ...
    def unwind(self, pc: int, sp: int) -> UnwindResult | None:
        """None if no walk has met the frame: call walk(), and then this again."""
    def walk(self, tid: int, registers: dict[str, int], innermost: bool) -> None: ...
    def unwind_native(self, registers: dict[str, int], innermost: bool) -> UnwindResult | None: ...
    def heap(self) -> tuple[int, int, int, int]:
        """The fields of a jitscope_heap."""
    def code_ranges(self) -> list[tuple[int, int]]: ...
    def primitive_text(self, kind: int, number: float) -> str: ...
    def object_text(self, kind: int, bits: int, element_size: int, limits: tuple[int, int]) -> str:
        """LIMITS are the depth and the number of elements."""
    def evaluate(
        self, frame: tuple[int, int, int] | None, expression: str, limits: tuple[int, int]
    ) -> str:
        """FRAME is its pc, its sp, and the number of frames that are inlined into it."""
    def value(self, frame: tuple[int, int, int] | None, expression: str) -> tuple[str, float | str]:
        """A primitive's type and number, "object" and its address, "unavailable" and the reason,
        or "eliminated" and 0."""
    def has_names(self, frame: tuple[int, int, int], expression: str) -> bool: ...
    def runs_java(self, frame: tuple[int, int, int]) -> bool: ...
    def explain_frame(self, frame: tuple[int, int, int]) -> str: ...
    def explain_address(self, address: int) -> str: ...
    def is_reference(self, address: int) -> bool: ...
    def report_code(self, query: str | None) -> str: ...
    def code_notes(self, query: str) -> list[tuple[int, int, list[tuple[int, int, str]]]]:
        """Start, end and notes of each piece of code. A note is an address, a kind and a text."""
    def register_names(self) -> tuple[list[str], str, str, str]:
        """The general registers, the pc, the stack pointer and the first argument."""
    def threads(self) -> list[tuple[int, str | None, str | None]]:
        """The tid, name and state of each thread."""
    def report_counters(self, query: str | None, patch: bool) -> str: ...
    def local(
        self, frame: tuple[int, int, int], slot: int, descriptor: str, new_bits: int | None
    ) -> tuple[int, int, str | None]:
        """Sets a local unless NEW_BITS is None. Returns its bits, address or 0, and register."""
    def next_warning(self) -> str | None: ...

def syntax_error(expression: str) -> str | None: ...
def new_code_functions(is_hotspot: bool) -> list[str]: ...

class Breakpoints:
    """Each method is the jitscope_breakpoints function of that name."""

    def __len__(self) -> int: ...
    def add(self, session: Session | None, spec: str) -> int: ...
    def delete(self, *numbers: int) -> None: ...
    def follow(self, session: Session, code: int) -> None: ...
    def drop_code(self) -> None: ...
    def plan(self) -> tuple[list[int], bool]: ...
    def hit(self, session: Session, pc: int) -> str: ...
    def describe(self, number: int) -> str: ...

"""Runs a JET vector through the library. Where the original was wrong, the truth is expected."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from harness import jet_library as library
from harness.jet_library import Machine, Method, error_code

from .check import Json, Mismatch, expect

Frame = Any


@contextlib.contextmanager
def _inside(where: str) -> Iterator[None]:
    try:
        yield
    except (Mismatch, library.Error) as error:
        raise Mismatch(f"{where}: {error}") from None


def _location(text: str) -> int | str:
    return int(text, 16) if text.startswith("0x") else text


def _registers(row: dict[str, str]) -> dict[str, int]:
    return {name: int(value, 16) for name, value in row.items()}


def _bci_handlers(recorded: Json) -> list[list[int]]:
    """The vectors have only code offsets. Each becomes the first bytecode at or after it."""
    ends = [*recorded["bc2native"], [recorded["header"]["bc_size"], float("inf")]]
    return [
        [next(bci for bci, start in ends if start >= offset) for offset in handler]
        for handler in recorded.get("handlers", [])
    ]


def _load(machine: Machine, recorded: Json) -> Method:
    machine.regions[int(recorded["code_addr"], 16)] = bytearray.fromhex(recorded["code"])
    info, bytecode = (bytes.fromhex(recorded[key]) for key in ("info", "bytecode"))
    static, handlers = recorded["static"], _bci_handlers(recorded)
    return Method(machine, info, bytecode, recorded["descriptor"], static, handlers)


def _check_block(method: Method, recorded: Json) -> None:
    block, names = method.block, method.machine.names
    expect("code_start", block.code_start, int(recorded["code_addr"], 16))
    derived = {
        "saved_regs": [name for bit, name in enumerate(names) if block.saved_regs >> bit & 1],
        "counters": [[each.address - block.code_start, each.size] for each in method.counters()],
    }
    for key, value in {**recorded["header"], **recorded["layout"]}.items():
        expect(key, derived[key] if key in derived else getattr(block, key), value)
    expect("homes", [method.home(slot) for slot in range(block.num_locals)], recorded["homes"])


def _runs(rows: list[list[int]], end: int) -> Iterator[tuple[range, int]]:
    for (first, value), (stop, _) in zip(rows, [*rows[1:], [end, 0]]):
        yield range(first, stop), value


def _check_addresses(method: Method, recorded: Json) -> None:
    """The original names the first bytecode at an address, but it is the last that has the code."""
    start = method.block.code_start
    for bcis, offset in _runs(recorded["bc2native"], method.block.bc_size):
        for bci in bcis:
            expect(f"the offset of bytecode {bci}", method.address_of(bci) - start, offset)
    for offsets, first in _runs(recorded["native2bc"], method.block.code_len):
        for offset in offsets:
            found = method.address_of(method.bci_at(start + offset))
            expect(f"the bytecode at offset {offset}", found, method.address_of(first))


def _check_counters(method: Method, recorded: Json) -> None:
    counters = method.counters()
    for counter in counters:
        expect("a counter's state", counter.state, library.COUNTING)
        expect("a count's address", counter.count_address, int(recorded["counter_addr"], 16) + 4)
    code = method.machine.regions[method.block.code_start]
    expect("the number of counters patched", method.patch_counters(), len(counters))
    expect("the patched code", code.hex(), recorded.get("code_patched", recorded["code"]))
    expect("those left", [each for each in method.counters() if each.state != library.PATCHED], [])
    code[:] = bytes.fromhex(recorded["code"])


def _check_caller(method: Method, frame: Frame, truth: Json) -> Frame:
    caller = method.unwind(frame)
    wanted = _registers({**truth["caller_regs"], method.machine.sp: truth["caller_sp"]})
    expect("the caller's ip", caller.ip, int(truth["caller_ip"], 16))
    expect("the caller's registers", method.machine.registers(caller), wanted)
    return caller


def _state(machine: Machine) -> tuple[list[bytes], dict[str, int]]:
    return [bytes(each) for each in machine.regions.values()], dict(machine.written)


def _check_setting(method: Method, frame: Frame, slot: int, kind: str) -> None:
    """Flips each bit of the local and then restores it. Only its own place may change."""
    machine, old = method.machine, method.get_local(frame, slot, kind)
    size = {"I": 4, "F": 4, "L": machine.word}.get(kind, 8)
    bits = old.bits ^ (1 << 8 * size) - 1
    machine.written.clear()
    regions, _ = _state(machine)
    method.set_local(type(frame).from_buffer_copy(frame), slot, kind, bits)
    if old.address:
        place = machine.view(old.address, size)
        expect("the value that was set", int.from_bytes(place, "little"), bits)
        place[:] = old.bits.to_bytes(size, "little")
    written = {} if old.address else {machine.where(old): bits}
    expect("whether all else is as it was", _state(machine) == (regions, written), True)


def _check_locals(method: Method, frame: Frame, recorded: Json) -> None:
    for slot, kind, value, location, *_ in recorded["locals"]:
        with _inside(f"local {slot}"):
            place = method.get_local(frame, slot, kind)
            expect("its value", place.bits, int(value, 16))
            expect("its place", method.machine.where(place), _location(location))
            _check_setting(method, frame, slot, kind)
            if kind != "L":
                code = error_code(method.get_local, frame, slot, "L")
                expect("the error for it as a reference", code, library.TYPE_MISMATCH)
    beyond = frame, method.block.num_locals, "I"
    codes = [error_code(method.get_local, *beyond), error_code(method.set_local, *beyond, 0)]
    expect("the errors for a slot past the last", codes, [library.INVALID_SLOT] * 2)


def _check_roots(method: Method, frame: Frame, recorded: Json, null: int) -> None:
    truth, roots = recorded["truth"], method.roots(frame)
    places = [method.machine.where(each) for each in roots]
    false = truth.get("false_roots", [])
    reported = [_location(each) for each in recorded["jet"]["roots"] if each not in false]
    locals_ = [_location(row[3]) for row in recorded["locals"] if row[1] == "L"]
    # The original misses some arguments. No other root may be added.
    kept = [each for each in places if each in reported or each not in locals_]
    expect("the roots", kept, reported)
    # Of the operands only references have to be in the frame, and null need not be.
    operands = {int(value, 16) for kind, value in truth["operands"] if kind == "L"} - {null}
    needed = operands | {int(each, 16) for each in truth.get("refs_not_in_roots", [])}
    expect("the references that are in no root", needed - {each.bits for each in roots}, set())


def _check_this(method: Method, frame: Frame, recorded: Json, is_static: bool) -> None:
    if is_static:
        expect("the error for `this`", error_code(method.this, frame), library.NOT_FOUND)
        return
    place = recorded["jet"]["this_at"] or recorded["locals"][0][3]
    expect("the place of `this`", method.machine.where(method.this(frame)), _location(place))


def _check_snapshot(vector: Json, methods: list[Method], snapshot: Json) -> None:
    machine, registers = methods[0].machine, _registers(snapshot["regs"])
    stack = int(snapshot["stack_addr"], 16)
    machine.regions[stack] = bytearray.fromhex(snapshot["stack"])
    ip = int.from_bytes(machine.view(registers[machine.sp], machine.word), "little")
    registers[machine.sp] += machine.word
    frame = machine.frame(ip, registers, True)
    for index, recorded in enumerate(snapshot["frames"]):
        method, original = methods[recorded["method"]], recorded["jet"]
        with _inside(f"frame {index}"):
            expect("its ip", frame.ip, int(recorded["ip"], 16))
            expect("its bci", method.bci_at(frame.ip, True), recorded["truth"]["bci"])
            expect("its overflow area", method.is_overflow_area(frame.ip), original["soe"])
            expect("its handler's sp", method.handler_sp(frame), int(original["handler_sp"], 16))
            if (resumed := snapshot.get("resumed")) and resumed["frame"] == index:
                expect("the sp that resumed", method.handler_sp(frame), int(resumed["sp"], 16))
            _check_locals(method, frame, recorded)
            _check_roots(method, frame, recorded, int(vector["null_ref"], 16))
            _check_this(method, frame, recorded, vector["methods"][recorded["method"]]["static"])
            frame = _check_caller(method, frame, recorded["truth"])
    del machine.regions[stack]


def _check_trace(methods: list[Method], trace: Json) -> None:
    machine = methods[0].machine
    stack = bytearray.fromhex(trace["stack_fill"]) * trace["stack_size"]
    machine.regions[int(trace["stack_addr"], 16)] = stack
    registers: dict[str, int] = {}
    for text, call, changed, stores, is_overflow_area, *_ in trace["steps"]:
        registers.update(_registers(changed))
        for address, data in stores:
            machine.view(int(address, 16), len(data) // 2)[:] = bytes.fromhex(data)
        ip, truth = int(text, 16), trace["calls"][call]
        method = methods[truth["method"]]
        with _inside(f"the step at {text}"):
            expect("the overflow area", method.is_overflow_area(ip), bool(is_overflow_area))
            _check_caller(method, machine.frame(ip, registers, False), truth)


def check(vector: Json) -> None:
    machine = Machine(vector["arch"])
    methods = []
    for recorded in vector["methods"]:
        with _inside(f"{recorded['class']}.{recorded['name']}"):
            methods.append(_load(machine, recorded))
            _check_block(methods[-1], recorded)
            _check_addresses(methods[-1], recorded)
            _check_counters(methods[-1], recorded)
    expect("whether it has methods", bool(methods), True)
    for index, snapshot in enumerate(vector["snapshots"]):
        with _inside(f"snapshot {index}"):
            _check_snapshot(vector, methods, snapshot)
    if vector.get("trace"):
        _check_trace(methods, vector["trace"])

"""Runs an HSAIL vector through `jitscope hsail`."""

import json
import struct
import tempfile
from pathlib import Path

from harness import tools

from .check import Json, expect

HEADER = ["header_size", "deopt_occurred", "num_deopts", "num_slots", "deopt_span"]
ITEM = ["slot", "offset", "workitem", "action_and_reason", "pc_offset", "s", "stack32"]
COUNTS = ["num_s_regs", "num_d_regs", "num_stack_slots"]
FRAME_OFFSET = 8


def _decode(buffer: bytes, oop_map: bytes) -> tuple[int, Json]:
    with tempfile.TemporaryDirectory() as directory:
        paths = Path(directory, "buffer"), Path(directory, "oop-map")
        paths[0].write_bytes(buffer)
        paths[1].write_bytes(oop_map)
        result = tools.jitscope("hsail", *paths, "--json", check=False)
    expect("the error", "" if result.stdout else result.stderr.strip(), "")
    return result.returncode, json.loads(result.stdout)


def _numbers(texts: list[str]) -> list[int]:
    return [int(each, 16) for each in texts]


def _references(rows: list[Json]) -> list[tuple[int, int, int]]:
    return [(each["bit"], each["offset"], int(each["value"], 16)) for each in rows]


def _check_item(report: Json, found: Json, recorded: Json) -> None:
    where = f"slot {recorded['slot']}"
    for key in ITEM:
        expect(f"{key} of {where}", found.get(key), recorded[key])
    for key in COUNTS:
        expect(f"{key} of {where}", report[key], recorded[key])
    for key in ("d", "stack64"):
        expect(f"{key} of {where}", _numbers(found[key]), _numbers(recorded[key]))
    expect(f"the frame of {where}", found["offset"] + FRAME_OFFSET, recorded["frame_offset"])
    expect(f"the oops of {where}", _references(found["references"]), _references(recorded["oops"]))


def _check_missing_row(buffer: bytes, oop_map: bytes, recorded: Json) -> None:
    """Puts the pc offset that has no row in a buffer of one slot."""
    header = bytearray(buffer[: recorded["header_size"]])
    struct.pack_into("<iiiii", header, 8, 1, 1, 1, recorded["deopt_span"], 0)
    slot = struct.pack("<iii", 0, -1, recorded["pc_offset_not_in_map"]) + oop_map[:4]
    status, report = _decode(bytes(header) + slot.ljust(recorded["deopt_span"], b"\0"), oop_map)
    expect("the status for a pc offset that has no row", status, 1)
    expect("whether it has references", "references" in report["deopts"][0], False)


def check(vector: Json) -> None:
    buffer, oop_map = (bytes.fromhex(vector[key]) for key in ("info_hex", "oop_map_hex"))
    recorded = vector["expect"]
    status, report = _decode(buffer, oop_map)
    expect("the problem", (status, report.get("problem")), (0, None))
    for key in [*HEADER, "deopt_work_index"]:
        expect(key, report[key], recorded[key])
    counts = sum(report[key] << 8 * index for index, key in enumerate(COUNTS))
    expect("save_area_counts", counts, recorded["save_area_counts"])
    expect("the number of records", len(report["deopts"]), len(recorded["deopts"]))
    for found, item in zip(report["deopts"], recorded["deopts"]):
        _check_item(report, found, item)
    waiting = (item for item in report["deopts"] if not item["resumed"])
    roots = [each["offset"] for item in waiting for each in item["references"]]
    expect("gc_root_offsets", roots, recorded["gc_root_offsets"])
    if recorded.get("pc_offset_not_in_map") is not None:
        _check_missing_row(buffer, oop_map, recorded)

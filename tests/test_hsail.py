"""HSAIL deoptimization records, through the command and GDB."""

import json
import re

import pytest
from harness import hsail, tools
from harness.debugger import session
from harness.hsail import HEADER_SIZE, Kernel


@pytest.fixture
def decode(tmp_path):
    def decode(kernel):
        result = tools.jitscope("hsail", *kernel.write(tmp_path), "--json", check=False)
        assert bool(result.stderr) == bool(result.returncode)
        assert bool(result.stdout) == (result.returncode < 2)
        return result.returncode, json.loads(result.stdout or "{}"), result.stderr

    return decode


@pytest.mark.parametrize("counts", [(4, 3, 2), (6, 0, 0), (0, 1, 0), (3, 2, 1), (32, 16, 70)])
def test_records(decode, seeded, counts):
    kernel = Kernel(seeded, *counts)
    status, report, _ = decode(kernel)
    assert (status, report["complete"], report["deopts"]) == (0, True, kernel.items)
    kernel.buffer[:0] = seeded.randbytes(8)
    status, report, _ = decode(kernel)
    assert (status, report["header_size"]) == (0, 88), "as in a debug build"
    assert [each["s"] + each["d"] for each in report["deopts"]] == [
        each["s"] + each["d"] for each in kernel.items
    ]


def check_text(text, kernel):
    for item, part in zip(kernel.items, text.split("\nSlot ")[1:], strict=True):
        heading = f"work item {item['workitem']}, pc offset {item['pc_offset']}, reason: "
        assert f"{heading}{item['reason']}, action: {item['action']}" in part
        assert [int(each) for each in re.findall(r"\$s\d+ +\w+ +(\S+)", part)] == item["s"]
        words = re.findall(r"(\$d\d+|stack\+\d+) +(\w+) *(.*)", part)
        assert [hex(int(word, 16)) for _, word, _ in words] == item["d"] + item["stack64"]
        mark = "reference, may be stale" if item["resumed"] else "reference"
        marked = [(place, note) for place, _, note in words if note]
        assert marked == [(each["place"], mark) for each in item["references"]]


def test_text(seeded, tmp_path):
    kernel = Kernel(seeded)
    text = tools.jitscope("hsail", *kernel.write(tmp_path)).stdout
    assert text.startswith("3 of 4 slots claimed, 1 resumed\n")
    check_text(text, kernel)


def test_no_records_and_too_many(decode, seeded, tmp_path):
    assert decode(Kernel(seeded, claimed=0, resumed=0))[1]["deopts"] == []
    kernel = Kernel(seeded, claimed=4)
    kernel.set(hsail.OCCURRED, -78)
    kernel.set(hsail.NEXT_INDEX, 9)
    assert decode(kernel)[1]["deopts"] == kernel.items
    assert "ran out, for work item 77" in tools.jitscope("hsail", *kernel.write(tmp_path)).stdout


def test_files_that_are_cut_short(decode, seeded):
    kernel = Kernel(seeded)
    whole, oop_map = kernel.buffer, kernel.oop_map
    for size in [0, 79, 80, 80 + kernel.span - 1, 80 + kernel.span, len(whole) - 1]:
        kernel.buffer = whole[:size]
        status, report, message = decode(kernel)
        assert status == (2 if size < HEADER_SIZE else 1) and "the buffer is cut short" in message
        assert report.get("deopts", []) == kernel.items[: max(size - HEADER_SIZE, 0) // kernel.span]
    kernel.buffer = whole
    for size in [0, 7, 12, len(oop_map) - 1]:
        kernel.oop_map = oop_map[:size]
        status, _, message = decode(kernel)
        assert status == 2 and "the oop map is cut short" in message


@pytest.mark.parametrize(
    "offset, value, message",
    [
        (hsail.OCCURRED, 2, "its deoptimization flag is 2"),
        (hsail.NEXT_INDEX, 5, "5 of its 4 slots are claimed"),
        (hsail.NEXT_INDEX, -1, "-1 of its 4 slots are claimed"),
        (hsail.SLOTS, -4, "3 of its -4 slots are claimed"),
        (hsail.SPAN, 0, "a slot cannot have 0 bytes"),
        (hsail.SPAN, 80, "its slots have 80 bytes, but the oop map's"),
        (hsail.WORK_INDEX, 4, "4 of its 3 claimed slots are resumed"),
    ],
)
def test_inconsistent_headers(decode, seeded, offset, value, message):
    kernel = Kernel(seeded)
    kernel.set(offset, value)
    status, _, said = decode(kernel)
    assert status == 2 and f"the buffer is inconsistent: {message}" in said


def test_inconsistent_oop_maps(decode, seeded):
    for offset, message in [(0, "is negative"), (4, "its rows have 255 elements")]:
        kernel = Kernel(seeded)
        kernel.oop_map[offset] = 255
        status, _, said = decode(kernel)
        assert status == 2 and "the oop map is inconsistent" in said and message in said


@pytest.mark.parametrize(
    "offset, message, kept", [(12, "slot 1 is inconsistent", False), (8, "has no row for", True)]
)
def test_one_damaged_record(decode, seeded, offset, message, kept):
    kernel = Kernel(seeded)
    kernel.set(HEADER_SIZE + kernel.span + offset, 7)
    status, report, said = decode(kernel)
    first, damaged, last = report["deopts"]
    assert status == 1 and [first, last] == kernel.items[::2] and not report["complete"]
    assert message in said and message in damaged["problem"]
    assert "references" not in damaged and ("d" in damaged) == kept


def test_random_damage(decode, seeded):
    """A record that the damage missed is either right or left out."""
    for _ in range(60):
        kernel = Kernel(seeded)
        position = seeded.choice([seeded.randrange(8, 28), seeded.randrange(len(kernel.buffer))])
        kernel.buffer[position] ^= 1 << seeded.randrange(8)
        status, report, _ = decode(kernel)
        assert status in (0, 1, 2)
        for found, item in zip(report.get("deopts", []), kernel.items):
            is_hit = 0 <= position - item["offset"] < kernel.span
            assert is_hit or found | {"resumed": item["resumed"]} == item


def test_usage(tmp_path):
    assert tools.jitscope("hsail", "only-one", check=False).returncode == 64
    for path in (tmp_path, tmp_path / "missing"):
        result = tools.jitscope("hsail", path, path, check=False)
        assert result.returncode == 2 and str(path) in result.stderr


@pytest.mark.parametrize("array_header", [16, 24])
def test_in_gdb(gdb, build_once, seeded, tmp_path, array_header):
    source = tools.PROGRAMS / "hsail" / "holder.c"
    home = build_once("hsail", lambda path: tools.compile_c(source, path / "holder"))
    kernel = Kernel(seeded)
    commands = ["run", "jit hsail info", "set var info[7] = 0", "jit hsail &info", "jit hsail 8"]
    commands += ["jit hsail", "help jit hsail"]
    target = ["--args", home / "holder", *kernel.write(tmp_path), array_header]
    _, text, _, no_map, unmapped, usage, help_text = session(gdb, target, commands)
    check_text(text, kernel)
    assert "references are unknown: the handle 0x0" in no_map
    for item in kernel.items:
        item["references"] = []
    check_text(no_map, kernel)
    assert "cannot be read" in unmapped and "Usage" in usage and "no methods" in help_text


def replay(*folders):
    result = tools.run(tools.ROOT / "scripts" / "replay-vectors", *folders, check=False)
    return result.returncode, result.stdout.splitlines()[-1]


@pytest.mark.matrix
def test_replay_passes_only_if_all_of_at_least_one_do(seeded, tmp_path):
    kernel = Kernel(seeded, resumed=0)
    counts = {"num_s_regs": 4, "num_d_regs": 3, "num_stack_slots": 2}
    deopts = [
        each | counts | {"frame_offset": each["offset"] + 8, "oops": each["references"]}
        for each in kernel.items
    ]
    expected = {"header_size": 80, "deopt_occurred": 1, "num_deopts": 3, "num_slots": 4}
    expected |= {"deopt_span": kernel.span, "deopt_work_index": 0, "deopts": deopts}
    expected["save_area_counts"] = int.from_bytes(kernel.counts, "little")
    expected["gc_root_offsets"] = [oop["offset"] for each in deopts for oop in each["oops"]]
    expected["pc_offset_not_in_map"] = 101
    vector = {"info_hex": kernel.buffer.hex(), "oop_map_hex": kernel.oop_map.hex()}
    assert replay(tmp_path) == (1, "0 passed, 0 failed")
    (tmp_path / "right.json").write_text(json.dumps(vector | {"expect": expected}))
    assert replay(tmp_path) == (0, "1 passed, 0 failed")
    deopts[2]["s"][0] ^= 1
    (tmp_path / "wrong.json").write_text(json.dumps(vector | {"expect": expected}))
    (tmp_path / "neither.json").write_text("{}")
    assert replay(tmp_path, tmp_path / "missing") == (1, "1 passed, 3 failed")

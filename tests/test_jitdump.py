"""`jitscope jitdump`, read by real perf."""

import re
import struct
from pathlib import Path

import pytest
from conftest import need_jdk
from harness import tools
from harness.profiles import BLAME, DEBUG_INFO, PHASES, SPLIT_FORMS, run_phases, running


@pytest.fixture(autouse=True)
def private_build_id_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))


def report(recording, order):
    text = tools.run("perf", "report", "-i", recording, "--stdio", "-q", "--sort", order).stdout
    return [line for line in text.splitlines() if line.strip()]


def test_perf_annotate_shows_the_hot_line(launch, jdk, tmp_path):
    jvm = launch(jdk, *DEBUG_INFO, *SPLIT_FORMS["compiled"], "Split")
    recording = tools.jitscope("jitdump", jvm.pid, "-d", 1, cwd=tmp_path).stdout.strip()
    assert recording == f"jitdump-{jvm.pid}/perf.data"
    name = "long Split.seventy(long, long)"
    assert name in report(tmp_path / recording, "sym")[0]
    annotate = ["perf", "annotate", "-i", tmp_path / recording, "--stdio", "-l", "-s", name]
    text = tools.run(*annotate, cwd=tools.PROGRAMS).stdout
    line = tools.line_of("Split.java", "seventy")
    shares = re.findall(rf"^ *([\d.]+) +Split.java:{line}$", text, re.M)
    assert sum(map(float, shares)) > 60, text
    assert "// seventy" in text and "idiv" in text
    library = re.search(r"jitted-\S+\.so", text)[0]
    listing = tools.run("objdump", "-dl", tmp_path / Path(recording).with_name(library)).stdout
    before_division = re.findall(r"Split.java:(\d+)", listing.partition("idiv")[0])
    assert int(before_division[-1]) == line


def lines_of(dump, name):
    """The (line, file) rows that a jitdump has for each compilation of the method NAME."""
    code_load, debug_info = 0, 2
    found, rows, at = set(), set(), struct.unpack_from("I", dump, 8)[0]
    while at < len(dump):
        kind, size = struct.unpack_from("II", dump, at)
        if kind == debug_info:
            entries = re.findall(rb"(?s).{8}(.{4}).{4}(.*?)\0", dump[at + 32 : at + size])
            rows = {(int.from_bytes(line, "little"), file.decode()) for line, file in entries}
        elif kind == code_load and name.encode() in dump[at + 56 : at + size].split(b"\0")[0]:
            found |= rows
        at += size
    return found


@pytest.mark.parametrize("is_described", [False, pytest.param(True, marks=pytest.mark.matrix)])
def test_an_inlined_line_is_a_guess_unless_the_jvm_describes_it(
    launch, jdk, tmp_path, is_described
):
    jvm = launch(jdk, *DEBUG_INFO * is_described, *BLAME, 100)
    arguments = ["jitdump", jvm.pid, "-d", 0.1, "--dump-only", "-o", tmp_path / "out"]
    rows = lines_of(Path(tools.jitscope(*arguments).stdout.strip()).read_bytes(), " Blame.loop(")
    cheap, loop = (tools.line_of("Blame.java", each) for each in ("cheap", "loop"))
    assert {file for line, file in rows if line == loop} == {"Blame.java"}
    expected = "Blame.java" if is_described else "Blame.java [guess]"
    assert {file for line, file in rows if line == cheap} == {expected}


def is_recording(folder):
    return lambda _: (
        (folder / "perf.raw.data").exists() and (folder / "perf.raw.data").stat().st_size
    )


@pytest.mark.matrix
def test_a_reused_address_goes_by_time(launch, tmp_path):
    jvm = launch(need_jdk(25), *PHASES, "Phases")
    folder = tmp_path / "out"
    with running("jitdump", jvm.pid, "-o", folder, is_ready=is_recording(folder)):
        assert run_phases(jvm, 4)
    pairs = re.findall(
        r"phase(\d) .* Copy(\d)\.spin", "\n".join(report(folder / "perf.data", "comm,sym"))
    )
    assert set(pairs) | {("0", "0")} == {(each, each) for each in "0123"}  # perf starts slowly


@pytest.mark.matrix
def test_code_cache_growth_does_not_erase_names(launch, system_jdk, tmp_path):
    jvm = launch(system_jdk, "-XX:TieredStopAtLevel=1", "-Dwarmup=0", "CompilerLoop")
    tools.jitscope("jitdump", jvm.pid, "-d", 2, "-o", tmp_path / "out", "--", "-F", 499)
    rows = report(tmp_path / "out/perf.data", "dso")
    shares = {
        kind: sum(float(row.split("%")[0]) for row in rows if re.search(kind, row))
        for kind in ("jitted-", r"unknown|\[JIT]")
    }
    assert shares["jitted-"] > 30 * shares[r"unknown|\[JIT]"]


def test_an_earlier_recording_is_kept(launch, system_jdk, tmp_path):
    jvm = launch(system_jdk, "Split")
    arguments = ["jitdump", jvm.pid, "-d", 0.1, "--dump-only", "-o", tmp_path / "out"]
    dump = Path(tools.jitscope(*arguments).stdout.strip())
    contents = dump.read_bytes()
    assert contents.startswith(b"DTiJ") and b"Split.seventy" in contents
    again = tools.jitscope(*arguments, check=False)
    assert again.returncode == 2 and "File exists" in again.stderr and dump.read_bytes() == contents

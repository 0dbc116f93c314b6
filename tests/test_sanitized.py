"""Each command and each program in tests/drivers, under ASan and UBSan."""

import pytest
from harness import graal, sanitized, tools

# These run again here.
# ruff: noqa: F401
from test_breakpoints import (
    breakpoints,
    test_breakpoints_follow_new_code,
    test_breakpoints_share_the_debug_registers,
    test_breakpoints_with_no_jvm,
)
from test_command import test_c_api, test_frames_outlast_reports, test_register_names
from test_crashes import test_a_core_with_no_list_of_files, test_the_jvms_own_error
from test_gdb_session import test_assignment_through_the_library
from test_hangs import test_holders_and_mixed_deadlocks, test_locks_of_a_running_thread
from test_hsail import test_text
from test_jet import test_counters, test_setting_locals, test_stacks_and_locals
from test_kotlin import test_class_in_a_jar_in_a_jar
from test_native_files import start, test_debuglink

pytest_plugins = "harness.sanitized"
pytestmark = sanitized.MARKS


@pytest.fixture
def jdk():
    return tools.system_jdk()


def test_commands_on_a_busy_jvm(launch, jdk, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    jvm = launch(jdk, "-Xbatch", "Busy")
    profiles = ["-o", "out.html", "-o", "out.pb.gz", "-o", "out.folded"]
    for output, *command in [
        (None, "stack", "--locals", "--native"),
        (None, "code"),
        (None, "code", "Busy.round", "--json"),
        ("out.map", "perfmap", "--inlined", "-o", "out.map"),
        ("out.debug", "dwarf", "-o", "out.debug"),
        ("out.folded", "record", "-d", 0.5, "-F", 1000, *profiles),
        ("wall.folded", "record", "-d", 0.5, "--wall", "--threads", "-o", "wall.folded"),
        ("out/perf.data", "jitdump", "-d", 1, "-o", "out"),
    ]:
        result = tools.jitscope(command[0], jvm.pid, *command[1:], check=False)
        assert result.returncode in (0, 1), result.stderr
        written = (tmp_path / output).read_bytes() if output else result.stdout.encode()
        assert (b"jitted-" if command[0] == "jitdump" else b"round") in written, command


def test_drivers_on_a_busy_jvm(launch, jdk):
    jvm = launch(jdk, "-Xbatch", "Busy")
    tid = graal.tid_of(jvm)
    assert tools.driver("hold", jvm.pid) == "HELD\n"
    assert int(tools.driver("walk_all", jvm.pid)) > 0
    for driver, *arguments in [("random_pauses", 50, 1), ("stepper", 200)]:
        stacks = tools.driver_stacks(driver, jvm.pid, tid, *arguments)
        assert {stack[-1][0] for problem, _, stack in stacks if not problem} == {"Busy.main"}

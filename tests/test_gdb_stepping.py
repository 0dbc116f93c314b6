"""`stepi`, `nexti` and `jit safepoint`."""

import json
import re

import pytest
from harness import debugger, tools
from harness.debugger import session
from harness.jvm import commands, wait_until

RULES = commands("exclude,Finish::interp*", "exclude,Finish::main", "dontinline,Finish::*")
CALLERS = [
    "bottom",
    "compiledInner",
    "interpretedMiddle",
    "interpretedUpper",
    "compiledOuter",
    "main",
]


def test_nexti_returns_through_every_kind_of_frame(java, jdk, gdb):
    script = ["set breakpoint pending on", "tbreak chosen_path", "run"]
    script += ["python print(json.dumps(step_until('nexti', 'Finish.main')))", "continue"]
    transcript = session(gdb, java(jdk, "-XX:-TieredCompilation", *RULES, "Finish"), script)
    seen = json.loads(transcript[3].splitlines()[-1])
    own = [name for name in dict.fromkeys(seen) if name.startswith("Finish.")]
    assert own == [f"Finish.{name}" for name in CALLERS]
    assert "result 1043 of 20" in transcript[4]


@pytest.mark.parametrize("steps", [["stepi"], ["stepi"] * 3, ["stepi 3"]], ids=" ".join)
@pytest.mark.variants
def test_steps_leave_no_trap_flag_behind(java, system_jdk, gdb, steps):
    script = ["set breakpoint pending on", "tbreak chosen_path", "run", "tbreak *save_flags"]
    script += ["continue", *steps, "continue"]
    transcript = session(gdb, java(system_jdk, "Finish"), script)
    assert "result 1043 of 20" in transcript[len(script) - 1]


def test_stepi_enters_every_kind_of_frame(java, system_jdk, gdb):
    script = ["set breakpoint pending on", "tbreak chosen_path", "run", *["finish"] * 7]
    script += ["python print(json.dumps(step_until('stepi', 'Java_Finish_bottom')))"]
    transcript = session(
        gdb, java(system_jdk, "-XX:-TieredCompilation", *RULES, "Finish", "again"), script
    )
    seen = json.loads(transcript[-1].splitlines()[-1])
    own = [name for name in dict.fromkeys(seen) if name.startswith("Finish.")]
    assert own == [f"Finish.{name}" for name in reversed(CALLERS)]


def spin(launch, jdk, loop):
    rules = commands("exclude,Looping::main")
    jvm = launch(
        jdk, "-Xbatch", "-XX:-TieredCompilation", "-XX:+UseSerialGC", *rules, "Looping", loop
    )
    wait_until(
        lambda: f"Looping.{loop}" in tools.frame_names(tools.stacks(jvm.pid, check=False)["main"])
    )
    return jvm


def test_safepoint_from_a_running_loop(launch, jdk, gdb):
    script = ["python select('Looping.polled')", "jit safepoint", "print mark"]
    transcript = session(gdb, debugger.attached(spin(launch, jdk, "polled")), script)
    assert re.search(r"#0 .*Looping.polled \(", transcript[1])
    assert transcript[2].endswith("= 4711")


@pytest.mark.matrix
def test_safepoint_gives_up_in_a_loop_that_has_none(launch):
    script = ["python select('Looping.counted')", "jit safepoint"]
    jvm = spin(launch, tools.system_jdk(), "counted")
    transcript = session(tools.GDBS["system"], debugger.attached(jvm), script)
    assert "no safepoint within 5000 instructions" in transcript[1]

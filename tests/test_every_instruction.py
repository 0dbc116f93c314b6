"""A thread can be stopped anywhere: in a prologue, an adapter, a stub or the VM."""

import re

import pytest
from conftest import SEED, need_gdb
from harness import complete_stacks, debugger, tools
from harness.jvm import commands

SOURCE = (tools.PROGRAMS / "Steps.java").read_text().splitlines()
SHORT_ROUND = {
    *("c_wide", "i_wide", "c_leaf", "c_dispatch", "c_virtual", "c_face", "i_face"),
    *("c_natives", "c_native", "i_native"),
}
WHOLE_ROUND = SHORT_ROUND | {
    *("c_stubs", "i_stubs", "c_i_called", "i_called", "c_handled"),
    *("c_catch", "i_pass", "c_pass", "c_throw"),
}
COMPILERS = {"c1": "-XX:TieredStopAtLevel=1", "c2": "-XX:-TieredCompilation"}
STOPS = complete_stacks.stop_count(400)


def start_steps(launch, jdk, compiler, which):
    rules = commands("exclude,Steps*::i_*", "exclude,Steps::main", "dontinline,Steps*::*")
    jvm = launch(jdk, "-Xbatch", COMPILERS[compiler], *rules, "Steps", which)
    return jvm, tools.stacks(jvm.pid, check=False)["main"]["tid"]


def check_callers(stacks, methods):
    """Each caller is at the line that names its callee, and each method is entered once a round.

    Returns the number of whole rounds.
    """
    rounds = []
    previous = None
    for step, stack in enumerate(stacks):
        ours = [(name.split(".")[-1], line) for name, line in stack if name.startswith("Steps")]
        names = [name for name, _ in reversed(ours)]
        assert names[:2] == ["main", "i_rounds"], (step, stack)
        for (callee, _), (caller, line) in zip(ours, ours[1:]):
            assert callee in (SOURCE[line - 1] if line else caller), (step, stack)
        if previous and names != previous[: len(names)]:
            assert names[:-1] == previous[: len(names) - 1], (step, previous, names)
            if names[-1] == "i_round":
                rounds.append([])
            elif rounds:
                rounds[-1].append(names[-1])
        previous = names
    for entered in rounds[:-1]:
        assert sorted(entered) == sorted(methods)
    return len(rounds[:-1])


@pytest.mark.parametrize(
    ("jdk", "compiler"),
    [
        pytest.param(
            release,
            name,
            marks=[pytest.mark.thorough] * (release != 17 and name == "c1"),
        )
        for release in tools.RELEASES
        for name in COMPILERS
    ],
    indirect=["jdk"],
)
@pytest.mark.matrix
def test_library_at_every_instruction(launch, jdk, compiler):
    # A long call into the VM can use up the steps. A JVM may not survive being left in mid-step.
    for _ in range(5):
        jvm, tid = start_steps(launch, jdk, compiler, "all")
        steps = tools.driver_stacks("stepper", jvm.pid, tid, 14000)
        jvm.child.kill()
        assert [(problem, top) for problem, top, _ in steps if problem] == []
        if rounds := check_callers([stack for _, _, stack in steps], WHOLE_ROUND):
            break
    assert rounds
    tops = {top.split(" ", 1)[1] for _, top, _ in steps}
    for kind in ("native", "adapters", "vtable", "Interpreter", "[lL]og$|arraycopy"):
        assert any(re.search(kind, top) for top in tops), tops


@pytest.mark.parametrize(
    "jdk",
    [
        each if each == 21 else pytest.param(each, marks=pytest.mark.thorough)
        for each in tools.RELEASES
    ],
    indirect=True,
)
@pytest.mark.matrix
def test_gdb_at_every_instruction(launch, jdk, gdb):
    # Two rounds take about 3,000 steps, and a long call into the VM can use up the rest.
    for _ in range(4):
        jvm, tid = start_steps(launch, jdk, "c2", "short")
        steps = debugger.evaluate(
            gdb, debugger.attached(jvm), f"step_instructions({tid}, 'Steps.i_round')", timeout=300
        )
        jvm.child.kill()
        assert len({outermost for _, outermost in steps}) == 1
        if rounds := check_callers([stack for stack, _ in steps], SHORT_ROUND):
            break
    assert rounds


@pytest.mark.parametrize("compiler", COMPILERS)
def test_each_instruction_of_a_deoptimization_handler(launch, jdk, compiler):
    rules = commands(
        "exclude,Deoptimized::pause", "exclude,Deoptimized::main", "dontinline,*::pause"
    )
    jvm = launch(jdk, "-Xbatch", COMPILERS[compiler], *rules, "Deoptimized")
    frame = tools.find_frame(tools.stacks(jvm.pid)["main"], "Deoptimized.tax")
    assert frame["deoptimized"]
    stacks = debugger.evaluate(
        need_gdb(),
        debugger.attached(jvm),
        f"stacks_in_handler({frame['pc']}, '{jvm.directory}/go')",
    )
    expected = [
        [f"Deoptimized.{method}", tools.line_of("Deoptimized.java", mark)]
        for method, mark in (("tax", "pause"), ("main", "tax"))
    ]
    # The raw half of a deoptimized frame has no line.
    stacks = [[each for each in stack if each[1]] for stack in stacks]
    assert len(stacks) >= 2 and stacks[0] == stacks[-1] == expected
    assert all([name for name, _ in each] == [name for name, _ in expected] for each in stacks)


@pytest.mark.parametrize(
    "program", ["CompilerLoop", pytest.param("LibraryLoop", marks=pytest.mark.matrix)]
)
def test_random_stops_reach_the_root(launch, jdk, program):
    options = ["-Xmx256m", "-XX:ReservedCodeCacheSize=128m", "-XX:CompressedClassSpaceSize=64m"]
    jvm = launch(jdk, *options, f"-Dwarmup={STOPS // 1000}", program)
    complete_stacks.check_random_stops(jvm, f"{program}.main", STOPS, SEED)

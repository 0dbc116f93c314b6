"""Variables that the compiler dropped, and those of a running thread."""

import json
import re

import pytest
from conftest import SEED, need_graalvm, need_jdk
from harness import debugger, shown_locals, tools
from harness.jvm import commands

COMMON = [
    "-Xbatch",
    *commands(
        "exclude,Probe::hold*",
        "dontinline,Probe::*",
        "dontinline,Dropped::tell",
        "dontinline,Dropped::fail",
    ),
]
TIERS = {
    "c1": ["-XX:TieredStopAtLevel=1"],
    "c2": ["-XX:-TieredCompilation"],
    "c2-not-inlined": ["-XX:-TieredCompilation", *commands("dontinline,Dropped::*")],
}
NUMBER = SEED % 10**6 + 1000


def told_values(jvm):
    """For each thread, method and variable, the value as JSON has it."""

    def parse(text):
        return None if text == "null" else text if text.startswith("text") else float(text)

    told = re.findall(r"TOLD (\w+) (\w+)\.(\w+) (\S+)\n", jvm.output)
    return {(thread, method, name): parse(text) for thread, method, name, text in told}


def check_dropped(jvm, target):
    threads = tools.stacks(target, "--locals")
    told = told_values(jvm)
    recovered = set()
    for (thread, method, name), value in told.items():
        frame = tools.find_frame(threads[thread], f"Dropped.{method}")
        local = tools.locals_of(frame)[name]
        if "value" in local or not name.startswith("lost"):
            shown = local["value"]
            assert (shown["string"] if isinstance(shown, dict) else shown) == value, (method, local)
        if local.get("location") == "recovered":
            recovered.add((thread, method, name))
    assert len(told) > 30
    assert tools.find_frame(threads["osr"], "Dropped.turn")["osr"]
    return recovered


@pytest.mark.parametrize(
    "tier",
    ["c2", *(pytest.param(each, marks=pytest.mark.matrix) for each in ("c1", "c2-not-inlined"))],
)
def test_dead_variables_are_recovered_and_never_wrong(launch, jdk, tier):
    jvm = launch(jdk, *COMMON, *TIERS[tier], "Dropped", NUMBER)
    provable = {each for each in told_values(jvm) if not each[2].startswith("lost")}
    assert check_dropped(jvm, jvm.pid) >= provable


@pytest.mark.matrix
def test_with_graal(launch):
    jvm = launch(need_graalvm(), *COMMON, *TIERS["c2"], "Dropped", NUMBER)
    assert len(check_dropped(jvm, jvm.pid)) > 10, "Graal keeps a few dead variables itself"


def test_each_interface_marks_a_recovered_variable(launch, system_jdk):
    jvm = launch(system_jdk, *COMMON, *TIERS["c1"], "Dropped", NUMBER)
    text = tools.jitscope("stack", jvm.pid, "--locals", "--thread", "fromCaller").stdout
    assert f"copy = {NUMBER} (recovered)\n" in text and f"number = {NUMBER}\n" in text
    check_dropped(jvm, jvm.final_core())


def test_gdb_shows_recovered_variables(launch, system_jdk, gdb):
    jvm = launch(system_jdk, *COMMON, *TIERS["c2"], "Dropped", NUMBER)
    told = told_values(jvm)
    shown = debugger.evaluate(gdb, debugger.attached(jvm), "variables_by_function('Dropped.')")
    for (_, method, name), value in told.items():
        text = shown[f"Dropped.{method}"][name]
        if not name.startswith("lost") or text != "<optimized out>":
            assert json.loads(text.removesuffix(" <recovered>")) == value
    tid = tools.stacks(jvm.pid)["fromCaller"]["tid"]
    script = [f"python select_thread({tid}); select('Dropped.inner')", "bt", "info locals"]
    script += ["print copy + 1", "set var copy = 1", "up 2", "print number = 5", "print number++"]
    script += ["print $n = 3", "print number >= 0", "set var number = 5", "down 2"]
    _, trace, names, sum_, refusal, _, *slips, own, compared, _, _, after = debugger.session(
        gdb, debugger.attached(jvm), [*script, "info locals"]
    )
    assert (
        f'Dropped.middle (name="text-{NUMBER}" <recovered>, number={NUMBER} <recovered>)' in trace
    )
    assert f"copy = {NUMBER} <recovered>" in names and f"= {NUMBER + 1}" in sum_
    assert "no storage" in refusal and own.endswith("= 3") and compared.endswith("= true")
    assert ["use `set var`" in each for each in slips] == [True, True]
    assert "copy = <optimized out>" in after, "the caller's variable is no longer the same"


@pytest.mark.matrix
def test_gdb_shows_an_argument_that_is_dead_in_only_some_frames(launch, system_jdk, gdb):
    options = ["-Xcomp", *TIERS["c1"], *commands("compileonly,Locks::takeBoth")]
    jvm = launch(system_jdk, *options, "Locks")
    (trace,) = debugger.session(gdb, debugger.attached(jvm), ["thread apply all bt"])
    calls = re.findall(
        r"takeBoth \(first=Locks\$(\w+)@.*, second=Locks\$(\w+)@\w+( <recovered>)?", trace
    )
    assert set(calls) == {
        ("Fork", "Knife", ""),
        ("Fork", "Knife", " <recovered>"),
        ("Knife", "Fork", " <recovered>"),
    }


def compare_pairs(jvm, pairs):
    *differences, total = tools.driver("equal_slots", jvm.pid, pairs, SEED % 2**31).splitlines()
    assert not differences
    assert int(total.split()[0]) >= pairs


@pytest.mark.matrix
def test_a_million_slots_that_are_proved_equal_are_equal(launch, system_jdk):
    compare_pairs(launch(system_jdk, "-Xint", "-Dwarmup=0", "CompilerLoop"), 10**6)


@pytest.mark.matrix
def test_proved_slots_are_equal_in_every_tier(launch, jdk):
    compare_pairs(launch(jdk, "-Dwarmup=1", "CompilerLoop"), 20000)


@pytest.mark.parametrize("release", [8, 17, 25])
def test_a_running_thread_has_variables(launch, release):
    jvm = launch(need_jdk(release), "Running")
    counts = shown_locals.count(jvm.pid, 20)
    assert counts["busy with locals"] >= 0.9 * counts["busy"] > 0
    frame = tools.find_frame(tools.stacks(jvm.pid, "--locals")["sum"], "Running.sum")
    values = {name: local.get("value") for name, local in tools.locals_of(frame).items()}
    assert values["twice"] - 2 * values["count"] in (0, -2) and values["count"] > 0

"""The two JVMs that have Graal, and what the tests of Graal, Truffle and jaotc share."""

import collections
import os
import re

from . import tools
from .jvm import commands

# JITSCOPE_STOPS=10000 is the full version.
STOPS = int(os.environ.get("JITSCOPE_STOPS", "1000"))
EXPERIMENTAL = ["-XX:+UnlockExperimentalVMOptions", "-XX:+UnlockDiagnosticVMOptions"]
# JDK 11 does not wait for a compilation until its Graal has started.
USE_GRAAL = [*EXPERIMENTAL, "-XX:+UseJVMCICompiler", "-XX:+EagerJVMCI", "-XX:+UseG1GC"]


def graal_only(*patterns):
    """Has Graal compile the methods that match, as soon as they are hot, and nothing else."""
    rules = commands(*(f"compileonly,{each}" for each in patterns))
    return [*USE_GRAAL, "-Xmx128m", "-XX:-TieredCompilation", "-Xbatch", *rules]


def tid_of(jvm, name="main"):
    return tools.stacks(jvm.pid, check=False)[name]["tid"]


def check_random_stops(jvm, root, seed):
    """Returns the stacks of the stops that reached ROOT, which 99.9% must."""
    stops = tools.driver_stacks("stops", jvm.pid, tid_of(jvm), STOPS, seed % 2**31, timeout=600)
    problems = collections.Counter(
        re.sub(r"0x\w+", "", problem) + top.split(" ", 1)[1] for problem, top, _ in stops if problem
    )
    print(f"{len(stops) - problems.total()} of {len(stops)} reach the root: {problems}")
    # Three more are allowed for chance, which matters only in the short version.
    assert problems.total() <= max(STOPS // 1000, 4), problems
    whole = [(top.split(" ", 1)[1], stack) for problem, top, stack in stops if not problem]
    assert {stack[-1][0] for _, stack in whole} == {root}
    return whole


def check_busy_callers(stacks):
    """Each of Busy's methods is called from where its source says."""
    callers = {
        **dict.fromkeys(["leaf", "crowdedLeaf", "choose", "sides", "keep"], "round"),
        **{"survive": "round", "checksum": "round", "pass": "survive", "fail": "pass"},
        **{"round": "rounds", "rounds": "main"},
    }
    for stack in stacks:
        ours = [name.rpartition(".")[2] for name, _ in stack if name.startswith("Busy")]
        assert ours[-1] == "main" and [callers[each] for each in ours[:-1]] == ours[1:], stack


def check_profile_of_busy(jvm):
    profile = jvm.directory / "busy.folded"
    tools.jitscope("record", jvm.pid, "-d", 0.5, "-F", 4000, "-o", profile)
    counts = collections.Counter()
    for row in profile.read_text().splitlines():
        stack, _, count = row.rpartition(" ")
        if "Busy" in stack or "Stub<" in stack:
            counts["Busy.main;Busy.rounds" in stack or stack.endswith("Busy.main")] += int(count)
    print(f"samples that do and do not reach the root: {counts}")
    assert counts[True] > 100 * (counts[False] + 1)


def check_steps_through_busy(jvm, restart, *stubs):
    """Every instruction has its callers, in each method and in stubs that match these patterns."""
    wanted = [r"Busy\.crowdedLeaf", r"Busy\$\w+\.sides", *stubs]
    wanted += [r"Trap\.fail", "Stub<.*xceptionHandler", "Stub<.*nwindException"]
    # A long call into the VM can use up the steps. A JVM may not survive being left in mid-step.
    for _ in range(8):
        steps = tools.driver_stacks("stepper", jvm.pid, tid_of(jvm), 6000)
        jvm.child.kill()
        assert [(problem, top) for problem, top, _ in steps if problem] == []
        check_busy_callers(stack for *_, stack in steps)
        tops = "\n".join({top for _, top, _ in steps})
        if not (wanted := [each for each in wanted if not re.search(each, tops)]):
            return
        jvm = restart()
    raise AssertionError(f"never stepped through {wanted}")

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
    seen = set()
    for stack in stacks:
        ours = [name.rpartition(".")[2] for name, _ in stack if name.startswith("Busy")]
        assert ours[-1] == "main" and [callers[each] for each in ours[:-1]] == ours[1:], stack
        seen.update(ours)
    return seen


def step_through_busy(jvm, count):
    """Returns the names of the code that was stepped through, and of the methods."""
    steps = tools.driver_stacks("stepper", jvm.pid, tid_of(jvm), count)
    jvm.child.kill()
    assert [(problem, top) for problem, top, _ in steps if problem] == []
    tops = {top.split(" ", 1)[1] for _, top, _ in steps}
    return tops, check_busy_callers(stack for *_, stack in steps)

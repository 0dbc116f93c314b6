"""The two JVMs that have Graal, and what the tests of Graal, Truffle and jaotc share."""

import collections
import re

from . import complete_stacks, debugger, profiles, tools
from .jvm import commands

STOPS = complete_stacks.stop_count(1000)
EXPERIMENTAL = ["-XX:+UnlockExperimentalVMOptions", "-XX:+UnlockDiagnosticVMOptions"]
# JDK 11 does not wait for a compilation until its Graal has started.
USE_GRAAL = [*EXPERIMENTAL, "-XX:+UseJVMCICompiler", "-XX:+EagerJVMCI", "-XX:+UseG1GC"]


def graal_only(*patterns):
    """Has Graal compile the methods that match, as soon as they are hot, and nothing else."""
    rules = commands(*(f"compileonly,{each}" for each in patterns))
    return [*USE_GRAAL, "-Xmx128m", "-XX:-TieredCompilation", "-Xbatch", *rules]


def tid_of(jvm, name="main"):
    return tools.stacks(jvm.pid, check=False)[name]["tid"]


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
    complete_stacks.check_profile(
        profiles.record_enough(jvm, "Busy.main", complete_stacks.ENOUGH),
        lambda stack: any(name.startswith(("Busy", "Stub<")) for name in stack),
        lambda stack: "Busy.main;Busy.rounds" in ";".join(stack) or stack[-1] == "Busy.main",
    )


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


def _check_watched(rows, seed):
    """ROWS have the top frame, and a frame, name and value. Returns the names under each top."""
    node = f"Watched$Node {{number = {seed + 1}, weight = {seed / 8}}}"
    truth = {"count": seed + 1, "wide": seed * 100000007, "ratio": seed / 8, "part": seed / 2}
    truth |= {"text": f'"word{seed}"', "code": -seed, "node": node}
    seen = collections.defaultdict(set)
    for top, method, name, text in rows:
        if name in truth and not text.startswith("<"):
            whole = re.sub(r"weight = <.*>", f"weight = {seed / 8}", re.sub(r"@0x\w+", "", text))
            assert whole == str(truth[name]), (top, method, name, text)
            seen[re.match(r"\W*(\w*)", top)[1]].add(name)
    return seen


def check_values_of_watched(start, seed, gdb):
    """A value may be missing at an instruction, but it is never wrong. START runs Watched."""
    of_round = {"count", "wide", "ratio", "text", "node"}
    jvm = start()
    text = tools.driver("stepper", jvm.pid, tid_of(jvm), 5000, "Watched.")
    jvm.child.kill()
    seen = _check_watched((row.split("\t") for row in text.splitlines()), seed)
    for top in ("Watched", "Stub", "native"):
        assert seen[top] >= of_round, (top, seen)

    jvm = start()
    steps = f"variables_at_each_step({tid_of(jvm)}, 'Watched.round', 250)"
    seen = _check_watched(debugger.evaluate(gdb, debugger.attached(jvm), steps), seed)
    assert seen["Stub"] >= of_round, seen

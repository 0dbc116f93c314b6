"""A profile's shares are within three points of what the program measures itself."""

import collections
import os
from pathlib import Path

import pytest
from harness import complete_stacks, tools
from harness.jvm import commands
from harness.profiles import read_folded, record, record_enough, samples_in
from harness.shares import UNPRIVILEGED, measure


@pytest.fixture
def launcher(request):
    if request.param == "root":
        request.getfixturevalue("root")
        return []
    if Path("/proc/sys/kernel/perf_event_paranoid").read_text() != "2\n":
        pytest.skip("kernel.perf_event_paranoid is not 2")
    return UNPRIVILEGED * (os.geteuid() == 0)


@pytest.mark.parametrize(
    ("launcher", "kind"),
    [
        ("root", "kernel"),
        ("user", "pool"),
        pytest.param("root", "pool", marks=pytest.mark.matrix),
        pytest.param("root", "tasks", marks=pytest.mark.matrix),
        pytest.param("user", "kernel", marks=pytest.mark.matrix),
        pytest.param("user", "tasks", marks=pytest.mark.matrix),
    ],
    indirect=["launcher"],
)
@pytest.mark.variants
def test_cpu_shares(launch, system_jdk, launcher, kind):
    shares = measure(launch(system_jdk, "Shares", kind, launcher=launcher), kind, launcher)
    first, second = (samples_in(shares.stacks, f"Shares.{each}") for each in ("first", "second"))
    # Only the first method's time in the kernel is of any size.
    unplaced = samples_in(shares.stacks, "[kernel, caller unknown]") * (kind == "kernel")
    total = first + unplaced + second
    assert 100 * (first + unplaced) / total == pytest.approx(shares.true, abs=3)
    assert unplaced < first / 2
    assert total == pytest.approx(shares.seconds * (1999 if kind == "kernel" else 99), rel=0.15)


@pytest.mark.matrix
def test_shares_of_virtual_threads(launch, modern_classes):
    jvm = launch(modern_classes[0], "Shares", "virtual")
    shares = measure(jvm, "virtual")
    assert shares.measured == pytest.approx(shares.true, abs=3)


@pytest.mark.matrix
def test_stacks_of_virtual_threads_reach_the_root(launch, modern_classes):
    """At the default rate. At the shares' rate, two busy cores leave too little time to decode."""
    shares = measure(launch(modern_classes[0], "Shares", "virtual"), "virtual", options=[])
    mixing = {stack: count for stack, count in shares.stacks.items() if "Shares.serve" in stack}
    whole = sum(count for stack, count in mixing.items() if "java.lang.VirtualThread.run" in stack)
    assert whole >= 0.9 * sum(mixing.values())


@pytest.mark.matrix
def test_a_virtual_thread_is_not_given_the_callers_of_a_later_call(modern):
    jvm = modern(*commands("dontinline,Requests::mix"), "Requests")
    stacks = record_enough(jvm, "Requests.mix", 500, seconds=1, rate=499)
    certain = [
        (stack, count)
        for stack, count in stacks.items()
        if {"Requests.serveForever", "Requests.mix"} <= set(stack)
        and "[callers are a guess]" not in stack
    ]
    wrong = collections.Counter()
    for stack, count in certain:
        if ("Requests.first" in stack) != ("Requests.firstLeaf" in stack):
            wrong[stack[-2]] += count
    complete_stacks.check_share(wrong, sum(count for _, count in certain))


@pytest.mark.matrix
def test_wall_shares_on_a_busy_machine(launch, system_jdk):
    shares = measure(launch(system_jdk, "Shares", "phases"), "phases")
    assert shares.measured == pytest.approx(shares.true, abs=3)


def test_wall_counts_virtual_threads_that_sleep(modern):
    stacks = record(modern("Stalled", "deoptimized"), 1.5, "--wall", rate=19)
    assert samples_in(stacks, "Stalled.handle") == pytest.approx(
        samples_in(stacks, "Stalled.main"), abs=3
    )
    assert samples_in(stacks, "Stalled.main") > 20


@pytest.mark.matrix
def test_wall_counts_very_many_virtual_threads_to_the_end(modern):
    stacks = record(modern("-Xmx512m", "Stalled", "crowd"), 1, "--wall", rate=19)
    each = samples_in(stacks, "Stalled.handle") / 20000
    assert each == pytest.approx(samples_in(stacks, "Stalled.main"), abs=2) and each > 15


def test_a_cheap_inlined_method_is_not_blamed(launch, jdk, classes, tmp_path):
    options = ["-XX:+UseSerialGC", "-XX:CompileCommand=quiet"]
    options += ["-XX:CompileCommand=dontinline,Blame::log", "-cp", classes, "Blame"]
    path = tmp_path / "launched.folded"
    tools.jitscope("record", "-F", 499, "-o", path, "--", jdk.tool("java"), *options, 2)
    launched = read_folded(path)
    assert samples_in(launched, "Blame.expensive") > 0.9 * samples_in(launched, "Blame.loop") > 100
    attached = record(launch(jdk, "-Xbatch", *options, 100), 0.5)
    assert samples_in(attached, "Blame.cheap") < 0.1 * samples_in(attached, "Blame.loop") > 0


def test_an_affinity_mask_limits_the_events(launch, system_jdk, tmp_path):
    cpu = max(os.sched_getaffinity(0))
    jvm = launch(system_jdk, "Split", launcher=["taskset", "-c", cpu])
    trace = [
        "strace",
        "-o",
        tmp_path / "trace",
        "-e",
        "trace=perf_event_open",
        "-e",
        "verbose=none",
    ]
    tools.run(*trace, tools.JITSCOPE, "record", jvm.pid, "-d", 0.5, "-o", tmp_path / "out.folded")
    calls = [each for each in (tmp_path / "trace").read_text().splitlines() if "perf_event" in each]
    assert {each.split(", ")[2] for each in calls} == {str(cpu)}
    assert samples_in(read_folded(tmp_path / "out.folded"), "Split.main") > 5

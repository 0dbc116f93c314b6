"""A plain dump does not wake blocked threads, and all its stacks are still of one moment."""

import re
from pathlib import Path

import pytest
from harness import debugger, tools
from harness.jvm import commands, comparable, java_stacks


def switches(jvm, tid):
    status = Path(f"/proc/{jvm.pid}/task/{tid}/status").read_text()
    return re.findall(r"ctxt_switches:\t(\d+)", status)


def monitors(thread):
    return [each for frame in thread["frames"] for each in frame.get("monitors", [])]


def test_blocked_threads_are_not_woken_and_match_jstack(launch, jdk):
    jvm = launch(jdk, "Restless")
    expected = {name: stack for name, stack in jvm.jstack().items() if name.startswith("blocked-")}
    tids = [
        each["tid"]
        for each in tools.dump(jvm.pid, check=False)["threads"]
        if each["name"] in expected
    ]
    before = [switches(jvm, tid) for tid in tids]
    found = java_stacks(tools.dump(jvm.pid, check=False)["threads"])
    assert len(tids) == 50 and [switches(jvm, tid) for tid in tids] == before
    assert comparable({name: found[name] for name in expected}) == comparable(expected)


@pytest.mark.parametrize(
    "mode",
    [["-Xint"], ["-Xcomp", *commands("compileonly,Restless::*", "dontinline,Restless::*")]],
    ids=["interpreted", "compiled"],
)
@pytest.mark.variants
def test_threads_that_wake_during_a_dump(launch, jdk, mode):
    jvm = launch(jdk, *mode, "-XX:+UseSerialGC", "-Xmn2m", "Restless", "restless")
    turners = 0
    for _ in range(25):
        result = tools.dump(jvm.pid, check=False)
        assert not result["deadlocks"]
        threads = {each["name"]: each for each in result["threads"] if each["name"]}
        for name, stack in java_stacks(threads.values()).items():
            names = [each for each, _ in stack]
            if name.startswith("turner") and "Restless.nap" in names:
                counts = names.count("Restless.left"), names.count("Restless.right")
                assert sorted(counts) == [0, 300] and "Restless.turn" in names
                turners += 1
        locks = [each for thread in threads.values() for each in monitors(thread)]
        for kind in ("Restless$Baton", "Restless$Gate"):
            ours = [each for each in locks if each.get("class") == kind]
            assert len({each["address"] for each in ours}) <= 1
            assert sum(each["state"] == "locked" for each in ours) <= 1
        gate = [each["state"] for each in locks if each.get("class") == "Restless$Gate"]
        is_collecting = any(
            each.get("name_unverified") or "state" not in each for each in threads.values()
        )
        assert is_collecting or sorted(gate) == ["locked"] + ["waiting to lock"] * 50
    assert turners > 25


def test_gdb_shows_threads_that_did_and_did_not_move_between_stops(launch, system_jdk, gdb):
    jvm = launch(system_jdk, "-Xint", "Restless", "restless")
    stop = ["continue", "thread apply all -q bt -frame-arguments none"]
    script = ["set print frame-arguments none", "break Unsafe_Park", "thread apply all -q bt 1"]
    transcript = debugger.session(gdb, debugger.attached(jvm), [*script, *stop * 3])
    for text in transcript[len(script) + 1 :: 2]:
        stacks = [debugger.backtrace_names(f"#0{each}") for each in re.split("(?m)^#0", text)]
        assert sum("Restless.keep" in each for each in stacks) == 51
        assert sum("Restless.lambda$main$1" in each for each in stacks) == 50
        for each in (names for names in stacks if {"Restless.turn", "Restless.nap"} <= set(names)):
            assert sorted([each.count("Restless.left"), each.count("Restless.right")]) == [0, 300]

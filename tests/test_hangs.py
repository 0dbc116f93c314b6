"""Who holds what a thread waits for, and which threads are deadlocked."""

import os

import pytest
from conftest import need_jdk
from harness import tools
from harness.jvm import commands, wait_until
from harness.vm_memory import VmMemory

HOLDERS = {
    "checkout": ["archiver"],
    "browser": ["migrator"],
    "writer": ["first reader", "second reader"],
    "heir": ["careless"],
    "upgrader": ["upgrader"],
    "initializer": ["doorman"],
    "doorman": ["client"],
    "client": ["initializer"],
}
DEADLOCKS = [["client", "doorman", "initializer"], ["upgrader"]]
TIERS = {
    "interpreted": ["-Xint"],
    "c1": ["-XX:TieredStopAtLevel=1"],
    "c2": ["-XX:-TieredCompilation"],
}


def name_of(thread):
    return thread.get("carrying", thread)["name"]


def holders(dump):
    return {
        name_of(each): [name_of(holder) for holder in each["wait"]["held_by"]]
        for each in dump["threads"]
        if "held_by" in each.get("wait", {})
    }


def deadlocks(dump):
    return sorted(sorted(map(name_of, cycle)) for cycle in dump["deadlocks"])


def monitors(thread, prefix):
    return [
        (each["state"], each["class"].removeprefix(prefix))
        for frame in thread["frames"]
        for each in frame.get("monitors", [])
        if each["class"].startswith(prefix)
    ]


def test_holders_and_mixed_deadlocks(launch, jdk):
    jvm = launch(jdk, "Hangs", "holders")
    wait_until(lambda: holders(tools.dump(jvm.pid)) == HOLDERS)
    text = tools.jitscope("stack", jvm.pid, "--thread", "client", "--thread", "heir").stdout
    assert 'waiting for initialization of Hangs$Registry, begun by "initializer"' in text
    assert 'held by "careless", which has ended' in text
    assert text.count("Deadlock:") == 1 and '"archiver"' not in text
    for dump in tools.dump(jvm.pid, "--locals"), tools.dump(jvm.final_core()):
        assert holders(dump) == HOLDERS and deadlocks(dump) == DEADLOCKS
        late = next(each for each in dump["threads"] if each["name"] == "late reader")
        assert [each["name"] for each in late["wait"]["queued_behind"]] == ["writer"]


def test_a_deadlock_through_a_reader_that_is_queued(launch, jdk):
    jvm = launch(jdk, "Hangs", "queued")
    wait_until(lambda: deadlocks(tools.dump(jvm.pid)) == [["early", "late", "writer"]])
    assert 'queued behind "writer"' in tools.jitscope("stack", jvm.pid).stdout


def test_a_thread_that_is_asked_for_and_missing(launch, system_jdk):
    jvm = launch(system_jdk, "Trouble", "none")
    result = tools.jitscope("stack", jvm.pid, "--thread", "main", "--thread", "mian", check=False)
    assert result.returncode == 1 and '"mian"' in result.stderr and "Trouble.main" in result.stdout


@pytest.mark.parametrize("tier", TIERS)
def test_locks_of_a_running_thread(launch, jdk, tier):
    jvm = launch(
        jdk,
        "-Xbatch",
        "-XX:+UseG1GC",
        *TIERS[tier],
        *["-XX:BiasedLockingStartupDelay=0"] * (jdk.release == 8),
        "Hangs",
        "running",
    )
    for _ in range(10):
        dump = tools.dump(jvm.pid)
        owner = next(each for each in dump["threads"] if each["name"] == "owner")
        assert sorted(monitors(owner, "Hangs$")) == [("locked", "Draft"), ("locked", "Table")]
        assert holders(dump) == {"waiter": ["owner"]}


def test_a_collection_is_waited_out(launch, jdk):
    jvm = launch(jdk, "-XX:+UseSerialGC", "Hangs", "collecting")
    wait_until(lambda: holders(tools.dump(jvm.pid)) == HOLDERS)
    for _ in range(8):
        assert deadlocks(tools.dump(jvm.pid)) == DEADLOCKS


def test_a_collection_that_cannot_end_is_named(launch, system_jdk):
    jvm = launch(system_jdk, "Locks")
    vm = VmMemory(jvm)
    flag = next(name for name in vm.fields if name.endswith("gc_active") and "Heap" in name)
    vm.set(vm.get(0, "Universe::_collectedHeap"), flag, 1, 1)
    result = tools.jitscope("stack", jvm.pid, check=False)
    assert result.returncode == 1 and "the collector is moving objects" in result.stderr
    assert "Deadlock:" in result.stdout, "the VM's own record of a monitor still tells"


@pytest.mark.parametrize("tier", ["interpreted", "compiled"])
def test_locks_of_virtual_threads(modern, tier):
    compiled = ["-Xcomp", *commands("compileonly,Stalled*::*")]
    options = TIERS.get(tier, compiled)
    jvm = modern("-Djdk.virtualThreadScheduler.parallelism=8", *options, "Stalled", "locks")
    expected = {"a": ["b"], "b": ["a"], "platform": ["keeper"], "keeper": ["platform"]}
    wait_until(lambda: holders(tools.dump(jvm.pid, "--virtual")) == expected)
    dump = tools.dump(jvm.pid, "--virtual")
    assert deadlocks(dump) == [["a", "b"], ["keeper", "platform"]]
    plain = tools.dump(jvm.pid)
    assert deadlocks(plain) == deadlocks(dump) and holders(plain) == expected
    threads = {name_of(each): each for each in dump["threads"]}
    held = {
        name: [kind for state, kind in monitors(threads[name], "Stalled$") if state == "locked"]
        for name in ("a", "b", "reader")
    }
    assert held == {"a": ["Savings"], "b": ["Checking"], "reader": ["Desk"]}
    assert threads["reader"]["wait"]["class"] == "Stalled$Inbox"


@pytest.mark.matrix
def test_virtual_threads_that_keep_changing_carriers_are_whole(modern):
    jvm = modern("-Djdk.virtualThreadScheduler.parallelism=2", "Stalled", "hopping")
    for _ in range(40):
        threads = tools.dump(jvm.pid, "--virtual")["threads"]
        depths = [
            (name_of(each), tools.frame_names(each).count("Stalled.serve")) for each in threads
        ]
        assert [each for each in depths if each[1]] == [("hopper", 21)] * 8


def test_nested_continuations(modern):
    jvm = modern("--add-exports=java.base/jdk.internal.vm=ALL-UNNAMED", "Stalled", "nested")
    names = tools.frame_names(tools.stacks(jvm.pid)["main"])
    ours = [
        each
        for each in names
        if each in ("Stalled.descend", "Stalled.continuation", "Stalled.main")
    ]
    inner, outer = (["Stalled.descend"] * (len(name) + 1) for name in ("inner", "the outer one"))
    assert ours == [*inner, "Stalled.continuation", *outer, "Stalled.continuation", "Stalled.main"]


@pytest.mark.matrix
def test_a_dump_is_one_moment_whatever_the_c_library(launch, system_jdk, classes, monkeypatch):
    """With these condition variables, two waits in a row leave the same bytes on a stack."""
    options = [
        "-Xcomp",
        "-XX:TieredStopAtLevel=1",
        "-XX:-Inline",
        *commands("compileonly,Relay::*"),
    ]
    with monkeypatch.context() as patch:
        patch.setenv("LD_PRELOAD", os.fspath(classes / "libcondvar.so"))
        jvm = launch(system_jdk, *options, "Relay")
    counts = {
        tools.jitscope("stack", jvm.pid).stdout.count("- locked Relay$Baton") for _ in range(60)
    }
    assert max(counts) == 1


@pytest.mark.matrix
@pytest.mark.parametrize("tier", ["interpreted", "c2"])
@pytest.mark.parametrize("release", [8, 17, 25])
def test_a_thread_that_is_leaving_a_monitor_does_not_hold_it(launch, release, tier):
    jvm = launch(need_jdk(release), *TIERS[tier], "Contended")
    counts = {
        tools.jitscope("stack", jvm.pid, check=False).stdout.count("- locked Contended$Baton")
        for _ in range(25)
    }
    assert max(counts) == 1

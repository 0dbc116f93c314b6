"""Names, states, locks, virtual threads, and threads in the middle of a change."""

import json
import os
import re
import signal

import pytest
from conftest import need_gdb, need_jdk
from harness import debugger, tools
from harness.jvm import commands

ODD_NAME = 'Zoë 🙂 <script>;\n\x1b[2J\x9b"'
MODES = {
    "interpreted": ["-Xint"],
    "c1": ["-XX:TieredStopAtLevel=1"],
    "c2": ["-XX:-TieredCompilation"],
}


def start_locks(launch, jdk, mode):
    rules = commands("exclude,Locks::me*", "exclude,Locks::main", "dontinline,Locks::*")
    return launch(jdk, "-Xbatch", *MODES[mode], *rules, "Locks")


def monitors(thread):
    return [
        (each["state"], each["class"])
        for frame in thread["frames"]
        for each in frame.get("monitors", [])
    ]


@pytest.mark.parametrize("mode", MODES)
def test_states_locks_and_deadlocks(launch, jdk, mode):
    jvm = start_locks(launch, jdk, mode)
    dump = tools.dump(jvm.pid)
    threads = {each["name"]: each for each in dump["threads"]}
    states = re.findall(
        r'^"([\w ]+)" #.* nid=(\w+).*\n +java.lang.Thread.State: (\w+)',
        jvm.ask("Thread.print"),
        re.M,
    )
    assert len(states) >= 8
    for name, tid, state in states:
        if name != "Attach Listener":
            assert (threads[name]["tid"], threads[name]["state"]) == (int(tid, 0), state)
    assert threads[ODD_NAME]["state"] == "TIMED_WAITING"

    first = threads["fork first"]
    assert tools.find_frame(first, "Locks.takeBoth").get("compiler", "interpreted") == mode
    assert monitors(first) == [("waiting to lock", "Locks$Knife"), ("locked", "Locks$Fork")]
    assert (first["wait"]["state"], first["wait"]["class"]) == ("waiting to lock", "Locks$Knife")
    assert monitors(threads["bystander"]) == [("waiting to lock", "Locks$Fork")]
    assert monitors(threads["waiter"]) == [("released", "Locks$Bell")]
    assert threads["waiter"]["wait"]["state"] == "waiting on"
    (private,) = tools.find_frame(threads["private"], "Locks.lockPrivately")["monitors"]
    assert (private["class"], private.get("eliminated", False)) == ("Locks$Private", mode == "c2")

    cycles = sorted(sorted(each["name"] for each in cycle) for cycle in dump["deadlocks"])
    assert cycles == [["fork first", "knife first"], ["left first", "right first"]]


def test_text_reports_deadlocks_and_keeps_names_harmless(launch, system_jdk):
    jvm = start_locks(launch, system_jdk, "interpreted")
    text = tools.jitscope("stack", jvm.pid, "--locals", "--native").stdout
    assert re.search(
        r'"fork first" tid \d+ is waiting to lock Locks\$Knife@\w+, held by "knife', text
    )
    assert r'"Zoë 🙂 <script>;\n\u001b[2J\u009b\""' in text
    raw_json = tools.jitscope("stack", jvm.pid, "--json", "--locals").stdout
    assert not re.search("[\x1b\x9b]", text + raw_json)
    assert list(tools.stacks(jvm.pid, "--thread", ODD_NAME)) == [ODD_NAME]
    tid = tools.stacks(jvm.pid)["waiter"]["tid"]
    assert list(tools.stacks(jvm.pid, "--thread", tid)) == ["waiter"]


def check_virtual_frames(frames, label):
    """FRAMES are (method, variables), innermost first."""
    assert [name for name, _ in frames] == ["interpreted", "compiled"] * 20 + ["interpreted"]
    for depth, (name, variables) in enumerate(frames, 1):
        own = {"half": depth / 2} if name == "compiled" else {"big": depth * 10**10}
        assert variables.items() >= {"depth": depth, "label": label, **own}.items()


def virtual_frames(thread):
    return [
        (each["method"], {local["name"]: local.get("value") for local in each["locals"]})
        for each in thread["frames"]
        if each["class"] == "Virtual" and each["method"] in ("interpreted", "compiled")
    ]


@pytest.mark.parametrize(
    "options",
    [
        ["fresh"],
        ["-XX:HeapBaseMinAddress=40g", "collected"],
        ["-XX:+UseZGC", "-Xmx256m", "collected"],
    ],
    ids=["fresh", "collected", "zgc"],
)
@pytest.mark.variants
def test_virtual_threads(modern, options):
    rules = commands(
        "exclude,Virtual::interpreted", "exclude,Virtual::bottom", "dontinline,Virtual::*"
    )
    jvm = modern("-Xbatch", "-XX:-TieredCompilation", *rules, *options[:-1], "Virtual", options[-1])
    assert "parked" not in tools.stacks(jvm.pid)
    threads = tools.stacks(jvm.pid, "--virtual", "--locals")
    for name in ("parked", "pooled"):
        assert threads[name]["virtual"]
        assert tools.frame_names(threads[name])[-1] == "jdk.internal.vm.Continuation.enter"
        check_virtual_frames(virtual_frames(threads[name]), f"{name} label")
    assert tools.find_frame(threads["parked"], "Virtual.compiled")["compiler"] == "c2"

    assert "mounted" not in threads
    (carrier,) = tools.stacks(jvm.pid, "--locals", "--thread", "mounted").values()
    assert carrier["carrying"]["name"] == "mounted"
    check_virtual_frames(virtual_frames(carrier), "mounted label")
    assert tools.frame_names(carrier)[-1].endswith("WorkerThread.run")

    query = f"(java_stacks_by_tid()[{carrier['tid']}], variables_in_thread({carrier['tid']}))"
    stack, variables = debugger.evaluate(need_gdb(), debugger.attached(jvm), query)
    assert [name for name, _ in stack] == tools.frame_names(carrier)
    names = ("depth", "label", "half", "big")
    shown = [
        (name.split(".")[1], {key: json.loads(values[key]) for key in names if key in values})
        for name, values in variables
        if name in ("Virtual.interpreted", "Virtual.compiled")
    ]
    check_virtual_frames(shown, "mounted label")


def test_foreign_calls(modern):
    jvm = modern("-Xbatch", "--enable-native-access=ALL-UNNAMED", "Foreign", "pause")
    main = tools.stacks(jvm.pid, "--native", "--locals")["main"]
    wanted = ["pause", "Foreign.compare", "qsort_r", "Foreign.sort", "Foreign.main", "JavaMain"]
    assert [each for each in tools.frame_names(main) if each in wanted] == wanted
    assert tools.locals_of(tools.find_frame(main, "Foreign.sort"))["marker"]["value"] == 4711
    assert tools.frame_names(tools.stacks(jvm.pid)["main"])[-1] == "Foreign.main"
    commands = [f"python select_thread({main['tid']})", "bt"]
    backtrace = debugger.session(need_gdb(), debugger.attached(jvm), commands)[1]
    assert re.search(
        r"Foreign.compare.*qsort.*Foreign.sort \(marker=4711.*JavaMain", backtrace, re.S
    )


@pytest.mark.matrix
def test_foreign_calls_at_every_instruction(modern):
    jvm = modern("-Xbatch", "--enable-native-access=ALL-UNNAMED", "Foreign", "spin")
    tid = tools.stacks(jvm.pid, check=False)["main"]["tid"]
    steps = tools.driver_stacks("stepper", jvm.pid, tid, 10000)
    assert [(problem, top) for problem, top, _ in steps if problem] == []
    assert {stack[-1][0] for *_, stack in steps} == {"Foreign.main"}
    tops = " ".join({top.split(" ", 1)[1] for _, top, _ in steps})
    assert "upcall_stub" in tops and "nep_invoker_blob" in tops


def test_method_that_was_redefined_while_it_runs(launch, jdk, tmp_path):
    source = (tools.PROGRAMS / "Replaced.java").read_text()
    changed = "\n" * 100 + source.replace("before", "after").replace(
        "return", 'return "x".length() +'
    )
    (tmp_path / "Replaced.java").write_text(changed)
    tools.compile_java([tmp_path / "Replaced.java"], tmp_path / "new")
    jvm = launch(jdk, "Trouble", "redefine", tmp_path / "new" / "Replaced.class")
    threads = tools.stacks(jvm.pid, "--locals")
    line = tools.line_of("Replaced.java", "stay")
    for name, expected in {"old": (line, "before", 42), "new": (line + 100, "after", 43)}.items():
        frame = tools.find_frame(threads[name], "Replaced.stay")
        (local,) = frame["locals"]
        assert (frame["line"], local["name"], local["value"]) == expected
        assert frame["file"] == "Replaced.java"


def test_a_hundred_thousand_frames(launch, jdk):
    jvm = launch(jdk, "Trouble", "deep", 100000)
    thread = tools.stacks(jvm.pid, "--locals")["deep"]
    dives = [each for each in thread["frames"] if each["method"] == "dive"]
    assert [each["locals"][0]["value"] for each in dives] == list(range(1, 100001))
    assert tools.frame_names(thread)[-1] == "java.lang.Thread.run"


COLLECTORS = [
    (release, options)
    for release in tools.RELEASES
    for since, until, options in (
        (8, 99, "-XX:+UseG1GC"),
        (8, 99, "-XX:+UseParallelGC"),
        (11, 99, "-XX:+UseZGC"),
        (21, 22, "-XX:+UseZGC -XX:+ZGenerational"),
        (17, 99, "-XX:+UseShenandoahGC -XX:ShenandoahGCHeuristics=aggressive"),
    )
    if since <= release <= until
]


@pytest.mark.matrix
@pytest.mark.parametrize(("release", "options"), COLLECTORS)
def test_values_are_right_or_unavailable_amid_collections_and_new_threads(launch, release, options):
    unlock = ["-XX:+UnlockExperimentalVMOptions", "-XX:+UnlockDiagnosticVMOptions", "-Xmx256m"]
    jvm = launch(need_jdk(release), *unlock, *options.split(), "Trouble", "churn")
    seen = {"value": 0, "unavailable": 0}
    for is_stopped in [False, True] * 400:
        # A collection is waited out, unless the JVM cannot go on.
        if is_stopped:
            jvm.stop()
        threads = tools.dump(jvm.pid, "--locals", check=not is_stopped)["threads"]
        os.kill(jvm.pid, signal.SIGCONT)
        for thread in threads:
            assert thread["complete"] or re.search("deoptimizer|collector", thread["reason"])
            if "Trouble.keep" not in tools.frame_names(thread)[1:]:
                continue
            assert thread["name"] == "keeper" or thread.get("name_unverified", not thread["name"])
            variables = tools.locals_of(tools.find_frame(thread, "Trouble.keep"))
            node = variables.get("node", {})
            seen["unavailable"] += "collector" in node.get("unavailable", "")
            if "value" in node:
                number = variables["number"]["value"]
                assert node["value"]["class"] == "Trouble$Node"
                assert node["value"]["fields"] == {"number": number, "text": f"node {number}"}
                seen["value"] += 1
        is_concurrent = "ZGC" in options or "Shenandoah" in options
        if seen["value"] >= (40 if is_concurrent else 5) and (is_concurrent or seen["unavailable"]):
            return
    pytest.fail(f"the test did not meet both states: {seen}")

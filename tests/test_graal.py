"""Code that Graal compiled: JDK 11's own, and GraalVM's."""

import random
import re
import time

import pytest
from conftest import SEED, need_gdb, need_graalvm, need_jdk
from harness import complete_stacks, debugger, graal, tools
from harness.graal import graal_only
from harness.jvm import commands, java_stacks, wait_until
from test_known_values import COMMON, check_command, check_gdb, known_classes  # noqa: F401

NUMBER = random.Random(SEED).randrange(1000, 10**6)
BUSY = [
    *graal_only("Busy*::*", "java.util.zip.*::*", "*Object::<init>"),
    *commands("dontinline,Busy*::*", "exclude,Busy::main"),
    "Busy",
]


@pytest.fixture(params=[pytest.param("jdk11", marks=pytest.mark.matrix), "graalvm"])
def host(request):
    return need_jdk(11) if request.param == "jdk11" else need_graalvm()


def test_known_values(launch, known_classes, host):  # noqa: F811
    only = graal_only("Known::*", "Item::*", "Pair::*", "Base::*", "Shape::*", "*Object::<init>")
    jvm = launch(host, *COMMON, *only, "Launch", classpath=known_classes("-g"))
    frames = check_command(jvm.pid)
    compilers = {method: frame.get("compiler") for method, frame in frames.items()}
    assert compilers == {**dict.fromkeys(frames, "graal"), "Known.interpreted": None}
    assert frames["Known.inner"]["inlined"] and frames["Known.osr"]["osr"]
    assert frames["Known.deoptimized"]["deoptimized"]
    assert tools.locals_of(frames["Known.eliminated"])["item"]["location"] == "eliminated"
    check_gdb(need_gdb(), debugger.attached(jvm))
    core = jvm.final_core()
    check_command(core)
    check_gdb(need_gdb(18), debugger.from_core(jvm, core))


def node(value):
    """Its number and weight, and the next one."""
    assert (value["class"], value["eliminated"]) == ("Escapes$Node", True)
    return value["fields"]["number"], value["fields"]["weight"], value["fields"]["next"]


def check_escapes(threads):
    frames = {
        name: tools.find_frame(threads[name], f"Escapes.{name}")
        for name in ("cycle", "boxes", "monitor", "copy", "blocked")
    }
    assert {frame["compiler"] for frame in frames.values()} == {"graal"}
    cycle, boxes, monitor, copy, blocked = map(tools.locals_of, frames.values())

    *first, to_second = node(cycle["first"]["value"])
    *second, back = node(to_second)
    assert (first, second) == ([NUMBER + 1, NUMBER / 4], [NUMBER + 2, 0])
    assert back == {"class": "Escapes$Node", "eliminated": True}
    assert node(node(cycle["second"]["value"])[2])[0] == NUMBER + 1

    for name, number in (("small", NUMBER + 1000), ("large", NUMBER * 1000003)):
        assert (boxes[name]["location"], boxes[name]["value"]["value"]) == ("eliminated", number)
    assert node(monitor["lock"]["value"])[0] == NUMBER + 3
    assert frames["monitor"]["monitors"] == [
        {"state": "locked", "class": "Escapes$Node", "eliminated": True}
    ]
    assert (copy["text"]["location"], copy["text"]["value"]) == ("eliminated", f"word{NUMBER}")

    names = tools.frame_names(threads["blocked"])
    assert names[names.index("Escapes.blocked") - 1].startswith("Stub<monitorenter")
    assert {name: blocked[name]["value"] for name in BLOCKED} == BLOCKED
    assert sum(blocked[name]["location"].startswith(("r", "xmm")) for name in BLOCKED) >= 2
    assert [each["state"] for each in frames["blocked"]["monitors"]] == ["waiting to lock"]


BLOCKED = {
    "a": NUMBER + 11,
    "b": NUMBER * 3,
    "c": NUMBER * 100000007,
    "d": NUMBER / 8,
    "e": f"word{NUMBER}",
}


def check_escapes_in_gdb(gdb, target):
    script = {
        "python select('Escapes.cycle')": "",
        "print first.next.number + first.number": f"= {2 * NUMBER + 3}",
        "jit print first.next.next.next.next.weight": str(NUMBER / 4),
        "python select('Escapes.boxes')": "",
        "print large.value - small.value": f"= {NUMBER * 1000003 - NUMBER - 1000}",
        "python select('Escapes.monitor')": "",
        "print lock.number": f"= {NUMBER + 3}",
        "python select('Escapes.blocked')": "",
        **{f"print {name}": f"= {value!r}".replace("'", '"') for name, value in BLOCKED.items()},
        "bt": r"(?s)<Stub<monitorenter.*Escapes.blocked.*Escapes.run.*Thread.run.*",
    }
    transcript = debugger.session(gdb, target, list(script))
    for (command, ending), output in zip(script.items(), transcript, strict=True):
        assert re.search(f"{ending}$", output), f"{command}\n{output}"


@pytest.mark.matrix
def test_virtual_objects_monitors_and_registers_across_stubs(launch, host):
    only = graal_only("Escapes*::*", "java.lang.*::<init>")
    rules = commands(*(f"exclude,Escapes::{each}" for each in ("hold", "run", "main")))
    jvm = launch(host, *only, *rules, "Escapes", NUMBER)
    check_escapes(tools.stacks(jvm.pid, "--locals", "--native"))
    ours, theirs = java_stacks(tools.dump(jvm.pid)["threads"]), jvm.jstack()
    for name in ("cycle", "inlined", "blocked"):
        assert [each for each in ours[name] if "Escapes." in each[0]] == [
            each for each in theirs[name] if "Escapes." in each[0]
        ]
    check_escapes_in_gdb(need_gdb(18), debugger.attached(jvm))
    core = jvm.final_core()
    check_escapes(tools.stacks(core, "--locals", "--native"))
    check_escapes_in_gdb(need_gdb(), debugger.from_core(jvm, core))


@pytest.mark.matrix
def test_busy_code_at_random_stops_and_at_every_instruction(launch, host):
    jvm = launch(host, *BUSY)
    code = {each["name"]: each for each in tools.code(jvm.pid)}
    assert code["Busy.crowdedLeaf"]["compiler"] == "graal"
    # JDK 11 records a frame of two words for a leaf that has none.
    assert (code["Busy.leaf"]["frame_size"] == 8) == (host.release == 11)
    stops = complete_stacks.check_random_stops(jvm, "Busy.main", graal.STOPS, SEED)
    graal.check_busy_callers(stack for _, stack in stops)
    assert sum(top.startswith(("Busy.", "Stub<")) for top, _ in stops) > len(stops) / 5
    graal.check_profile_of_busy(jvm)
    leaves = [rf"Busy\.{each}" for each in ("leaf", "choose", "keep")]
    graal.check_steps_through_busy(jvm, lambda: launch(host, *BUSY), *leaves)


@pytest.mark.matrix
def test_values_at_every_instruction(launch, host):
    only = graal_only("Watched*::*", "*Object::<init>", "*String::*")
    rules = commands("dontinline,Watched::*", "exclude,Watched::main")
    # Each allocation then calls a stub.
    arguments = [*only, *rules, "-XX:-UseTLAB", "Watched", NUMBER]
    graal.check_values_of_watched(lambda: launch(host, *arguments), NUMBER, need_gdb())


@pytest.mark.matrix
def test_random_stops_of_a_large_program(launch):
    options = ["-Xmx256m", "-XX:ReservedCodeCacheSize=128m", "-XX:CompressedClassSpaceSize=64m"]
    warmup = f"-Dwarmup={graal.STOPS // 1000}"
    jvm = launch(need_graalvm(), *options, "-XX:-TieredCompilation", warmup, "CompilerLoop")

    def compiled():
        return {each["name"] for each in tools.code(jvm.pid) if each.get("compiler") == "graal"}

    wait_until(lambda: time.sleep(0.3) or len(compiled()) >= 100, timeout=120)
    stops = complete_stacks.check_random_stops(jvm, "CompilerLoop.main", graal.STOPS, SEED)
    names = compiled()
    assert sum(top in names for top, _ in stops) > len(stops) / 50


@pytest.mark.matrix
def test_a_healthy_graalvm_is_complete(launch):
    """Its compiler threads run Java code of their own, in a library."""
    jvm = launch(need_graalvm(), "-Xmx256m", "-XX:ReservedCodeCacheSize=128m", "LibraryLoop")
    for options in [[], ["--locals"], ["--native"]] * 10:
        assert all(each["complete"] for each in tools.dump(jvm.pid, *options)["threads"])

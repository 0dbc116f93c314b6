"""Code that a test installs through JVMCI: each kind of value, mark, handler and assumption."""

import json
import os
import random
import re
import struct

import pytest
from conftest import SEED, need_gdb, need_graalvm, need_jdk
from harness import debugger, tools
from harness.graal import EXPERIMENTAL
from harness.jvm import Process

NUMBER = random.Random(SEED).randrange(1000, 10**6)
WIDE = NUMBER * -0x123456789
HALVES = struct.unpack("<2i", struct.pack("<q", WIDE))
MODULE = ["--add-modules", "jdk.internal.vm.ci"] + [
    f"--add-exports=jdk.internal.vm.ci/jdk.vm.ci.{package}=ALL-UNNAMED"
    for package in ("code", "code.site", "meta", "hotspot", "runtime", "amd64")
]
HOSTS = [*(each for each in tools.RELEASES if 11 <= each < 27), "graalvm"]


def in_both(release):
    """What Installed.java puts on the stack at the call, and in registers at the poll."""
    return {
        "reference": f"whole{NUMBER}",
        "narrow": f"narrow{NUMBER}",
        "anInt": -NUMBER,
        "aLong": WIDE,
        "aFloat": NUMBER / 2,
        "aDouble": NUMBER / 8,
        "pair": {"low": HALVES[0], "high": HALVES[1]},
        "bytes": [*struct.unpack("8b", struct.pack("<q", WIDE)), -7] if release >= 17 else None,
        "halves": [-NUMBER % 2**32, WIDE],
    }


def at_call(release):
    other = {"small": 0, "wide": 0, "next": "cycle", "number": 2, "half": 0}
    return {
        **in_both(release),
        "intConstant": NUMBER,
        "longConstant": -WIDE,
        "floatConstant": 1.5,
        "doubleConstant": -NUMBER / 4,
        "constant": "fixed",
        "none": None,
        "link": {"small": -3, "wide": WIDE, "next": other, "number": -NUMBER, "half": -300},
        "text": "hi",
        "box": -NUMBER,
        "ints": [*HALVES, -NUMBER],
    }


@pytest.fixture(params=HOSTS)
def installed(request, build_once, classes, launch):
    def build(directory):
        options = ["-g", "-source", 11, "-target", 11, *MODULE, "-cp", classes, "-d", directory]
        tools.run(tools.system_jdk().tool("javac"), *options, *tools.PROGRAMS.glob("jvmci/*.java"))

    jdk = need_graalvm() if request.param == "graalvm" else need_jdk(request.param)
    path = os.pathsep.join(map(str, (build_once("jvmci", build), classes)))
    options = [*EXPERIMENTAL, "-XX:+EnableJVMCI", *MODULE, "-XX:HeapBaseMinAddress=8g"]
    return launch(jdk, *options, "-cp", path, "Installed", NUMBER)


def plain(value):
    """In the form of Shown.java."""
    if not isinstance(value, dict) or "value" in value:
        return value["value"] if isinstance(value, dict) else value
    if "elements" in value:
        return [plain(each) for each in value["elements"]]
    fields = value.get("fields")
    return {name: plain(each) for name, each in fields.items()} if fields else "cycle"


def values_in(frame):
    return {each["name"]: plain(each["value"]) for each in frame["locals"] if "value" in each}


def check_command(target, release):
    threads = tools.stacks(target, "--locals")
    call = tools.find_frame(threads["atCall"], "Installed.atCall")
    inner = tools.find_frame(threads["atCall"], "Installed.inlined")
    poll = tools.find_frame(threads["atPoll"], "Installed.atPoll")
    assert call["compiler"] == poll["compiler"] == "graal"
    assert values_in(call) == at_call(release)
    assert tools.locals_of(call)["dead"]["unavailable"] == "optimized out"
    assert (inner["inlined"], values_in(inner)) == (True, {"inner": -NUMBER})
    assert [(each["class"], each["eliminated"]) for each in call["monitors"]] == [
        ("java.lang.invoke.MutableCallSite", True),
        ("Installed$Link", True),
    ]
    assert values_in(poll) == {**in_both(release), "floatAsBits": NUMBER / 2}
    places = [each["location"] for each in poll["locals"]]
    assert places[:7] == ["rsi", "rdx", "rbx", "r13", "xmm1", "xmm2", "r8"]
    return call


def check_gdb(gdb, target, release):
    shown = debugger.evaluate(gdb, target, "variables_by_function('Installed.at')")
    for method, expected in (("atCall", at_call(release)), ("atPoll", in_both(release))):
        for name, value in expected.items():
            text = shown[f"Installed.{method}"][name]
            if isinstance(value, list):
                assert text.endswith(f"{{{', '.join(map(str, value))}}}"), (method, name, text)
            elif name not in ("link", "pair", "text", "box"):
                assert json.loads(text) == value, (method, name)
        assert shown[f"Installed.{method}"]["pair"].endswith(
            f"{{low = {HALVES[0]}, high = {HALVES[1]}}}"
        )
    call = shown["Installed.atCall"]
    assert re.search(
        rf"wide = {WIDE}, .*number = 2, .*number = {-NUMBER}, half = -300", call["link"]
    )
    assert (call["dead"], call["box"]) == (
        "<optimized out>",
        f"java.lang.Integer {{value = {-NUMBER}}}",
    )


def check_while_deoptimizing(jvm, gdb):
    """The frame has called its handler, and the VM has not yet looked at it."""
    script = ["tbreak Deoptimization::fetch_unroll_info", "echo ARMED\\n", "continue", "bt"]
    command = [gdb, *debugger.QUIET, "-ix", tools.PLUGIN]
    with Process([*command, *debugger.as_options(script), "-p", jvm.pid], jvm.directory) as session:
        session.expect("ARMED")
        jvm.tell("")
        session.expect(rf"<DeoptimizationBlob>.*\n.*inlined.*\n.*atCall .* aLong={WIDE}, ")
        session.expect(r"(?s)Thread.run.*detached")


def test_each_kind_of_value(installed):
    release = installed.jdk.release
    assert not check_command(installed.pid, release).get("deoptimized")
    check_gdb(need_gdb(), debugger.attached(installed), release)
    installed.tell("")
    installed.expect("INVALIDATED")
    call = check_command(installed.pid, release)
    assert call["deoptimized"]

    # The VM's own deoptimizer agrees. It leaves the upper half of a half-filled long undefined.
    check_while_deoptimizing(installed, need_gdb(18))
    seen = json.loads(installed.expect(r"SEEN (.*) true\n")[1])
    theirs = dict(zip(tools.locals_of(call), seen, strict=True))
    theirs["halves"][0] %= 2**32
    assert theirs == {**at_call(release), "dead": theirs["dead"]}


def texts(block, section):
    """By offset."""
    start = int(block["start"], 16)
    return {int(each["pc"], 16) - start: each["text"] for each in block[section]}


def check_marks(block, places):
    entries = {
        "UNVERIFIED_ENTRY": "entry, which checks the receiver's class",
        "VERIFIED_ENTRY": "verified entry",
        "FRAME_COMPLETE": "end of the prologue",
        "EXCEPTION_HANDLER_ENTRY": "exception entry",
        "DEOPT_HANDLER_ENTRY": "deoptimization entry",
        "DEOPT_MH_HANDLER_ENTRY": "deoptimization entry for method handle calls",
    }
    marks = {
        "POLL_FAR": "safepoint poll",
        "POLL_RETURN_FAR": "return poll",
        "ENTRY_BARRIER_PATCH": "entry barrier",
    }
    for section, expected in (("entries", entries), ("marks", marks)):
        assert texts(block, section) == {
            places[mark]: text for mark, text in expected.items() if mark in places
        }
    calls = {"STATIC": "static", "SPECIAL": "bound", "VIRTUAL": "virtual", "INTERFACE": "virtual"}
    for mark, kind in calls.items():
        assert texts(block, "calls")[places[f"call INVOKE{mark}"]].startswith(kind)
    assert "MutableCallSite@" in texts(block, "embedded")[places["object"]]


def check_handlers(block, places, release):
    start = places["start"]
    assert texts(block, "handlers") == {
        places["after INVOKESTATIC"]: f"any exception goes to {start + places['handler']:#x}"
    }
    assert hex(start + places["fault"]) in {each["pc"] for each in block["sites"]}
    if release >= 17:
        assert texts(block, "null_checks") == {
            places["fault"]: "a fault deoptimizes the frame",
            places["dispatched fault"]: f"a fault goes on at {start + places['dispatch']:#x}",
        }


def test_names_marks_handlers_and_assumptions(installed):
    places = {
        each["name"]: each for each in map(json.loads, re.findall("CODE (.*)", installed.output))
    }
    listed = {each.get("installed_name"): each for each in tools.code(installed.pid)}
    assert len(places) == 4
    for name, each in places.items():
        assert (int(listed[name]["start"], 16), listed[name]["frame_size"]) == (each["start"], 256)
    (loop,) = tools.code(installed.pid, listed["exactly8"]["start"])
    assert (loop["osr"], texts(loop, "entries")[0]) == (True, "on-stack replacement entry")

    (block,) = tools.code(installed.pid, "Installed.marked")
    check_marks(block, places["marks"])
    check_handlers(block, places["marks"], installed.jdk.release)
    assumptions = "\n".join(each["text"] for each in block["assumptions"])
    for pattern in (
        r"Installed\$Pair has no subclass$",
        r"Installed\$Shape has one concrete subclass: class Installed\$Square$",
        r"has one implementation of a method: method Installed\$Shape.draw$",
        r"Installed\$Base has no subclass with a finalizer$",
        r"MutableCallSite@\w+ keeps its target: java.lang.invoke.\S+$",
    ):
        assert re.search(pattern, assumptions, re.M), assumptions
    (text,) = debugger.session(need_gdb(), debugger.attached(installed), ["jit code marked"])
    assert "installed name: marks\n" in text and "return poll" in text

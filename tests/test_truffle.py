"""Guest functions on GraalVM's optimizing Truffle runtime."""

import random
import re
import struct

import pytest
from conftest import SEED, need_gdb, need_graalvm
from harness import debugger, graal, profiles, tools
from harness.jvm import commands

NUMBER = random.Random(SEED).randrange(1000, 10**6)
LEAF = "leaf; Zoë <1>"
GUESTS = [f"guest.{name}" for name in (LEAF, "middle", "outer")]
EXPORTS = [
    f"--add-exports=org.graalvm.truffle/com.oracle.truffle.api{package}=ALL-UNNAMED"
    for package in ("", ".nodes", ".frame")
]
ENGINE = [
    f"-Dpolyglot.engine.{each}"
    for each in (
        "AllowExperimentalOptions=true",
        "BackgroundCompilation=false",
        "TraceCompilation=true",
    )
]


def slots(seed, **own):
    return {"arg0": seed, "arg1": f"text{NUMBER}", **own}


SLOTS = [
    slots(
        NUMBER + 2,
        count=-(NUMBER + 2),
        big=(NUMBER + 2) * 1000003,
        ratio=(NUMBER + 2) / 8,
        part=(NUMBER + 2) / 2,
        flag=True,
        tiny=struct.unpack("b", bytes([(NUMBER + 2) % 256]))[0],
        label=f"text{NUMBER}",
        slot8=77,
        aux0=f"text{NUMBER}",
    ),
    slots(NUMBER + 1, saved=(NUMBER + 1) * 2),
    slots(NUMBER, saved=NUMBER * 3),
]


@pytest.fixture
def guests(build_once, launch):
    jdk = need_graalvm()

    def build(directory):
        options = ["-g", "--add-modules", "org.graalvm.truffle", *EXPORTS, "-d", directory]
        tools.run(jdk.tool("javac"), *options, tools.PROGRAMS / "truffle" / "Guests.java")

    def guests(mode, *options):
        options = [*EXPORTS, *ENGINE, "-Dfile.encoding=UTF-8", *options]
        return launch(jdk, *options, "Guests", mode, NUMBER, classpath=build_once("truffle", build))

    return guests


def guest_frames(thread):
    return [frame for frame in thread["frames"] if frame.get("guest")]


def unboxed(value):
    return value["value"] if isinstance(value, dict) else value


def check_command(target):
    threads = tools.stacks(target, "--locals", check=False)  # a compiler may be at work
    assert threads["hot"]["complete"] and threads["cold"]["complete"]
    hot, cold = guest_frames(threads["hot"]), guest_frames(threads["cold"])
    assert [(tools.frame_name(each), each["compiler"], each["inlined"]) for each in hot] == [
        (name, "graal", name == GUESTS[0]) for name in GUESTS
    ]
    # Nothing has asked for the names of the other two, so Truffle has none.
    assert [each["method"] for each in cold] == ["<unknown>", "<unknown>", "outer"]
    for frame, expected in zip(hot + cold, SLOTS * 2, strict=True):
        variables = tools.locals_of(frame)
        shown = {
            name: unboxed(each["value"]) for name, each in variables.items() if "value" in each
        }
        assert shown == expected
    leaf = tools.locals_of(hot[0])
    assert "cleared" in leaf["gone"]["unavailable"]
    assert "does not tell its type" in leaf["untyped"]["unavailable"]
    types = ["int", "long", "double", "float", "boolean", "byte", "java.lang.Object"]
    assert [each["type"] for each in leaf.values()][2:9] == types
    return threads


def check_gdb(gdb, target, threads):
    tids = [threads[name]["tid"] for name in ("hot", "cold")]
    hot, cold = (
        [(name, variables) for name, variables in frames if name.startswith("guest.") and variables]
        for frames in debugger.evaluate(gdb, target, f"list(map(variables_in_thread, {tids}))")
    )
    assert [name for name, _ in hot] == GUESTS
    for (_, shown), expected in zip(hot + cold, SLOTS * 2, strict=True):
        for name, value in expected.items():
            text = f'"{value}"' if isinstance(value, str) else str(value).lower()
            assert shown[name] in (text, f"java.lang.Integer {{value = {text}}}")


@pytest.mark.matrix
@pytest.mark.parametrize("option", ["-XX:-UseCompressedOops", "-XX:+UseSerialGC", "-XX:+UseZGC"])
def test_names_and_slots_in_other_heaps(guests, option):
    check_command(guests("hold", option, "-Xmx256m").pid)


def test_names_and_slots(guests):
    jvm = guests("hold")
    threads = check_command(jvm.pid)
    host = [
        (tools.frame_name(each), each.get("line", 0))
        for each in threads["hot"]["frames"]
        if not each.get("guest") and "$$Lambda" not in each["class"]
    ]
    assert host == [each for each in jvm.jstack()["hot"] if "$$Lambda" not in each[0]]
    check_gdb(need_gdb(), debugger.attached(jvm), threads)
    script = ["python select('guest.middle')", "print saved + 1", "set var saved = 1", "bt"]
    script += ["down 8", "print frame.indexedLocals[6]", "up", "jit print big", "jit frame"]
    script += ["jit break guest.middle"]
    transcript = debugger.session(need_gdb(18), debugger.attached(jvm), script)
    assert transcript[1].endswith(f"= {SLOTS[1]['saved'] + 1}") and "lvalue" in transcript[2]
    assert re.findall(r"(guest\..*?) \(arg0", transcript[3]) == GUESTS
    assert transcript[5].endswith(f'= "text{NUMBER}"')
    assert transcript[7].endswith(str(SLOTS[0]["big"])) and GUESTS[0] in transcript[8]
    assert re.search(r"breakpoint 1 at guest.middle:\n  0x\w+$", transcript[9], re.M)
    core = jvm.final_core()
    check_gdb(need_gdb(18), debugger.from_core(jvm, core), check_command(core))


def test_code_and_maps_have_the_names_that_truffle_logs(guests, tmp_path):
    jvm = guests("hold")
    logged = re.findall(r"opt done +id=\d+ +(.*?) *\|Tier (\d).*\|Addr (0x\w+)", jvm.output)
    assert {f"guest.{name}" for name, tier, _ in logged if tier == "2"} == set(GUESTS)
    code = {each["start"]: each for each in tools.code(jvm.pid)}
    tools.jitscope("perfmap", jvm.pid, "-o", tmp_path / "map")
    rows = {row.split()[0]: row for row in (tmp_path / "map").read_text().splitlines()}
    for name, tier, start in logged:
        if tier == "2" or start in code:  # that of the first tier may have been freed
            assert code[start]["installed_name"] == f"{name}#{tier}"
            assert code[start]["name"] == f"guest.{name}"
            assert f" guest.{name}(" in rows[start[2:]]
    (middle,) = (each for each in tools.code(jvm.pid, "guest.middle") if each["state"] == "in use")
    inlined = {
        each["method"] for site in middle["sites"] for each in site["scopes"] if "guest" in each
    }
    assert inlined == {LEAF, "middle"}


def check_nesting(stacks):
    """Returns how deep the guests got."""
    depths = set()
    for stack in stacks:
        names = [name for name, _ in reversed(stack) if name.startswith("guest.")]
        assert stack[-1][0] == "Guests.main", stack
        assert names == GUESTS[::-1][: len(names)], stack
        depths.add(len(names))
    return depths


def verified_entry_of_call_boundary(jvm):
    (boundary,) = (
        each
        for each in tools.code(jvm.pid, "OptimizedCallTarget.callBoundary")
        if (each["compiler"], each["state"]) == ("graal", "in use")
    )
    return next(each["pc"] for each in boundary["entries"] if each["text"] == "verified entry")


@pytest.mark.matrix
@pytest.mark.parametrize("heap", ["-XX:HeapBaseMinAddress=40g", "-XX:-UseCompressedOops"])
def test_every_instruction_of_the_tail_call(guests, heap):
    jvm = guests("busy", heap, *commands("exclude,Guests::main"))
    entry = verified_entry_of_call_boundary(jvm)
    (listing,) = debugger.session(need_gdb(), debugger.attached(jvm), [f"x/12i {entry}"])
    injected = re.findall(r"^ +0x(\w+)", listing[: re.search(r"jmp +\*%r10", listing).end()], re.M)
    assert len(injected) >= 5

    steps = tools.driver_stacks("stepper", jvm.pid, graal.tid_of(jvm), 1500)
    assert [(problem, top) for problem, top, _ in steps if problem] == []
    assert set(injected) <= {top.split()[0] for _, top, _ in steps}
    assert check_nesting(stack for *_, stack in steps) == {0, 1, 2, 3}
    for _, top, stack in steps:
        if top.split()[0] in injected:
            assert [name.rpartition(".")[2] for name, _ in stack[:2]] == [
                "callBoundary",
                "doInvoke",
            ]


@pytest.mark.matrix
def test_gdb_at_every_instruction_of_the_tail_call(guests):
    jvm = guests("busy", "-XX:HeapBaseMinAddress=8g", *commands("exclude,Guests::main"))
    entry = verified_entry_of_call_boundary(jvm)
    start = [f"python select_thread({graal.tid_of(jvm)})", f"thbreak *{entry}", "continue"]
    script = [*start, "set scheduler-locking on", *["bt", "stepi"] * 12]
    traces = debugger.session(need_gdb(18), debugger.attached(jvm), script)[4::2]
    stacks = [[each for each in debugger.backtrace_names(text) if "." in each] for text in traces]
    callers = stacks[0][1:]
    assert callers[0].endswith(".doInvoke") and callers[-1] == "Guests.main"
    assert all(each[-len(callers) :] == callers for each in stacks)
    tops = [each[-len(callers) - 1].rpartition(".")[2] for each in stacks]
    assert tops[:6] == ["callBoundary"] * 6 and set(tops[6:]) in ({"outer"}, {"middle"})


@pytest.mark.matrix
def test_inlined_guests_in_maps(guests):
    """Their names are in the heap, which is often being collected."""
    jvm = guests("collect")
    for _ in range(8):
        text = tools.jitscope("perfmap", jvm.pid, "--inlined", "-o", "-").stdout
        text = text.replace(" [guess]", "")
        chains = {
            tuple(each for each in name.split("->") if each.startswith("guest."))
            for *_, name in profiles.parse_map(text)
        }
        assert ("guest.middle", GUESTS[0]) in chains and "guest.<unknown>" not in {
            name for chain in chains for name in chain[1:]
        }


def test_inlined_guests_in_profiles(guests):
    jvm = guests("busy")
    stacks = profiles.record_enough(jvm, "Guests.main", 600)
    rows = [";".join(stack) for stack in stacks if "Guests.main" in stack]
    nestings = {tuple(re.findall(r"(?<=;)guest\.\w+", row)) for row in rows}
    whole = ("guest.outer", "guest.middle", "guest.leaf")
    assert whole in nestings and nestings <= {whole[:depth] for depth in range(4)}


@pytest.mark.parametrize("clock", [[], ["--wall"]], ids=["cpu", "wall"])
@pytest.mark.variants
def test_interpreted_guests_in_profiles(guests, clock):
    """Here the name depends on each frame's own call target."""
    jvm = guests(
        "busy", "-Dpolyglot.engine.Compilation=false", "-DnamesAll=true", "-XX:TieredStopAtLevel=1"
    )
    text = "\n".join(map(";".join, profiles.record_enough(jvm, "Guests.main", 300, *clock)))
    called = set(re.findall(r";guest\.([\w<>]+)[^;]*;Guests\$(\w+)\.execute", text))
    named = {("outer", "Outer"), ("middle", "Middle"), ("leaf", "Leaf")}
    assert {each for each in called if each[0] != "<unknown>"} == named

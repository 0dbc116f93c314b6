"""Value classes, and releases that are newer than any that was tested."""

import re
import struct

import pytest
from conftest import SEED, need_gdb, need_jdk
from harness import debugger, tools
from harness.jvm import commands
from harness.vm_memory import VmMemory
from test_known_values import COMMON, KNOWN, MODES, known_classes  # noqa: F401

pytestmark = pytest.mark.matrix

FLAT = "flattened value object"
RULES = commands("exclude,Values::main", "exclude,Values::hold", "dontinline,Values::*")
TIERS = {
    "interpreted": ["-Xint"],
    "c1": ["-XX:TieredStopAtLevel=1"],
    "c2": ["-XX:-TieredCompilation"],
    # An interpreted caller passes a reference, and the callee extends the stack to unpack it.
    "c2-extended": ["-XX:-TieredCompilation", *commands("exclude,Values::caller")],
}


@pytest.fixture
def values(build_once, launch):
    jdk = need_jdk(tools.EARLY_ACCESS)
    options = ["-g", "--enable-preview", "--release", jdk.release]
    source = tools.PROGRAMS / "preview" / "Values.java"
    path = build_once(
        "preview", lambda to: tools.run(jdk.tool("javac"), *options, "-d", to, source)
    )
    return lambda tier, *arguments: launch(
        jdk,
        "--enable-preview",
        "-Xbatch",
        *RULES,
        *TIERS[tier],
        "Values",
        *arguments,
        classpath=path,
    )


@pytest.mark.parametrize("tier", TIERS)
def test_value_objects_are_right_or_refused(values, tier):
    jvm = values(tier)
    main = tools.stacks(jvm.pid)["main"]
    assert [(tools.frame_name(each), each["line"]) for each in main["frames"][-3:]] == [
        (f"Values.{method}", tools.line_of("preview/Values.java", mark))
        for method, mark in (("scalarized", "hold"), ("caller", "call"), ("main", "last"))
    ]
    assert main["frames"][-3].get("compiler", "interpreted") == tier.partition("-")[0]
    text = tools.jitscope("stack", jvm.pid, "--locals", "--thread", "main").stdout
    in_command = dict(re.findall(r"^ +(\w+) = (.*)", text.partition("Values.caller")[0], re.M))
    script = ["holder", "holder.count", "holder.corner.x", "points[0].x", "holder.path[0].x"]
    _, arguments, others, holder, count, *refused = debugger.session(
        need_gdb(),
        debugger.attached(jvm),
        [
            "python select('Values.scalarized')",
            "info args",
            "info locals",
            *(f"print {each}" for each in script),
        ],
    )
    for shown in in_command, dict(re.findall(r"^(\w+) = (.*)", f"{arguments}\n{others}", re.M)):
        fields = ", ".join(f"{name} = {1000 + i}" for i, name in enumerate("abcdefgh"))
        assert shown["wide"].endswith(f"{{{fields}}}")
        assert shown["present"].endswith("{x = 7, y = 8}") and shown["absent"] == "null"
        assert re.fullmatch(
            rf"Values\$Point\[2\]@\w+ {{(<[^>]*{FLAT}[^>]*>(, )?){{2}}}}", shown["points"]
        )
    for shown in in_command["holder"], holder:
        assert re.search(
            rf'before = "first", count = <.*{FLAT}.*>, corner = <.*{FLAT}.*>, .*after = 99', shown
        )
    assert FLAT in count and not any(re.match(r"\$\d+ = ", each) for each in refused)
    assert FLAT in in_command["unallocated"]


@pytest.mark.parametrize("tier", ["c1", "c2", "c2-extended"])
def test_random_stops_among_value_objects(values, tier):
    jvm = values(tier, "spin")
    tid = tools.stacks(jvm.pid, check=False)["main"]["tid"]
    calls = ["Values.main", "Values.caller", "Values.scalarized", "Values.hold"]
    for problem, top, stack in tools.driver_stacks(
        "random_pauses", jvm.pid, tid, 1000, SEED % 2**31
    ):
        ours = [name for name, _ in reversed(stack) if name.startswith("Values.")]
        assert not problem and ours and ours == calls[: len(ours)], (problem, top, stack)


@pytest.fixture
def from_the_future(launch, known_classes):  # noqa: F811
    """The newest JVM, which then claims to be the release after it."""

    def start(mode):
        jdk = need_jdk(tools.EARLY_ACCESS)
        jvm = launch(jdk, *COMMON, *MODES[mode], "Launch", classpath=known_classes("-g"))
        memory = VmMemory(jvm)
        memory.set(0, "Abstract_VM_Version::_vm_major_version", jdk.release + 1, 4)
        return jvm, memory

    return start


@pytest.mark.parametrize("mode", MODES)
def test_untested_release_is_right_or_says_what_it_cannot_read(from_the_future, mode):
    jvm, _ = from_the_future(mode)
    threads = tools.dump(jvm.pid, "--locals")["threads"]
    frames = {tools.frame_name(each): each for thread in threads for each in thread["frames"]}
    for method, variables in KNOWN.expected.items():
        for name, expected in variables.items():
            local = tools.locals_of(frames[method])[name]
            if "value" in local:
                expected.check_json(local["value"])
            else:
                assert method in ("Known.eliminated", "Known.merged"), local
                assert "order of its fields cannot be read on JDK" in local["unavailable"]


def test_untested_release_that_lacks_a_constant(from_the_future):
    jvm, memory = from_the_future("c2")
    memory.rename("FieldInfo::FieldFlags::_ff_injected")
    text = tools.jitscope("stack", jvm.pid, "--locals", check=False).stdout
    assert re.search(r"latin = <.*does not export FieldInfo::FieldFlags::_ff_injected>", text)
    assert f"a_int = {KNOWN.values['a_int'].value}\n" in text


def test_untested_release_with_another_interpreter_frame(from_the_future):
    """A frame as it would look with one more slot under its method."""
    jvm, memory = from_the_future("interpreted")
    main = tools.stacks(jvm.pid)["stack"]
    fp = memory.get(
        memory.thread(main["tid"]) + memory.fields["JavaThread::_anchor"],
        "JavaFrameAnchor::_last_Java_fp",
    )
    (profile,) = struct.unpack("Q", memory.read(fp - 5 * 8, 8))
    memory.write(fp - 6 * 8, profile)
    result = tools.jitscope("stack", jvm.pid, "--thread", "stack", check=False)
    assert result.returncode == 1 and "interpreted frames cannot be read on JDK" in result.stdout

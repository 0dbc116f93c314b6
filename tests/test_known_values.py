"""Every type in every kind of location: by the command and by GDB, live and from a core."""

import random
import re
import shutil
from pathlib import Path

import pytest
from conftest import SEED, need_gdb, need_jdk
from harness import debugger, tools
from harness.jvm import commands
from harness.known import MANY, SINGLES, Known
from harness.values import PRIMITIVES, Primitive, check_text

KNOWN = Known(random.Random(SEED))
COMMON = [
    "-Xbatch",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:+UnlockExperimentalVMOptions",
    "-XX:-DontCompileHugeMethods",
    *commands(
        "exclude,Launch::*",
        "exclude,Probe::hold*",
        "dontinline,Probe::*",
        "exclude,Known::interpreted",
        "dontinline,Known::arguments",
    ),
]
MODES = {
    "interpreted": commands("exclude,Known::*"),
    "c1": ["-XX:TieredStopAtLevel=1"],
    "c2": ["-XX:-TieredCompilation"],
}
LEVELS = {"c1": 1, "c2": 4}

# Each with the releases that have it.
CONFIGURATIONS = {
    "serial": (range(8, 99), ["-XX:+UseSerialGC"]),
    "parallel": (range(8, 99), ["-XX:+UseParallelGC"]),
    "g1": (range(8, 99), ["-XX:+UseG1GC"]),
    "shenandoah": (range(17, 99), ["-XX:+UseShenandoahGC"]),
    "zgc": (range(11, 99), ["-XX:+UseZGC", "-Xmx300m"]),
    "generational-zgc": (range(21, 23), ["-XX:+UseZGC", "-XX:+ZGenerational", "-Xmx256m"]),
    "wide-references": (range(8, 99), ["-XX:-UseCompressedOops"]),
    "wide-classes": (range(11, 27), ["-XX:-UseCompressedClassPointers"]),
    "shifted-references": (range(8, 99), ["-XX:HeapBaseMinAddress=8g"]),
    "based-references": (range(8, 99), ["-XX:HeapBaseMinAddress=40g"]),
    "compact-headers": (range(24, 99), ["-XX:+UseCompactObjectHeaders"]),
    "plain-headers": (range(27, 99), ["-XX:-UseCompactObjectHeaders"]),
    "cds-on": (range(8, 99), ["-Xshare:on", "-XX:SharedArchiveFile=classes.jsa"]),
    "cds-off": (range(8, 99), ["-Xshare:off"]),
    "xint": (range(8, 99), ["-Xint"]),
    "xcomp": (range(8, 99), ["-Xcomp", *commands("compileonly,Known::*")]),
    "frame-pointer": (range(8, 99), ["-XX:+PreserveFramePointer"]),
    "debug-non-safepoints": (range(8, 99), ["-XX:+DebugNonSafepoints"]),
}


@pytest.fixture(scope="module")
def known_classes(build_once, classes):
    def with_debug(debug):
        def build(directory):
            (directory / "Known.java").write_text(KNOWN.source())
            shutil.copy(classes / "libprobe.so", directory)
            sources = [directory / "Known.java", tools.PROGRAMS / "Probe.java"]
            tools.compile_java(sources, directory, debug)

        return build_once(f"known{debug.replace(':', '-')}", build)

    return with_debug


def known_frames(target):
    threads = tools.dump(target, "--locals")["threads"]
    frames = [frame for thread in threads for frame in thread["frames"]]
    return {tools.frame_name(frame): frame for frame in frames if frame["class"] == "Known"}


def each_expected(shown, lost=()):
    for method, variables in KNOWN.expected.items():
        for name, expected in variables.items():
            assert name in shown[method], f"{method} has no {name}: {shown[method]}"
            if (place := f"{name} in {method}") not in lost:
                yield place, expected, shown[method][name]


def check_command(target, lost=()):
    frames = known_frames(target)
    shown = {method: tools.locals_of(frame) for method, frame in frames.items()}
    for place, expected, local in each_expected(shown, lost):
        assert "value" in local, f"{place}: {local}"
        assert local["type"] == expected.type, place
        expected.check_json(local["value"])
    return frames


def check_gdb(gdb, target, lost=()):
    shown = debugger.evaluate(gdb, target, "variables_by_function('Known.')")
    for _, expected, text in each_expected(shown, lost):
        check_text(expected, text)
    for method, variables in KNOWN.expected.items():
        for name, expected in variables.items():
            if expected.type == "int":
                assert shown[method][f"{name} + 1"] == str(expected.value + 1)
    return shown


def check_everywhere(jvm, live_gdb, core_gdb):
    check_command(jvm.pid)
    check_gdb(live_gdb, debugger.attached(jvm))
    core = jvm.final_core()
    check_command(core)
    check_gdb(core_gdb, debugger.from_core(jvm, core))


def prove_kinds(jvm, frames, mode):
    """By the JVM's own log, and from release 11 by its list of code too."""
    for method, frame in frames.items():
        is_interpreted = mode == "interpreted" or method == "Known.interpreted"
        assert frame.get("compiler") == (None if is_interpreted else mode), method
        assert frame["kind"] == ("interpreted" if is_interpreted else "compiled")
        owner = "Known.outer" if method == "Known.inner" else method
        is_logged = re.search(rf" b +(\d +)?{owner.replace('.', '::')} ", jvm.output)
        assert bool(is_logged) != is_interpreted, method
    if jvm.jdk.release < 11 or mode == "interpreted":
        return
    code = jvm.compiled_code()
    for method, frame in frames.items():
        pc = int(frame["pc"], 16)
        found = [(level, name) for level, name, start, end in code if start <= pc < end]
        owner = "Known.outer" if frame["inlined"] else method
        assert found == ([] if method == "Known.interpreted" else [(LEVELS[mode], owner)])


def locations(frames, method):
    variables = tools.locals_of(frames[method])
    return {name: variables[name].get("location") for name in KNOWN.expected[method]}


def prove_compiled_locations(frames):
    assert frames["Known.inner"]["inlined"]
    assert frames["Known.osr"]["osr"]
    assert frames["Known.deoptimized"]["deoptimized"]
    assert set(locations(frames, "Known.constants").values()) == {"constant"}
    assert list(locations(frames, "Known.many").values()).count("stack") >= MANY - 1
    in_registers = {
        **locations(frames, "Known.spin_integers"),
        **locations(frames, "Known.spin_reals"),
    }
    for kind in PRIMITIVES:
        assert re.match("xmm" if kind in ("float", "double") else "r", in_registers[f"a_{kind}"])
    dead = tools.locals_of(frames["Known.dead"])
    assert dead["spent"]["unavailable"] == "optimized out"
    assert (dead["v"]["location"], dead["v"]["value"]["class"]) == ("recovered", "Values")


def prove_c2_locations(frames, release):
    for name in SINGLES:
        assert locations(frames, f"Known.single_{name}") == {name: "rbp"}
    assert set(locations(frames, "Known.eliminated").values()) == {"eliminated"}
    assert tools.locals_of(frames["Known.narrow"])["latin"]["compressed"]
    if release >= 23:
        assert locations(frames, "Known.merged") == {"either": "merged"}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.variants
def test_known_values(launch, known_classes, jdk, mode):
    options = [*COMMON, *MODES[mode], "-XX:+PrintCompilation"]
    jvm = launch(jdk, *options, "Launch", classpath=known_classes("-g"))
    frames = known_frames(jvm.pid)
    prove_kinds(jvm, frames, mode)
    if mode != "interpreted":
        prove_compiled_locations(frames)
    if mode == "c2":
        prove_c2_locations(frames, jdk.release)
    check_everywhere(jvm, need_gdb(), need_gdb())


@pytest.mark.matrix
@pytest.mark.parametrize("mode", MODES)
def test_known_values_in_newer_gdb(launch, known_classes, system_jdk, mode):
    jvm = launch(system_jdk, *COMMON, *MODES[mode], "Launch", classpath=known_classes("-g"))
    check_everywhere(jvm, need_gdb(18), need_gdb(18))


@pytest.mark.matrix
@pytest.mark.parametrize("mode", MODES)
def test_known_values_in_early_access(launch, known_classes, mode):
    test_known_values(launch, known_classes, need_jdk(tools.EARLY_ACCESS), mode)


def configurations():
    quick = ("shenandoah", "zgc", "compact-headers")
    for name, (possible, _) in CONFIGURATIONS.items():
        releases = [each for each in tools.RELEASES if each in possible]
        for release in releases:
            is_between = release not in (releases[0], releases[-1])
            marks = [pytest.mark.thorough] * is_between + [pytest.mark.matrix] * (name not in quick)
            yield pytest.param(release, name, marks=marks)


def unwritten_memory(jvm):
    """The writable mappings that have no file and no page of their own, by the kernel's account."""
    smaps = Path(f"/proc/{jvm.pid}/smaps").read_text()
    rows = re.findall(r"^(\w+)-(\w+) rw-p \w+ 00:00 0 *\n(?:.*\n)*?Anonymous: +(\d+)", smaps, re.M)
    return [range(int(start, 16), int(end, 16)) for start, end, size in rows if size == "0"]


def lost_with_forwarding_table(core, unwritten):
    """The variables that fall in the gap of doc/support.md, which must be all that they lack.

    The kernel leaves out a table that ZGC has never written to, unless it has merged the table's
    mapping with a neighbour. That depends on where the table happens to lie.
    """
    shown = {method: tools.locals_of(frame) for method, frame in known_frames(core).items()}
    lost = set()
    for place, expected, local in each_expected(shown):
        for address in re.findall(r"(0x\w+): it is not in the core", str(local)):
            assert expected.type not in PRIMITIVES, (place, local)
            assert any(int(address, 16) in each for each in unwritten), (place, local)
            lost.add(place)
    print(f"{len(lost)} variables need a forwarding table that is not in the core")
    return lost


@pytest.mark.parametrize(("release", "name"), list(configurations()))
@pytest.mark.variants
def test_configuration(launch, known_classes, tmp_path, release, name):
    jdk = need_jdk(release)
    options = CONFIGURATIONS[name][1]
    if name == "cds-on":
        tools.run(jdk.tool("java"), "-Xmx64m", COMMON[1], options[1], "-Xshare:dump", cwd=tmp_path)
    jvm = launch(jdk, *COMMON, *MODES["c2"], *options, "Launch", classpath=known_classes("-g"))
    check_command(jvm.pid)
    check_gdb(need_gdb(), debugger.attached(jvm))
    unwritten = unwritten_memory(jvm)
    core = jvm.final_core()
    lost = lost_with_forwarding_table(core, unwritten) if "zgc" in name else ()
    check_command(core, lost)
    check_gdb(need_gdb(), debugger.from_core(jvm, core), lost)
    (tmp_path / "classes.jsa").unlink(missing_ok=True)


def test_dead_zero_in_the_interpreter_is_not_shown_as_fact(launch, known_classes, jdk, gdb):
    jvm = launch(jdk, *COMMON, *MODES["interpreted"], "Launch", classpath=known_classes("-g"))
    dead = tools.locals_of(known_frames(jvm.pid)["Known.dead"])
    assert dead["spent"]["value"] == KNOWN.values["a_int"].value
    for name in ("zero", "gone"):
        assert "value" not in dead[name]
        assert "deoptimization" in dead[name]["unavailable"]
    shown = debugger.evaluate(gdb, debugger.attached(jvm), "variables_by_function('Known.dead')")
    assert shown["Known.dead"]["zero"] == shown["Known.dead"]["gone"] == "<optimized out>"


def test_dead_zero_is_fact_when_nothing_is_ever_compiled(launch, known_classes, system_jdk):
    jvm = launch(system_jdk, *COMMON, "-Xint", "Launch", classpath=known_classes("-g"))
    dead = tools.locals_of(known_frames(jvm.pid)["Known.dead"])
    assert (dead["zero"]["value"], dead["gone"]["value"]) == (0, None)


def as_bytecode_sees(value):
    """Without a table of locals, every type below int is an int."""
    if not isinstance(value, Primitive):
        return "java.lang.Object", value
    if value.type in PRIMITIVES[4:]:
        return value.type, value
    return "int", Primitive("int", ord(value.value) if value.type == "char" else int(value.value))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.variants
def test_classes_without_debug_info(launch, known_classes, jdk, mode):
    jvm = launch(jdk, *COMMON, *MODES[mode], "Launch", classpath=known_classes("-g:none"))
    frames = known_frames(jvm.pid)
    shown = debugger.evaluate(need_gdb(), debugger.attached(jvm), "variables_by_function('Known.')")
    assert "line" not in frames["Known.stack"]
    check_text(KNOWN.values["a_int"], shown["Known.inner"]["arg0"])

    arguments = frames["Known.arguments"]["locals"]
    values = list(KNOWN.expected["Known.arguments"].values())
    names = ["this", *(f"arg{index}" for index in range(len(values) - 1))]
    assert [(each["name"], each["type"]) for each in arguments] == [
        (name, value.type) for name, value in zip(names, values)
    ]
    for argument, expected in zip(arguments, values):
        expected.check_json(argument["value"])
        check_text(expected, shown["Known.arguments"][argument["name"]])

    variables = tools.locals_of(frames["Known.stack"])
    slot = 1
    for value in KNOWN.values.values():
        java_type, expected = as_bytecode_sees(value)
        assert variables[f"local{slot}"]["type"] == java_type
        expected.check_json(variables[f"local{slot}"]["value"])
        check_text(expected, shown["Known.stack"][f"local{slot}"])
        slot += 2 if java_type in ("long", "double") else 1


def test_text_output_shows_the_same_values(launch, known_classes, system_jdk):
    jvm = launch(system_jdk, *COMMON, *MODES["c2"], "Launch", classpath=known_classes("-g"))
    text = tools.jitscope("stack", jvm.pid, "--locals", "--thread", "stack").stdout
    block = re.search(r"Known\.stack \(Known\.java:\d+\) \[c2\]\n((?: {10}.*\n)+)", text)[1]
    shown = dict(line.strip().split(" = ", 1) for line in block.splitlines())
    for name, expected in KNOWN.values.items():
        check_text(expected, shown[name])


def test_zeros_of_a_method_that_was_never_compiled(launch, jdk):
    jvm = launch(jdk, "Cold")
    frame = tools.find_frame(tools.stacks(jvm.pid, "--locals")["main"], "Cold.once")
    assert [each["value"] for each in frame["locals"]] == [0, None, False]
    shown = debugger.evaluate(need_gdb(), debugger.attached(jvm), "variables_by_function('Cold.o')")
    assert (shown["Cold.once"]["retries"], shown["Cold.once"]["label"]) == ("0", "null")


def test_filler_of_a_deoptimization_is_no_null(launch, jdk):
    jvm = launch(jdk, "-Xbatch", "Cold", "deoptimize")
    frame = tools.find_frame(tools.stacks(jvm.pid, "--locals")["main"], "Cold.handle")
    assert frame["kind"] == "interpreted"
    assert "deoptimization" in tools.locals_of(frame)["request"]["unavailable"]


def test_filler_in_a_virtual_threads_frame_under_zgc(modern, modern_classes):
    generational = ["-XX:+ZGenerational"] * (modern_classes[0].release == 21)
    jvm = modern("-Xbatch", "-XX:+UseZGC", *generational, "-Xmx256m", "Stalled", "deoptimized")
    frame = tools.find_frame(
        tools.stacks(jvm.pid, "--locals", "--virtual")["worker"], "Stalled.handle"
    )
    assert "deoptimization" in tools.locals_of(frame)["request"]["unavailable"]

"""Libraries that JDK 11's jaotc made: as files, in a running JVM and in its core."""

import random
import re
import shutil
import struct

import pytest
from conftest import SEED, need_gdb, need_jdk
from harness import complete_stacks, debugger, graal, tools
from harness.jvm import commands
from test_known_values import COMMON, check_command, check_gdb, known_classes  # noqa: F401

NUMBER = random.Random(SEED).randrange(1000, 10**6)
# The JVM and jaotc have to agree on these. Without handshakes, polls read a slot.
FLAGS = ["-XX:+UseG1GC", "-XX:-ThreadLocalHandshakes"]


def compile_ahead(classes, output, *arguments, flags=FLAGS):
    tuning = ["-XX:TieredStopAtLevel=1", "-Dgraal.TrivialInliningSize=40"]
    options = [f"-J{each}" for each in (*flags, *tuning, "-cp", classes)]
    tools.run(need_jdk(11).tool("jaotc"), *options, "--output", output, *arguments, cwd=classes)
    tools.run("strip", "-o", output.with_name("stripped.so"), output)


def using(library, flags=FLAGS):
    return [*graal.EXPERIMENTAL, *flags, "-XX:+UseAOTStrictLoading", f"-XX:AOTLibrary={library}"]


@pytest.fixture(scope="module")
def library(build_once, classes):
    def build(directory):
        (directory / "rules").write_text("exclude Escapes.(hold|run|main|start|lambda).*\n")
        programs = ("Busy", "Escapes", "Watched")
        files = [each.name for name in programs for each in classes.glob(f"{name}*.class")]
        options = ["--compile-commands", directory / "rules", "--class-name", "java.util.zip.CRC32"]
        compile_ahead(classes, directory / "lib.so", *options, *files)
        (directory / "Late.java").write_text("final class Late { int added; }")
        tools.compile_java([directory / "Late.java"], directory)

    need_jdk(11)
    return build_once("aot", build) / "lib.so"


@pytest.mark.matrix
def test_known_values(launch, known_classes, tmp_path):  # noqa: F811
    classes = known_classes("-g")
    flags = ["-XX:+UseParallelGC"]  # and handshakes, as by default
    files = ["Known.class", "Item.class", "Pair.class"]
    compile_ahead(classes, tmp_path / "lib.so", *files, flags=flags)
    options = [*COMMON, *using(tmp_path / "stripped.so", flags), "-XX:TieredStopAtLevel=1"]
    jvm = launch(need_jdk(11), *options, "Launch", classpath=classes)
    frames = check_command(jvm.pid)
    compilers = {method: frame.get("compiler") for method, frame in frames.items()}
    assert compilers == {**dict.fromkeys(frames, "aot"), "Known.interpreted": None}
    check_gdb(need_gdb(18), debugger.attached(jvm))
    core = jvm.final_core()
    check_command(core)
    check_gdb(need_gdb(), debugger.from_core(jvm, core))


EXPECTED = {
    ("inlined", "nested"): {"inner": NUMBER + 5, "text": f"word{NUMBER}"},
    ("inlined", "inlined"): {"outer": NUMBER * 7},
    ("stale", "stale"): {"kept": NUMBER * 9},
    ("blocked", "blocked"): {"a": NUMBER + 11, "c": NUMBER * 100000007, "d": NUMBER / 8},
}


def check_escapes(target):
    threads = tools.stacks(target, "--locals")
    frames = {
        method: tools.find_frame(threads[thread], f"Escapes.{method}")
        for thread, method in EXPECTED
    }
    for (_, method), expected in EXPECTED.items():
        shown = tools.locals_of(frames[method])
        assert frames[method]["compiler"] == "aot"
        assert {name: shown[name].get("value") for name in expected} == expected
    assert frames["nested"]["inlined"] and frames["stale"]["deoptimized"]
    assert frames["nested"]["line"] == tools.line_of("Escapes.java", "nested")
    first = tools.locals_of(tools.find_frame(threads["cycle"], "Escapes.cycle"))["first"]["value"]
    assert first["eliminated"] and first["fields"]["next"]["fields"]["number"] == NUMBER + 2
    return threads


def check_escapes_in_gdb(gdb, target, threads):
    tids = [threads[thread]["tid"] for thread, _ in EXPECTED]
    shown = debugger.evaluate(gdb, target, f"list(map(variables_in_thread, {tids}))")
    for frames, ((_, method), expected) in zip(shown, EXPECTED.items(), strict=True):
        variables = dict(frames)[f"Escapes.{method}"]
        assert "java.lang.Thread.run" in dict(frames)
        assert {name: variables[name].strip('"') for name in expected} == {
            name: str(value) for name, value in expected.items()
        }


@pytest.mark.parametrize("name", ["lib.so", pytest.param("stripped.so", marks=pytest.mark.matrix)])
def test_inlined_blocked_and_deoptimized_frames(launch, library, classes, tmp_path, name):
    copy = shutil.copy(library.with_name(name), tmp_path)
    path = ["-cp", f"{library.parent}:{classes}"]
    jvm = launch(
        need_jdk(11), *using(copy), *commands("exclude,Escapes::run"), *path, "Escapes", NUMBER
    )
    threads = check_escapes(jvm.pid)
    check_escapes_in_gdb(need_gdb(), debugger.attached(jvm), threads)
    states = {
        each["name"]: each["state"] for each in tools.code(jvm.pid) if each.get("compiler") == "aot"
    }
    assert (states["Escapes.cycle"], states["Escapes.stale"]) == ("in use", "not entrant")
    assert "Busy.leaf" not in states
    # Asking the JVM makes it resolve what were only names so far.
    theirs = jvm.jstack()["inlined"]
    ours = check_escapes(jvm.pid)["inlined"]["frames"]
    assert [
        (tools.frame_name(each), each["line"]) for each in ours if each["class"] == "Escapes"
    ] == [each for each in theirs if each[0].startswith("Escapes.")]
    core = jvm.final_core()
    check_escapes_in_gdb(need_gdb(18), debugger.from_core(jvm, core), check_escapes(core))
    (tmp_path / name).unlink()
    check_escapes(core)


@pytest.fixture
def start_busy(launch, library):
    options = ["-XX:-TieredCompilation", "-Xlog:gc+barrier=trace", *commands("exclude,Busy::main")]
    return lambda: launch(need_jdk(11), *using(library.with_name("stripped.so")), *options, "Busy")


@pytest.mark.matrix
def test_busy_code_at_random_stops_and_at_every_instruction(start_busy):
    busy = start_busy()
    stops = complete_stacks.check_random_stops(busy, "Busy.main", graal.STOPS, SEED)
    graal.check_busy_callers(stack for _, stack in stops)
    graal.check_profile_of_busy(busy)
    graal.check_steps_through_busy(busy, start_busy, "AOT jumps into the JVM")


@pytest.mark.matrix
def test_values_at_every_instruction(launch, library):
    rules = commands("exclude,Watched::main")
    arguments = [*using(library), *rules, "-XX:-TieredCompilation", "Watched", NUMBER]
    graal.check_values_of_watched(lambda: launch(need_jdk(11), *arguments), NUMBER, need_gdb(18))


@pytest.mark.matrix
def test_breakpoints_and_the_symbol_file(start_busy, tmp_path):
    busy = start_busy()
    script = ["jit break Busy.round", "continue", "bt", "jit frame"]
    *_, trace, layout = debugger.session(need_gdb(18), debugger.attached(busy), script)
    assert re.search(r"Busy.round \(.*\n.*Busy.rounds .*\n.*Busy.main ", trace)
    assert "return address" in layout
    tools.jitscope("dwarf", busy.pid, "-o", tmp_path / "java.debug")
    (start,) = (each["start"] for each in tools.code(busy.pid, "Busy.crowdedLeaf"))
    text = debugger.gdb_text(need_gdb(), tmp_path / "java.debug", "-ex", "print 'Busy.crowdedLeaf'")
    assert start in text


def test_a_file_lists_what_its_symbol_table_does(library):
    rows = re.findall(r"^(\w+) (\w+) t (\S+)", tools.run("nm", "-S", library).stdout, re.M)
    symbols = {
        (int(start, 16), name) for start, _, name in rows if not re.match(r"M\d+_|plt\.", name)
    }
    listed = tools.code(library)
    ours = {
        (int(each["start"], 16), each["name"] + each.get("descriptor", "")) for each in listed[:-1]
    }
    assert ours == symbols and len(ours) > 60
    assert {(each["compiler"], each["state"]) for each in listed if "state" in each} == {
        ("aot", "not loaded")
    }
    assert tools.code(library.with_name("stripped.so")) == listed
    assert "long Busy.leaf(long)\n" in tools.jitscope("code", library).stdout


def test_a_file_has_inlined_scopes(library, classes):
    listing = tools.run(need_jdk(11).tool("javap"), "-c", "-cp", classes, "Escapes").stdout
    calls = [
        int(
            re.search(
                rf"void {caller}\(.*?(\d+): invokestatic +#\d+ +// Method {callee}", listing, re.S
            )[1]
        )
        for caller, callee in (("nested", "hold"), ("inlined", "nested"))
    ]
    (block,) = tools.code(library.with_name("stripped.so"), "Escapes.inlined")
    chains = [[(each["method"], each["bci"]) for each in site["scopes"]] for site in block["sites"]]
    assert list(zip(("nested", "inlined"), calls, strict=True)) in [each[-2:] for each in chains]


# Each slot with the JVM's own variable, which GDB finds in the JVM's symbol table, or its log has.
SLOTS = {
    "polling_page": "*(long *) &'os::_polling_page'",
    "card_table_address": "{card_table}",
    "narrow_klass_base_address": "*(long *) &'Universe::_narrow_klass'",
    "narrow_oop_base_address": "*(long *) &'Universe::_narrow_oop'",
    "stub_routines_crc_table_adr": "*(long *) &'StubRoutines::_crc_table_adr'",
    "log_of_heap_region_grain_bytes": "*(int *) &'HeapRegion::LogOfHRGrainBytes'",
}


def marks_in(target, starts):
    """(pc, slot, its address, its value or None) of each marked load."""
    pattern = r".* from GOT slot _aot_(\w+) at (0x\w+)(?: = (0x\w+))?"
    return [
        (int(mark["pc"], 16), *re.fullmatch(pattern, mark["text"]).groups())
        for start in starts
        for mark in tools.code(target, start)[0]["marks"]
    ]


@pytest.mark.matrix
def test_marked_loads_in_a_file_are_those_that_objdump_finds(library):
    listing = tools.run("objdump", "-d", "--no-show-raw-insn", library).stdout
    loads = re.findall(rf"^ +(\w+):.*# (\w+) <(?:got\.)?_aot_({'|'.join(SLOTS)})>", listing, re.M)
    stripped = library.with_name("stripped.so")
    marks = marks_in(stripped, [each["start"] for each in tools.code(stripped)])
    assert marks == [(int(pc, 16), slot, f"0x{address}", None) for pc, address, slot in loads]
    assert {slot for _, slot, *_ in marks} == set(SLOTS)


@pytest.mark.matrix
def test_marked_loads_in_a_process_have_the_jvms_values(start_busy):
    busy = start_busy()
    starts = [each["start"] for each in tools.code(busy.pid) if each.get("compiler") == "aot"]
    card_table = re.search(r"_byte_map_base: (0x\w+)", busy.output)[1]
    script = [f"print/x {each.format(card_table=card_table)}" for each in SLOTS.values()]
    *printed, block = debugger.session(
        need_gdb(), debugger.attached(busy), [*script, "jit code Busy.keep"]
    )
    expected = {slot: text.split()[-1] for slot, text in zip(SLOTS, printed, strict=True)}
    assert {(slot, value) for _, slot, _, value in marks_in(busy.pid, starts)} == set(
        expected.items()
    )
    assert re.search(rf"card table from GOT slot .* = {expected['card_table_address']}\n", block)


def refusal(path, *query):
    result = tools.jitscope("code", path, *query, check=False)
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    return result.stderr


def test_files_that_are_cut_short_or_of_another_kind(library, classes, tmp_path, seeded):
    whole = library.with_name("stripped.so").read_bytes()
    segments = re.findall(r"LOAD +(\w+) \w+ \w+ (\w+)", tools.run("readelf", "-lW", library).stdout)
    needed = max(int(offset, 16) + int(size, 16) for offset, size in segments)
    for size in (20, 100, needed - 1, *(seeded.randrange(64, needed) for _ in range(10))):
        (tmp_path / "cut.so").write_bytes(whole[:size])
        assert "is cut short" in refusal(tmp_path / "cut.so")
    assert "jaotc did not make it" in refusal(classes / "libprobe.so")
    assert "not an ELF file" in refusal(classes / "Busy.class")
    assert "a program or a library" in tools.jitscope("stack", library, check=False).stderr


@pytest.mark.parametrize(
    ("section", "offset", "value", "message"),
    [
        ("header", 0, 2, "unknown version 2"),
        ("header", 4, 10**6, "do not fit in A.kls.offsets"),
        ("meth.offsets", 0, 10**6, "lists more than the"),
        ("header", 8, 10**5, "its header counts 100000"),
        ("header", 30, 0x302E3531, "only libraries for JDK 11"),
        ("meth.offsets", 4, 10**8, "do not fit in A.meta.names"),
        ("meth.offsets", 8, 10**8, "do not fit in A.text"),
        ("meth.offsets", 12, 10**8, "do not fit in A.meth.metadata"),
        ("meth.offsets", 20, 10**6, "do not fit in A.meta.got"),
        ("meth.offsets", 24, 10**6, "has the id 1000000"),
        ("meth.metadata", 4, 4000, "runs into the next"),
        ("meth.metadata", 12, 10**6, "outside its code"),
        ("meth.metadata", 28, 13, "frame has the size 13"),
        ("meth.metadata", 44, 8, "out of order"),
    ],
)
def test_inconsistent_files(library, tmp_path, section, offset, value, message):
    headers = tools.run("readelf", "-SW", library).stdout
    start = int(re.search(rf" \.{section} +\w+ +\w+ (\w+)", headers)[1], 16)
    damaged = bytearray(library.read_bytes())
    struct.pack_into("<i", damaged, start + offset, value)
    (tmp_path / "damaged.so").write_bytes(damaged)
    assert message in refusal(tmp_path / "damaged.so")

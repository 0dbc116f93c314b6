"""Real cores with bytes changed at random, and cut short."""

import collections
import functools
import json
import os
import random
import re
import resource

import pytest
from conftest import SEED
from harness import debugger, sanitized, tools
from harness.core_file import HEADER_SIZE, NOTE, PAGE, SEGMENT, WRITABLE_CODE, CoreFile
from sample_cores import ALL, QUICK

pytest_plugins = ["harness.sanitized", "sample_cores"]
pytestmark = sanitized.MARKS

# JITSCOPE_DAMAGES=2000 is the full version.
DAMAGES = int(os.environ.get("JITSCOPE_DAMAGES", "0"))
SAMPLES = ALL if DAMAGES else QUICK
WAYS = -(-DAMAGES // len(SAMPLES)) or 40
WAYS_FOR_EACH_IN_GDB = 30
LEAST_WAYS_IN_GDB = 4
PLAIN = tools.JITSCOPE
# Many times what a whole core needs. ASan reserves too much for such a limit, and has its own.
NO_HANG = ["prlimit", "--cpu=60", "--core=0"]
BOUNDED = [*NO_HANG, f"--as={1 << 30}"]

EVERYTHING = ["stack", "--locals", "--native", "--virtual"]
COMMANDS = [
    [*EVERYTHING, "--json"],
    ["code"],
    EVERYTHING,
    ["perfmap", "--inlined", "-o", "-"],
    [*EVERYTHING, "--json"],
    ["dwarf", "-o", "symbols"],
    ["code", "--json", "java.lang.String.hashCode"],
]


def on(core, command):
    return command[0], core.path, *command[1:]


def limit_gdb():
    for kind, limit in (("CPU", 120), ("AS", 4 << 30), ("CORE", 0)):
        resource.setrlimit(getattr(resource, f"RLIMIT_{kind}"), (limit, limit))


def reads_of(core, command):
    """(site, address, size) of each. A site stands for a place in the decoder."""
    program = tools.BUILD / "tests" / "fuzz" / "list_reads"
    log = tools.run(program, *on(core, command), check=False, timeout=600).stderr
    return [tuple(map(int, each)) for each in re.findall(r"^@ (\d+) (\d+) (\d+)$", log, re.M)]


class Aim:
    """The bytes that a command reads, by kind of memory and by the site that reads them."""

    def __init__(self, core, command):
        self.core = core
        self.kinds = collections.defaultdict(lambda: collections.defaultdict(list))
        at_start = {address for _, address, _ in reads_of(core, ["code", "0x1"])}
        stacks = set(map(core.segment_at, core.stack_pointers()))
        segment_of_page = functools.cache(core.segment_at)
        for site, address, size in reads_of(core, command):
            segment = segment_of_page(address - address % PAGE)
            if not segment:
                continue
            if address in at_start:
                kind = "tables"
            elif segment.flags == WRITABLE_CODE:
                kind = "code"
            else:
                kind = "stack" if segment in stacks else "metadata"
            self.kinds[kind][site].append((segment.offset + address - segment.address, size))

    def edit(self, chance, kind):
        """A random byte or word, a flipped bit, or what another record has in the same field."""
        reads = chance.choice([*self.kinds[kind].values()])
        offset, size = chance.choice(reads)
        inner = offset + chance.randrange(size)
        return chance.choice(
            [
                (inner, chance.randbytes(1)),
                (inner, bytes([self.core.bytes_at(inner, 1)[0] ^ 1 << chance.randrange(8)])),
                (offset, chance.randbytes(min(size, 8))),
                (offset, self.core.bytes_at(chance.choice(reads)[0], min(size, 8))),
            ]
        )

    def edits(self, chance):
        """Few ways touch the VM's own tables, since most of those end at the start."""
        kinds = chance.choices(
            sorted(self.kinds.keys() - {"tables"}), k=chance.choice([3, 8, 20, 60])
        )
        return [self.edit(chance, each) for each in kinds + ["tables"] * (chance.random() < 0.2)]


def outcome(command, core, directory, is_sanitized=False):
    program = [*NO_HANG, tools.JITSCOPE] if is_sanitized else [*BOUNDED, PLAIN]
    result = tools.run(*program, *on(core, command), check=False, timeout=900)
    assert result.returncode in (0, 1, 2), (command, result.stderr)
    assert result.stderr or result.returncode == 0
    assert all(line.startswith("jitscope: ") for line in result.stderr.split("\n")[:-1])
    assert not re.search("[\0-\x09\x0b-\x1f\x7f-\x9f]", result.stdout + result.stderr)
    if "--json" in command and result.returncode < 2:
        json.loads(result.stdout)
    symbols = directory / "symbols"
    written = symbols.exists() and hash(symbols.read_bytes())
    symbols.unlink(missing_ok=True)
    return result.returncode, result.stdout, written


@pytest.mark.parametrize("name", SAMPLES)
def test_random_damage(sample_core, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    core, chance = CoreFile(sample_core(name)), random.Random(f"{SEED} {name}")
    aims, counts = {}, collections.Counter()
    for way in range(WAYS):
        command = COMMANDS[way % len(COMMANDS)]
        if (key := tuple(command)) not in aims:
            aims[key] = Aim(core, command), outcome(command, core, tmp_path)
        aim, whole = aims[key]
        with core.changed(aim.edits(chance)):
            damaged = outcome(command, core, tmp_path, is_sanitized=way % 5 == 0)
        counts["unchanged" if damaged == whole else f"status {damaged[0]}"] += 1
    print(name, dict(counts))
    assert set(aims[tuple(EVERYTHING)][0].kinds) == {"stack", "code", "metadata", "tables"}
    # Damage tests nothing if it is never read, or if it ends every run at the start.
    assert counts["status 0"] + counts["status 1"] > WAYS / 5


def java_frames_after_each_damage(core, gdb, chance):
    aim = Aim(core, EVERYTHING)
    script = ["thread apply all -c bt -full 200", "thread apply all -s frame apply 6 -s jit frame"]
    # This is how GDB itself reports a Java argument whose slot is not in the core.
    options = {"tolerated": "Python Exception <class 'gdb.MemoryError'>"}
    options |= {"timeout": 900, "preexec_fn": limit_gdb}
    for _ in range(max(WAYS // WAYS_FOR_EACH_IN_GDB // len(tools.GDBS), LEAST_WAYS_IN_GDB)):
        with core.changed(aim.edits(chance)):
            transcript = debugger.session(gdb, [core.program(), core.path], script, **options)
        assert len(transcript) == len(script)
        yield len(re.findall(r"\.java:\d+$", transcript[0], re.M))


def test_random_damage_in_gdb(sample_core, gdb):
    counts = []
    for name in SAMPLES:
        core, chance = CoreFile(sample_core(name)), random.Random(f"{SEED} {name} {gdb}")
        counts += java_frames_after_each_damage(core, gdb, chance)
    print(counts, "Java frames")
    # About one damage in four hides every Java frame. The rest must test the plugin's Java side.
    assert sum(each > 0 for each in counts) >= len(counts) / 8


def survives(cut, whole):
    """Whether CUT, a part of a dump, says nothing that WHOLE does not."""
    if isinstance(cut, dict) and isinstance(whole, dict):
        remarks = {"complete", "reason", "unavailable", "locals_unavailable", "truncated"}
        return all(survives(cut[key], whole.get(key)) for key in cut.keys() - remarks)
    if isinstance(cut, list) and isinstance(whole, list):
        rest = iter(whole)
        return all(any(survives(each, other) for other in rest) for each in cut)
    # Without the kernel's list of files, a library has the path that the loader found it by.
    if isinstance(cut, str) and isinstance(whole, str) and cut.startswith("/"):
        return os.path.realpath(cut) == whole
    return cut is None or cut == whole or (isinstance(cut, dict) and "unavailable" in cut)


def places_to_cut(core, chance):
    """In each part of the file, and just before bytes that are read."""
    (notes,) = (each for each in core.segments if each.type == NOTE)
    table_end, size = HEADER_SIZE + len(core.segments) * SEGMENT.size, core.path.stat().st_size
    places = {size - 1, notes.offset + notes.size - 1, table_end, HEADER_SIZE, 20, 3}
    aim = Aim(core, EVERYTHING)
    for _ in range(max(WAYS // 20, 4)):
        places |= {chance.randrange(table_end), notes.offset + chance.randrange(notes.size)}
        places |= {chance.randrange(size), *(offset for offset, _ in aim.edits(chance)[:3])}
    return sorted(places, reverse=True), table_end


@pytest.mark.parametrize("maker", ["kernel_core", "gcore"])
def test_core_that_is_cut_short(
    launch, system_jdk, kernel_cores, seeded, tmp_path, monkeypatch, maker
):
    monkeypatch.chdir(tmp_path)
    jvm = launch(system_jdk, "-Xbatch", "-XX:+UseSerialGC", "Crowd", 3, 20)
    core = CoreFile(getattr(jvm, maker)())
    size, whole = core.path.stat().st_size, tools.dump(core.path, *EVERYTHING[1:])["threads"]
    places, table_end = places_to_cut(core, seeded)
    os.truncate(core.path, size - 1)
    said = tools.run(PLAIN, "gdb", core.path, "--version").stderr
    assert f"expected {size} bytes, found {size - 1}" in said
    frame_counts = set()
    for index, place in enumerate(places):
        os.truncate(core.path, place)
        for command in ([*EVERYTHING, "--json"], COMMANDS[1 + index % 3 * 2]):
            result = tools.run(*BOUNDED, PLAIN, *on(core, command), check=False)
            assert result.returncode in (1, 2), (place, command)
            # The size is known only from the table of segments.
            expected = size if place >= table_end else r"at least \d+"
            assert re.search(f"expected {expected} bytes, found {place}\\b", result.stderr)
            if "--json" in command and result.returncode == 1:
                threads = json.loads(result.stdout)["threads"]
                for thread in threads:
                    assert any(survives(thread, each) for each in whole), (place, thread)
                frame_counts.add(sum(len(each["frames"]) for each in threads))
    assert max(frame_counts) == sum(len(each["frames"]) for each in whole)

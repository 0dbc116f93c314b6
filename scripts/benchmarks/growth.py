"""What ten times the threads, depth or compiled methods costs."""

from collections.abc import Callable

from harness.jvm import Jvm, commands

from .rig import ROOMY, Rig
from .timing import Command, medians, milliseconds

LIMIT = 12

Cases = Callable[[Rig, Jvm], dict[str, Command]]


def _of_stacks(rig: Rig, jvm: Jvm) -> dict[str, Command]:
    profile = rig.directory / "profile.folded"
    return {
        "`stack`": rig.jitscope("stack", jvm.pid),
        "`stack` with all options": rig.jitscope(
            "stack", jvm.pid, "--locals", "--native", "--json"
        ),
        "`record --wall -d 0.2`": rig.jitscope(
            "record", jvm.pid, "--wall", "-d", 0.2, "-o", profile
        ),
        "GDB attach and `bt`": rig.gdb(jvm, "crowd-0", "bt"),
        "GDB attach and `thread apply all bt`": rig.gdb(jvm, "crowd-0", "thread apply all bt"),
    }


def _of_code(rig: Rig, jvm: Jvm) -> dict[str, Command]:
    output, folder = rig.directory / "output", rig.directory / "dump"
    jitdump = rig.jitscope("jitdump", jvm.pid, "--dump-only", "-d", 0.1, "-o", folder)
    return {
        "`code`": rig.jitscope("code", jvm.pid),
        "`dwarf`": rig.jitscope("dwarf", jvm.pid, "-o", output),
        "`perfmap --inlined`": rig.jitscope("perfmap", jvm.pid, "--inlined", "-o", output),
        "`jitdump -d 0.1`": Command("sh", "-c", 'rm -rf "$0" && exec "$@"', folder, *jitdump.words),
        "GDB attach and `jit code`": rig.gdb(jvm, "Finalizer", "jit code Many.main"),
    }


def _compare(rig: Rig, change: str, cases: Cases, small: Jvm, large: Jvm) -> None:
    for (work, one), ten in zip(cases(rig, small).items(), cases(rig, large).values()):
        took = medians({"one": one, "ten": ten}, seconds_for_each=1.5)
        time, memory = took["ten"] / took["one"], ten.peak_megabytes() / one.peak_megabytes()
        cells = [milliseconds(took["ten"]), f"a tenth, {milliseconds(took['one'])}"]
        cells += [f"{time:.1f}x the time, {memory:.1f}x the memory", f"at most {LIMIT}x"]
        rig.table.row(f"{work}, {change}", *cells, is_met=max(time, memory) <= LIMIT)


def run(rig: Rig) -> None:
    distinct = [*ROOMY, "-DoneClass=false"]
    with rig.crowd(100, *distinct) as small:
        with rig.crowd(1000, *distinct) as large:
            _compare(rig, "1000 threads", _of_stacks, small, large)
        with rig.crowd(100, *distinct, depth=1000) as large:
            _compare(rig, "1000 deep", _of_stacks, small, large)
    compiled = [
        *ROOMY,
        "-Xcomp",
        "-XX:TieredStopAtLevel=1",
        "-XX:-Inline",
        *commands("compileonly,Many*::*", "exclude,Many$Part::<init>"),
    ]
    with rig.java(*compiled, "Many", 5000) as small, rig.java(*compiled, "Many", 50000) as large:
        _compare(rig, "50,000 methods", _of_code, small, large)

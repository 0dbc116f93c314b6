"""GDB with the plugin, beside GDB without it."""

import re
import statistics

from harness.jvm import Jvm, commands

from .rig import Rig
from .timing import medians

REPEATS = 100


def backtraces(rig: Rig) -> None:
    with rig.crowd(200) as jvm:
        took = medians(
            {
                "plain": rig.gdb(jvm, "crowd-0", "bt", has_plugin=False),
                "ours": rig.gdb(jvm, "crowd-0", "bt"),
                "all": rig.gdb(jvm, "crowd-0", "thread apply all bt"),
                "jhsdb": rig.jhsdb("--pid", jvm.pid),
            },
            seconds_for_each=10,
        )
    rig.table.slower("GDB attach and `bt`", took["ours"], "no plugin", took["plain"], 1.25)
    work = "GDB attach and `thread apply all bt`"
    rig.table.faster(work, took["all"], "`jhsdb jstack`", took["jhsdb"])


def _each_takes(rig: Rig, jvm: Jvm, setup: list[str], line: str, has_plugin: bool = True) -> float:
    """The mean time of LINE, taken inside GDB."""
    timer = f"timeit.timeit(lambda: gdb.execute({line!r}, to_string=True), number={REPEATS})"
    script = [*setup, f"python import timeit; print('TOOK', {timer})"]
    output = rig.gdb(jvm, "ticker", *script, has_plugin=has_plugin).output()
    return float(re.findall(r"^TOOK (.*)", output, re.M)[0]) / REPEATS


def stops(rig: Rig) -> None:
    with rig.crowd(200, *commands("dontinline,Ticking::work"), program="Ticking") as jvm:
        ((*_, start, _),) = [
            each for each in jvm.compiled_code() if each[:2] == (4, "Ticking.work")
        ]
        quiet = "handle SIGSEGV nostop noprint pass"
        in_java = [quiet, f"hbreak *{start}", "continue"]
        in_c = [quiet, "break Unsafe_Park", "continue"]
        cases = {
            "Each `stepi` in compiled code": ([*in_java, "delete"], "stepi"),
            "Each hit of a breakpoint in compiled code": (in_java, "continue"),
            "Each hit of a breakpoint in C": (in_c, "continue"),
        }
        for work, case in cases.items():
            runs = [
                [_each_takes(rig, jvm, *case, each) for each in (True, False)] for _ in range(7)
            ]
            ours, plain = (statistics.median(each) for each in zip(*runs))
            rig.table.added(f"{work}, 200 x 100", ours, "no plugin", plain, 5)
        for line in ("jit frame", "jit code", "jit disassemble", "jit threads", "info locals"):
            rig.table.alone(f"`{line}`", _each_takes(rig, jvm, in_java, line))

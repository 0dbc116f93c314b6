"""The commands that go through all the code of a large, real program."""

from pathlib import Path

from .rig import Rig
from .timing import medians


def run(rig: Rig) -> None:
    output = rig.directory / "output"
    with rig.compiler_loop() as jvm:
        count = len(jvm.compiled_code())
        took = medians(
            {
                "map": rig.jitscope("perfmap", jvm.pid, "-o", output),
                "their map": lambda: jvm.ask("Compiler.perfmap"),
                "inlined": rig.jitscope("perfmap", jvm.pid, "--inlined", "-o", output),
                "list": rig.jitscope("code", jvm.pid),
                "their list": lambda: jvm.ask("Compiler.codelist"),
                "dwarf": rig.jitscope("dwarf", jvm.pid, "-o", output),
            }
        )
        Path(f"/tmp/perf-{jvm.pid}.map").unlink()
    table = rig.table
    table.faster(
        f"`perfmap`, {count} methods", took["map"], "`Compiler.perfmap`", took["their map"]
    )
    table.at_most(
        "`perfmap --inlined`, for 7000", took["inlined"] * 1000 * 7000 / count, " ms", 150
    )
    table.faster("`code`", took["list"], "`Compiler.codelist`", took["their list"])
    table.alone("`dwarf`", took["dwarf"])

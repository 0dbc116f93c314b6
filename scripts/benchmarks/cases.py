"""The benchmarks. They run on Debian's JDK 17, where all the peers work."""

import os
import tempfile
from pathlib import Path

from harness import debugger, tools
from harness.jvm import Jvm, commands

from .timing import Job, Table, command, medians

ROOMY = ["-Xmx1g", "-XX:ReservedCodeCacheSize=240m", "-XX:CompressedClassSpaceSize=256m"]


class Bench:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.jdk = tools.find_jdk(17)
        sources = [tools.PROGRAMS / name for name in ("Crowd.java", "CompilerLoop.java")]
        self.classes = tools.compile_java(sources, directory / "classes")
        # The program itself: the build tree's `jitscope` is a shell script around it.
        os.environ["LD_LIBRARY_PATH"] = str(tools.BUILD / ".libs")
        tools.run("make", "-C", tools.BUILD, "check")
        self.table = Table()

    def jitscope(self, *arguments: object) -> Job:
        return command(tools.BUILD / ".libs" / "jitscope", *arguments)

    def crowd(self, threads: int) -> Jvm:
        options = ["-Xbatch", "-DoneClass=true", *commands("exclude,Crowd$ColdHop::next")]
        return Jvm(self.jdk, self.classes, [*options, "Crowd", threads, 100], self.directory)

    def jhsdb(self, *target: object) -> Job:
        return command(self.jdk.tool("jhsdb"), "jstack", *target)

    def stack_of_small_crowd(self) -> None:
        with self.crowd(200) as jvm:
            time = medians(
                {
                    "ours": self.jitscope("stack", jvm.pid),
                    "jhsdb": self.jhsdb("--pid", jvm.pid),
                    "jstack": command(self.jdk.tool("jstack"), jvm.pid),
                    "socket": lambda: jvm.ask("Thread.print"),
                }
            )
            work = "`stack`, 200 x 100"
            self.table.faster(work, time["ours"], "`jhsdb jstack`", time["jhsdb"], 50)
            self.table.faster(work, time["ours"], "`jstack`", time["jstack"])
            self.table.faster(work, time["ours"], "`Thread.print` by socket", time["socket"])
            core = jvm.final_core()
            peer = self.jhsdb("--exe", self.jdk.tool("java"), "--core", core)
            time = medians({"ours": self.jitscope("stack", core), "jhsdb": peer})
            self.table.faster(f"{work}, core", time["ours"], "`jhsdb jstack`", time["jhsdb"], 200)

    def stack_of_large_crowd(self) -> None:
        with self.crowd(2000) as jvm:
            time = medians(
                {
                    "ours": self.jitscope("stack", jvm.pid),
                    "json": self.jitscope("stack", jvm.pid, "--json"),
                    "all": self.jitscope("stack", jvm.pid, "--locals", "--native"),
                    "api": command(tools.BUILD / "tests/drivers/.libs/walk_all", jvm.pid),
                    "socket": lambda: jvm.ask("Thread.print"),
                }
            )
            peer = "`Thread.print` by socket"
            self.table.faster("`stack`, 2000 x 100", time["ours"], peer, time["socket"], 3)
            self.table.faster("`stack --json`, 2000 x 100", time["json"], peer, time["socket"])
            self.table.faster("C API, 2000 x 100", time["api"], peer, time["socket"])
            self.table.slower("`stack --locals --native`", time["all"], "`stack`", time["ours"], 3)

    def stack(self) -> None:
        self.stack_of_small_crowd()
        self.stack_of_large_crowd()

    def gdb(self) -> None:
        with self.crowd(200) as jvm:
            thread = tools.stacks(jvm.pid)["crowd-0"]["tid"]
            plain = [tools.GDBS[13], *debugger.QUIET, "-p", jvm.pid]
            ours = [*plain, "-ix", tools.PLUGIN]
            select = f"next(t for t in gdb.selected_inferior().threads() if t.ptid[1] == {thread})"
            one = ["-ex", f"python {select}.switch()", "-ex", "bt"]
            time = medians(
                {
                    "plain": command(*plain, *one),
                    "ours": command(*ours, *one),
                    "all": command(*ours, "-ex", "thread apply all bt"),
                    "jhsdb": self.jhsdb("--pid", jvm.pid),
                }
            )
            self.table.slower("GDB attach and `bt`", time["ours"], "no plugin", time["plain"], 1.5)
            work = "GDB attach and `thread apply all bt`"
            self.table.faster(work, time["all"], "`jhsdb jstack`", time["jhsdb"])

    def perfmap(self) -> None:
        arguments = [*ROOMY, "-Dwarmup=15", "CompilerLoop"]
        with Jvm(self.jdk, self.classes, arguments, self.directory) as jvm:
            ours = self.jitscope("perfmap", jvm.pid, "-o", self.directory / "map")
            time = medians({"ours": ours, "socket": lambda: jvm.ask("Compiler.perfmap")})
            Path(f"/tmp/perf-{jvm.pid}.map").unlink()
            work = f"`perfmap`, {len((self.directory / 'map').read_text().splitlines())} methods"
            self.table.faster(work, time["ours"], "`Compiler.perfmap` by socket", time["socket"])


def main(groups: list[str]) -> int:
    with tempfile.TemporaryDirectory() as directory:
        bench = Bench(Path(directory))
        for group in groups or ["stack", "gdb", "perfmap"]:
            getattr(bench, group)()
    return int(bench.table.missed > 0)

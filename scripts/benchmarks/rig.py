"""The JVMs and commands that are timed. All run on the system's JDK, which is 17 or later."""

import os
from pathlib import Path

from harness import debugger, tools
from harness.jvm import Jvm, commands

from .timing import Command, Table

PROGRAMS = ("Crowd", "Ticking", "CompilerLoop", "Many", "Shares")
ROOMY = ["-Xmx1g", "-XX:ReservedCodeCacheSize=240m", "-XX:CompressedClassSpaceSize=256m"]


class Rig:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.jdk = tools.system_jdk()
        sources = [tools.PROGRAMS / f"{name}.java" for name in PROGRAMS]
        self.classes = tools.compile_java(sources, directory / "classes")
        # The programs themselves: the build tree has shell scripts around them.
        os.environ["LD_LIBRARY_PATH"] = str(tools.BUILD / ".libs")
        # An installed plugin is compiled once, and not at each start of GDB.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        tools.run("make", "-C", tools.BUILD, "check")
        self.table = Table()

    def jitscope(self, *arguments: object) -> Command:
        return Command(tools.BUILD / ".libs" / "jitscope", *arguments)

    def driver(self, name: str, *arguments: object) -> Command:
        return Command(tools.BUILD / "tests" / "drivers" / ".libs" / name, *arguments)

    def jhsdb(self, *target: object) -> Command:
        return Command(self.jdk.tool("jhsdb"), "jstack", *target)

    def gdb(self, jvm: Jvm, thread: str, *script: str, has_plugin: bool = True) -> Command:
        """Attaches, selects the thread of that name, and runs SCRIPT."""
        threads = "gdb.selected_inferior().threads()"
        select = f"python next(each for each in {threads} if each.name == {thread!r}).switch()"
        lines = [word for line in (select, *script) for word in ("-ex", line)]
        plugin = ["-ix", tools.PLUGIN] if has_plugin else []
        return Command(tools.GDBS["system"], *debugger.QUIET, *plugin, "-p", jvm.pid, *lines)

    def java(self, *arguments: object) -> Jvm:
        return Jvm(self.jdk, self.classes, arguments, self.directory)

    def crowd(self, threads: int, *options: str, depth: int = 100, program: str = "Crowd") -> Jvm:
        cold = ["-Xbatch", "-DoneClass=true", *commands("exclude,Crowd$ColdHop::next")]
        return self.java(*cold, *options, program, threads, depth)

    def compiler_loop(self, *options: str) -> Jvm:
        """The JIT has mostly finished, so that a core is free."""
        return self.java(*ROOMY, "-Dwarmup=60", *options, "CompilerLoop")

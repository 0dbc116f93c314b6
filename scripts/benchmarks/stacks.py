"""`jitscope stack`, and the same through the C API."""

import statistics
import time

from harness.jvm import Jvm

from .rig import Rig
from .timing import ROUNDS, Command, Job, medians

SOCKET = "`Thread.print`"


def _small(rig: Rig, jvm: Jvm, work: str) -> None:
    took = medians(
        {
            "ours": rig.jitscope("stack", jvm.pid),
            "jstack": Command(rig.jdk.tool("jstack"), jvm.pid),
            "socket": lambda: jvm.ask("Thread.print"),
        }
    )
    rig.table.faster(work, took["ours"], "`jstack`", took["jstack"])
    rig.table.faster(work, took["ours"], SOCKET, took["socket"])


def _large(rig: Rig, jvm: Jvm) -> None:
    plain = rig.jitscope("stack", jvm.pid)
    took = medians(
        {
            "ours": plain,
            "json": rig.jitscope("stack", jvm.pid, "--json"),
            "all": rig.jitscope("stack", jvm.pid, "--locals", "--native"),
            "api": rig.driver("walk_all", jvm.pid),
            "socket": lambda: jvm.ask("Thread.print"),
        }
    )
    rig.table.faster("`stack`, 2000 x 100", took["ours"], SOCKET, took["socket"], 3)
    rig.table.at_most("Its memory", plain.peak_megabytes(), " MB", 100)
    rig.table.faster("`stack --json`, 2000 x 100", took["json"], SOCKET, took["socket"])
    rig.table.faster("Pause and walk by the C API", took["api"], SOCKET, took["socket"])
    rig.table.slower("`stack --locals --native`", took["all"], "`stack`", took["ours"], 3)


def live(rig: Rig) -> None:
    with rig.crowd(200) as jvm:
        _small(rig, jvm, "`stack`, 200 x 100")
    with rig.crowd(2000) as jvm:
        _large(rig, jvm)
    with rig.crowd(500, "-DoneClass=false", "-XX:CompressedClassSpaceSize=256m", depth=400) as jvm:
        _small(rig, jvm, "`stack`, 500 x 400, no two alike")


def _longest_gap(jvm: Jvm, job: Job) -> float:
    jvm.take_output()
    job()
    time.sleep(0.05)
    return max((int(line.split()[1]) for line in jvm.take_output().splitlines()), default=0) / 1e9


def pause(rig: Rig) -> None:
    with rig.crowd(2000, program="Ticking") as jvm:
        jobs: list[Job] = [rig.jitscope("stack", jvm.pid), lambda: jvm.ask("Thread.print")]
        gaps = [[_longest_gap(jvm, job) for job in jobs] for _ in range(ROUNDS)]
    ours, theirs = (statistics.median(each) for each in zip(*gaps))
    rig.table.slower("The JVM's pause in `stack`, 2000 x 100", ours, SOCKET, theirs, 0.2)


def cores(rig: Rig) -> None:
    with rig.crowd(200) as jvm:
        core = jvm.final_core().rename(rig.directory / "small")
    with rig.crowd(200, "-Xms8g", "-Xmx8g", "-XX:+AlwaysPreTouch") as jvm:
        small, large = rig.jitscope("stack", core), rig.jitscope("stack", jvm.final_core())
        peer = rig.jhsdb("--exe", rig.jdk.tool("java"), "--core", core)
        took = medians({"small": small, "large": large, "jhsdb": peer})
        work = "`stack` on a core, 200 x 100"
        rig.table.faster(work, took["small"], "`jhsdb jstack`", took["jhsdb"], 200)
        rig.table.slower("With a heap of 8 GB", took["large"], "64 MB", took["small"], 1.2)
        rig.table.at_most("Its memory", large.peak_megabytes() / small.peak_megabytes(), "x", 1.2)
    core.unlink()

"""How many variables `stack --locals` shows in real programs, at random moments."""

from collections import Counter

from harness import shown_locals, tomcat
from harness.jvm import wait_until

from .rig import Rig

DUMPS = 300
WARM_REQUESTS = 100_000


def _report(rig: Rig, program: str, counts: Counter[str], goal: int) -> None:
    shown = 100 * counts["shown"] / counts["in scope"]
    rig.table.at_least(f"Variables shown in compiled frames of {program}", shown, "%", goal)
    kept = 100 * (counts["shown"] - counts["recovered"]) / counts["in scope"]
    rig.table.row("Those that the JVM kept", f"{kept:.1f}%", "", "", "")
    busy = 100 * counts["busy with locals"] / counts["busy"]
    rig.table.at_least("Running threads whose top frame has variables", busy, "%", 90)


def run(rig: Rig) -> None:
    with rig.compiler_loop() as jvm:
        _report(rig, "javac", shown_locals.count(jvm.pid, DUMPS), 80)
    classes = tomcat.build(rig.jdk, rig.directory / "server")
    with tomcat.start(rig.jdk, classes, rig.directory) as jvm, tomcat.under_load(jvm) as answers:
        wait_until(lambda: len(answers) > WARM_REQUESTS, timeout=300)
        _report(rig, "Tomcat and H2", shown_locals.count(jvm.pid, DUMPS), 75)

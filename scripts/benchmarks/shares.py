"""How near a profile's shares come to a program's own measure of its time."""

from harness import shares, tools
from harness.jvm import Jvm

from .rig import Rig

WORK = {
    "compute": "Computing",
    "kernel": "System calls, beside JNI code",
    "pool": "A pool of 250 threads that run for 6 ms each",
    "tasks": "A new thread for each task of 5 ms",
    "virtual": "Virtual threads",
    "phases": "`--wall`, on more threads than processors",
}


def run(rig: Rig) -> None:
    """It needs root, and JDK 25 for the virtual threads."""
    for kind, work in WORK.items():
        jdk = tools.find_jdk(25) if kind == "virtual" else rig.jdk
        for user, launcher in ("as root", []), ("not as root", shares.UNPRIVILEGED):
            with Jvm(jdk, rig.classes, ["Shares", kind], rig.directory, launcher) as jvm:
                result = shares.measure(jvm, kind, launcher)
            error = result.measured - result.true
            cells = [f"{result.measured:.1f}%", f"the program, {result.true:.1f}%", f"{error:+.1f}"]
            rig.table.row(f"{work}, {user}", *cells, "within 3", is_met=abs(error) <= 3)

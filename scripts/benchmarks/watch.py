"""What `watch` costs the JVM, by the JVM's own clock."""

import contextlib
import statistics
import subprocess
from collections.abc import Iterator

from harness import tools
from harness.jvm import Jvm

from .rig import Rig

HITS = 200
CALLS = 100_000_000


@contextlib.contextmanager
def watching(rig: Rig, jvm: Jvm, *options: str) -> Iterator[None]:
    place = f"Needle.java:{tools.line_of('Needle.java', 'cold')}"
    words = rig.jitscope("watch", jvm.pid, place, *options).words
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as child:
        assert child.stderr and b"watching" in child.stderr.readline()
        try:
            yield
        finally:
            child.terminate()
        messages = child.stderr.read()
    assert child.returncode == 0, messages


def seconds(jvm: Jvm, calls: int, hits: int) -> float:
    jvm.tell(f"{calls} {hits}")
    return int(jvm.expect(r"TOOK (\d+) .*\n")[1]) / 1e9


def run(rig: Rig) -> None:
    tools.compile_java([tools.PROGRAMS / "Needle.java"], rig.classes)
    for tier, flag in {"interpreted": "-Xint", "compiled": "-Xbatch"}.items():
        with rig.java(flag, "Needle", 3) as jvm, watching(rig, jvm):
            stop = statistics.median(seconds(jvm, 1, 1) for _ in range(HITS))
        rig.table.at_most(f"`watch`, one hit in {tier} code", stop * 1e6, " us", 300)

    for kind, hits in {"that has never run": 0, "with a call": 3}.items():
        watched, alone = [], []
        with rig.java("-Xbatch", "Needle", hits) as jvm:
            for _ in range(5):
                alone.append(seconds(jvm, CALLS, 0))
                with watching(rig, jvm):
                    seconds(jvm, CALLS // 10, 0)  # the first calls go to the interpreter
                    watched.append(seconds(jvm, CALLS, 0))
        work = f"`watch`, a hot method with a cold line {kind}"
        rig.table.slower(
            work, statistics.median(watched), "unwatched", statistics.median(alone), 1.1
        )

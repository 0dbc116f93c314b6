"""What `jitscope record` costs, at 1 kHz on a large, real program."""

import contextlib
import math
import re
import signal
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.jvm import Jvm
from harness.profiles import cpu_seconds, read_folded

from .rig import Rig

PAIRS = 20
STUDENTS_T = 2.093  # for 95% and that many pairs
WINDOW = 1.5
START = 2.5  # seconds in which a recorder reads symbols and first meets the code


@contextlib.contextmanager
def _running(words: Sequence[str]) -> Iterator[int]:
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        try:
            yield child.pid
        finally:
            child.send_signal(signal.SIGINT)


def _record(rig: Rig, jvm: Jvm) -> Sequence[str]:
    return rig.jitscope("record", jvm.pid, "-F", 1000, "--threads", "-o", _output(rig)).words


def _output(rig: Rig) -> Path:
    return rig.directory / "profile.folded"


def _megabytes(pid: int) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def _speed(jvm: Jvm, after: float = 0.2) -> float:
    time.sleep(after)
    jvm.take_output()
    time.sleep(WINDOW)
    return statistics.harmonic_mean(
        float(line.split()[0]) for line in jvm.take_output().splitlines()
    )


def _with_interval(losses: list[float]) -> str:
    margin = STUDENTS_T * statistics.stdev(losses) / math.sqrt(PAIRS)
    return f"{statistics.mean(losses):.1f}% ± {margin:.1f}"


def _slowdown(rig: Rig, jvm: Jvm) -> None:
    """Each recorded window is set against the mean of the two around it."""
    perf = f"perf record -g -F 1000 -e cpu-clock -N --no-bpf-event -o /dev/null -p {jvm.pid}"
    ours: list[float] = []
    theirs: list[float] = []
    free = _speed(jvm)
    for words, losses in [(_record(rig, jvm), ours), (perf.split(), theirs)] * PAIRS:
        with _running(words):
            recorded = _speed(jvm, after=START)
        before, free = free, _speed(jvm)
        losses.append(100 * (1 - 2 * recorded / (before + free)))
    cells = [_with_interval(ours), f"`perf record -g`, {_with_interval(theirs)}", "", "at most 3%"]
    mean = statistics.mean(ours)
    rig.table.row("`record`: the main thread slows by", *cells, is_met=mean <= 3)


def overhead(rig: Rig) -> None:
    seconds = 30
    with rig.compiler_loop("-Dreport=250") as jvm:
        _slowdown(rig, jvm)
        with _running(_record(rig, jvm)) as pid:
            time.sleep(seconds)
            rig.table.at_most(
                "`record`: its share of a core", 100 * cpu_seconds(pid) / seconds, "%", 5
            )
    stacks = {
        stack: count
        for stack, count in read_folded(_output(rig)).items()
        if stack[0].startswith("[main ")
    }
    total = sum(stacks.values())
    share = 100 * sum(count for stack, count in stacks.items() if "JavaMain" in stack) / total
    work = f"`record`: of {total} stacks, those that reach the root"
    rig.table.row(work, f"{share:.2f}%", "", "", "99.9%", is_met=share >= 99.9)


def soak(rig: Rig) -> None:
    sizes = []
    with rig.compiler_loop() as jvm, _running(_record(rig, jvm)) as pid:
        for _ in range(600):
            time.sleep(1)
            sizes.append(_megabytes(pid))
    early, late = max(sizes[:300]), max(sizes[300:])
    cells = [
        f"{late:.0f} MB",
        f"minutes 1 to 5, {early:.0f} MB",
        f"{late / early:.2f}x",
        "at most 1.1x",
    ]
    rig.table.row("`record`: its memory in minutes 6 to 10", *cells, is_met=late <= 1.1 * early)

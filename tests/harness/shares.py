"""Sets a profile of Shares.java beside the program's own measure of its time."""

import collections
import dataclasses
import time
from pathlib import Path

from .profiles import read_folded, running, samples_in

# With no capability, root is held to perf_event_paranoid and `ulimit -l` like any other user.
UNPRIVILEGED = ["setpriv", "--bounding-set=-all"]
OPTIONS = {
    "compute": ["-F", 1999],
    "kernel": ["-F", 1999],
    "pool": [],
    "tasks": [],
    "virtual": ["-F", 1999],
    "phases": ["--wall", "-F", 99],
}


@dataclasses.dataclass
class Shares:
    """Those of `first`, in percent of the two methods together."""

    true: float
    measured: float
    stacks: collections.Counter
    seconds: float  # that the program gives for both


def has_started(child):
    return any(
        (each / "comm").read_text() == "jitscope-sample\n"
        for each in Path(f"/proc/{child.pid}/task").iterdir()
    )


def measure(jvm, kind, launcher=(), options=None):
    path = jvm.directory / "shares.folded"
    options = OPTIONS[kind] if options is None else options
    is_ready = (lambda _: not time.sleep(0.5)) if "--wall" in options else has_started
    with running("record", jvm.pid, *options, "-o", path, is_ready=is_ready, launcher=launcher):
        jvm.tell("")
        first, second = map(int, jvm.expect(r"TIMES (\d+) (\d+)\.").groups())
    stacks = read_folded(path)
    counts = [samples_in(stacks, name) for name in ("Shares.first", "Shares.second")]
    return Shares(
        100 * first / (first + second),
        100 * counts[0] / sum(counts),
        stacks,
        (first + second) / 1e9,
    )

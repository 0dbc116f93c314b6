"""Interleaved timing, and the table of results."""

import statistics
import subprocess
import time
from collections.abc import Callable

Job = Callable[[], object]

ROUNDS = 15
SECONDS_FOR_EACH = 4


def command(*arguments: object) -> Job:
    words = [str(each) for each in arguments]
    quiet = subprocess.DEVNULL
    return lambda: subprocess.run(words, stdin=quiet, stdout=quiet, stderr=quiet, check=True)


def medians(jobs: dict[str, Job]) -> dict[str, float]:
    """The jobs take turns, so that a busy moment costs them all. A slow one runs fewer times."""
    samples: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(ROUNDS):
        for name, job in jobs.items():
            if sum(samples[name]) < SECONDS_FOR_EACH:
                start = time.perf_counter()
                job()
                samples[name].append(time.perf_counter() - start)
    return {name: statistics.median(each) for name, each in samples.items()}


class Table:
    def __init__(self) -> None:
        self.missed = 0
        print("| Work | jitscope | Peer | Its time | Ratio | Target |\n|---|---|---|---|---|---|")

    def _row(
        self, work: str, ours: float, peer: str, theirs: float, verdict: tuple[str, str, bool]
    ) -> None:
        ratio, target, is_met = verdict
        self.missed += not is_met
        cells = [work, f"{ours * 1000:.1f} ms", peer, f"{theirs * 1000:.1f} ms", ratio]
        print("|", " | ".join([*cells, target + ("" if is_met else " MISSED")]), "|", flush=True)

    def faster(self, work: str, ours: float, peer: str, theirs: float, at_least: float = 2) -> None:
        ratio = theirs / ours
        self._row(
            work, ours, peer, theirs, (f"{ratio:.1f}x faster", f"{at_least}x", ratio >= at_least)
        )

    def slower(self, work: str, ours: float, base: str, theirs: float, at_most: float) -> None:
        ratio = ours / theirs
        self._row(
            work, ours, base, theirs, (f"{ratio:.2f}x", f"at most {at_most}x", ratio <= at_most)
        )

    def added(self, work: str, ours: float, base: str, theirs: float, at_most: float) -> None:
        extra = (ours - theirs) * 1000
        self._row(
            work,
            ours,
            base,
            theirs,
            (f"+{extra:.1f} ms", f"at most +{at_most} ms", extra <= at_most),
        )

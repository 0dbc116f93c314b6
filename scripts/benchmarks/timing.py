"""Interleaved timing, and the table of results."""

import statistics
import subprocess
import time
from collections.abc import Callable, Mapping

Job = Callable[[], object]

ROUNDS = 15
SECONDS_FOR_EACH = 4


class Command:
    def __init__(self, *arguments: object) -> None:
        self.words = [str(each) for each in arguments]

    def __call__(self) -> None:
        quiet = subprocess.DEVNULL
        subprocess.run(self.words, stdin=quiet, stdout=quiet, stderr=quiet, check=True)

    def output(self) -> str:
        return subprocess.check_output(
            self.words, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT, errors="replace"
        )

    def peak_megabytes(self) -> float:
        """By a small parent: the kernel counts what a child had before its exec."""
        quiet = subprocess.DEVNULL
        words = ["time", "-f", "%M", *self.words]
        result = subprocess.run(
            words, stdin=quiet, stdout=quiet, stderr=subprocess.PIPE, check=True
        )
        return int(result.stderr.split()[-1]) / 1024


def medians(
    jobs: Mapping[str, Job], seconds_for_each: float = SECONDS_FOR_EACH
) -> dict[str, float]:
    """The jobs take turns, so that a busy moment costs them all. A slow one runs fewer times."""
    samples: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(ROUNDS):
        for name, job in jobs.items():
            if sum(samples[name]) < seconds_for_each:
                start = time.perf_counter()
                job()
                samples[name].append(time.perf_counter() - start)
    return {name: statistics.median(each) for name, each in samples.items()}


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms"


class Table:
    def __init__(self) -> None:
        self.missed = 0
        print("| Work | jitscope | Beside | Result | Target |\n|---|---|---|---|---|")

    def row(self, *cells: str, is_met: bool = True) -> None:
        self.missed += not is_met
        print("|", " | ".join(cells) + ("" if is_met else " MISSED"), "|", flush=True)

    def alone(self, work: str, ours: float) -> None:
        self.row(work, milliseconds(ours), "", "", "")

    def at_most(self, work: str, figure: float, unit: str, limit: float) -> None:
        self.row(
            work, f"{figure:.1f}{unit}", "", "", f"at most {limit}{unit}", is_met=figure <= limit
        )

    def at_least(self, work: str, figure: float, unit: str, goal: float) -> None:
        self.row(
            work, f"{figure:.1f}{unit}", "", "", f"at least {goal}{unit}", is_met=figure >= goal
        )

    def faster(self, work: str, ours: float, peer: str, theirs: float, at_least: float = 2) -> None:
        ratio = theirs / ours
        cells = [milliseconds(ours), f"{peer}, {milliseconds(theirs)}", f"{ratio:.1f}x the speed"]
        self.row(work, *cells, f"{at_least}x", is_met=ratio >= at_least)

    def slower(self, work: str, ours: float, base: str, theirs: float, at_most: float) -> None:
        ratio = ours / theirs
        cells = [milliseconds(ours), f"{base}, {milliseconds(theirs)}", f"{ratio:.2f}x the time"]
        self.row(work, *cells, f"at most {at_most}x", is_met=ratio <= at_most)

    def added(self, work: str, ours: float, base: str, theirs: float, at_most: float) -> None:
        extra = (ours - theirs) * 1000
        cells = [milliseconds(ours), f"{base}, {milliseconds(theirs)}", f"{extra:+.1f} ms"]
        self.row(work, *cells, f"at most +{at_most} ms", is_met=extra <= at_most)

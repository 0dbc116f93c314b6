"""Holds the target in doc/performance.md, that 99.9% of stacks reach the root."""

import collections
import math
import os
import re

from . import tools

# From this many stacks on, the share that was measured must itself be 99.9%.
ENOUGH = 10_000
# Fewer cannot show that. They fail on a count that a true 99.9% gives in under 1 run of 200.
IMPLAUSIBLE = 1 / 200


def allowed_broken(total):
    """For example, 3 of 400, 4 of 1,000 and 10 of 10,000."""
    if total >= ENOUGH:
        return total // 1000
    allowed, chance_of_more = -1, 1.0
    while chance_of_more >= IMPLAUSIBLE:
        allowed += 1
        chance_of_more -= math.comb(total, allowed) * 0.001**allowed * 0.999 ** (total - allowed)
    return allowed


def check_share(broken, total):
    """BROKEN is a Counter of the stacks that miss the root, by what is wrong with them."""
    print(f"{total - broken.total()} of {total} reach the root: {broken}")
    assert total > 0 and broken.total() <= allowed_broken(total), (total, broken)


def stop_count(short):
    """The number of random stops to make, which is SHORT unless the run is thorough."""
    default = ENOUGH if os.environ.get("JITSCOPE_THOROUGH") else short
    return int(os.environ.get("JITSCOPE_STOPS", default))


def check_random_stops(jvm, root, count, seed):
    """Stops the main thread COUNT times. Returns the top frame and stack of each complete stop."""
    tid = tools.stacks(jvm.pid, check=False)["main"]["tid"]
    rows = tools.driver_stacks("random_pauses", jvm.pid, tid, count, seed % 2**31, timeout=600)
    stops = [(problem, top.split(" ", 1)[1], stack) for problem, top, stack in rows]
    broken = collections.Counter(
        (re.sub(r"0x\w+", "", problem), top) for problem, top, _ in stops if problem
    )
    assert len(stops) == count
    check_share(broken, count)
    complete = [(top, stack) for problem, top, stack in stops if not problem]
    assert {stack[-1][0] for _, stack in complete} == {root}
    return complete


def check_profile(stacks, is_of_program, reaches_root):
    """Of the folded STACKS that are the program's, there are enough, and 99.9% reach the root."""
    ours = collections.Counter({key: count for key, count in stacks.items() if is_of_program(key)})
    broken = collections.Counter()
    for stack, count in ours.items():
        if not reaches_root(stack):
            broken[stack[:3], stack[-1]] += count
    assert ours.total() >= ENOUGH
    check_share(broken, ours.total())

"""Counts the variables that `stack --locals` shows in a JVM at random moments."""

import collections

from . import tools


def count(pid, dumps):
    counts = collections.Counter()
    for _ in range(dumps):
        for thread in tools.dump(pid, "--locals")["threads"]:
            if thread.get("activity") == "in Java code" and thread["frames"]:
                counts["busy"] += 1
                counts["busy with locals"] += "locals_unavailable" not in thread["frames"][0]
            for frame in thread["frames"]:
                for local in frame["locals"] if frame["kind"] == "compiled" else []:
                    counts["in scope"] += 1
                    counts["shown"] += "value" in local
                    counts["recovered"] += local.get("location") == "recovered"
    return counts

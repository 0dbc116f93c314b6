"""Reads perf maps and folded stacks, and drives the programs that are profiled."""

import collections
import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

from . import tools
from .jvm import commands, wait_until

# Split's three loops, in each form that they can take.
SPLIT_FORMS = {
    "interpreted": ["-Xint"],
    "compiled": ["-Xbatch", "-XX:-TieredCompilation", *commands("dontinline,Split::*")],
    "inlined": [
        "-Xbatch",
        "-XX:-TieredCompilation",
        *commands("inline,Split::*", "exclude,Split::main"),
    ],
}
# Only the copies are compiled, so each takes the place of the one before.
PHASES = [
    "-XX:TieredStopAtLevel=1",
    "-XX:-Inline",
    "-XX:-UseOnStackReplacement",
    *commands("compileonly,Copy*::spin"),
]
DEBUG_INFO = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"]
# Under this collector a counted loop has no poll, so the next safepoint is in the cheap method.
BLAME = ["-Xbatch", "-XX:+UseSerialGC", *commands("dontinline,Blame::log"), "Blame"]


def parse_map(text):
    rows = (line.split(" ", 2) for line in text.splitlines())
    return [(int(start, 16), int(size, 16), name) for start, size, name in rows]


def read_folded(path):
    stacks = collections.Counter()
    for line in path.read_text().split("\n")[:-1]:
        names, _, count = line.rpartition(" ")
        stacks[tuple(names.split(";"))] += int(count)
    return stacks


def samples_in(stacks, name):
    return sum(count for stack, count in stacks.items() if name in stack)


def record(jvm, seconds, *options, rate=1000):
    path = jvm.directory / "profile.folded"
    tools.jitscope("record", jvm.pid, "-d", seconds, "-F", rate, "-o", path, *options)
    return read_folded(path)


def record_enough(jvm, name, count, *options, seconds=0.3, rate=4000):
    """COUNT samples or more in the method NAME, however busy the machine is."""
    stacks = collections.Counter()

    def has_enough():
        stacks.update(record(jvm, seconds, *options, rate=rate))
        return samples_in(stacks, name) >= count

    wait_until(has_enough, timeout=120)
    return stacks


@contextlib.contextmanager
def running(*arguments, is_ready=None, launcher=(), status=0):
    """jitscope runs during the block, and is then interrupted. It must exit with STATUS."""
    command = [str(each) for each in (*launcher, tools.JITSCOPE, *arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as child:
        try:
            wait_until(lambda: (is_ready or is_sampling)(child))
            yield child
            child.send_signal(signal.SIGINT)
            child.output, child.messages = child.communicate(timeout=120)
            assert child.returncode == status, child.messages
        finally:
            child.kill()


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def is_sampling(child):
    with open(f"/proc/{child.pid}/maps") as maps:
        return "perf_event" in maps.read()


@contextlib.contextmanager
def phase(jvm, class_name, thread_name, seconds=0.4):
    jvm.tell(f"{class_name.encode().hex()} {thread_name.encode().hex()}")
    jvm.expect("RUNNING")
    time.sleep(seconds)
    yield
    jvm.tell("")
    jvm.expect("UNLOADED")


def run_phases(jvm, count):
    """CopyN runs in the thread phaseN. Returns whether any took the address of an earlier one."""
    addresses = []
    for number in range(count):
        with phase(jvm, f"Copy{number}", f"phase{number}"):
            rows = parse_map(tools.jitscope("perfmap", jvm.pid, "-o", "-").stdout)
            addresses += {start for start, _, name in rows if f"Copy{number}.spin" in name}
    return len(set(addresses)) < len(addresses)

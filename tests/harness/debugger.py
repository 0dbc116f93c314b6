"""Runs real GDB in batch mode with the plugin."""

import json
import os
import re
from pathlib import Path

from .tools import PLUGIN, PROGRAMS, run

INSIDE = Path(__file__).with_name("inside_gdb.py")
QUIET = [
    "-nx",
    "-batch",
    "-iex",
    "set print thread-events off",
    "-iex",
    "set debuginfod enabled off",
]


def gdb_text(gdb, *arguments, environment=None, tolerated="$^", **options):
    """All that GDB prints. It must not fail, nor the plugin meet an unexpected exception."""
    result = run(
        "sh",
        "-c",
        'exec "$@" 2>&1',
        "sh",
        gdb,
        *QUIET,
        *arguments,
        env={**os.environ, "LC_ALL": "C.UTF-8", **(environment or {})},
        check=False,
        **options,
    )
    assert result.returncode in (0, 1), result.stdout
    problem = re.search(
        r"jitscope\S*\.py|Python Exception|internal-error", re.sub(tolerated, "", result.stdout)
    )
    assert not problem, result.stdout
    return result.stdout


class Transcript(list):
    """What each command printed, in order. TEXT is all of it."""

    def __init__(self, text):
        super().__init__(part.strip("\n") for part in text.split("@@@\n")[1:-1])
        self.text = text


def as_options(commands):
    mark = ("-ex", "echo @@@\\n")
    return [*mark, *(part for command in commands for part in ("-ex", command, *mark))]


def session(gdb, target, commands, **options):
    """TARGET is GDB's own arguments."""
    start = ["-ix", PLUGIN, "-ix", INSIDE, "-d", PROGRAMS]
    return Transcript(gdb_text(gdb, *start, *as_options(commands), *target, **options))


def attached(jvm):
    return ["-p", jvm.pid]


def from_core(jvm, core):
    return [jvm.jdk.tool("java"), core]


def evaluate(gdb, target, expression, **options):
    """The value of a Python expression over inside_gdb.py's functions."""
    transcript = session(
        gdb, target, [f"python print('RESULT', json.dumps({expression}))"], **options
    )
    result = re.search(r"^RESULT (.*)", transcript[0], re.M)
    assert result and "jitscope:" not in transcript.text, transcript.text
    return json.loads(result[1])


def backtrace_names(text):
    return re.findall(r"^#\d+ +(?:0x\w+ in )?(<signal handler called>|[^ (]+)", text, re.M)

"""Where the build, the JDKs and the GDBs are."""

import dataclasses
import functools
import json
import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
BUILD = Path(os.environ.get("JITSCOPE_BUILD", ROOT / "build"))
TOOLS = Path(os.environ.get("JITSCOPE_TOOLS", Path.home() / ".cache" / "jitscope"))
JITSCOPE = BUILD / "jitscope"
PLUGIN = BUILD / "gdb" / "jitscope-gdb.py"
RELEASES = [int(each) for each in os.environ.get("JITSCOPE_JDKS", "8 11 17 21 25 27").split()]
# scripts/setup installs these for a plain run too, for the features that the system's JDK lacks.
FEATURE_RELEASES = [11, 25]
# Its builds still change, so only the tests of what is new in it take it.
EARLY_ACCESS = 28
GDBS = {"system": Path("/usr/bin/gdb"), 18: TOOLS / "gdb-18" / "bin" / "gdb"}


@dataclasses.dataclass(frozen=True)
class Jdk:
    release: int
    home: Path

    def tool(self, name):
        return self.home / "bin" / name

    @property
    def libjvm(self):
        return next(self.home.glob("**/server/libjvm.so"))


@functools.cache
def system_jdk():
    home = Path(
        run("bash", "-c", '. "$0" && system_jdk', ROOT / "scripts/common.sh").stdout.strip()
    )
    release = re.search(r'^JAVA_VERSION="(?:1\.)?(\d+)', (home / "release").read_text(), re.M)
    return Jdk(int(release[1]), home)


def find_jdk(release):
    if release == system_jdk().release:
        return system_jdk()
    prefix = TOOLS / f"jdk-{release}"
    homes = [Path(f"/usr/lib/jvm/java-{release}-openjdk-amd64"), prefix / "lib" / "jvm", prefix]
    return next((Jdk(release, home) for home in homes if (home / "bin" / "javac").exists()), None)


def find_graalvm():
    home = TOOLS / "graalvm" / "lib" / "jvm"
    return Jdk(17, home) if (home / "bin" / "javac").exists() else None


def run(*command, check=True, timeout=120, **options):
    result = subprocess.run(
        [os.fspath(each) if isinstance(each, Path) else str(each) for each in command],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=timeout,
        check=False,
        **{"stdin": subprocess.DEVNULL, **options},
    )
    assert "internal error in " not in result.stdout + result.stderr, result.stdout + result.stderr
    assert not check or result.returncode == 0, (
        f"{command}: {result.returncode}\n{result.stderr}{result.stdout[-3000:]}"
    )
    return result


def jitscope(*arguments, **options):
    return run(JITSCOPE, *arguments, **options)


def dump(target, *options, check=True):
    result = jitscope("stack", target, "--json", *options, check=False)
    assert result.stdout, result.stderr
    parsed = json.loads(result.stdout)
    gaps = [
        (each["name"], each["reason"], each["frames"][:2], each["frames"][-2:])
        for each in parsed["threads"]
        if not each["complete"]
    ]
    assert not check or result.returncode == 0, f"{result.stderr}{gaps}"
    return parsed


def stacks(target, *options, check=True):
    """Threads by name."""
    return {each["name"]: each for each in dump(target, *options, check=check)["threads"]}


def code(target, *query):
    """The list of code, or the info blocks that QUERY means."""
    return json.loads(jitscope("code", target, *query, "--json").stdout)["code"]


def frame_name(frame):
    return f"{frame['class']}.{frame['method']}" if "class" in frame else frame["symbol"]


def frame_names(thread):
    return [frame_name(frame) for frame in thread["frames"]]


def find_frame(thread, name):
    return thread["frames"][frame_names(thread).index(name)]


def locals_of(frame):
    return {each["name"]: each for each in frame["locals"]}


def compile_java(sources, directory, debug="-g", release=8):
    """For release 8 by default, so that every JDK can run the classes."""
    directory.mkdir(parents=True, exist_ok=True)
    javac = (system_jdk() if release == 8 else find_jdk(release)).tool("javac")
    options = ["-source", release, "-target", release, "-nowarn", "-encoding", "UTF-8", debug]
    run(javac, "-J-XX:TieredStopAtLevel=1", *options, "-cp", directory, "-d", directory, *sources)
    return directory


def compile_c(source, output, *options):
    include = system_jdk().home / "include"
    headers = [f"-I{include}", f"-I{include}/linux", "-D_GNU_SOURCE"]
    run("gcc", "-g", *headers, source.name, "-o", output, *options, cwd=source.parent)
    return output


@functools.cache
def line_of(program, mark):
    """The number of the line in a test program that ends with the comment `// MARK`."""
    lines = (PROGRAMS / program).read_text().splitlines()
    (number,) = (index + 1 for index, line in enumerate(lines) if line.endswith(f"// {mark}"))
    return number


def driver(name, *arguments, **options):
    return run(BUILD / "tests" / "drivers" / name, *arguments, **options).stdout


def driver_stacks(name, *arguments, **options):
    """(problem, top frame, [(method, line)...]) for each line that a driver prints."""
    result = []
    for row in driver(name, *arguments, **options).splitlines():
        problem, top, frames = row.split("\t")
        positions = re.findall(r"(.*?):(\d+) ", frames)
        result.append((problem, top, [(method, int(line)) for method, line in positions]))
    return result

"""Starts JVMs, asks them about themselves, and takes their cores."""

import contextlib
import os
import re
import resource
import select
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

from .tools import GDBS, Jdk, frame_name, run

# Cores hold all that is reserved, so reserve little.
SMALL = [
    "-Xmx64m",
    "-Xss512k",
    "-XX:ReservedCodeCacheSize=24m",
    "-XX:CompressedClassSpaceSize=16m",
    "-XX:-UsePerfData",
    # As root, GraalVM would raise its threads' priority and starve whatever is reading it.
    "-XX:ThreadPriorityPolicy=0",
]


def commands(*lines):
    return [f"-XX:CompileCommand={line}" for line in ("quiet", *lines)]


def wait_until(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return result


def kernel_writes_cores_here():
    pattern = Path("/proc/sys/kernel/core_pattern").read_text()
    has_room = resource.getrlimit(resource.RLIMIT_CORE)[1] == resource.RLIM_INFINITY
    return has_room and pattern.startswith("core") and "/" not in pattern


def _allow_cores():
    limit = resource.getrlimit(resource.RLIMIT_CORE)[1]
    resource.setrlimit(resource.RLIMIT_CORE, (limit, limit))


class Process:
    """A child that is killed, and whose cores are deleted, at the end of a `with` block."""

    def __init__(self, command, directory, **options):
        self.directory = directory
        self.output = ""
        self.child = subprocess.Popen(
            [str(each) for each in command],
            cwd=directory,
            env={**os.environ, "MALLOC_ARENA_MAX": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            preexec_fn=_allow_cores,
            **options,
        )
        self.pid = self.child.pid
        self._position = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.pid != self.child.pid:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
        self.child.kill()
        self.child.communicate()
        for leftover in (*self.directory.glob("core*"), Path(f"/tmp/.java_pid{self.pid}")):
            leftover.unlink(missing_ok=True)

    def expect(self, pattern, timeout=120):
        """Waits for new output that matches PATTERN."""
        deadline = time.monotonic() + timeout
        while not (match := re.compile(pattern).search(self.output, self._position)):
            left = max(0, deadline - time.monotonic())
            is_ready = select.select([self.child.stdout], [], [], left)[0]
            more = os.read(self.child.stdout.fileno(), 65536) if is_ready else b""
            assert more, f"no {pattern!r} in:\n{self.output[-3000:]}"
            self.output += more.decode(errors="replace")
            assert "internal error in " not in self.output[-len(more) - 20 :], self.output[-3000:]
        self._position = match.end()
        return match

    def take_output(self):
        """What it has printed since it was last read. It does not wait for more."""
        is_ready = select.select([self.child.stdout], [], [], 0)[0]
        return os.read(self.child.stdout.fileno(), 1 << 20).decode() if is_ready else ""

    def tell(self, line):
        self.child.stdin.write(f"{line}\n".encode())
        self.child.stdin.flush()

    def _of_each_thread(self, name):
        for path in Path(f"/proc/{self.pid}/task").glob(f"*/{name}"):
            with contextlib.suppress(OSError):  # the thread has ended
                yield path.read_text(errors="replace")

    def status(self, key):
        return {
            re.search(rf"^{key}:\t(\S+)", each, re.M)[1] for each in self._of_each_thread("status")
        }

    def stop(self):
        os.kill(self.pid, signal.SIGSTOP)
        wait_until(lambda: self.status("State") == {"T"})

    def waits(self):
        """The kernel functions that its threads sleep in."""
        return set(self._of_each_thread("wchan"))

    def gcore_gdb(self):
        return GDBS["system"]

    def gcore(self):
        core = self.directory / "core.gcore"
        options = ["-nx", "-batch", "-readnever", "-iex", "set auto-solib-add off"]
        run(self.gcore_gdb(), *options, "-p", self.pid, "-ex", f"gcore {core}")
        return core

    def await_kernel_core(self):
        self.child.wait(timeout=120)
        (core,) = (each for each in self.directory.glob("core*") if each.suffix != ".gcore")
        return core

    def kernel_core(self):
        os.kill(self.pid, signal.SIGABRT)
        return self.await_kernel_core()

    def final_core(self):
        """A core by the quickest means. The process may not survive it."""
        return self.kernel_core() if kernel_writes_cores_here() else self.gcore()


class Jvm(Process):
    def __init__(self, jdk, classes, arguments, directory, launcher=(), ready="READY", **options):
        self.jdk = jdk
        path = ["-cp", classes, f"-Djava.library.path={classes}"]
        super().__init__(
            [*launcher, jdk.tool("java"), *SMALL, *path, *arguments], directory, **options
        )
        try:
            if ready and "to read" in self.expect(f"{ready}.*\n")[0] and not launcher:
                wait_until(lambda: any("pipe_read" in each for each in self.waits()))
        except BaseException:
            self.__exit__()
            raise

    def gcore_gdb(self):
        """Before GDB 18, gcore loses the stacks beside the guard pages of a newer glibc."""
        has_own_glibc = (self.jdk.home / "lib" / "sid").exists()
        return GDBS[18 if has_own_glibc and GDBS[18].exists() else "system"]

    def ask(self, command):
        """What `jcmd PID COMMAND` prints, straight from the attach socket."""
        address = Path(f"/tmp/.java_pid{self.pid}")
        if not address.exists():
            (self.directory / f".attach_pid{self.pid}").touch()
            os.kill(self.pid, signal.SIGQUIT)
            wait_until(address.exists)
        with socket.socket(socket.AF_UNIX) as connection:
            wait_until(lambda: connection.connect_ex(str(address)) == 0)
            connection.sendall(f"1\0jcmd\0{command}\0\0\0".encode())
            status, _, text = (
                connection.makefile("rb").read().decode(errors="replace").partition("\n")
            )
        assert status == "0", text
        return text

    def compiled_code(self):
        """(level, name, start, end) of each compiled method, by the JVM's own account."""
        row = r"^\d+ (\d) \d+ ([^(]+)\(.* \[0x\w+, (0x\w+) - (0x\w+)\]"
        return [
            (int(level), name, int(start, 16), int(end, 16))
            for level, name, start, end in re.findall(row, self.ask("Compiler.codelist"), re.M)
        ]

    def jstack(self):
        """For each thread's name, the (method, line) of its frames as the JDK's jstack has them."""
        threads = {}
        for block in run(self.jdk.tool("jstack"), self.pid).stdout.split("\n\n"):
            if heading := re.match(r'"(.*)" #\d+', block):
                frames = re.findall(r"^\tat (.*)\(.*?(?::(\d+))?\)$", block, re.M)
                threads[heading[1]] = [(name, int(line or 0)) for name, line in frames]
        return threads


def private_jdk(jdk, home):
    """A JDK at HOME whose libjvm.so and class archive can be changed. The rest is links."""
    run("cp", "-rsL", jdk.home, home, check=False)
    names = ("java", "libjli.so", "libjvm.so", "classes.jsa")
    for link in [each for each in home.rglob("*") if each.name in names and each.is_file()]:
        original = link.resolve()
        link.unlink()
        shutil.copy(original, link)
    return Jdk(jdk.release, home)


def java_stacks(threads):
    """What jstack shows of the threads in a dump."""
    return {
        thread["name"]: [(frame_name(each), each.get("line", 0)) for each in thread["frames"]]
        for thread in threads
    }


def comparable(stacks):
    """Before release 15, jstack adds a number of its own to the name of a lambda's class."""
    return {
        thread: [(re.sub(r"/\w+\.", ".", name), line) for name, line in frames]
        for thread, frames in stacks.items()
    }

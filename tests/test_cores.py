"""Cores of crashes, and cores with pages left out."""

import itertools
import os
import re
import shutil
from pathlib import Path

import pytest
from conftest import need_gdb
from harness import debugger, tools
from harness.jvm import commands, private_jdk


def crash(launch, jdk, *arguments):
    jvm = launch(jdk, "-Xbatch", *arguments, ready=None)
    return jvm, jvm.await_kernel_core()


def in_order(names, wanted):
    """The JVM may fault again while it reports a crash, so there can be more signal frames."""
    found = [each for each in names if each in wanted]
    return [name for name, _ in itertools.groupby(found)] == wanted


def test_crash_in_jni(launch, jdk, kernel_cores):
    jvm, core = crash(launch, jdk, "shop.Main")
    first = tools.dump(core, "--locals")["threads"][0]
    assert (first["name"], first["signal"], first["final_signal"]) == ("main", "SIGSEGV", "SIGABRT")
    java = ["shop.Pricing.quote", "shop.Cart.price", "shop.Cart.total", "shop.Main.main"]
    assert tools.frame_names(first) == java
    assert tools.locals_of(first["frames"][1])["price"]["value"]["fields"] == {
        "cents": 1250,
        "scale": 2,
    }
    assert "crashed with SIGSEGV and then SIGABRT" in tools.jitscope("stack", core).stdout

    whole = ["<signal handler called>", "store", "Java_shop_Pricing_quote", *java, "JavaMain"]
    assert in_order(tools.frame_names(tools.dump(core, "--native")["threads"][0]), whole)
    (backtrace,) = debugger.session(need_gdb(), debugger.from_core(jvm, core), ["bt"])
    assert in_order(debugger.backtrace_names(backtrace), whole)


def test_crash_in_compiled_java(launch, jdk, kernel_cores):
    rules = commands("dontinline,Trouble::peek*", "exclude,Trouble::crash*")
    jvm, core = crash(launch, jdk, "-XX:-TieredCompilation", *rules, "Trouble", "compiled")
    first = tools.dump(core, "--locals")["threads"][0]
    assert first["complete"] and first["frames"][0]["approximate"]
    ours = ["Trouble.peek", "Trouble.peekTwice", "Trouble.crashInCompiledCode", "Trouble.main"]
    assert in_order(tools.frame_names(first), ours)
    caller = tools.find_frame(first, "Trouble.peekTwice")
    assert (caller["compiler"], caller["line"]) == (
        "c2",
        tools.line_of("Trouble.java", "peekTwice"),
    )
    assert tools.locals_of(caller)["marker"]["value"] == 4711
    (backtrace,) = debugger.session(need_gdb(), debugger.from_core(jvm, core), ["bt"])
    assert in_order(debugger.backtrace_names(backtrace), ["<signal handler called>", *ours])
    assert "marker=4711" in backtrace


def test_call_through_a_null_pointer(launch, system_jdk, kernel_cores):
    _, core = crash(launch, system_jdk, "Trouble", "call-null")
    names = tools.frame_names(tools.dump(core, "--native")["threads"][0])
    assert in_order(names, ["Java_Trouble_callNull", "Trouble.callNull", "Trouble.main"])


@pytest.mark.matrix
def test_stack_overflow(launch, jdk, tmp_path):
    """GDB stops the JVM at the stack bang that faults, and writes the core."""
    megabytes = 16 if jdk == tools.system_jdk() else 1
    for mode in ("-Xint", "-Xbatch"):
        jvm = launch(jdk, mode, f"-Xss{megabytes}m", "Trouble", "overflow")
        script = [
            "set jit signals off",
            "handle SIGSEGV stop",
            "continue",
            "bt 3",
            f"gcore {tmp_path}/core",
        ]
        transcript = debugger.session(jvm.gcore_gdb(), debugger.attached(jvm), script)
        first = tools.dump(tmp_path / "core")["threads"][0]
        names = tools.frame_names(first)
        assert names.count("Trouble.overflow") > 6250 * megabytes and names[-1] == "Trouble.main"
        assert debugger.backtrace_names(transcript[3])[-1] == "Trouble.overflow"
        jvm.child.kill()


def test_gcore(launch, jdk):
    jvm = launch(jdk, "-Xbatch", "Crowd", 3, 20)
    live = tools.stacks(jvm.pid, "--locals")
    from_core = tools.stacks(jvm.gcore(), "--locals")
    assert from_core["crowd-2"] == live["crowd-2"]
    assert not any("signal" in each for each in from_core.values())


@pytest.fixture
def lean_core(launch, kernel_cores, tmp_path):
    """A core without the read-only pages of any file, from a JDK whose path has spaces."""

    def lean_core(jdk):
        copy = private_jdk(jdk, tmp_path / "my own jdk")
        archive = tmp_path / "my classes.jsa"
        options = ["-XX:+UnlockDiagnosticVMOptions", f"-XX:SharedArchiveFile={archive}"]
        if jdk.release >= 17:
            options.append("-XX:ArchiveRelocationMode=0")
        tools.run(copy.tool("java"), "-Xmx64m", *options, "-Xshare:dump", cwd=tmp_path)
        jvm = launch(copy, *options, "-Xshare:on", "Trouble", "none")
        expected = tools.stacks(jvm.pid)["main"]["frames"]
        Path(f"/proc/{jvm.pid}/coredump_filter").write_text("0x33")
        return jvm.kernel_core().rename(tmp_path / "core of a jvm"), copy.libjvm, archive, expected

    return lean_core


def flip_byte(path, offset):
    path.chmod(0o644)
    with open(path, "r+b") as file:
        os.pwrite(file.fileno(), bytes([os.pread(file.fileno(), 1, offset)[0] ^ 1]), offset)


def test_missing_pages_come_only_from_the_same_files(lean_core, jdk, tmp_path):
    core, libjvm, archive, expected = lean_core(jdk)
    assert tools.stacks(core)["main"]["frames"] == expected

    sysroot = tmp_path / "sys root"
    for path in (libjvm, archive):
        (sysroot / path.relative_to("/")).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, sysroot / path.relative_to("/"))

    flip_byte(archive, 4)  # its CRC
    result = tools.jitscope("stack", core, check=False)
    assert result.returncode == 1 and result.stderr.count(str(archive)) == 1
    assert "java.io.FileInputStream.read" not in result.stdout

    build_id = re.search(r"Build ID: (\w+)", tools.run("readelf", "-n", libjvm).stdout)
    offset = build_id and libjvm.read_bytes().index(bytes.fromhex(build_id[1]))
    if offset:
        flip_byte(libjvm, offset)
    if not offset or offset >= 4096:  # the core may lack the build ID, and have only the header
        flip_byte(libjvm, 40)
    result = tools.jitscope("stack", core, check=False)
    assert result.returncode == 2 and f"{libjvm} is not the file that was loaded" in result.stderr

    assert tools.stacks(core, "--sysroot", sysroot)["main"]["frames"] == expected
    shutil.rmtree(sysroot)


@pytest.mark.parametrize(
    "replace", [None, os.mkdir, os.mkfifo], ids=["absent", "directory", "fifo"]
)
def test_recorded_path_that_is_no_longer_the_file(launch, system_jdk, tmp_path, replace):
    copy = private_jdk(system_jdk, tmp_path / "jdk")
    core = launch(copy, "Trouble", "none").final_core()
    libjvm = copy.libjvm
    libjvm.unlink()
    if replace:
        replace(libjvm)
    result = tools.jitscope("stack", core, "--native", timeout=10)
    assert result.stderr.count("\n") == 1 and str(libjvm) in result.stderr
    assert "Trouble.main" in result.stdout

"""The command line, bad input and the C API."""

import itertools
import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import need_gdb
from harness import debugger, tools
from harness.jvm import Process, wait_until


def failure(*arguments, status=2):
    result = tools.jitscope(*arguments, check=False, timeout=10)
    assert (result.returncode, result.stdout) == (status, "")
    assert re.fullmatch("jitscope: .*\n", result.stderr)
    return result.stderr


@pytest.mark.parametrize("command", ["stack", "perfmap", "gdb"])
def test_bad_targets(command, tmp_path):
    no_pid = int(Path("/proc/sys/kernel/pid_max").read_text()) + 1
    assert f"no such process: {no_pid}" in failure(command, no_pid)
    with Process(["sh", "-c", "echo up; exec sleep 60"], tmp_path) as other:
        other.expect("up")
        assert "is not a JVM" in failure(command, other.pid)
        assert "is not a JVM" in failure(command, other.gcore())
        other.child.kill()
        wait_until(lambda: other.status("State") == {"Z"})
        assert "has ended" in failure(command, other.pid)

    (tmp_path / "empty").touch()
    (tmp_path / "text").write_text("# A fatal error has been detected\n" * 10)
    os.mkfifo(tmp_path / "fifo")
    causes = {
        tmp_path / "absent": "No such file",
        tmp_path / "empty": "it is empty",
        tmp_path / "text": "not an ELF file",
        tmp_path / "fifo": "not a regular file",
        tmp_path: "is a directory",
        "/usr/bin/true": "it is a program",
    }
    for path, cause in causes.items():
        assert cause in failure(command, path)


def test_jvm_that_is_still_starting(launch, jdk, tmp_path):
    options = [
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:+PauseAtStartup",
        "-XX:PauseAtStartupFile=wait",
    ]
    jvm = launch(jdk, *options, "Trouble", "none", ready=None)
    wait_until((tmp_path / "wait").exists)
    assert re.search("still starting.*Try again", failure("stack", jvm.pid))


def test_any_moment_of_start_up_gives_a_stack_or_a_message(launch, jdk):
    for _ in range(5):
        jvm = launch(jdk, "Trouble", "none", ready=None)

        def has_started(pid=jvm.pid):
            result = tools.jitscope("stack", pid, "--locals", check=False)
            assert result.returncode in (0, 1) or "still starting" in result.stderr
            return "Trouble.ready" in result.stdout

        wait_until(has_started)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("stack", "needs a target"),
        ("stack core more", '"more" is one too many'),
        ("code core Cart.total more", '"more" is one too many'),
        ("stack --loacls core", "--loacls"),
        ("perfmap core -o", "-o"),
        ("dwarf core", "needs -o"),
        ("dwarf core -o -", "standard output"),
        ("hsail buffer", "two files"),
        ("gdb", "takes a pid"),
        ("gdb core --sysroot", "needs a folder"),
        ("gdb --sysroot=. -- java", "for a core"),
        ("record --", "takes a pid"),
        ("record 1 -- java", "takes a pid"),
    ],
)
def test_usage(line, cause):
    message = failure(*line.split(), status=64)
    assert cause in message and f"`jitscope {line.split()[0]} --help`" in message


def test_help_and_version():
    assert "Exit status" in tools.jitscope("--help").stdout
    assert "--locals" in tools.jitscope("stack", "--help").stdout
    assert tools.jitscope("help", "stack").stdout == tools.jitscope("stack", "-h").stdout
    assert "`jitscope --help`" in failure("stak", status=64) == failure("help", "stak", status=64)
    assert re.fullmatch(r"jitscope [\d.]+\n", tools.jitscope("--version").stdout)


@pytest.mark.parametrize("line", ["--help", "--version", "stack --help", "gdb --help"])
def test_help_that_cannot_be_written(line):
    result = tools.run("sh", "-c", f'"$0" {line} >/dev/full', tools.JITSCOPE, check=False)
    assert result.returncode == 2 and "No space left" in result.stderr


def test_number_too_large_for_a_pid_is_reported_as_given():
    assert "4294967297" in failure("stack", 2**32 + 1)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "a -d 1 b -F 10 --wall --output=out.html"),
        ("", "-o out.html -d 1"),
        ("-o out.html", "-d 1 -o its.html"),
    ],
)
def test_record_takes_none_of_the_programs_arguments(tmp_path, before, after):
    line = f"record {before} -- echo {after}"
    result = tools.jitscope(*line.split(), cwd=tmp_path, check=False)
    assert result.stdout == f"{after}\n" and "never ran a JVM" in result.stderr


def test_unknown_thread_and_unwritable_output(launch, system_jdk, tmp_path):
    jvm = launch(system_jdk, "Trouble", "none")
    assert 'name or id "nobody"' in failure("stack", jvm.pid, "--thread", "nobody")
    assert "cannot write" in failure("perfmap", jvm.pid, "-o", tmp_path / "absent" / "map")
    assert "not a regular file" in failure("perfmap", jvm.pid, "-o", tmp_path)
    with open("/dev/full", "w") as full:
        command = [tools.JITSCOPE, "stack", str(jvm.pid)]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, check=False)
    assert result.returncode == 2 and b"No space left" in result.stderr


def test_native_frames_only_on_request(launch, jdk):
    jvm = launch(jdk, "Trouble", "none")
    plain = tools.stacks(jvm.pid)["main"]["frames"]
    native = tools.stacks(jvm.pid, "--native")
    assert {each["kind"] for each in plain} <= {"compiled", "interpreted"}
    assert [each for each in native["main"]["frames"] if "class" in each] == plain
    top = native["main"]["frames"][0]
    assert (top["kind"], Path(top["library"]).name) == ("native", "libc.so.6")
    # From glibc 2.41 on, read() makes its system call in a helper that is not exported.
    in_libc = itertools.takewhile(
        lambda each: each.get("library") == top["library"], native["main"]["frames"]
    )
    assert list(in_libc)[-1]["symbol"] == "read"
    assert "stub" in {each["kind"] for each in native["main"]["frames"]}
    tids = {each["tid"] for each in tools.dump(jvm.pid, "--native")["threads"]}
    assert tids == {int(each.name) for each in Path(f"/proc/{jvm.pid}/task").iterdir()}


def test_c_api(launch, jdk):
    jvm = launch(jdk, "-Xbatch", "Crowd", 1, 8)
    expected = dict(jvm.jstack()["crowd-0"])
    text = tools.driver("inspect", jvm.pid, tools.stacks(jvm.pid)["crowd-0"]["tid"])
    positions = "".join(
        f"  pc is in {name}:{expected[f'Crowd.{name}']}\n"
        for name in ("inlinedInner", "inlinedOuter", "compiled")
    )
    assert f"  int cycle = 2\n  int square = 4\n{positions}  line maps back to pc\n" in text
    assert '  java.lang.String name = "crowd-0"\n    text crowd-0\n' in text
    assert "    member int arg$3 2\n" in text
    assert "after resuming: the JVM is not paused" in text


def test_demo_prints_what_the_readme_shows():
    def without_addresses(text):
        return re.sub(r"0x[0-9a-f]{5,}", "", text)

    readme = (tools.ROOT / "README.md").read_text()
    shown = re.search(r"\(gdb\) bt.*?(?=```)", readme, re.S)[0]
    printed = without_addresses(tools.run(tools.ROOT / "scripts" / "demo", timeout=600).stdout)
    for line in without_addresses(shown).splitlines():
        assert line.removesuffix("...") in printed


def test_frames_outlast_reports(launch, jdk):
    jvm = launch(jdk, "Trouble", "deep", 3)
    expected = [f"{name}:{line}" for name, line in jvm.jstack()["deep"]]
    deep = tools.stacks(jvm.pid, "--native")["deep"]
    lines = tools.driver("lifetimes", jvm.pid, deep["tid"]).splitlines()
    assert lines[:2] == ["deep", deep["frames"][0]["symbol"] or "??"]
    assert [each for each in lines[2:] if "Lambda" not in each] == [
        each for each in expected if "Lambda" not in each
    ]


def test_register_names(launch, system_jdk):
    jvm = launch(system_jdk, "Warmed")
    of_jvm, of_host = (line.split() for line in tools.driver("registers", jvm.pid).splitlines())
    assert of_jvm == of_host
    names = [each.partition(":")[0] for each in of_jvm]
    assert len(set(names)) == len(names) and {"rip", "rsp", "r15", "xmm15"} <= set(names)
    # GDB has the upper vector registers only on a CPU with AVX-512.
    names = names[: names.index("xmm15") + 1]
    sizes = f"[gdb.selected_frame().read_register(each).type.sizeof for each in {names}]"
    # The System V ABI passes the first argument in rdi.
    assert of_jvm[: len(names)] == [
        name + ":vector" * (size > 8) + ":argument" * (name == "rdi")
        for name, size in zip(names, debugger.evaluate(need_gdb(), debugger.attached(jvm), sizes))
    ]

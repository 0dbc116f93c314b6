"""JVMs in awkward states and places, and leaving them as they were found."""

import os
import re
import signal
import struct
import subprocess
import threading
from pathlib import Path

import pytest
from conftest import need_gdb
from harness import debugger, tools
from harness.jvm import Process, private_jdk, wait_until

HOLD = tools.BUILD / "tests" / "drivers" / "hold"


def signal_count(jvm):
    jvm.tell("count")
    return int(jvm.expect(r"signals (\d+)\.")[1])


def check_idle_main(target, *options):
    main = tools.stacks(target, "--native", *options)["main"]
    names = tools.frame_names(main)
    assert "Trouble.ready" in names and "JavaCalls::call_helper" in names
    return main


def hold(jvm, tmp_path):
    holder = Process([HOLD, jvm.pid], tmp_path)
    holder.expect("HELD")
    return holder


def test_reading_changes_no_byte(launch, system_jdk):
    jvm = launch(system_jdk, "Trouble", "none")
    jvm.stop()

    def writable_memory():
        ranges = re.findall(r"^(\w+)-(\w+) rw", Path(f"/proc/{jvm.pid}/maps").read_text(), re.M)
        with open(f"/proc/{jvm.pid}/mem", "rb", buffering=0) as memory:
            spans = [(int(start, 16), int(end, 16)) for start, end in ranges]
            return [hash(os.pread(memory.fileno(), end - start, start)) for start, end in spans]

    before = writable_memory()
    check_idle_main(jvm.pid, "--locals")
    tools.jitscope("perfmap", jvm.pid, "-o", "-")
    assert writable_memory() == before


def test_a_stopped_jvm_is_read_and_stays_stopped(launch, jdk):
    jvm = launch(jdk, "Trouble", "none")
    jvm.stop()
    check_idle_main(jvm.pid)
    wait_until(lambda: jvm.status("State") == {"T"})
    os.kill(jvm.pid, signal.SIGCONT)
    assert signal_count(jvm) == 0


@pytest.mark.parametrize("is_stopped", [False, True], ids=["running", "stopped"])
def test_killing_us_leaves_the_jvm_as_it_was(launch, system_jdk, tmp_path, is_stopped):
    jvm = launch(system_jdk, "Trouble", "none")
    if is_stopped:
        jvm.stop()
    with hold(jvm, tmp_path):
        assert jvm.status("State") == {"t"}
        os.kill(jvm.pid, signal.SIGRTMIN)
    wait_until(lambda: jvm.status("TracerPid") == {"0"})
    if is_stopped:
        wait_until(lambda: jvm.status("State") == {"T"})
        os.kill(jvm.pid, signal.SIGCONT)
    wait_until(lambda: signal_count(jvm) == 1)


def test_the_jvm_runs_while_our_output_is_blocked_and_after_it_is_closed(launch, system_jdk):
    jvm = launch(system_jdk, "Trouble", "deep", 20000)
    command = [tools.JITSCOPE, "stack", str(jvm.pid), "--locals"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as reader:
        reader.stdout.read(1)
        assert signal_count(jvm) == 0
        reader.stdout.close()
    assert reader.returncode == -signal.SIGPIPE
    assert signal_count(jvm) == 0


def test_no_signal_is_lost_while_we_hold_threads(launch, system_jdk):
    jvm = launch(system_jdk, "Trouble", "none")
    tid = check_idle_main(jvm.pid)["tid"]
    reader = threading.Thread(target=tools.driver, args=("random_pauses", jvm.pid, tid, 500, 1))
    reader.start()
    sent = 0
    while reader.is_alive():
        os.kill(jvm.pid, signal.SIGRTMIN)
        sent += 1
        reader.join(0.0001)
    wait_until(lambda: signal_count(jvm) >= sent, timeout=10)
    assert signal_count(jvm) == sent > 500


def test_spinning_without_a_safepoint(launch, jdk):
    options = ["-Xbatch", "-XX:-TieredCompilation", "-XX:+UseParallelGC"]
    jvm = launch(jdk, *options, "Trouble", "spin")

    def spinning_main():
        main = tools.stacks(jvm.pid, "--locals", check=False)["main"]
        return main["frames"] and main["frames"][0].get("approximate") and main

    main = wait_until(
        lambda: (main := spinning_main()) and main["frames"][0]["method"] == "spin" and main
    )
    top = main["frames"][0]
    assert (top["compiler"], top["locals"]) == ("c2", [])
    assert "between safepoints" in top["locals_unavailable"]
    assert tools.frame_names(main)[-2:] == ["Trouble.spinWithoutSafepoints", "Trouble.main"]
    assert ", approximate)" in tools.jitscope("stack", jvm.pid).stdout
    commands = [f"python select_thread({main['tid']})", "bt", "info locals"]
    _, backtrace, variables = debugger.session(need_gdb(), debugger.attached(jvm), commands)
    assert re.match(r"#0 .*Trouble.spin \[approximate\]", backtrace) and "Trouble.main" in backtrace
    assert variables == "No locals."


def test_other_pid_and_mount_namespaces(launch, jdk, root, tmp_path):
    hidden = tmp_path / "only inside"
    hidden.mkdir()
    inside = f'mount --bind "{jdk.home}" "{hidden}"; shift; exec "{hidden}/bin/java" "$@"'
    if jdk.release in (11, 21, 22, 23, 24, 25):  # conda-forge's libraries are two folders up
        inside = f'export LD_LIBRARY_PATH="{jdk.home.parent}"; {inside}'
    launcher = ["unshare", "-pfm", "--kill-child", "--mount-proc", "sh", "-c", inside, "sh"]
    jvm = launch(jdk, "Trouble", "none", launcher=launcher)
    jvm.pid = int(Path(f"/proc/{jvm.pid}/task/{jvm.pid}/children").read_text())
    assert not list(hidden.iterdir())
    main = check_idle_main(jvm.pid)
    assert Path(f"/proc/{jvm.pid}/task/{main['tid']}").exists()
    check_idle_main(jvm.gcore(), "--sysroot", f"/proc/{jvm.pid}/root")


@pytest.mark.parametrize("fate", ["deleted", "replaced", "stripped"])
def test_libjvm_that_is_not_as_installed(launch, jdk, root, tmp_path, fate):
    copy = private_jdk(jdk, tmp_path / "jdk")
    libjvm = copy.libjvm
    if fate == "stripped":
        tools.run("strip", libjvm)
    jvm = launch(copy, "Trouble", "none")
    if fate != "stripped":
        libjvm.unlink()
    if fate == "replaced":
        libjvm.write_bytes(Path("/usr/bin/true").read_bytes())
    result = tools.jitscope("stack", jvm.pid, "--native", "--locals")
    assert result.stderr == ""
    assert re.search(
        r'Trouble.main .*\n +args = java.lang.String\[1\]@\w+ \{"none"\}', result.stdout
    )
    assert ("JavaCalls::call_helper" in result.stdout) == (fate != "stripped")


def test_jvm_embedded_with_dlopen(jdk, classes, tmp_path):
    libc = jdk.home / "lib" / "sid"  # a JDK from Debian unstable comes with its own
    flags = [f"-Wl,-I{libc}/ld-linux-x86-64.so.2,--disable-new-dtags,-rpath,{libc}"] * libc.exists()
    host = tools.compile_c(tools.PROGRAMS / "embed" / "host.c", tmp_path / "host", *flags)
    command = [host, jdk.libjvm, f"-Djava.class.path={classes}", "-XX:-UsePerfData"]
    with Process(command, tmp_path) as process:
        process.expect("READY")
        main = check_idle_main(process.pid)
        assert main["tid"] == process.pid and "main" in tools.frame_names(main)
        (backtrace,) = debugger.session(need_gdb(), debugger.attached(process), ["bt"])
        assert re.search(r"Trouble.ready.*in main \(", backtrace, re.S)


def refusal(*command):
    result = tools.run(*command, check=False)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    return result.stderr


WITHOUT_CAPABILITY = ["setpriv", "--bounding-set=-sys_ptrace", tools.JITSCOPE, "stack"]


@pytest.mark.matrix
def test_refused_by_another_tracer(launch, system_jdk, tmp_path):
    jvm = launch(system_jdk, "Trouble", "none")
    with hold(jvm, tmp_path) as holder:
        assert f"another tracer, process {holder.pid}," in refusal(tools.JITSCOPE, "stack", jvm.pid)


def test_refused_for_a_missing_capability(launch, system_jdk, root):
    jvm = launch(system_jdk, "Trouble", "none")
    assert "CAP_SYS_PTRACE" in refusal(*WITHOUT_CAPABILITY, jvm.pid)


def test_refused_for_another_users_process(root, tmp_path):
    command = ["setpriv", "--reuid=65534", "sh", "-c", "echo up; exec sleep 60"]
    with Process(command, tmp_path) as other:
        other.expect("up")
        assert "belongs to user 65534" in refusal(*WITHOUT_CAPABILITY, other.pid)


@pytest.mark.parametrize(("scope", "remedy"), [(1, "set it to 0"), (3, "core file")])
def test_refused_by_yama(launch, system_jdk, root, tmp_path, scope, remedy):
    """The setting is a mock in a private mount namespace: the real one is the whole machine's."""
    jvm = launch(system_jdk, "Trouble", "none")
    (tmp_path / "kernel" / "yama").mkdir(parents=True)
    (tmp_path / "kernel" / "yama" / "ptrace_scope").write_text(f"{scope}\n")
    (tmp_path / "kernel" / "cap_last_cap").write_text(
        Path("/proc/sys/kernel/cap_last_cap").read_text()
    )
    mock = f'mount --bind "{tmp_path}/kernel" /proc/sys/kernel && exec "$@"'
    message = refusal("unshare", "-m", "sh", "-c", mock, "sh", *WITHOUT_CAPABILITY, jvm.pid)
    assert "Yama" in message and remedy in message


def poke_libjvm(jvm, offset, data):
    base = re.search(r"^(\w+)-.*/libjvm.so$", Path(f"/proc/{jvm.pid}/maps").read_text(), re.M)[1]
    with open(f"/proc/{jvm.pid}/mem", "r+b", buffering=0) as memory:
        os.pwrite(memory.fileno(), data, int(base, 16) + offset)


def test_unknown_release_and_a_missing_field(launch, system_jdk):
    """Edits the tables of a stopped JVM, as another release might have them."""
    jvm = launch(system_jdk, "Trouble", "none")
    jvm.stop()
    release = re.search(
        r"(\w+) . \w*_vm_major_versionE$", tools.run("nm", system_jdk.libjvm).stdout, re.M
    )
    poke_libjvm(jvm, int(release[1], 16), struct.pack("i", 19))
    poke_libjvm(jvm, system_jdk.libjvm.read_bytes().index(b"\0_layout_helper\0"), b"\0_renamed")
    threads = tools.dump(jvm.pid, "--locals")["threads"]
    (main,) = (each for each in threads if "Trouble.main" in tools.frame_names(each))
    (arguments,) = tools.find_frame(main, "Trouble.main")["locals"]
    assert "(release 19) does not export Klass::_layout_helper" in arguments["unavailable"]

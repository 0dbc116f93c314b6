"""Reading a JVM changes nothing that its program can notice."""

import os
import re
import signal
import time
from pathlib import Path

import pytest
from harness import debugger, tools
from harness.jvm import Process, wait_until
from test_gdb_session import TO_WORK, check

BLOCKED = {"timed": "poll", "endless": "poll", "receiver": "receive", "sender": "send"}


def test_ctrl_z_waits_until_the_jvm_runs_again(launch, system_jdk, tmp_path):
    jvm = launch(system_jdk, "Trouble", "none")
    # The kernel does not suspend a process group that has no parent in its session.
    with Process(
        [tools.BUILD / "tests/drivers/hold", jvm.pid], tmp_path, process_group=0
    ) as holder:
        holder.expect("HELD")
        os.kill(holder.pid, signal.SIGTSTP)
        pending = 1 << signal.SIGTSTP - 1
        assert int(holder.status("ShdPnd").pop(), 16) == pending
        assert "T" not in holder.status("State")


def await_pause(jvm, job):
    wait_until(
        lambda: "t" in jvm.status("State") or "Z" in job.status("State") or job.take_output()
    )


@pytest.mark.parametrize(
    "command",
    [
        ["stack", "--locals"],
        pytest.param(["record", "--wall", "-d", 9, "-o", "wall.folded"], marks=pytest.mark.matrix),
    ],
)
def test_ctrl_z_never_leaves_the_jvm_frozen(launch, system_jdk, tmp_path, command):
    jvm = launch(system_jdk, "Restless", "restless")
    suspended = 0
    for delay in range(20):
        line = [tools.JITSCOPE, command[0], jvm.pid, *command[1:]]
        with Process(line, tmp_path, process_group=0) as job:
            await_pause(jvm, job)
            time.sleep(delay / 10000)
            os.kill(job.pid, signal.SIGTSTP)
            wait_until(lambda: job.status("State") <= {"T", "Z"})  # noqa: B023
            suspended += job.status("State") == {"T"}
            assert "t" not in jvm.status("State")
    assert suspended


@pytest.mark.parametrize("mode", [[], ["restless"]], ids=["idle", "restless"])
def test_system_calls_in_jni_code_are_not_disturbed(launch, jdk, tmp_path, mode):
    jvm = launch(jdk, "Blocked", *mode)
    for options in [], ["--locals"], ["--native"], ["--virtual", "--locals", "--native"]:
        threads = tools.stacks(jvm.pid, *options)
        for name, method in BLOCKED.items():
            names = tools.frame_names(threads[name])
            assert f"Blocked.{method}" in names
            assert (f"Java_Blocked_{method}" in names) == ("--native" in options)
    assert "await_byte" in tools.frame_names(threads["receiver"])
    assert "Blocked.send" in tools.driver("inspect", jvm.pid, threads["sender"]["tid"])
    tools.jitscope("code", jvm.pid)
    tools.jitscope("record", jvm.pid, "--wall", "-d", 0.4, "-o", tmp_path / "wall.folded")
    for method in BLOCKED.values():
        assert re.search(
            rf"java.lang.Thread.run.*;Blocked.{method}\S*;Java_Blocked_{method}",
            (tmp_path / "wall.folded").read_text(),
        )
    said = jvm.output + jvm.take_output()
    assert "FAILED" not in said and set(re.findall(r"tick (\d+)\n", said)) == {"0"}


def test_a_timeout_expires_however_often_we_pause(launch, system_jdk):
    jvm = launch(system_jdk, "Blocked")
    jvm.expect("tick 0")
    wait_until(lambda: tools.dump(jvm.pid, "--native") and "tick 0" in jvm.take_output())


def context_switches(jvm, tid):
    return Path(f"/proc/{jvm.pid}/task/{tid}/schedstat").read_text().split()[2]


@pytest.mark.matrix
def test_system_calls_are_not_disturbed_while_other_threads_keep_waking(launch, system_jdk):
    jvm = launch(system_jdk, "Blocked", "staggered")
    tids = [tools.stacks(jvm.pid, "--thread", name, check=False)[name]["tid"] for name in BLOCKED]
    del tids[list(BLOCKED).index("endless")]
    before = [context_switches(jvm, tid) for tid in tids]
    for options in [], ["--locals", "--native"]:
        result = tools.jitscope("stack", jvm.pid, *options, check=False)
        assert result.returncode == ("kept waking" in result.stderr)
        assert result.stdout.count('\n"staggered" tid') == 1500
        assert "incomplete" not in result.stdout
    assert [context_switches(jvm, tid) for tid in tids] == before
    assert "FAILED" not in jvm.output + jvm.take_output()


def test_a_blocked_thread_in_a_container_has_our_id_for_it(launch, system_jdk, root):
    jvm = launch(system_jdk, "Blocked", launcher=["unshare", "-pf", "--kill-child", "--mount-proc"])
    jvm.pid = int(Path(f"/proc/{jvm.pid}/task/{jvm.pid}/children").read_text())
    threads = tools.stacks(jvm.pid)
    for name in BLOCKED:
        assert Path(f"/proc/{jvm.pid}/task/{threads[name]['tid']}/comm").read_text() == f"{name}\n"


def test_no_command_of_gdbs_stores_a_reference(java, system_jdk, gdb):
    refused, unwritable = "Only a primitive can be changed", "Cannot access memory"
    script = [
        ("set var holder.list = holder.set", refused),
        ("set variable holder.count = 1, holder.list = 0", refused),
        ("set var *holder.owner = *holder.owner", refused),
        ("set var prices[1 + 2] = 0", "index 3 is out of bounds for length 3"),
        ("set var prices[-1] = 0", "out of bounds"),
        ("print holder.list = holder.set", "use `set var`"),
        ("call holder.list = holder.set", unwritable),
        ("set holder.list = 0", unwritable),
        ('interpreter-exec mi "-data-evaluate-expression holder.list=0"', unwritable),
        ("print holder.list", r"ArrayList\[3\]"),
        ("set var holder.count++", "^$"),
        ("set var holder.count += 2, prices[2] = holder.count == 8", "^$"),
        ("set var Session.counter = 3", "^$"),
        ("print Session.counter", "= 3$"),
        ("set var $mine = 4", "^$"),
        ("print $mine", "= 4$"),
        ("continue", "RESULT 6081"),
    ]
    check(gdb, java(system_jdk, "-Xint", "Session"), script, start=TO_WORK)


@pytest.mark.parametrize("command", ["watch", "watch -l", "awatch"])
def test_a_watchpoint_ends_with_the_collection_that_moves_its_object(launch, jdk, gdb, command):
    jvm = launch(jdk, "-Xint", "-XX:+UseSerialGC", "Meter")
    script = ["python select('Meter.hold')", f"{command} meter.level", "shell touch go"]
    again = ["python select('Meter.hold')", f"{command} meter.level", "continue"]
    transcript = debugger.session(
        gdb, debugger.attached(jvm), [*script, "continue", "continue", *again], cwd=jvm.directory
    )
    assert "until the next collection" in transcript[1]
    assert "is deleted" in transcript[4]
    assert re.findall(r"(?:New value|Value) = (.*)", transcript.text) == ["1111", "2222"]


def test_a_watchpoint_on_a_local_is_refused(launch, system_jdk, gdb):
    jvm = launch(system_jdk, "-Xint", "Meter")
    script = [("watch meter", "is deleted"), ("info watchpoints", "No watchpoints")]
    check(gdb, debugger.attached(jvm), script, start=["python select('Meter.hold')"])


def test_gdb_ends_cleanly_on_sigterm(launch, system_jdk, gdb, tmp_path):
    jvm = launch(system_jdk, "Trouble", "none")
    script = debugger.as_options(["echo ATTACHED\\n", "continue"])
    with Process(
        [gdb, *debugger.QUIET, "-ix", tools.PLUGIN, *script, "-p", jvm.pid], tmp_path
    ) as run:
        run.expect("ATTACHED")
        wait_until(lambda: "t" not in jvm.status("State"))
        run.child.terminate()
        assert run.child.wait(timeout=60) in (0, 1)
    assert jvm.status("TracerPid") == {"0"} and jvm.child.poll() is None


def test_a_healthy_program_runs_to_its_end_under_gdb(modern_classes, gdb, tmp_path):
    jdk, path = modern_classes
    java = ["--args", jdk.tool("java"), "-Xmx64m", "--enable-preview", "-cp", path, "Healthy"]
    (output,) = debugger.session(gdb, java, ["run"], cwd=tmp_path)
    assert "FINISHED" in output and "signal SIG" not in output

"""Stacks equal jstack's, and the perf map equals the JVM's own."""

import socket

import pytest
from conftest import need_jdk
from harness import debugger, tools
from harness.jvm import comparable, java_stacks, wait_until


def check_against_jstack(jvm):
    jvm.jstack()  # starts the attach listener, and waits for the program to settle
    expected = {}

    def is_settled():
        nonlocal expected
        expected, before = comparable(jvm.jstack()), expected
        return expected == before

    wait_until(is_settled)
    actual = comparable(java_stacks(tools.dump(jvm.pid)["threads"]))
    assert {name: frames for name, frames in actual.items() if frames} == {
        name: frames for name, frames in expected.items() if frames
    }
    return expected


def test_crowd(launch, jdk):
    jvm = launch(jdk, "-Xbatch", "Crowd", 30, 100)
    assert len(check_against_jstack(jvm)["crowd-29"]) > 100
    frames = tools.stacks(jvm.pid)["crowd-7"]["frames"]
    assert {(each["method"], each.get("compiler"), each["inlined"]) for each in frames} >= {
        ("compiled", "c2", False),
        ("inlinedInner", "c2", True),
        ("next", None, False),
    }


@pytest.mark.matrix
def test_crowd_in_gdb(launch, system_jdk, gdb):
    jvm = launch(system_jdk, "-Xbatch", "Crowd", 30, 100)
    expected = jvm.jstack()
    stacks = debugger.evaluate(gdb, debugger.attached(jvm), "java_stacks_by_tid()")
    for name, thread in tools.stacks(jvm.pid).items():
        assert [tuple(each) for each in stacks[str(thread["tid"])]] == expected[name]


@pytest.mark.matrix
def test_javac_waiting_for_a_source_file(launch, jdk, tmp_path):
    tools.run("mkfifo", tmp_path / "arguments")
    path = f"{jdk.home}/lib/tools.jar"
    jvm = launch(jdk, "com.sun.tools.javac.Main", "@arguments", classpath=path, ready=None)
    wait_until(lambda: "wait_for_partner" in jvm.waits())
    assert any("javac" in name for name, _ in check_against_jstack(jvm)["main"])


@pytest.mark.parametrize("release", [each for each in tools.RELEASES if each >= 11])
@pytest.mark.matrix
def test_h2_server(launch, release):
    """Debian's build of it needs release 11."""
    arguments = ["-Dh2.bindAddress=127.0.0.1", "org.h2.tools.Server", "-tcp", "-tcpPort", 0]
    jvm = launch(need_jdk(release), *arguments, classpath="/usr/share/java/h2.jar", ready=None)
    port = int(jvm.expect(r"running at tcp://\S+:(\d+) ")[1])
    with socket.create_connection(("127.0.0.1", port)):
        stacks = check_against_jstack(jvm)
    names = {name for frames in stacks.values() for name, _ in frames}
    assert {"org.h2.server.TcpServer.listen", "org.h2.server.TcpServerThread.run"} <= names

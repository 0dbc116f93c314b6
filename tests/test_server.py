"""Tomcat with H2, under load and with default flags."""

import itertools
import re

import pytest
from conftest import need_jdk
from harness import tomcat, tools
from harness.jvm import comparable, java_stacks


def by_jstack(jdk, pid):
    """For each thread's name, its frames, and its monitors by state and class."""
    threads = {}
    for block in tools.run(jdk.tool("jstack"), "-l", pid).stdout.split('\n"'):
        if heading := re.match(r'(.*)" #\d+', block):
            frames = re.findall(r"^\tat (.*)\(.*?(?::(\d+))?\)$", block, re.M)
            locks = re.findall(
                r"^\t- (locked|parking to wait for) +<\w+> \(a (\S+?)[ )]", block, re.M
            )
            threads[heading[1]] = [(name, int(line or 0)) for name, line in frames], locks
    return threads


def locks_of(thread):
    """jstack calls a monitor locked even while its thread has released it to wait."""
    wait = thread.get("wait", {})
    parked = [("parking to wait for", wait["class"])] if wait.get("state") == "parked for" else []
    held = [each for frame in thread["frames"] for each in frame.get("monitors", [])]
    return parked + [("locked", each["class"]) for each in held if not each.get("eliminated")]


@pytest.mark.parametrize("release", [17, 25])
@pytest.mark.matrix
def test_dumps_under_load(build_once, tmp_path, release):
    jdk = need_jdk(release)
    classes = build_once(f"server-{release}", lambda to: tomcat.build(jdk, to))
    with tomcat.start(jdk, classes, tmp_path) as server:
        options = itertools.cycle([[], [], ["--locals"], [], ["--native", "--virtual"]])
        with tomcat.under_load(server):
            texts = [tools.jitscope("stack", server.pid, *next(options)).stdout for _ in range(300)]
        assert any("Orders.doGet" in each for each in texts)
        assert not any("Deadlock:" in each for each in texts)

        before = by_jstack(jdk, server.pid)
        threads = tools.stacks(server.pid)
        after = by_jstack(jdk, server.pid)
    assert before.keys() & after.keys() <= threads.keys() <= before.keys() | after.keys()
    idle = {name: before[name] for name in before if before[name] == after.get(name)}
    assert len(idle) > 40
    found = java_stacks(threads[name] for name in idle)
    assert comparable(found) == comparable({name: frames for name, (frames, _) in idle.items()})
    assert {name: locks_of(threads[name]) for name in idle} == {
        name: locks for name, (_, locks) in idle.items()
    }

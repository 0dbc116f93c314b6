"""A JVM that starts threads and collects garbage is as well after many attaches as before."""

import collections
import os
import re
import signal

import pytest
from harness import tools
from harness.jvm import wait_until

# JITSCOPE_ATTACHES=1000 is the full version.
ATTACHES = int(os.environ.get("JITSCOPE_ATTACHES", "60"))


def progress(jvm):
    """By the JVM's own account: the collections so far, and the number of its newest thread."""
    newest = max(map(int, re.findall(r'^".*" #(\d+)', jvm.ask("Thread.print"), re.M)))
    return (jvm.directory / "gc.log").read_text().count("Pause Full"), newest


# With many blocked threads, only the others are stopped.
@pytest.mark.matrix
@pytest.mark.parametrize("blocked", [0, 60])
def test_many_attaches(launch, system_jdk, tmp_path, blocked):
    options = ["-XX:+UseG1GC", "-Xlog:gc:gc.log", f"-Dblocked={blocked}"]
    jvm = launch(system_jdk, *options, "Trouble", "churn")
    before, printed = progress(jvm), jvm.output
    forms = [[], ["--locals"], ["--native"], ["--locals", "--native", "--json"]]
    statuses = collections.Counter()
    for attach in range(ATTACHES):
        result = tools.jitscope("stack", jvm.pid, *forms[attach % len(forms)], check=False)
        assert result.returncode in (0, 1) and "Trouble" in result.stdout, result.stderr
        assert jvm.status("TracerPid") == {"0"} and not jvm.status("State") & {"t", "T"}
        statuses[result.returncode] += 1
    after = progress(jvm)
    print(f"statuses {dict(statuses)}; collections and threads {before} before, {after} after")
    assert after[0] > before[0]
    wait_until(lambda: all(now > then for now, then in zip(progress(jvm), after)))
    assert {"main", "keeper", "collector"} <= jvm.jstack().keys()
    jvm.child.terminate()
    assert printed.endswith("READY\n") and jvm.child.communicate(timeout=60)[0] == b""
    assert jvm.child.returncode == 128 + signal.SIGTERM and not list(tmp_path.glob("hs_err*"))

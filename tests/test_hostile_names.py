"""Names and paths that would do something if a shell, GDB or Python ever read them as commands."""

import shutil
import struct
from pathlib import Path

import pytest
from harness import debugger, tools
from harness.jvm import commands, private_jdk

BAIT = '\'"$(touch run)`touch run`$_shell("touch run")\nshell touch run\npython 1//0\n'


def constant(text):
    return struct.pack(">BH", 1, len(text)) + text.encode()


@pytest.mark.parametrize("kind", ["process", "core"])
def test_nothing_is_run(launch, system_jdk, gdb, classes, tmp_path, monkeypatch, kind):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{gdb.parent}:/usr/bin")
    home = tmp_path / BAIT.replace("/", "")
    home.mkdir()
    for each in classes.glob("Explained*.class"):
        data = Path(shutil.copy(each, home)).read_bytes()
        for name in ("work", "shape", "round", "Explained.java"):
            data = data.replace(constant(name), constant(name + BAIT))
        (home / each.name).write_bytes(data)
    options = ["-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote", "-Xbatch"]
    options += commands("exclude,Explained::await")
    jvm = launch(private_jdk(system_jdk, home / "jdk"), *options, "Explained", classpath=home)
    tid = tools.stacks(jvm.pid)["main"]["tid"]

    script = [f"python select_thread({tid})", "bt -full", "jit threads"]
    script += [f"frame apply all -s {each}" for each in ("frame", "list", "jit frame", "jit code")]
    target = jvm.pid if kind == "process" else jvm.final_core()
    options = [*debugger.QUIET, "-ix", debugger.INSIDE, *debugger.as_options(script)]
    result = tools.jitscope("gdb", target, *options)
    shown = BAIT.replace("\n", "\\n")
    assert f"Explained.work{shown} (shape{shown}=" in result.stdout
    assert not (tmp_path / "run").exists() and "ZeroDivision" not in result.stderr

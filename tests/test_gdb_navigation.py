"""`up`, `down`, `list` and `info threads` in Java frames."""

import re
import shutil
import zipfile

import pytest
from conftest import need_jdk
from harness import debugger, tools


def frame_lines(text):
    return re.findall(r"^#(\d+) +(?:0x\w+ in )?([^ (]+)", text, re.M)


def test_up_and_down_visit_the_frames_that_bt_shows(launch, system_jdk, gdb):
    jvm = launch(system_jdk, "-Xint", "Trouble", "none")
    script = ["python select('Trouble.main')", "bt", "frame 0", *["up"] * 40, *["down"] * 40]
    _, trace, top, *moves = debugger.session(
        gdb, debugger.attached(jvm), [*script, "up 3", "up -1"]
    )
    shown = frame_lines(trace)
    assert frame_lines("\n".join([top, *moves[:40]])) == shown
    assert frame_lines("\n".join(moves[40:80])) == shown[-2::-1]
    assert "can't go up" in moves[39] and "can't go down" in moves[79]
    assert frame_lines("\n".join(moves[80:])) == [shown[3], shown[2]]
    assert int(shown[-1][0]) > len(shown), "some frames were hidden"


def test_info_threads_has_whole_names(launch, system_jdk, gdb):
    jvm = launch(system_jdk, "Trouble", "none")
    script = ["info threads", "python select('Trouble.main')", "thread name mine", "info threads"]
    before, *_, after = debugger.session(gdb, debugger.attached(jvm), script)
    names = jvm.jstack().keys() - {"Attach Listener"}
    assert names <= set(re.findall(r'LWP \d+\) "(.*?)"', before)) and max(map(len, names)) > 15
    assert '"mine"' in after and '"main"' not in after


def listed(gdb, jvm, directory, method):
    script = debugger.as_options([f"python select({method!r})", "frame", "list"])
    plugin = ["-ix", tools.PLUGIN, "-ix", debugger.INSIDE]
    text = debugger.gdb_text(gdb, *plugin, *script, *debugger.attached(jvm), cwd=directory)
    return debugger.Transcript(text)[-1]


@pytest.mark.parametrize("place", ["tree", "jar"])
def test_list_finds_a_programs_source(launch, system_jdk, gdb, classes, tmp_path, place):
    source = tools.PROGRAMS / "Trouble.java"
    with zipfile.ZipFile(tmp_path / "app-1.0.jar", "w") as jar:
        for each in classes.glob("Trouble*.class"):
            jar.write(each, each.name)
    if place == "tree":
        (tmp_path / "work/app/src/main/java").mkdir(parents=True)
        shutil.copy(source, tmp_path / "work/app/src/main/java")
    else:
        (tmp_path / "work").mkdir()
        with zipfile.ZipFile(tmp_path / "app-1.0-sources.jar", "w") as jar:
            jar.write(source, source.name)
    jvm = launch(system_jdk, "-cp", tmp_path / "app-1.0.jar", "Trouble", "none")
    line = jvm.jstack()["main"][-1][1]
    expected = f"{line}\t{source.read_text().splitlines()[line - 1]}"
    assert expected in listed(gdb, jvm, tmp_path / "work", "Trouble.main")


@pytest.mark.parametrize("release", [8, 25])
def test_list_finds_the_jdks_source(launch, release, gdb, tmp_path):
    jvm = launch(need_jdk(release), "Trouble", "none")
    assert "queue.remove()" in listed(
        gdb, jvm, tmp_path, "java.lang.ref.Finalizer$FinalizerThread.run"
    )

"""Full disks, unwritable output, and the plugin's private folder."""

import re
import signal
import stat
from pathlib import Path

import pytest
from harness import debugger, hsail, tools
from harness.jvm import Process

EARLIER = "an earlier file\n"
# Each is followed by the path of its output.
WRITERS = {
    "map": ["perfmap", "-o"],
    "watched": ["perfmap", "--inlined", "--watch", "-o"],
    "debug": ["dwarf", "-o"],
    "out.html": ["record", "--wall", "-d", 0.2, "-o"],
    "out.folded": ["record", "--wall", "-d", 0.2, "-o"],
    "out.pb.gz": ["record", "--wall", "-d", 0.2, "-o"],
}


@pytest.fixture
def small_disk(root, tmp_path):
    """A megabyte, mounted only in another process's namespace. Yields its path, and that pid."""
    (tmp_path / "disk").mkdir()
    script = "mount -t tmpfs -o size=1m none disk && echo READY && exec cat"
    with Process(["unshare", "-m", "sh", "-c", script], tmp_path) as holder:
        holder.expect("READY")
        yield Path(f"/proc/{holder.pid}/cwd/disk"), holder.pid


def fill(disk, free_pages=0):
    with open(disk / "filler", "wb", buffering=0) as filler:
        filler.truncate(filler.write(bytes(1 << 21)) - 4096 * free_pages)


def refusal(command, *arguments):
    result = tools.jitscope(command, *arguments, check=False)
    assert (result.returncode, result.stdout) == (2, ""), (command, arguments)
    return result.stderr


@pytest.mark.parametrize("fate", ["full", "nearly full", "read-only"])
def test_an_earlier_file_stays_whole(launch, system_jdk, small_disk, fate):
    disk, holder = small_disk
    jvm = launch(system_jdk, "Trouble", "none")
    # The other two fit in one page.
    names = [*WRITERS][: 4 if fate == "nearly full" else None]
    for name in names:
        (disk / name).write_text(EARLIER)
    fill(disk, free_pages=fate == "nearly full")
    if fate == "read-only":
        tools.run("nsenter", "-t", holder, "-m", "-w", "mount", "-o", "remount,ro", "disk")
    cause = "Read-only file system" if fate == "read-only" else "No space left"
    for name in names:
        command, *options = WRITERS[name]
        said = refusal(command, jvm.pid, *options, disk / name)
        assert re.search(f"{disk / name}: .*{cause}", said)
    assert {each.name for each in disk.iterdir()} == {*names, "filler"}
    assert {(disk / name).read_text() for name in names} == {EARLIER}
    for options in ([], ["--dump-only"]):
        assert cause in refusal("jitdump", jvm.pid, "-d", 1, *options, "-o", disk / str(options))


def test_standard_output_that_is_full(launch, system_jdk, start_shop, seeded, tmp_path):
    jvm = launch(system_jdk, "Trouble", "none")
    for arguments in [
        ["stack", jvm.pid],
        ["stack", jvm.pid, "--json", "--locals"],
        ["code", jvm.pid],
        ["perfmap", jvm.pid, "-o", "-"],
        ["counters", start_shop().pid],
        ["hsail", *hsail.Kernel(seeded).write(tmp_path)],
    ]:
        result = tools.run(
            "sh", "-c", '"$@" >/dev/full', "sh", tools.JITSCOPE, *arguments, check=False
        )
        assert result.returncode == 2 and "No space left" in result.stderr, arguments


def test_jvm_runs_while_its_symbols_are_encoded(launch, system_jdk, tmp_path):
    jvm = launch(system_jdk, "Trouble", "none")
    script = ["set breakpoint pending on", "tbreak dwarf_producer_init", "run"]
    script += [f"shell grep -h TracerPid /proc/{jvm.pid}/task/*/status", "continue"]
    command = ["bash", tools.JITSCOPE, "dwarf", jvm.pid, "-o", tmp_path / "java.debug"]
    gdb = [tools.GDBS["system"], "-nx", "-batch", *debugger.as_options(script)]
    text = tools.run(*gdb, "--args", *command).stdout
    assert re.search("breakpoint 1, .*dwarf_producer_init", text) and "exited normally" in text
    assert set(re.findall(r"TracerPid:\t(\d+)", text)) == {"0"}


def test_gdb_with_no_room_for_symbols(launch, system_jdk, gdb, small_disk):
    disk, _ = small_disk
    jvm = launch(system_jdk, "Trouble", "none")
    fill(disk, free_pages=1)
    script = ["thread apply all bt"]
    transcript = debugger.session(
        gdb, debugger.attached(jvm), script, environment={"TMPDIR": str(disk)}
    )
    assert re.search("jitscope: .*cannot write .*No space left", transcript.text)
    assert "JavaMain" in transcript[0]
    assert [each.name for each in disk.iterdir()] == ["filler"]


@pytest.mark.parametrize("ending", ["quit", "end of input", signal.SIGTERM, signal.SIGHUP], ids=str)
def test_symbol_files_are_private_and_removed(
    launch, system_jdk, gdb, tmp_path, monkeypatch, ending
):
    jvm = launch(system_jdk, "Trouble", "none")
    folder = tmp_path / 'it\'s $(a) "folder"'
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    with Process([gdb, "-nx", "-q", "-ix", tools.PLUGIN, "-p", jvm.pid], tmp_path) as session:
        session.tell("thread apply all bt")
        session.expect("Trouble.main")
        assert list(folder.glob("*/java-*.debug"))
        assert {stat.S_IMODE(each.stat().st_mode) for each in folder.iterdir()} == {0o700}
        if ending == "quit":
            session.tell("quit")
        elif ending == "end of input":
            session.child.communicate(timeout=60)
        else:
            session.child.send_signal(ending)
        session.child.wait(timeout=60)
    assert not list(folder.iterdir())

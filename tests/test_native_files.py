"""JNI libraries that are stripped, or whose files are gone."""

import re
import shutil
from pathlib import Path

import pytest
from harness import debugger, tools
from harness.jvm import wait_until


@pytest.fixture
def start(launch, system_jdk, tmp_path):
    """Runs a copy of the library that has been built with these options, and stripped."""

    def start(*options):
        library = tmp_path / "libcrashes.so"
        tools.compile_c(tools.PROGRAMS / "crashes.c", library, "-shared", "-fPIC", *options)
        tools.run("objcopy", "--only-keep-debug", library, tmp_path / "crashes.debug")
        tools.run("objcopy", "-S", "--add-gnu-debuglink=crashes.debug", library, cwd=tmp_path)
        jvm = launch(system_jdk, f"-Djava.library.path={tmp_path}", "Crashes", "await")
        wait_until(lambda: "Crashes.await" in tools.frame_names(tools.stacks(jvm.pid)["main"]))
        return jvm

    return start


def names_of(jvm, *launcher):
    return tools.run(
        *launcher, tools.JITSCOPE, "stack", jvm.pid, "--native", "--thread", "main"
    ).stdout


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_debuglink(start, tmp_path, build_id):
    jvm = start(f"-Wl,--build-id={build_id}")
    assert "await_input" in names_of(jvm)
    (tmp_path / ".debug").mkdir()
    debug = (tmp_path / "crashes.debug").rename(tmp_path / ".debug/crashes.debug")
    assert "await_input" in names_of(jvm)

    kept = debug.rename(tmp_path / "elsewhere")
    tools.compile_c(
        tools.PROGRAMS / "crashes.c", debug, "-shared", "-fPIC", "-O1", "-Wl,--build-id"
    )
    (offset,) = re.findall(r"\?\? \(libcrashes.so\+(0x\w+)\)", names_of(jvm))
    assert tools.run("addr2line", "-f", "-e", kept, offset).stdout.startswith("await_input\n")
    assert offset in [
        each.get("offset") for each in tools.stacks(jvm.pid, "--native")["main"]["frames"]
    ]


def test_build_id(start, tmp_path, root):
    jvm = start("-Wl,--build-id=0xabcdef01")
    (tmp_path / "debug/.build-id/ab").mkdir(parents=True)
    shutil.move(tmp_path / "crashes.debug", tmp_path / "debug/.build-id/ab/cdef01.debug")
    layers = f"lowerdir=/usr/lib:{tmp_path}"
    inside = f'mount -t overlay -o {layers} none /usr/lib && exec "$@"'
    assert "await_input" in names_of(jvm, "unshare", "-m", "sh", "-c", inside, "sh")


@pytest.mark.parametrize("is_replaced", [False, True], ids=["deleted", "replaced"])
def test_gdb_invents_no_frame_under_a_library_that_is_gone(start, gdb, tmp_path, is_replaced):
    jvm = start("-O2")
    main = tools.stacks(jvm.pid, "--native")["main"]
    (tmp_path / "libcrashes.so").unlink()
    if is_replaced:
        tools.compile_c(
            tools.PROGRAMS / "crashes.c", tmp_path / "libcrashes.so", "-shared", "-fPIC"
        )
    script = [f"python select_thread({main['tid']})", "bt"]
    _, backtrace = debugger.session(gdb, debugger.attached(jvm), script)
    assert {"Crashes.await", "Crashes.main"} <= set(debugger.backtrace_names(backtrace))
    code = [
        range(int(start, 16), int(end, 16))
        for start, end in re.findall(
            r"^(\w+)-(\w+) ..x", Path(f"/proc/{jvm.pid}/maps").read_text(), re.M
        )
    ]
    for pc in re.findall(r"^#\d+ +(0x\w+)", backtrace, re.M):
        assert any(int(pc, 16) in each for each in code), backtrace

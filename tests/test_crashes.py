"""What is said first of a JVM that has crashed, and cores that lack something."""

import re
import shutil

import pytest
from conftest import need_gdb
from harness import debugger, tools
from harness.jvm import commands
from test_cores import crash

pytestmark = pytest.mark.usefixtures("kernel_cores")
WITH_PLUGIN = tools.JITSCOPE  # the sanitized build has none
C2 = [
    "-XX:-TieredCompilation",
    *commands("dontinline,Crashes::record", "exclude,Crashes::*In*", "exclude,Crashes::inStub"),
]


def in_gdb(core, *script, options=()):
    return debugger.Transcript(
        tools.run(
            WITH_PLUGIN,
            "gdb",
            core,
            *options,
            *debugger.QUIET,
            *debugger.as_options(script),
            check=False,
        ).stdout
    )


def test_fault_in_jni(launch, jdk):
    _, core = crash(launch, jdk, "Crashes", "storeAfterThrow")
    summary = tools.dump(core)["crash"]
    assert (summary["signal"], summary["address"]) == ("SIGSEGV", "0xbad0c0")
    assert summary["thread"]["name"] == "main"
    assert tools.frame_names(summary) == [
        "write_header",
        "Java_Crashes_storeAfterThrow",
        "Crashes.storeAfterThrow",
    ]
    assert summary["pending_exception"]["message"] == "no header"
    assert not {"abort_message", "vm_error", "sender", "stack_overflow"} & summary.keys()
    assert re.match(
        r'Crash: SIGSEGV at address 0xbad0c0 in "main".*\n'
        r'  pending exception: java.io.IOException.*"no header".*\n  at 0x\w+ write_header',
        tools.jitscope("stack", core).stdout,
    )
    assert "write_header" in in_gdb(core, "frame")[0]


def test_abort_in_the_c_library(launch, system_jdk):
    _, core = crash(launch, system_jdk, "Crashes", "freeTwice")
    summary = tools.dump(core)["crash"]
    assert summary["signal"] == "SIGABRT" and "double free" in summary["abort_message"]
    assert "address" not in summary and "Java_Crashes_freeTwice" in tools.frame_names(summary)
    assert "Java_Crashes_freeTwice" in in_gdb(core, "frame")[0]


def test_the_jvms_own_error(launch, jdk):
    jvm, core = crash(launch, jdk, "-XX:+CrashOnOutOfMemoryError", "Crashes", "exhaust")
    report = (jvm.directory / f"hs_err_pid{jvm.pid}.log").read_text()
    message = re.search(r"^# +(.*OutOfMemory.*)", report, re.M)[1]
    error = tools.dump(core)["crash"]["vm_error"]
    assert error.startswith(f"{message} (")
    assert "Crashes.exhaust" in in_gdb(core, "frame")[0]
    if jdk.release > 8:  # whose report has no place
        file, line = re.search(r"Internal Error \((.*):(\d+)\)", report).groups()
        assert error == f"{message} ({file.rpartition('/')[2]}:{line})"


def test_a_stack_overflow_in_c(launch, jdk):
    _, core = crash(launch, jdk, "Trouble", "recurse")
    summary = tools.dump(core)["crash"]
    assert summary["stack_overflow"] and summary["truncated"]
    assert tools.frame_names(summary)[-2:] == ["Java_Trouble_recurseInC", "Trouble.recurseInC"]
    assert "(stack overflow)" in tools.jitscope("stack", core).stdout.splitlines()[0]


def test_a_signal_from_outside_names_its_sender(launch, system_jdk):
    jvm = launch(system_jdk, "Trouble", "none")
    sender = tools.run("sh", "-c", f"echo $$; kill -ABRT {jvm.pid}").stdout
    assert tools.dump(jvm.await_kernel_core())["crash"]["sender"] == int(sender)


@pytest.mark.parametrize(
    ("place", "certain"),
    [("beforeInlined", ["update"]), ("withinInlined", ["transfer", "settle"])],
)
@pytest.mark.variants
def test_an_inlined_method_that_was_never_entered_is_a_guess(launch, jdk, place, certain):
    _, core = crash(launch, jdk, *C2, "Crashes", place)
    frames = tools.dump(core)["crash"]["frames"]
    assert [(each["method"], each.get("guess")) for each in frames] == [
        ("audit", True),
        *((each, None) for each in certain),
    ]
    assert re.search(r"Crashes.audit \(.*a guess", tools.jitscope("stack", core).stdout)
    frame, backtrace = in_gdb(core, "frame", "bt")
    assert "Crashes.audit [guess]" in frame
    assert re.findall(r"Crashes.(\w+) \[guess\]", backtrace) == ["audit"]


def test_a_stub_has_its_own_name(launch, jdk):
    jvm, core = crash(launch, jdk, *C2, "Crashes", "inStub")
    report = (jvm.directory / f"hs_err_pid{jvm.pid}.log").read_text()
    stub = re.search(r"^# v .*?(j\w+_arraycopy\w*)", report, re.M)[1].removesuffix("_stub")
    assert tools.frame_names(tools.dump(core)["crash"])[0] == stub
    assert f"<{stub}>" in in_gdb(core, "frame")[0]


def check_readable(core, *options):
    assert tools.frame_names(tools.dump(core, *options)["crash"])[-1] == "Crashes.store"
    (backtrace,) = in_gdb(core, "bt", options=options)
    assert {"Crashes.store", "Crashes.main"} <= set(debugger.backtrace_names(backtrace))


@pytest.mark.matrix
def test_a_core_with_no_list_of_files(launch, system_jdk):
    _, core = crash(launch, system_jdk, "Crashes", "withManyMappings")
    assert "NT_FILE" not in tools.run("readelf", "-n", core).stdout
    check_readable(core)


def test_a_core_with_no_headers(launch, jdk, tmp_path):
    jvm = launch(jdk, "-Xshare:off", "Trouble", "none")
    with open(f"/proc/{jvm.pid}/coredump_filter", "w") as mask:
        mask.write("0x3")
    core = jvm.kernel_core()
    assert "Trouble.ready" in tools.frame_names(tools.stacks(core)["main"])
    other = tmp_path / "root" / jdk.libjvm.resolve().relative_to("/")
    other.parent.mkdir(parents=True)
    shutil.copy(jdk.tool("java"), other)
    result = tools.jitscope("stack", core, "--sysroot", tmp_path / "root", check=False)
    assert result.returncode == 2 and "coredump_filter" in result.stderr


def test_a_core_from_another_machine(launch, system_jdk, tmp_path):
    _, core = crash(launch, system_jdk, "Crashes", "store")
    listing = debugger.gdb_text(need_gdb(), "-c", core, "-ex", "info proc mappings")
    root = tmp_path / "root"
    root.mkdir()
    files = set(re.findall(r" (/\S+)$", listing, re.M))
    tools.run("cp", "--parents", *(each for each in files if not each.endswith("modules")), root)
    check_readable(core, "--sysroot", root)
    next(root.rglob("libc.so*")).unlink()
    check_readable(core, "--sysroot", root)

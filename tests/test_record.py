"""`jitscope record`, on programs whose profiles are known."""

import os
import pty
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import need_jdk
from harness import complete_stacks, tools
from harness.jvm import SMALL, private_jdk, wait_until
from harness.profiles import (
    PHASES,
    SPLIT_FORMS,
    cpu_seconds,
    phase,
    read_folded,
    record,
    record_enough,
    run_phases,
    running,
    samples_in,
)
from harness.shares import has_started

SHARES = {"Split.seventy": 70, "Split.twenty": 20, "Split.ten": 10}
DEFAULT_SIZES = ["-XX:ReservedCodeCacheSize=240m", "-XX:CompressedClassSpaceSize=1g"]


def is_subsequence(names, stack):
    rest = iter(stack)
    return all(name in rest for name in names)


def commonest(stacks, name):
    return next(stack for stack, _ in stacks.most_common() if name in stack)


@pytest.mark.parametrize(
    "form",
    [
        pytest.param("interpreted", marks=pytest.mark.matrix),
        pytest.param("compiled", marks=pytest.mark.matrix),
        "inlined",
    ],
)
def test_a_known_split(launch, jdk, form):
    jvm = launch(jdk, *SPLIT_FORMS[form], "Split")
    top = wait_until(
        lambda: [
            each
            for each in tools.stacks(jvm.pid, check=False)["main"]["frames"][:1]
            if tools.frame_name(each) in SHARES
        ]
    )[0]
    assert ("inlined" if top["inlined"] else top["kind"]) == form
    stacks = record(jvm, 1, rate=4000)
    while samples_in(stacks, "Split.main") < 4000:  # then 3 points are 4 standard deviations
        stacks += record(jvm, 0.5, rate=4000)
    total = samples_in(stacks, "Split.main")
    for name, share in SHARES.items():
        assert abs(100 * samples_in(stacks, name) / total - share) <= 3
    path = ["JavaMain", "call_stub", "Split.main", "Split.round", "Split.seventy"]
    assert is_subsequence(path, commonest(stacks, "Split.seventy"))


def is_in_javac(stack):
    """A stack that was cut before its first Java frame counts too."""
    return stack[0] == "[replaced code]" or any(".javac." in name for name in stack)


def reaches_compiler_loop(stack):
    return is_subsequence(["JavaMain", "CompilerLoop.main"], stack)


@pytest.mark.matrix
def test_real_code_reaches_the_root(launch, jdk):
    """The recording begins while the JVM starts."""
    jvm = launch(jdk, *DEFAULT_SIZES, "-Dwarmup=0", "CompilerLoop")
    name = "com.sun.tools.javac.main.JavaCompiler.compile"
    stacks = record_enough(jvm, name, complete_stacks.ENOUGH, seconds=3, rate=2000)
    complete_stacks.check_profile(stacks, is_in_javac, reaches_compiler_loop)
    assert samples_in(stacks, "CompileBroker::compiler_thread_loop") > 20


def test_kernel_frames_follow_native_and_java_ones(launch, system_jdk, root):
    stacks = record(launch(system_jdk, "Tricky", "kernel"), 0.5)
    path = ["Tricky.inKernel", "java.io.FileInputStream.readBytes", "do_syscall_64", "vfs_read"]
    assert is_subsequence(path, commonest(stacks, "Tricky.inKernel"))


def test_a_stub_is_named(launch, jdk):
    stacks = record(launch(jdk, "Tricky", "stub"), 0.5)
    assert commonest(stacks, "Tricky.inStub")[-1] == "updateBytesCRC32"


def test_new_threads_are_followed(launch, system_jdk):
    stacks = record(launch(system_jdk, "Tricky", "threads"), 1, "--threads")
    threads = {stack[0] for stack in stacks if "Tricky.shortLived" in stack}
    assert sum(each.startswith("[Thread-") for each in threads) > 10


def test_a_library_that_is_loaded_later(launch, system_jdk, tmp_path):
    jvm = launch(system_jdk, "Tricky", "library")
    with running("record", jvm.pid, "-F", 1000, "-o", tmp_path / "out.folded"):
        time.sleep(0.2)
        jvm.tell("")
        time.sleep(0.5)
    stacks = read_folded(tmp_path / "out.folded")
    assert commonest(stacks, "Tricky.inNative")[-3:] == (
        "Tricky.inNative",
        "Java_Tricky_inNative",
        "spin_in_c",
    )
    assert samples_in(stacks, "[broken stack]") <= 2


def test_a_stack_that_outgrows_the_kernels_copy(launch, jdk):
    jvm = launch(jdk, "-Xint", "Tricky", "deep")
    for stacks in record(jvm, 0.5), record(jvm, 0.2, "--wall", rate=50):
        stack = commonest(stacks, "Tricky.spin")
        assert "Tricky.main" in stack and stack.count("Tricky.dive") == 3001


@pytest.mark.parametrize("level", [pytest.param(1, marks=pytest.mark.matrix), 4])
def test_exception_stubs(launch, jdk, level):
    stacks = record(launch(jdk, f"-XX:TieredStopAtLevel={level}", "Tricky", "throw"), 1, rate=3000)
    assert samples_in(stacks, "[broken stack]") <= 0.001 * samples_in(stacks, "Tricky.main") > 0


@pytest.mark.parametrize(
    ("flags", "is_whole"),
    [
        ("-fomit-frame-pointer", True),
        pytest.param("-fomit-frame-pointer -gz", True, marks=pytest.mark.matrix),
        pytest.param("-g0 -fno-omit-frame-pointer", True, marks=pytest.mark.matrix),
        ("-g0 -fomit-frame-pointer", False),
    ],
)
def test_a_library_with_no_eh_frame(launch, system_jdk, tmp_path, flags, is_whole):
    options = ["-shared", "-fPIC", "-fno-asynchronous-unwind-tables", *flags.split()]
    library = tools.compile_c(tools.PROGRAMS / "tricky.c", tmp_path / "libbare.so", *options)
    stack = commonest(record(launch(system_jdk, "Tricky", "foreign", library), 0.5), "spin_in_c")
    between = "Java_Tricky_inNative" if is_whole else "[more native frames]"
    assert "Tricky.main" in stack and stack[stack.index("Tricky.inNative") + 1] == between


@pytest.mark.matrix
def test_a_library_in_go(launch, system_jdk, tmp_path):
    library = tmp_path / "libgo.so"
    tools.run("go", "build", "-buildmode=c-shared", "-o", library, tools.PROGRAMS / "tricky.go")
    stacks = record(launch(system_jdk, "Tricky", "foreign", library), 1)
    path = ["Tricky.main", "Tricky.inNative", "runtime.cgocallbackg", "main.spinInGo"]
    assert is_subsequence(path, commonest(stacks, "main.spinInGo"))


def test_a_lambda_has_the_same_name_in_every_run(launch, jdk):
    stack = commonest(record(launch(jdk, "Tricky", "lambda"), 0.5), "Tricky.spin")
    assert stack[stack.index("Tricky.underLambda") + 1] == "Tricky$$Lambda.run"


@pytest.mark.matrix
def test_wall_beside_a_thread_that_cannot_be_stopped(launch, system_jdk):
    jvm = launch(system_jdk, "Tricky", "stall")
    wait_until(lambda: "D" in jvm.status("State"))
    stacks = record(jvm, 2, "--wall", rate=19)
    assert "PAUSED" not in jvm.take_output()
    assert samples_in(stacks, "Tricky.stall") == samples_in(stacks, "Tricky.besideAStall") > 30


@pytest.mark.matrix
def test_wall_on_10000_threads_with_few_descriptors(launch, system_jdk, tmp_path):
    jvm = launch(system_jdk, "-Xss256k", "-Xmx256m", "-DoneClass=true", "Crowd", 10000, 3)
    path = tmp_path / "out.folded"
    limited = ["prlimit", "--nofile=1024", tools.JITSCOPE]
    tools.run(*limited, "record", jvm.pid, "--wall", "--threads", "-d", 2, "-o", path)
    assert len({stack[0] for stack in read_folded(path) if "[crowd-" in stack[0]}) == 10000


@pytest.mark.matrix
def test_wall_and_stack_at_once(launch, system_jdk, tmp_path):
    jvm = launch(system_jdk, "Restless", "restless")
    options = ["--wall", "-F", 199, "-o", tmp_path / "out.folded"]
    with running("record", jvm.pid, *options, is_ready=lambda _: "t" in jvm.status("State")):
        for _ in range(20):
            assert "main" in tools.stacks(jvm.pid, "--native")
    assert samples_in(read_folded(tmp_path / "out.folded"), "Restless.main")


def test_wall_counts_blocked_time(launch, jdk):
    jvm = launch(jdk, "Tricky", "nap")
    stacks = record(jvm, 2, "--wall", "--threads", rate=199)
    total = samples_in(stacks, "Tricky.workAndNap")
    assert 0.6 < samples_in(stacks, "Tricky.nap") / total < 0.9
    tid = tools.stacks(jvm.pid, check=False)["the busy thread, by its long name"]["tid"]
    assert commonest(stacks, "Tricky.nap")[0] == f"[the busy thread, by its long name tid={tid}]"
    always_waiting = samples_in(stacks, "java.lang.ref.Finalizer$FinalizerThread.run")
    assert abs(always_waiting - total) <= 0.05 * total
    assert jvm.status("TracerPid") == {"0"}


def copies_in_their_phases(path):
    """CopyN may appear only in the thread phaseN. One that ended before it was met has no name."""
    pairs = {
        (stack[0], copy)
        for stack in read_folded(path)
        if stack[0].startswith(("[phase", "[tid="))
        for copy in re.findall(r"Copy(\d)", ";".join(stack))
    }
    assert all(thread.startswith(f"[phase{copy} ") for thread, copy in pairs), pairs
    return {copy for _, copy in pairs}


@pytest.mark.parametrize(
    "mode",
    [PHASES, pytest.param(["-Xint"], marks=pytest.mark.matrix)],
    ids=["compiled", "interpreted"],
)
def test_a_reused_address_never_shows_the_earlier_method(launch, tmp_path, mode):
    jvm = launch(need_jdk(25), *mode, "Phases")
    options = ["-F", 1000, "--threads", "-o", tmp_path / "out.folded"]
    # The first phase is short, so it must not begin while the recorder is still starting.
    with running("record", jvm.pid, *options, is_ready=has_started):
        assert run_phases(jvm, 5) or mode != PHASES
    assert copies_in_their_phases(tmp_path / "out.folded") == set("01234")


def hold_up_briefly(jvm, recorder):
    """Each phase's last samples wait until the next phase has taken its place."""
    for number in range(3):
        with phase(jvm, f"Copy{number}", f"phase{number}", 0.1):
            recorder.send_signal(signal.SIGCONT)
            time.sleep(0.3)
            recorder.send_signal(signal.SIGSTOP)
            time.sleep(0.1)


def hold_up_for_long(jvm, recorder):
    """The recorder never meets the code that it has samples of."""
    time.sleep(0.3)
    recorder.send_signal(signal.SIGSTOP)
    with phase(jvm, "Copy0", "phase0", 1.1):
        pass


def check_held_up(jvm, hold_up):
    path = jvm.directory / "out.folded"
    with running("record", jvm.pid, "-F", 999, "--threads", "-o", path) as recorder:
        hold_up(jvm, recorder)
        with phase(jvm, "Copy9", "phase9", 0.1):
            recorder.send_signal(signal.SIGCONT)
            time.sleep(2)
    assert "9" in copies_in_their_phases(path)


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("release", "mode"),
    # These releases have different counters of class unloading.
    [(25, PHASES), (25, ["-Xint"]), (17, ["-Xint"]), (8, ["-Xint"])],
    ids=["compiled", "interpreted-25", "interpreted-17", "interpreted-8"],
)
@pytest.mark.parametrize("hold_up", [hold_up_briefly, hold_up_for_long])
def test_a_recorder_that_is_held_up_never_shows_the_later_method(launch, release, mode, hold_up):
    check_held_up(launch(need_jdk(release), *mode, "Phases"), hold_up)


@pytest.mark.matrix
def test_a_stripped_jvm_never_shows_the_later_method(launch, tmp_path):
    jdk = private_jdk(need_jdk(25), tmp_path / "jdk")
    tools.run("strip", jdk.libjvm)
    check_held_up(launch(jdk, *PHASES, "Phases"), hold_up_briefly)


def test_lost_samples_are_counted(launch, system_jdk, tmp_path):
    jvm = launch(system_jdk, *SPLIT_FORMS["compiled"], "Split")
    with running("record", jvm.pid, "-F", 5000, "-o", tmp_path / "out.folded") as recorder:
        time.sleep(0.2)
        recorder.send_signal(signal.SIGSTOP)
        enough = cpu_seconds(jvm.pid) + 0.6
        wait_until(lambda: cpu_seconds(jvm.pid) > enough)
        recorder.send_signal(signal.SIGCONT)
        time.sleep(0.6)
    kept, lost = map(int, re.search(r"(\d+) samples .*; (\d+) lost", recorder.messages).groups())
    stacks = read_folded(tmp_path / "out.folded")
    assert kept + lost == sum(stacks.values()) and samples_in(stacks, "[lost]") == lost > 500


def test_launching_records_until_the_exit(jdk, classes, tmp_path):
    java = [jdk.tool("java"), *SMALL, "-cp", classes, "Split", 0.5]
    path = tmp_path / "out.folded"
    result = tools.jitscope("record", "-F", 1000, "-o", path, "--", *java, check=False)
    assert (result.stdout, result.returncode) == ("READY\n", 3)
    assert samples_in(read_folded(path), "Split.seventy") > 50


def test_launching_follows_each_child_and_takes_no_argument(system_jdk, classes, tmp_path):
    java = f'"{system_jdk.tool("java")}" -cp "{classes}"'
    script = f'{java} Blame 1 & {java} Split 1; wait; {java} Blame 1; echo "$@"; kill -TERM $$'
    words = ["-d", "5", "-o", "theirs.html"]
    result = tools.jitscope(
        "record", "--", "sh", "-c", script, "sh", *words, cwd=tmp_path, check=False
    )
    assert (
        result.stdout.endswith(" ".join(words) + "\n") and result.returncode == 128 + signal.SIGTERM
    )
    (page,) = tmp_path.iterdir()
    assert page.name in result.stderr and page.name.startswith("jitscope-")
    assert '"Blame.loop"' in page.read_text() and '"Split.round"' in page.read_text()


def test_jvms_too_short_to_sample_are_accounted_for(system_jdk, classes, tmp_path):
    java, path = system_jdk.tool("java"), tmp_path / "out.folded"
    script = (
        f'for i in $(seq 10); do "{java}" -version; done; "{java}" -cp "{classes}" Blame 1; times'
    )
    result = tools.jitscope("record", "-F", 1000, "-o", path, "--", "bash", "-c", script)
    seconds = sum(map(float, re.findall(r"0m([\d.]+)s", result.stdout)))
    assert sum(read_folded(path).values()) == pytest.approx(1000 * seconds, rel=0.1)
    assert "warning" not in result.stderr


def test_ctrl_c_on_a_terminal_after_progress(launch, system_jdk, tmp_path):
    jvm = launch(system_jdk, "Split")
    controller, terminal = pty.openpty()
    command = [
        "setsid",
        "--ctty",
        tools.JITSCOPE,
        "record",
        str(jvm.pid),
        "-o",
        tmp_path / "out.folded",
    ]
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal) as child:
        try:
            shown = b""
            while not re.search(rb"\d\d samples in", shown):
                shown += os.read(controller, 1000)
            os.write(controller, b"\x03")
            assert child.wait(timeout=30) == 0
        finally:
            child.kill()
            os.close(controller)
            os.close(terminal)
    assert samples_in(read_folded(tmp_path / "out.folded"), "Split.main") >= 5
    assert jvm.child.poll() is None


def test_forbidden_perf_events_suggest_wall(launch, system_jdk, tmp_path):
    jvm = launch(system_jdk, "Split")
    refuse = ["strace", "-o", "/dev/null", "-e", "inject=perf_event_open:error=EPERM"]
    result = tools.run(
        *refuse, tools.JITSCOPE, "record", jvm.pid, "-o", tmp_path / "out.html", check=False
    )
    assert result.returncode == 2 and "Use --wall" in result.stderr
    assert not list(tmp_path.glob("out*"))


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["4194305", "-o", "out.svg"], 64, "must end in .html, .folded or .pb.gz"),
        (["4194305", "-o", "out.html", "-F", "0"], 64, "-F takes"),
        (["core", "-o", "out.html"], 64, "takes a pid"),
        (["4194305", "-o", "missing/out.html"], 2, "cannot write missing/out.html"),
        (["-o", "out.html", "--", "true"], 2, "never ran a JVM"),
        (["-o", "out.html", "--", "./absent"], 2, "No such file"),
    ],
)
def test_refusals_come_before_any_sampling(tmp_path, arguments, status, message):
    result = tools.jitscope("record", *arguments, cwd=tmp_path, check=False)
    assert result.returncode == status and message in result.stderr
    assert not list(tmp_path.iterdir())


def test_without_capabilities_only_kernel_frames_are_missing(launch, system_jdk, root, tmp_path):
    if Path("/proc/sys/kernel/perf_event_paranoid").read_text() != "2\n":
        pytest.skip("kernel.perf_event_paranoid is not 2")
    plain = ["setpriv", "--bounding-set=-all"]
    jvm = launch(system_jdk, *SPLIT_FORMS["compiled"], "Split", launcher=plain)
    path = tmp_path / "profile.folded"
    tools.run(*plain, tools.JITSCOPE, "record", jvm.pid, "-d", 0.5, "-F", 1000, "-o", path)
    assert samples_in(read_folded(path), "Split.main") > 20
    assert "asm_sysvec" not in path.read_text()


def test_frames_that_a_virtual_thread_left_in_the_heap(modern):
    stack = commonest(record(modern("Virtual", "plain"), 0.3, "--wall", rate=20), "Virtual.bottom")
    assert is_subsequence(["java.lang.VirtualThread.run", "Virtual.bottom"], stack)

"""`jitscope perfmap`, against the JVM's own accounts and real perf."""

import bisect
import re
from pathlib import Path

import pytest
from conftest import need_jdk
from harness import tools
from harness.jvm import wait_until
from harness.profiles import (
    BLAME,
    DEBUG_INFO,
    PHASES,
    SPLIT_FORMS,
    parse_map,
    phase,
    record,
    running,
)
from harness.vm_memory import VmMemory


def printed_map(jvm, *options):
    return parse_map(tools.jitscope("perfmap", jvm.pid, "-o", "-", *options).stdout)


def name_at(rows, address):
    start, size, name = rows[bisect.bisect_right(rows, (address, 2**64)) - 1]
    return name if 0 <= address - start < size else None


@pytest.mark.parametrize("release", [each for each in tools.RELEASES if each >= 17])
def test_perf_map_has_all_of_the_jvms_own(launch, release):
    jvm = launch(need_jdk(release), "-Xbatch", "Crowd", 3, 20)
    path = Path(f"/tmp/perf-{jvm.pid}.map")
    try:
        jvm.ask("Compiler.perfmap")
        theirs = parse_map(path.read_text())
        assert tools.jitscope("perfmap", jvm.pid).stdout == f"{path}\n"
        text = path.read_text()
    finally:
        path.unlink(missing_ok=True)
    ours = parse_map(text)
    methods = {row for row in theirs if re.search(r"\.[\w<>$]+\(", row[2])}
    assert any(
        name == "long Crowd.compiled(Crowd$Hop, java.lang.String, int)" for *_, name in methods
    )
    assert methods <= set(ours)
    for start, size, _ in theirs:
        shared = (min(start + size, at + length) - max(start, at) for at, length, _ in ours)
        assert sum(each for each in shared if each > 0) == size
    assert all(start + size <= after for (start, size, _), (after, *_) in zip(ours, ours[1:]))
    assert re.fullmatch(r"([0-9a-f]+ [0-9a-f]+ .+\n)+", text)


def test_perf_map_from_a_core_holds_the_running_methods(launch, jdk, tmp_path):
    jvm = launch(jdk, "-Xbatch", "Crowd", 1, 20)
    pc = int(tools.find_frame(tools.stacks(jvm.pid)["crowd-0"], "Crowd.compiled")["pc"], 16)
    (tmp_path / "precious").write_text("mine")
    (tmp_path / "out.map").symlink_to("precious")
    tools.jitscope("perfmap", jvm.final_core(), "-o", tmp_path / "out.map")
    rows = parse_map((tmp_path / "out.map").read_text())
    assert ["Crowd.compiled(" in name for start, size, name in rows if 0 <= pc - start < size] == [
        True
    ]
    assert (tmp_path / "precious").read_text() == "mine"


def test_templates_and_stubs_are_named_as_the_jvm_prints_them(launch, jdk):
    flags = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+PrintInterpreter", "-XX:+PrintStubCode"]
    jvm = launch(jdk, *flags, "Crowd", 1, 4)
    rows = printed_map(jvm)
    range_ = r"\[(0x[0-9a-f]+), (0x[0-9a-f]+)[\[\]]"
    templates = re.findall(rf"^(\w+)  \d+ \w+  {range_}", jvm.output, re.M)
    suffix = r"_stub(?: \(stub gen\))?" if jdk.release >= 26 else ""
    stubs = re.findall(
        rf"^StubRoutines::(?:Stub Generator )?(\w+?){suffix} {range_}", jvm.output, re.M
    )
    assert len(templates) > 200 and len(stubs) > 30
    for prefix, listed in (("Interpreter: ", templates), ("", stubs)):
        for name, start, end in (each for each in listed if each[1] != each[2]):
            assert name_at(rows, int(start, 16)) == name_at(rows, int(end, 16) - 1) == prefix + name


def test_inlined_ranges_agree_with_jvmti_at_both_ends(launch, jdk, classes):
    agent = f"-agentpath:{classes}/libinlining_agent.so"
    jvm = launch(jdk, agent, "-Xbatch", "-XX:-UseCodeCacheFlushing", "Crowd", 1, 4)
    rows = printed_map(jvm, "--inlined")
    assert all(start + size <= after for (start, size, _), (after, *_) in zip(rows, rows[1:]))
    ranges = []
    for start, places in re.findall(r"^CODE (\w+)\n((?:PC .*\n)*)END", jvm.output, re.M):
        first = int(start, 16)
        for _, pc, *chain in map(str.split, places.splitlines()):
            ranges.append((first, first := int(pc, 16), chain))
    ranges = [each for each in ranges if each[0] < each[1] and name_at(rows, each[0])]
    assert ["compiled", "inlinedOuter", "inlinedInner"] in [chain for *_, chain in ranges]
    for first, end, chain in ranges:
        for address in (first, end - 1):
            assert [each.rpartition(".")[2] for each in name_at(rows, address).split("->")] == chain


def test_the_jvm_is_not_paused(launch, system_jdk):
    jvm = launch(system_jdk, "-Xbatch", "Crowd", 1, 4)
    traced = tools.run(
        "strace",
        "-f",
        "-e",
        "trace=ptrace,kill,tgkill",
        tools.JITSCOPE,
        "perfmap",
        jvm.pid,
        "-o",
        "-",
    )
    assert "Crowd.compiled" in traced.stdout and not re.search(r"(ptrace|kill)\(", traced.stderr)


def test_watching_follows_new_and_freed_code_until_the_exit(launch, tmp_path):
    jvm = launch(need_jdk(25), *PHASES, "Phases")
    path = tmp_path / "watched.map"
    with running(
        "perfmap", jvm.pid, "--watch", "-o", path, is_ready=lambda _: path.exists()
    ) as watcher:
        for name in ("Copy0", "Copy1", "Copy2"):
            with phase(jvm, name, "worker", seconds=0):
                wait_until(lambda name=name: re.findall(r"(\w+)\.spin", path.read_text()) == [name])
        jvm.child.kill()
        assert watcher.wait(timeout=30) == 0
    assert "Interpreter: iload" in path.read_text()


@pytest.mark.parametrize(
    "is_damaged_at_first", [pytest.param(True, marks=pytest.mark.matrix), False]
)
def test_watching_exits_1_if_the_map_is_partial(launch, system_jdk, tmp_path, is_damaged_at_first):
    jvm = launch(system_jdk, *SPLIT_FORMS["compiled"], "Split")
    listing = jvm.ask("Compiler.codelist")
    blob = int(re.search(r" Split\.seventy\(.* \[(0x\w+),", listing)[1], 16)
    memory, path = VmMemory(jvm), tmp_path / "watched.map"
    if is_damaged_at_first:
        memory.set(blob, "CodeBlob::_name", 1)
    arguments = ["perfmap", jvm.pid, "--watch", "-o", path]
    with running(*arguments, is_ready=lambda _: path.exists(), status=1) as watcher:
        memory.set(blob, "CodeBlob::_name", 1)
        wait_until(lambda: path.read_text().count("Split.seventy") < listing.count("Split.seventy"))
    assert watcher.messages.count("cannot be read in full") == 1


@pytest.mark.matrix
def test_maps_of_a_jvm_that_keeps_freeing_code_are_whole(launch, jdk):
    jvm = launch(
        jdk, "-XX:ReservedCodeCacheSize=5m", "-XX:TieredStopAtLevel=1", "-Dwarmup=1", "CompilerLoop"
    )
    for _ in range(10):
        rows = printed_map(jvm, "--inlined")
        assert all(start + size <= after for (start, size, _), (after, *_) in zip(rows, rows[1:]))
        # The interpreter is always there, and so is compiled code of the program's own work.
        names = [name for *_, name in rows]
        assert "Interpreter: iload" in names and any(".javac." in name for name in names)
        assert all(name.isascii() and "\\" not in name for *_, name in rows)


def hottest_by_perf(jvm, directory):
    recording = directory / "perf.data"
    tools.run(
        "perf", "record", "-N", "--no-bpf-event", "-o", recording, "-p", jvm.pid, "sleep", 0.5
    )
    report = tools.run("perf", "report", "-i", recording, "--stdio", "-q", "--sort", "sym")
    return report.stdout.splitlines()[0]


@pytest.mark.matrix
def test_perf_report_names_the_hot_method(launch, jdk, tmp_path):
    jvm = launch(jdk, *SPLIT_FORMS["compiled"], "Split")
    path = Path(tools.jitscope("perfmap", jvm.pid).stdout.strip())
    try:
        assert "long Split.seventy(long, long)" in hottest_by_perf(jvm, tmp_path)
    finally:
        path.unlink()


@pytest.mark.parametrize("is_described", [False, pytest.param(True, marks=pytest.mark.matrix)])
def test_an_inlined_method_is_a_guess_unless_the_jvm_describes_it(
    launch, jdk, tmp_path, is_described
):
    jvm = launch(jdk, *DEBUG_INFO * is_described, *BLAME, 100)
    path = Path(tools.jitscope("perfmap", jvm.pid, "--inlined").stdout.strip())
    try:
        chain = hottest_by_perf(jvm, tmp_path).partition("[.] ")[2].strip().split("->")
    finally:
        path.unlink()
    facts = [name for name in chain if not name.endswith(" [guess]")]
    assert "Blame.cheap" not in facts
    # On JDK 8 and 11, the record that covers this loop names no inlined method.
    assert len(chain) > 1 or jdk.release <= 11
    assert facts[-1] == ("Blame.expensive" if is_described else chain[0])


def test_the_map_goes_into_the_container(launch, system_jdk, classes, root, tmp_path):
    inside = f'mount --bind "{classes}" /mnt; mount -t tmpfs none /tmp; exec "$@"'
    launcher = ["unshare", "-pfm", "--kill-child", "--mount-proc", "sh", "-c", inside, "sh"]
    jvm = launch(system_jdk, *SPLIT_FORMS["compiled"], "Split", launcher=launcher, classpath="/mnt")
    jvm.pid = int(Path(f"/proc/{jvm.pid}/task/{jvm.pid}/children").read_text())
    (tmp_path / "precious").write_text("mine")
    path = Path(f"/proc/{jvm.pid}/root/tmp/perf-1.map")
    path.symlink_to(tmp_path / "precious")
    assert tools.jitscope("perfmap", jvm.pid).stdout == f"{path}\n"
    assert "Split.seventy" in hottest_by_perf(jvm, tmp_path)
    assert (tmp_path / "precious").read_text() == "mine"
    assert {stack[0] for stack in record(jvm, 0.3, "--threads") if "Split.main" in stack} == {
        f"[main tid={tools.stacks(jvm.pid, check=False)['main']['tid']}]"
    }


@pytest.mark.matrix
def test_the_map_of_a_container_whose_tmp_is_read_only(launch, system_jdk, classes, root, tmp_path):
    inside = f'mount --bind "{classes}" /mnt; mount -t tmpfs -o ro none /tmp; exec "$@"'
    launcher = ["unshare", "-pfm", "--kill-child", "--mount-proc", "sh", "-c", inside, "sh"]
    jvm = launch(system_jdk, *SPLIT_FORMS["compiled"], "Split", launcher=launcher, classpath="/mnt")
    jvm.pid = int(Path(f"/proc/{jvm.pid}/task/{jvm.pid}/children").read_text())
    path = Path(tools.jitscope("perfmap", jvm.pid).stdout.strip())
    try:
        assert "Split.seventy" in hottest_by_perf(jvm, tmp_path)
    finally:
        path.unlink()

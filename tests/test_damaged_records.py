"""Stacks, scopes, lists and object graphs that lead back to themselves, or lead nowhere."""

import json
import re

import pytest
from conftest import need_gdb, need_jdk
from harness import debugger, tools
from harness.jvm import wait_until
from harness.vm_memory import VmMemory

# Too little for going round a ring until a limit ends it.
FRUGAL = ["prlimit", f"--as={150 << 20}", "--cpu=20", "--core=0", tools.JITSCOPE]


def read(jvm, *options):
    """The exit status, the messages and the threads."""
    result = tools.run(*FRUGAL, "stack", jvm.pid, "--json", *options, check=False)
    assert result.returncode in (0, 1), result.stderr
    return result.returncode, result.stderr, json.loads(result.stdout)["threads"]


def named(threads, name):
    (thread,) = (each for each in threads if each["name"] == name)
    return thread


def start(launch, kind, jdk=None):
    return launch(jdk or tools.system_jdk(), "-XX:+UseSerialGC", "-Xmn40m", "Cycles", kind)


def test_object_graphs(launch, gdb):
    jvm = start(launch, "objects")
    status, _, threads = read(jvm, "--locals")
    names = ["wide", "linked", "hashed", "ordered", "tree"]
    shown = tools.locals_of(tools.find_frame(named(threads, "main"), "Cycles.hold"))
    assert status == 0 and [name for name in shown if "value" in shown[name]] == names
    assert (
        "linked = java.util.LinkedList" in tools.run(*FRUGAL, "stack", jvm.pid, "--locals").stdout
    )

    script = [
        f"python select_thread({named(threads, 'main')['tid']})",
        "frame function Cycles.hold",
    ]
    script += ["set print max-depth unlimited", *(f"print {each}" for each in names)]
    printed = debugger.session(gdb, debugger.attached(jvm), script)[3:]
    kinds = ["ArrayList", "LinkedList", "HashMap", "LinkedHashMap", "TreeMap"]
    assert [re.match(r"\$\d+ = java.util.(\w+)", each)[1] for each in printed] == kinds


def check_ring(thread):
    assert not thread["complete"] and "leads back" in thread["reason"]
    return tools.frame_names(thread)


def test_ring_of_signal_frames(launch):
    jvm = start(launch, "signals")
    wait_until(lambda: any("pause" in each for each in jvm.waits()))
    status, _, threads = read(jvm, "--native")
    names = check_ring(named(threads, "signals"))
    assert status == 1 and names.count("<signal handler called>") == 1
    assert "java.lang.Thread.run" in names, "the JVM's own record leads past the damage"
    (text,) = debugger.session(need_gdb(), debugger.attached(jvm), ["thread apply all bt"])
    assert "tie_and_wait" in text and "Cycles.main" in text


def test_unwind_rule_that_loops(launch):
    jvm = start(launch, "rule")
    wait_until(lambda: any("pause" in each for each in jvm.waits()))
    thread = named(read(jvm, "--native")[2], "rule")
    assert "its unwind table does not end" in thread["reason"]
    assert "java.lang.Thread.run" in tools.frame_names(thread)


def test_native_locals_in_a_frame_that_is_lost(launch, gdb):
    jvm = start(launch, "lost")
    wait_until(lambda: any("pause" in each for each in jvm.waits()))
    script = [f"python select_thread({named(read(jvm)[2], 'lost')['tid']})", "bt -full"]
    _, text = debugger.session(gdb, debugger.attached(jvm), script)
    assert re.findall(r"(\w+) = .*Cannot access memory", text)[-2:] == ["first", "second"]


def test_ring_of_a_virtual_threads_frames(launch):
    status, _, threads = read(start(launch, "virtual", need_jdk(25)), "--virtual")
    names = check_ring(named(threads, "virtual"))
    assert status == 1 and names.count("java.util.concurrent.locks.LockSupport.park") == 1


def test_scope_that_is_inlined_into_itself(launch, system_jdk):
    jvm = launch(system_jdk, "-Xbatch", "-XX:-TieredCompilation", "Crowd", 1, 8)
    blob = int(re.search(r"Crowd.compiled\(.* \[(0x\w+),", jvm.ask("Compiler.codelist"))[1], 16)
    vm = VmMemory(jvm)
    first, end = (
        blob + vm.get(blob, f"nmethod::_{each}_offset", 4)
        for each in ("scopes_pcs", "dependencies")
    )
    sites = [each for each in range(first + 4, end, 16) if vm.number(each, 4)]
    scope = min(vm.number(each, 4) for each in sites)
    vm.write(vm.get(blob, "CompiledMethod::_scopes_data_begin") + scope, scope, 1)
    for site in sites:
        vm.write(site, scope, 4)
    status, _, threads = read(jvm, "--locals")
    assert status == 1 and "the scopes do not end" in named(threads, "crowd-0")["reason"]
    assert named(threads, "main")["complete"]


def test_class_that_extends_itself(launch, system_jdk):
    jvm = launch(system_jdk, "Trouble", "none")
    vm = VmMemory(jvm)
    string = vm.get(0, "vmClasses::_klasses[static_cast<int>(vmClassID::String_klass_knum)]")
    vm.set(string, "Klass::_super", string)
    _, _, threads = read(jvm, "--locals")
    assert "its superclasses do not end" in json.dumps(threads)
    assert any("Trouble.main" in tools.frame_names(each) for each in threads)


@pytest.mark.matrix
def test_ring_of_classes(modern):
    jvm = modern("Stalled", "deoptimized")
    vm = VmMemory(jvm)
    root = vm.get(0, "vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]")
    child = vm.get(root, "Klass::_subklass")
    vm.set(child, "Klass::_next_sibling", child)
    status, said, threads = read(jvm, "--virtual")
    assert status == 1 and "the tree of classes does not end" in said
    assert named(threads, "main")["complete"]


@pytest.mark.parametrize("release", [8, 25])
def test_thread_that_is_listed_again(launch, release):
    jvm = launch(need_jdk(release), "Trouble", "none")
    names = [each["name"] for each in tools.dump(jvm.pid)["threads"]]
    vm = VmMemory(jvm)
    if release == 8:
        last = newest = vm.get(0, "Threads::_thread_list")
        while older := vm.get(last, "JavaThread::_next"):
            last = older
        vm.set(last, "JavaThread::_next", newest)
    else:
        array = vm.get(vm.get(0, "ThreadsSMRSupport::_java_thread_list"), "ThreadsList::_threads")
        vm.write(array + 8, vm.number(array))
        del names[1]
    status, said, threads = read(jvm)
    assert status == 1 and "list of threads" in said
    assert [each["name"] for each in threads] == names


def test_list_of_threads_past_the_limit(launch, system_jdk):
    jvm = launch(system_jdk, "Trouble", "none")
    vm = VmMemory(jvm)
    vm.set(vm.get(0, "ThreadsSMRSupport::_java_thread_list"), "ThreadsList::_length", 2**32 - 1, 4)
    result = tools.run(*FRUGAL, "stack", jvm.pid, check=False)
    assert result.returncode == 2 and "more than 1048576 threads" in result.stderr


def test_code_heap_that_has_lost_its_map(launch, system_jdk):
    jvm = launch(system_jdk, "-XX:+SegmentedCodeCache", "-Xbatch", "Crowd", 1, 8)
    compiled = jvm.compiled_code()
    vm = VmMemory(jvm)
    heaps = vm.get(vm.get(0, "CodeCache::_heaps"), "GrowableArray<int>::_data")
    lost, *others = (vm.number(heaps + 8 * index) for index in range(3))
    low, high = (
        vm.get(lost + vm.fields["CodeHeap::_memory"], f"VirtualSpace::_{each}")
        for each in ("low", "high")
    )
    vm.set(lost + vm.fields["CodeHeap::_segmap"], "VirtualSpace::_low", 8)
    result = tools.run(*FRUGAL, "code", jvm.pid, "--json", check=False)
    assert result.returncode == 1 and f"the map of the code heap at {low:#x}" in result.stderr
    listed = {int(each["start"], 16) for each in json.loads(result.stdout)["code"]}
    rest = {start for _, _, start, _ in compiled if not low <= start < high}
    assert rest and rest <= listed

    for heap in others:
        vm.set(heap + vm.fields["CodeHeap::_segmap"], "VirtualSpace::_low", 8)
    assert tools.run(*FRUGAL, "code", jvm.pid, check=False).returncode == 2

"""Limits on work that adds up: over all threads, and over the life of one method."""

import ctypes as c

from harness import tools
from harness.jvm import commands
from test_jet_blocks import ISTORE, Compiled

FRAMES_IN_ALL = 20_000_000
NOP = 0


def walk_every_thread(pid):
    """The number of frames and the problem of each. The command would take long to print them."""
    library = c.CDLL(str(tools.BUILD / ".libs" / "libjitscope.so"))
    library.jitscope_thread_problem.restype = c.c_char_p
    vm, array, count = c.c_void_p(), c.POINTER(c.c_void_p)(), c.c_size_t()
    assert not library.jitscope_open_process(pid, c.byref(vm))
    try:
        assert not library.jitscope_pause(vm)
        assert not library.jitscope_threads(vm, 0, c.byref(array), c.byref(count))
        return [
            (library.jitscope_thread_walk(vm, each), library.jitscope_thread_problem(each))
            for each in map(c.c_void_p, array[: count.value])
        ]
    finally:
        library.jitscope_close(vm)


def test_frames_of_all_threads_together(launch, system_jdk):
    """C2 inlines the recursion, so that few machine frames hold them."""
    threads, depth, inlined = 7, 3_000_000, 100
    options = ["-Xbatch", "-XX:-TieredCompilation"]
    options += [f"-XX:Max{each}InlineLevel={inlined}" for each in ("", "Recursive")]
    jvm = launch(
        system_jdk, *options, *commands("dontinline,Abyss::arrive"), "Abyss", threads, depth
    )
    walks = walk_every_thread(jvm.pid)
    assert sum(count > depth and not problem for count, problem in walks) == FRAMES_IN_ALL // depth
    assert {problem for _, problem in walks} == {
        None,
        b"the stacks have more than %d frames in all" % FRAMES_IN_ALL,
    }
    assert 0 <= sum(count for count, _ in walks) - FRAMES_IN_ALL <= inlined + len(walks)


def test_jet_method_that_is_asked_again_and_again():
    """To analyse this bytecode for each question would use up the work that a method is allowed."""
    compiled = Compiled("x86-64", lead=bytes([ISTORE, 1, *[NOP] * 60_000]))
    method, frame = compiled.method(), compiled.frame()
    compiled.store(compiled.local0 + compiled.machine.word, 0x1234)
    assert {method.get_local(frame, 1, "I").bits for _ in range(1000)} == {0x1234}

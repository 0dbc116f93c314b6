"""Loaded into GDB by the tests. It uses only GDB's own commands and frames."""

import json  # noqa: F401 (for the tests' expressions)
import shutil

import gdb

SYSCALL = b"\x0f\x05"


def frames():
    frame = gdb.newest_frame()
    while frame:
        yield frame
        frame = frame.older()


def select(name):
    """Selects the innermost frame with this name, in whichever thread has it."""
    for thread in gdb.selected_inferior().threads():
        thread.switch()
        for frame in frames():
            if frame.name() == name:
                frame.select()
                return
    raise LookupError(name)


def select_thread(tid):
    next(each for each in gdb.selected_inferior().threads() if each.ptid[1] == tid).switch()


def printed(command):
    lines = gdb.execute(command, to_string=True).split("\n")
    return dict(line.split(" = ", 1) for line in lines if " = " in line)


def variables_of(frame):
    frame.select()
    return {**printed("info args"), **printed("info locals")}


def variables_in_thread(tid):
    select_thread(tid)
    return [(frame.name(), variables_of(frame)) for frame in frames()]


def variables_by_function(prefix):
    """What `info args` and `info locals` print for each function, with each int plus one."""
    result = {}
    for thread in gdb.selected_inferior().threads():
        thread.switch()
        for frame in frames():
            if (frame.name() or "").startswith(prefix):
                variables = variables_of(frame)
                for name in list(variables):
                    value = frame.read_var(name)
                    if value.type.name == "int" and not value.is_optimized_out:
                        variables[f"{name} + 1"] = str(gdb.parse_and_eval(f"{name} + 1L"))
                result[frame.name()] = variables
    return result


def java_stack():
    """(name, line) of the selected thread's Java frames."""
    return [
        (frame.name().removesuffix(" [guess]"), frame.find_sal().line)
        for frame in frames()
        if frame.function()
        and frame.function().symtab.producer.startswith("jitscope")
        and not frame.name().startswith("<")
    ]


def java_stacks_by_tid():
    result = {}
    for thread in gdb.selected_inferior().threads():
        thread.switch()
        result[thread.ptid[1]] = java_stack()
    return result


def step_alone():
    """The other threads stand still, unless this one may be about to wait for them."""
    around_pc = gdb.selected_inferior().read_memory(gdb.newest_frame().pc() - 2, 4).tobytes()
    gdb.execute(f"set scheduler-locking {'off' if SYSCALL in around_pc else 'step'}")
    gdb.execute("stepi", to_string=True)


def step_instructions(tid, function):
    """The Java stack and the outermost function at each instruction, to FUNCTION's second call."""
    select_thread(tid)
    steps = []
    calls, was_inside = 0, True
    while calls < 2 and len(steps) < 5000:
        step_alone()
        steps.append((java_stack(), list(frames())[-1].name()))
        is_inside = function in dict(steps[-1][0])
        calls += is_inside and not was_inside
        was_inside = is_inside
    return steps


def variables_at_each_step(tid, function, count):
    """(top frame, frame, name, value) rows, from within FUNCTION. The VM's code is passed over."""
    select_thread(tid)
    gdb.execute(f"jit break {function}", to_string=True)
    gdb.execute("continue", to_string=True)
    gdb.execute("jit delete")
    rows = []
    for _ in range(count):
        step_alone()
        if (gdb.solib_name(gdb.newest_frame().pc()) or "").endswith("/libjvm.so"):
            gdb.execute("finish", to_string=True)
        for frame in frames():
            if (frame.name() or "").startswith(function.partition(".")[0]):
                top = gdb.newest_frame().name()
                rows += [(top, frame.name(), *each) for each in variables_of(frame).items()]
        gdb.newest_frame().select()
    return rows


def keep_symbol_files(directory):
    names = [each.filename for each in gdb.objfiles() if "/java-" in each.filename[-16:]]
    return [shutil.copy(name, directory) for name in names]


def step_until(command, goal, most=3000):
    """The innermost function after each step, with an interpreted method for its raw frame."""
    seen = []
    while len(seen) < most and goal not in seen:
        gdb.execute(command, to_string=True)
        frame = gdb.newest_frame()
        seen.append((frame.older() if frame.name() == "<Interpreter>" else frame).name() or "")
    return seen


def stacks_in_handler(pc, go):
    """The Java stack at each instruction from PC to the deoptimizer. GO lets it get there."""
    gdb.execute(f"hbreak *{pc}", to_string=True)
    open(go, "w").close()
    gdb.execute("continue", to_string=True)
    stacks = [java_stack()]
    while gdb.newest_frame().name() != "<DeoptimizationBlob>":
        step_alone()
        stacks.append(java_stack())
    return stacks

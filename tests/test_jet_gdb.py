"""Jitrino.JET's format in GDB, on the test JIT."""

import re

import pytest
from harness import debugger, tools
from harness.debugger import attached, backtrace_names, session
from harness.jet import HOSTS, JAVA_STACKS


def spelled(value, name, references):
    if value is None:
        return "null"
    return f"object@{value:#x}" if name in references else str(value)


def spelled_locals(shop):
    return {
        method: {
            name: spelled(value, name, ("this", "cart", "arg6")) for name, value in row.items()
        }
        for method, row in shop.expected_locals().items()
    }


@pytest.mark.parametrize("host", HOSTS)
def test_backtraces_and_locals(start_shop, gdb, host):
    shop = start_shop(host)
    expression = f"[java_stacks_by_tid(), variables_in_thread({shop.pid})]"
    live = debugger.evaluate(gdb, attached(shop), expression)
    dead = debugger.evaluate(gdb, [shop.program, shop.final_core()], expression)
    for stacks, frames in (live, dead):
        for name, stack in JAVA_STACKS.items():
            assert [tuple(each) for each in stacks[str(shop.tids[name])]] == stack
        assert {name: row for name, row in frames if "shop." in name} == spelled_locals(shop)
        assert frames[-1][0] == "main" and "reenter" in dict(frames)


@pytest.mark.parametrize("mode", [[], ["jvmti"]], ids=["registers", "jvmti"])
def test_locals_at_every_instruction(start_shop, gdb, mode):
    """A value may be missing between calls, but it is never wrong."""
    shop = start_shop("list", *mode)
    step = "(gdb.execute('stepi', to_string=True), int(gdb.newest_frame().pc()))[1]"
    variables = f"variables_in_thread({shop.tids['spinner']})"
    expression = (
        f"[({step}, {variables}) for _ in"
        f" (select_thread({shop.tids['spinner']}), gdb.execute('set scheduler-locking on'),"
        " range(85))[2]]"
    )
    value = shop.values
    truth = {"first": value["int0"], "unused": value["int1"], "steady": value["int2"]}
    truth |= {"item": f"object@{value['item']:#x}", "rate": value["rate"], "copy": value["rate"]}
    shown = {}
    for pc, frames in debugger.evaluate(gdb, attached(shop), expression):
        assert "run_thread" in dict(frames)
        java = {k: v for name, row in frames if "shop." in (name or "") for k, v in row.items()}
        shown[pc] = {name for name, text in java.items() if text != "<optimized out>"}
        assert all(java[name] == str(truth[name]) for name in shown[pc]), (hex(pc), java)
        assert "steady" in shown[pc]
    pick = shop.methods["pick"]
    arguments = {"first", "item", "rate", "unused", "steady"}
    assert shown[pick["code"]] == shown[shop.methods["nothing"]["code"]] == arguments
    assert shown[pick["code"] + pick["code_size"] - 1] == {"steady"}
    assert shown[pick["addresses"][7]] == (set(truth) if mode else arguments - {"rate"})


@pytest.mark.parametrize("host", HOSTS)
def test_changing_locals_and_counters(start_shop, gdb, host):
    shop = start_shop(host)
    spin = shop.methods["spin"]
    commands = {
        "python select('shop.Cart.total')": "",
        "set var count = 11": "",
        "set var rate = 2.5": "",
        "jit local 2 long = -12": "local 2 = -12, in r12, saved at 0x",
        "print cents": "= -12",
        "jit local 0 reference": f"local 0 = {shop.values['cart']:#x}, at 0x",
        "jit local 6 float": f"local 6 = {shop.values['tax']}, at 0x",
        "jit local 7 int": "invalid slot",
        "jit local 1 reference": "type mismatch",
        "jit local 1 int = 1.5": "does not fit",
        "jit local": "Usage: jit local",
        "jit print this.count": "does not describe the fields",
        "up": "shop.Main.run",
        "set var spilled = 13": "",
        "jit local 5 int = 14": "local 5 = 14, in r15",
        "print live": "= 14",
        "jit counters": f"{spin['counter']:#014x} counting",
        "jit counters -patch Loop.spin": f"{spin['counter']:#014x} patched out",
        "frame": "shop.Main.run",
        "help jit local": "Usage: jit local",
        "help jit counters": "Usage: jit counters",
    }
    for output, expected in zip(session(gdb, attached(shop), commands), commands.values()):
        assert expected in output if expected else output == ""
    assert shop.read(spin["counter"], 4) == b"\x90" * 4
    changed = {"count": 11, "cents": -12, "rate": 2.5, "spilled": 13, "live": 14}
    assert shop.finish() == shop.expected_shown() | changed


def test_frame_and_code(start_shop, gdb):
    shop = start_shop()
    total, pick = shop.methods["total"], shop.methods["pick"]
    commands = ["python select('shop.Cart.total')", "jit frame", "jit disassemble"]
    commands += [f"jit find {total['addresses'][25]}", f"jit find {shop.null}"]
    commands += [f"tbreak *{pick['code'] + 7}", "continue", "jit frame", "bt", "finish"]
    _, frame, code, found, null, _, _, warm_up, trace, finish = session(
        gdb, attached(shop), commands
    )
    roots = re.findall(r" (\w{16})  .*GC root", frame)
    assert sorted(int(each, 16) for each in roots) == [
        shop.values[name] for name in ("cart", "cart", "pending")
    ]
    assert re.search(rf"{shop.values['cart']:016x}  .*the receiver", frame)
    assert re.search(rf"{shop.values['int3'] % 2**32:08x}  saved rbx", frame)
    assert f"would start with sp {total['body_sp']:#x}" in frame and "handler at bci 41" in frame
    assert f"; bci 25\n   {total['addresses'][25]:#x} " in code
    assert "(Cart.java:21) bci 25" in found and "null" in null
    assert "stack-overflow area" in warm_up and "rsi: GC root" in warm_up
    assert backtrace_names(trace)[:2] == ["shop.Loop.pick", "shop.Loop.spin"]
    assert f"Value returned is $1 = {shop.values['int0']}" in finish


def test_breakpoint_in_code_that_is_compiled_later(jet_program, gdb):
    commands = ["jit break Cart.java:32", "run", "bt", "jit delete", "continue"]
    _, run, trace, _, rest = session(gdb, ["--args", jet_program("list"), 1], commands)
    assert "Java breakpoint 1, Cart.java:32" in run and "SHOWN" not in run
    assert backtrace_names(trace)[:3] == [name for name, _ in JAVA_STACKS["main"][:3]]
    first = re.search(r"arg0=(-?\d+)", trace)[1]
    assert f"SHOWN {first}\n" in rest and "DONE" in rest


def test_symbol_file_without_the_plugin(start_shop, gdb, tmp_path):
    shop = start_shop()
    tools.jitscope("dwarf", shop.pid, "-o", tmp_path / "shop.debug")
    commands = ["-ex", f"add-symbol-file {tmp_path / 'shop.debug'}", "-ex", "bt"]
    text = debugger.gdb_text(gdb, *attached(shop), *commands)
    names = backtrace_names(text)
    assert [each for each in names if "shop." in each] == [n for n, _ in JAVA_STACKS["main"]]
    assert names[-1] == "main" and f"rate={shop.values['rate']}" in text

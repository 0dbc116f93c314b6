"""GDB's own commands on Java frames, and the ways of loading the plugin."""

import json
import re

import pytest
from conftest import need_gdb
from harness import debugger, tools
from harness.debugger import backtrace_names, gdb_text, session
from harness.jvm import commands

SOURCE = ["-ex", f"source {tools.PLUGIN}"]
SHOP_STACK = [
    *("store", "Java_shop_Pricing_quote", "shop.Pricing.quote"),
    *("shop.Cart.price", "shop.Cart.total", "shop.Main.main", "JavaCalls::call_helper"),
]


def test_the_usual_commands(java, jdk, gdb):
    script = {
        "run": r"store \(slot=0x0\)",
        "bt": r'#3 .* shop.Cart.price \(sku="A-17", count=3\) at Cart.java:22\n'
        r"#4  shop.Cart.total \(this=shop.Cart@0x\w+\) at Cart.java:15\n"
        r"#6 .* shop.Main.main \(args=java.lang.String\[0\]@0x\w+\) at Main.java:18\n#8 ",
        "bt full": r":22\n +discount = 0.15\n +price = shop.Money {cents = 1250, scale = 2}\n#4",
        "frame 3": r"\n22\t +long surcharge = Pricing.quote\(sku\);",
        "info locals": r"^discount = 0.15\nprice = shop.Money {cents = 1250, scale = 2}$",
        "info args": r'^sku = "A-17"\ncount = 3$',
        "print count + 1": r"= 4$",
        "print price.cents + price.scale": r"= 1252$",
        "print/x count * 16": r"= 0x30$",
        "print/x price": r"= {cents = 0x4e2, scale = 0x2}$",
        "list": r"20\t +double discount",
        "up": r"#4 .*shop.Cart.total",
        "print this": r'= shop.Cart@0x\w+ {owner = "Grace", sku = "A-17", count = 3}$',
        "whatis this": r"= shop.Cart$",
        "frame 6": r"18\t +System.out.println",
        "print cart": r'owner = "Grace"',
        "thread apply all bt": r"(?s)(?=.*shop.Main.main)(?=.*java.lang.ref.Finalizer)",
        'interpreter-exec mi "-stack-list-variables --thread 2 --frame 3 --all-values"': (
            r'name="discount",value="0.15"'
        ),
    }
    transcript = session(gdb, java(jdk, "shop.Main"), list(script))
    for (command, pattern), output in zip(script.items(), transcript, strict=True):
        assert re.search(pattern, output), f"{command}\n{output}"
    assert backtrace_names(transcript[1])[:7] == SHOP_STACK
    assert not re.search(
        r"Traceback|jitscope:|Backtrace stopped| \?\? ", transcript[0] + transcript[1]
    )


def test_sourced_after_run(java, system_jdk, gdb):
    start = ["-ex", "handle SIGSEGV nostop noprint pass", "-ex", "catch signal SIGSEGV"]
    stop = ["-ex", 'condition 1 $_caller_is("store", 0)', "-ex", "run"]
    text = gdb_text(gdb, *start, *stop, *SOURCE, "-ex", "bt", *java(system_jdk, "shop.Main"))
    assert backtrace_names(text)[:7] == SHOP_STACK


@pytest.mark.parametrize("order", ["before", "after", "twice", "around"])
@pytest.mark.parametrize("kind", ["attach", "core"])
@pytest.mark.variants
def test_sourcing_order(launch, system_jdk, gdb, kind, order):
    jvm = launch(system_jdk, "Trouble", "deep", 3)
    opening = ["-ex", f"attach {jvm.pid}"]
    if kind == "core":
        opening = ["-ex", f"file {system_jdk.tool('java')}", "-ex", f"core-file {jvm.final_core()}"]
    steps = {
        "before": [*SOURCE, *opening],
        "after": [*opening, *SOURCE],
        "twice": [*SOURCE, *SOURCE, *opening],
        "around": [*SOURCE, *opening, *SOURCE],
    }[order]
    text = gdb_text(gdb, *steps, "-ex", "thread apply all bt")
    assert re.findall(r"Trouble.dive \(depth=(\d)\)", text) == ["1", "2", "3"]
    assert "jitscope" not in text


@pytest.mark.matrix
def test_one_target_after_another(launch, java, system_jdk, gdb, tmp_path):
    first, second = (launch(system_jdk, "Trouble", "deep", depth) for depth in (1, 2))
    script = ["run", "bt", "kill", "run", "bt", "kill"]
    for jvm in (first, second):
        script += [f"attach {jvm.pid}", "thread apply all bt", "detach"]
    (tmp_path / "temporary").mkdir()
    environment = {"TMPDIR": str(tmp_path / "temporary")}
    transcript = session(gdb, java(system_jdk, "shop.Main"), script, environment=environment)
    assert backtrace_names(transcript[1])[:7] == backtrace_names(transcript[4])[:7] == SHOP_STACK
    assert [transcript[index].count("Trouble.dive") for index in (7, 10)] == [1, 2]
    assert "jitscope:" not in transcript.text
    assert not list((tmp_path / "temporary").iterdir())


def test_silent_on_other_programs(gdb):
    script = debugger.as_options(["break exit", "run", "bt", "finish", "info breakpoints"])
    start = ["-iex", "set breakpoint pending on"]
    plain, ours = (
        re.sub(r"process \d+", "", gdb_text(gdb, *start, *plugin, *script, "/usr/bin/true"))
        for plugin in ([], SOURCE)
    )
    assert "#1 " in plain and ours == plain


def test_jitscope_gdb(launch, java, system_jdk):
    script = [*debugger.QUIET, "-ex", "thread apply all bt"]
    jvm = launch(system_jdk, "Trouble", "deep", 1)
    for target in (jvm.pid, jvm.gcore()):
        result = tools.jitscope("gdb", target, *script)
        assert "Trouble.dive (depth=1)" in result.stdout and "Traceback" not in result.stderr
    result = tools.jitscope("gdb", "-ex", "run", *script, "--", *java(system_jdk, "shop.Main")[1:])
    assert 'sku="A-17"' in result.stdout


def test_finish_through_every_kind_of_frame(java, jdk, gdb):
    rules = commands("exclude,Finish::interp*", "exclude,Finish::main", "dontinline,Finish::*")
    returns = [
        ("Java_Finish_bottom", "21"),
        ("Finish.bottom", "21"),
        ("Finish.compiledInner", "21"),
        ("Finish.interpretedMiddle", "21.5"),
        ("Finish.interpretedUpper", "43"),
        ("Finish.compiledOuter", "1043"),
        ("Finish.main", '"result 1043"'),
    ]
    script = ["set breakpoint pending on", "break chosen_path", "run"]
    script += ["finish", "python print(gdb.selected_frame().name())"] * len(returns)
    target = java(jdk, "-XX:-TieredCompilation", *rules, "Finish")
    transcript = session(gdb, target, [*script, "info locals", "continue"])
    values = [re.search(r"Value returned is \$\d+ = (.*)", each)[1] for each in transcript[3:-2:2]]
    assert list(zip(transcript[4:-2:2], values)) == returns
    assert transcript[-2] == "chosen = 20"
    assert "result 1043 of 20" in transcript[-1]


def test_finish_from_the_raw_half_of_an_interpreted_frame(java, system_jdk, gdb):
    script = ["set breakpoint pending on", "break chosen_path", "run", "frame 2", "finish", "frame"]
    transcript = session(gdb, java(system_jdk, "-Xint", "Finish"), script)
    assert "<Interpreter>" in transcript[3]
    assert "Finish.compiledInner (number=20)" in transcript[5]


def test_the_vms_own_faults_pass_silently(java, jdk, gdb):
    (output,) = session(gdb, java(jdk, "Trouble", "on-purpose"), ["run"])
    assert "caught 3" in output and "exited normally" in output and "SIG" not in output


@pytest.mark.parametrize(
    ("trouble", "place"),
    [
        ("compiled", "peek|getLong"),
        ("recurse", "Java_Trouble_recurseInC"),
        ("call-null", r"0x0+ in"),
    ],
)
def test_a_real_crash_stops_at_the_faulting_frame(java, jdk, gdb, trouble, place):
    transcript = session(gdb, java(jdk, "Trouble", trouble), ["run", "frame", "bt -12"])
    assert re.search(place, transcript[1]) and "Trouble.main" in transcript[2]


def test_signal_handling_can_be_turned_off(java, system_jdk, gdb):
    transcript = session(
        gdb, java(system_jdk, "Trouble", "on-purpose"), ["set jit signals off", "run"]
    )
    assert "received signal SIGSEGV" in transcript[1]


def test_breakpoints_by_name_stay_out_of_java_code(java, system_jdk, gdb):
    script = ["run", "break shop.Cart.price", "break Cart.java:22", "info breakpoints"]
    transcript = session(gdb, java(system_jdk, "shop.Main"), script)
    assert "disabled in Java code" in transcript[1]
    assert not re.search(r" y +0x.*Cart", transcript[3])


def test_displays_survive_new_symbols(launch, system_jdk, gdb):
    jvm = launch(system_jdk, "-Xbatch", "-XX:-TieredCompilation", "Trouble", "spin")
    tid = tools.stacks(jvm.pid, check=False)["main"]["tid"]
    script = [f"python select_thread({tid})", "set scheduler-locking on", "display/i $pc"]
    transcript = session(gdb, debugger.attached(jvm), script + ["stepi"] * 30)
    assert all("x/i $pc" in each for each in transcript[3:])


def test_text_in_an_ascii_locale(launch, system_jdk, gdb):
    jvm = launch(system_jdk, "-Xint", "Locks")
    script = ["thread apply all frame apply all -s info args"]
    (text,) = session(gdb, debugger.attached(jvm), script, environment={"LC_ALL": "C"})
    assert r'name = "Zo\xeb \U0001f642 <script>;\n\u001b[2J' in text and "jitscope:" not in text


@pytest.mark.parametrize(
    "program", [["shop.Main"], ["Trouble", "compiled"]], ids=["jni", "compiled"]
)
def test_dwarf_tools_accept_the_symbol_files(java, system_jdk, tmp_path, program):
    keep = f"python print(json.dumps(keep_symbol_files('{tmp_path}')))"
    files = json.loads(session(need_gdb(), java(system_jdk, *program), ["run", keep])[1])
    assert len(files) == 3
    for file in files:
        assert tools.run("readelf", "--all", "--debug-dump", file).stderr == ""
        checked = tools.run("dwarfdump", "-ka", file)
        assert not re.search("DWARF CHECK:|ERROR:", checked.stdout + checked.stderr), checked.stdout
        assert re.search("DW_TAG_(subprogram|member)", tools.run("dwarfdump", file).stdout)


@pytest.mark.parametrize(
    ("function", "command"),
    [("printers._kind_name", "print 1"), ("commands._jvm", "jit threads")],
    ids=["callback", "command"],
)
def test_a_bug_in_the_plugin_fails_the_test(gdb, function, command):
    module, name = function.split(".")
    bug = f"python import sys; sys.modules['jitscope_gdb.{module}'].{name} = lambda *_: [][0]"
    with pytest.raises(AssertionError, match="internal error in .*IndexError"):
        session(gdb, ["/usr/bin/true"], [bug, "starti", command])

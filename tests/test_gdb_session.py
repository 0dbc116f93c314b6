"""Objects, assignment, breakpoints and the `jit` commands."""

import os
import re

import pytest
from conftest import need_gdb, need_jdk
from harness import debugger, tools
from harness.debugger import gdb_text, session
from harness.jvm import commands, wait_until

RULES = commands("exclude,Session::main", "exclude,Session::callWork")
C2 = ["-XX:-TieredCompilation", *RULES]
TO_WORK = ["set breakpoint pending on", "break stop_here", "run", "python select('Session.work')"]
AT = r"@0x\w+"


def check(gdb, target, script, start=TO_WORK):
    """SCRIPT has each command with a pattern for its output."""
    transcript = session(gdb, target, [*start, *(command for command, _ in script)])
    for (command, pattern), output in zip(script, transcript[len(start) :], strict=True):
        assert re.search(pattern, output), f"{command}\n{output}"
    return transcript[len(start) :]


def test_objects(java, jdk, gdb):
    contents = {
        "codes": r"long\[3\]@ {7, 8, 9}",
        "list": r"ArrayList\[3\]@ {1, 2, 3}",
        "linked": r'LinkedList\[2\]@ {"a", "b"}',
        "deque": r"ArrayDeque\[2\]@ {4, 5}",
        "map": r'HashMap\[1\]@ {\["k"\] = 1}',
        "ordered": r'LinkedHashMap\[1\]@ {\["o"\] = 2}',
        "tree": r'TreeMap\[1\]@ {\["t"\] = 3}',
        "concurrent": r'ConcurrentHashMap\[1\]@ {\["c"\] = 4}',
        "set": r"TreeSet\[2\]@ {8, 9}",
        "hashed": r'HashSet\[1\]@ {"h"}',
        "inOrder": r"LinkedHashSet\[2\]@ {7, 3}",
        "keys": r'KeySetView\[1\]@ {"v"}',
        "builder": r'StringBuilder@ "built"',
        "state": r"Thread\$State.BLOCKED",
        "failure": r'IllegalStateException@ {message = "broken", trace = {Session\$Holder.*}}',
        "buffer": r"ByteBuffer\[2\]@ \(position 0 of 2\) {1, 2}",
        "owner.name": '= "Ada"',
        "codes[1]": "= 8",
    }
    script = [
        (f"print holder.{key}", each.replace("@", AT) + "$") for key, each in contents.items()
    ]
    script += [
        ("print prices[2]", "= 3$"),
        ("print *holder", "count = 5, codes = long"),
        ("print Session.counter", "= 77$"),
        ("ptype holder.owner", "java.lang.String name;"),
        ("complete print holder.cou", "^print holder.count$"),
        ("with print elements 2 -- print holder.list", r"{1, 2\.\.\.}"),
        ("with print max-depth unlimited -- print holder.owner", r'(?s)^(?=.*"Ada").{1,3000}$'),
        ("bt", rf"holder=Session\$Holder{AT}, prices=int\[3\]{AT}, "),
        ("jit print holder.owner.self.name", '^"Ada"$'),
        ("jit print prices[3]", "index 3 is out of bounds for length 3"),
        ("frame 1", r'text="hello", type=class Session\$Owner, numbers=int\[3\]'),
    ]
    check(gdb, java(jdk, *C2, "Session"), script)


@pytest.mark.parametrize(
    "option", ["-XX:-UseCompressedOops", "-Xmx5g", "-XX:HeapBaseMinAddress=64g", "-Xint"]
)
def test_fields_with_every_kind_of_reference(java, system_jdk, gdb, option):
    script = [("print holder.owner.name", '= "Ada"$'), ("print holder.codes[2]", "= 9$")]
    check(gdb, java(system_jdk, *C2, option, "Session"), script)


@pytest.mark.parametrize("release", [17, 25])
def test_fields_under_zgc(java, gdb, release):
    script = [
        ("jit print holder.owner.name", '^"Ada"$'),
        ("print holder.owner.name", '= "Ada"$'),
        ("call holder.owner.name", r"^(?!\$)\S"),
    ]
    check(gdb, java(need_jdk(release), "-XX:+UseZGC", *C2, "Session"), script)


@pytest.mark.parametrize("mode", [C2, ["-Xint"]], ids=["c2", "interpreted"])
def test_set_var(java, jdk, gdb, mode):
    script = [
        ("set var amount = 9", "^$"),
        ("set var holder.count = 4", "^$"),
        ("set var prices[2] = 8", "^$"),
        ("set var holder = 0", "not an lvalue"),
        ("set var holder.list = holder.set", "Only a primitive can be changed"),
        ("continue", "RESULT 9048"),
    ]
    check(gdb, java(jdk, *mode, "Session"), script)


def start_assigned(launch, jdk):
    rules = commands("exclude,Assigned::main", "exclude,Assigned::await")
    return launch(jdk, "-Xbatch", "-XX:-TieredCompilation", *rules, "Assigned")


def test_set_var_on_a_constant_and_a_saved_register(launch, system_jdk, gdb):
    jvm = start_assigned(launch, system_jdk)
    script = [("set var fixed = 1", "not an lvalue")]
    check(gdb, debugger.attached(jvm), script, start=["python select('Assigned.work')"])
    os.write(jvm.child.stdin.fileno(), b"x")
    assert jvm.expect(r"RESULT (\d+)\.\nREADY")[1] == "6105"
    wait_until(lambda: any("pipe_read" in each for each in jvm.waits()))
    frame = tools.find_frame(tools.stacks(jvm.pid, "--locals")["main"], "Assigned.single")
    assert tools.locals_of(frame)["kept"]["location"] == "rbp"
    assert re.search(
        rf'LinkedList\[1\]{AT} {{"Ada"}}', tools.jitscope("stack", jvm.pid, "--locals").stdout
    )
    script = [("set var kept = 21", "^$")]
    check(gdb, debugger.attached(jvm), script, start=["python select('Assigned.single')"])
    jvm.tell("")
    assert jvm.expect(r"SINGLE (\d+)\.")[1] == "42"


def test_assignment_through_the_library(launch, jdk):
    jvm = start_assigned(launch, jdk)
    assign = [tools.BUILD / "tests/drivers/assign", jvm.pid, tools.stacks(jvm.pid)["main"]["tid"]]
    tools.run(*assign, "amount", 9)
    tools.run(*assign, "holder", 7, 0)
    assert "barriers" in tools.run(*assign, "holder", 0, check=False).stderr
    assert "barriers" in tools.run(*assign, "holder", 0, 1, check=False).stderr
    assert "never allocated" in tools.run(*assign, "unallocated", 1, 0, check=False).stderr
    assert "constant" in tools.run(*assign, "fixed", 1, check=False).stderr
    jvm.tell("")
    assert jvm.expect(r"RESULT (\d+)\.")[1] == "9107"


def test_break_and_step(java, jdk, gdb):
    line = tools.line_of("Session.java", "visit")
    script = [
        ("delete", ""),
        (f"jit break Session.java:{line}", rf"0x\w+, line {line}$"),
        ("jit break Session.main", "only interpreted"),
        ("continue", r"(?s)RESULT 6053.*Java breakpoint 1.* Session.work .*amount=6"),
        ("jit delete", ""),
        ("nexti", ""),
        ("frame", r"#0 .* Session.work .*amount=6"),
        ("continue", r"(?s)RESULT 6053.*exited normally"),
    ]
    check(gdb, java(jdk, *C2, "Session"), script)


@pytest.mark.matrix
def test_a_condition_in_java(java, system_jdk, gdb):
    """The breakpoint is hit twice, and its condition holds only the first time."""
    condition = """$java("amount == 6 && holder.count == 4 && holder.list.size() == 3")"""
    script = [
        ("delete", ""),
        ("set var holder.count = 4", "^$"),
        (f"hbreak *$pc if {condition}", "Hardware assisted breakpoint"),
        ("continue", r"Breakpoint \d, .*Session.work"),
        ("set var holder.count = 3", "^$"),
        ("continue", r"(?s)^(?!.*Breakpoint)(?!.*Error).*RESULT 6033.*exited normally"),
    ]
    check(gdb, java(system_jdk, *C2, "Session"), script)


def test_safepoint(java, system_jdk, gdb):
    script = [("jit safepoint", r"#0 .* Session.work .*amount=6")]
    check(gdb, java(system_jdk, *C2, "Session"), script, start=TO_WORK[:3])


def test_a_breakpoint_follows_new_code(java, jdk, gdb):
    start = ["set breakpoint pending on", "tbreak Java_Session_visit", "run"]
    script = [
        ("jit break Session.work", "only interpreted"),
        ("continue", r"Java breakpoint 1, Session.work\n#0 .* Session.work .*amount=\d"),
    ]
    check(gdb, java(jdk, *C2, "Session"), script, start=start)


def test_a_breakpoint_moves_to_the_next_compilation(java, system_jdk, gdb):
    start = ["jit break Session.work"]
    script = [
        ("run", "Java breakpoint 1"),
        ("jit code", "compiler: c1"),
        (
            "python while 'c1' in gdb.execute('jit find $pc', to_string=True): gdb.execute('cont')",
            "",
        ),
        ("jit code", r"(?s)Session.work.*compiler: c2"),
    ]
    soon = [f"-XX:Tier4{each}Threshold=15" for each in ("Invocation", "MinInvocation", "Compile")]
    soon += ["-XX:Tier3InvokeNotifyFreqLog=3", *commands("compileonly,Session::work")]
    check(gdb, java(system_jdk, *soon, "Session"), script, start=start)


def test_a_breakpoint_in_an_inlined_copy(java, gdb):
    start = ["jit break shop.Cart.price"]
    script = [("run", r"Java breakpoint 1, shop.Cart.price\n#0 .*shop.Cart.price \(sku=")]
    check(gdb, java(need_jdk(25), "-XX:-TieredCompilation", "shop.Main"), script, start=start)


def test_a_breakpoint_by_file_matches_whole_packages(java, gdb):
    line = (tools.PROGRAMS / "shop/Cart.java").read_text().partition(".quote(")[0].count("\n") + 1
    start = [f"jit break {package}/Cart.java:{line}" for package in ("hop", "shop")]
    script = [("run", r"Java breakpoint 2, shop/Cart.java")]
    check(gdb, java(need_jdk(25), "-XX:-TieredCompilation", "shop.Main"), script, start=start)


def test_the_info_block(java, jdk, gdb):
    site = rf"Session.work \(Session.java:{tools.line_of('Session.java', 'visit')}\)"
    script = [
        (
            "jit code",
            rf"(?s)compiler: c2.*{site}.*int amount: .*oop map: .*static call to .*Session.visit",
        ),
        ("jit code Session.work", r"(?s)Implicit null checks:.*of Session\$Owner"),
        ("jit disassemble", rf"(?s); static call to .*\tcall.*; {site}.*\n=> "),
        (
            "jit frame",
            r"(?s)(?=.*int amount in work)(?=.*GC root).*return address.*leaves the frame",
        ),
        ("jit find holder", r"is the object Session\$Holder"),
        ("jit find $sp", 'stack of thread "main".*Session.work'),
        ("jit find $pc", r"is Session.work\+\d+, c2"),
        ("jit threads", r"\* 2 +\d+ +RUNNABLE +main"),
    ]
    check(gdb, java(jdk, *C2, "Session"), script)


def test_a_reused_address_has_no_stale_name(java, gdb):
    options = ["-XX:TieredStopAtLevel=1", "-XX:-Inline", *commands("compileonly,Reuse$*::accept")]
    inspect = ["bt", "python select(next(name for name, _ in java_stack() if 'accept' in name))"]
    inspect += ["print/x $pc"]
    script = [*TO_WORK[:3], *inspect, "continue", *inspect]
    transcript = session(gdb, java(need_jdk(25), *options, "Reuse"), script)
    assert transcript[5].split()[-1] == transcript[9].split()[-1]
    assert "First.accept" in transcript[3]
    assert "Second.accept" in transcript[7] and "First" not in transcript[7]


def test_every_command_has_help():
    source = ["-ix", tools.PLUGIN]
    names = re.findall(r"^(jit \w+) -- ", gdb_text(need_gdb(), *source, "-ex", "help jit"), re.M)
    assert {"jit break", "jit frame", "jit hsail"} < set(names)
    for name, text in zip(names, session(need_gdb(), [], [f"help {each}" for each in names])):
        assert f"Usage: {name}" in text


def test_jitscope_code_agrees_with_the_jvm(launch, jdk):
    if jdk.release == 8:
        jvm = launch(jdk, "-Xbatch", "Trouble", "spin")
        assert "compiler: c" in tools.jitscope("code", jvm.pid, "String.hashCode").stdout
        return
    jvm = launch(jdk, "-Xbatch", "-XX:-UseCodeCacheFlushing", "Locks")
    for level, name, start, end in jvm.compiled_code()[-25:]:
        text = tools.jitscope("code", jvm.pid, hex(start)).stdout
        assert name.rpartition(".")[2] in text and f"code: {start:#x} to {end:#x}" in text
        assert not level or f"tier: {level}" in text


def test_a_symbol_file_works_without_the_plugin(launch, jdk, gdb, tmp_path):
    jvm = start_assigned(launch, jdk)
    frame = tools.find_frame(tools.stacks(jvm.pid)["main"], "Assigned.work")
    tools.jitscope("dwarf", jvm.pid, "-o", tmp_path / "java.sym")
    script = [f"add-symbol-file {tmp_path}/java.sym", "thread apply all bt"]
    text = gdb_text(
        gdb, "-iex", "set auto-load off", *debugger.as_options(script), *debugger.attached(jvm)
    )
    assert re.search(rf"Assigned.work \(.*amount=6.* at Assigned.java:{frame['line']}\n", text), (
        text
    )

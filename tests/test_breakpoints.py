"""Where the library puts Java breakpoints, with no GDB, against the JVM's own list of code."""

import pytest
from harness import tools
from harness.jvm import Process, commands

RULES = commands("compileonly,Warmed::*", "exclude,Warmed::main", "dontinline,Warmed::leaf")
C1_ONLY = "-XX:TieredStopAtLevel=1"
# These many calls have a method compiled by C1, and then by C2 if that is allowed.
WARM, HOT = 1000, 50000


class Breakpoints(Process):
    """Speaks to tests/drivers/breakpoints.c."""

    def ask(self, command):
        self.tell(command)
        return self.expect(r"(?s)(.*?)END\n")[1]

    def plan(self):
        """The pcs that get a debug register, and whether any other location lacks one."""
        supply, *pcs = self.ask("plan").split()
        return [int(each) for each in pcs], supply == "short"


@pytest.fixture
def breakpoints(tmp_path):
    with Breakpoints([tools.BUILD / "tests/drivers/breakpoints", tmp_path], tmp_path) as driver:
        yield driver
        output = driver.child.communicate(timeout=60)[0]
        assert driver.child.returncode == 0, output


def warm(jvm, *methods, calls=WARM):
    for method in methods:
        jvm.tell(f"{method} {calls}")
        jvm.expect("DONE")


def owners(jvm, pcs):
    """The method whose compiled code holds each pc."""
    code = jvm.compiled_code()
    return [
        next((name.removeprefix("Warmed.") for _, name, start, end in code if start <= pc < end), 0)
        for pc in pcs
    ]


def code_of(jvm, method, level):
    (code,) = (
        range(start, end)
        for *key, start, end in jvm.compiled_code()
        if key == [level, f"Warmed.{method}"]
    )
    return code


def test_breakpoints_with_no_jvm(breakpoints):
    for spec in ("", ":7", "Cart.java:", "Cart.java:0", "Cart.java:x", "Cart.java:65536"):
        assert breakpoints.ask(f"add {spec}").startswith("error: expected a method"), spec
    specs = ["shop.Cart.total", "Cart.java:41", "shop/Cart.java:42"]
    assert [breakpoints.ask(f"add {each}") for each in specs] == ["1", "2", "3"]
    assert breakpoints.plan() == ([], False)
    for number, spec in enumerate(specs, 1):
        (line,) = breakpoints.ask(f"describe {number}").splitlines()
        assert f"{number} at {spec} is pending" in line

    assert breakpoints.ask("delete 1 9") == "error: There is no Java breakpoint 9."
    assert breakpoints.ask("count") == "3"
    assert breakpoints.ask("delete 1 3 1") == ""
    assert breakpoints.ask("describe 0") == breakpoints.ask("describe 2") != ""
    assert breakpoints.ask("add shop.Cart.total") == "4"
    assert breakpoints.ask("delete") == "" and breakpoints.ask("count") == "0"


def test_breakpoints_share_the_debug_registers(launch, system_jdk, breakpoints):
    jvm = launch(system_jdk, "-Xbatch", C1_ONLY, *RULES, "Warmed")
    warm(jvm, "alone", "shared", "second", "third", "first")
    breakpoints.ask(f"attach {jvm.pid}")

    def planned():
        pcs, is_short = breakpoints.plan()
        return owners(jvm, pcs), is_short

    # There are four copies of the method, and the oldest gets no register.
    breakpoints.ask("add Warmed.shared")
    assert planned() == (["first", "third", "second"], True)
    rows = breakpoints.ask("describe 1").splitlines()[1:]
    pcs = [int(row.split(",")[0], 16) for row in rows]
    assert owners(jvm, pcs) == ["first", "third", "second", "shared"]
    assert ["inlined" in row for row in rows] == [True, True, True, False]
    assert ["not set" in row for row in rows] == [False, False, False, True]

    # A second breakpoint gets a register before the first has two, though its code is older.
    breakpoints.ask("add Warmed.alone")
    assert planned() == (["first", "alone", "third"], True)

    # Two breakpoints at one pc need one register, and both are hit.
    line = f"Warmed.java:{tools.line_of('Warmed.java', 'alone')}"
    breakpoints.ask(f"add {line}")
    assert planned() == (["first", "alone", "third"], True)
    (in_first, in_alone, _), _ = breakpoints.plan()
    both = f"Java breakpoint 2, Warmed.alone\nJava breakpoint 3, {line}\n"
    assert breakpoints.ask(f"hit {in_alone}") == both
    assert breakpoints.ask(f"hit {in_first}") == "Java breakpoint 1, Warmed.shared\n"
    assert breakpoints.ask(f"hit {in_first + 1}") == ""

    breakpoints.ask("delete 1")
    assert planned() == (["alone"], False)
    assert breakpoints.ask(f"hit {in_first}") == ""
    breakpoints.ask("drop")
    assert planned() == ([], False) and breakpoints.ask("describe 0").count("is pending") == 2


def test_breakpoints_follow_new_code(launch, system_jdk, breakpoints):
    breakpoints.ask("add Warmed.alone")
    jvm = launch(system_jdk, "-Xbatch", *RULES, "Warmed")
    breakpoints.ask(f"attach {jvm.pid}")
    warm(jvm, "shared", "alone")
    assert breakpoints.ask(f"follow {code_of(jvm, 'shared', 3).start}") == ""
    assert breakpoints.plan() == ([], False)

    by_c1 = code_of(jvm, "alone", 3)
    for _ in range(2):
        assert breakpoints.ask(f"follow {by_c1.start}") == ""
    (old,), _ = breakpoints.plan()
    assert old in by_c1 and "Warmed.alone" in breakpoints.ask(f"hit {old}")

    warm(jvm, "alone", calls=HOT)
    by_c2 = code_of(jvm, "alone", 4)
    assert breakpoints.ask(f"hit {old}") == ""
    assert breakpoints.ask(f"follow {by_c2.start}") == ""
    (new,), _ = breakpoints.plan()
    assert new in by_c2 and "Warmed.alone" in breakpoints.ask(f"hit {new}")

"""The expression language, `stack --print` and `jitscope print`. Java gives the expected values."""

from __future__ import annotations

import json
import random
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pytest
from conftest import need_jdk
from harness import debugger, expressions, tools
from harness.jvm import Jvm
from harness.tools import Jdk

HOLD = "expressions.Scopes$Inner$1.hold"


@pytest.fixture
def scopes(build_once: Callable[..., Path], tmp_path: Path) -> Callable[[Jdk], Jvm]:
    path = build_once("scopes", expressions.compile_scopes)
    return lambda jdk: Jvm(jdk, path, ["expressions.Scopes"], tmp_path)


def printed_in(target: object, frame_name: str, texts: Sequence[str]) -> list[Any]:
    """What `stack --print` gives for each of TEXTS in one frame of the main thread, or None."""
    options = [f"--print={each}" for each in texts]
    thread = tools.stacks(target, "--thread=main", *options, check=False)["main"]
    found = {each["name"]: each for each in tools.find_frame(thread, frame_name).get("printed", [])}
    return [found.get(each) for each in texts]


def assert_agrees_with_java(jvm: Jvm, frame_name: str, texts: Sequence[str]) -> None:
    expected = expressions.java_results(re.sub(r"= throws (Array|String)", "= throws ", jvm.output))
    found = [each and expressions.as_java(each) for each in printed_in(jvm.pid, frame_name, texts)]
    rows = zip(texts, expected, found, strict=True)
    wrong = [f"{text}: Java has {java}, not {ours}" for text, java, ours in rows if java != ours]
    assert not wrong, "\n".join(wrong)


@pytest.mark.matrix
def test_random_expressions(system_jdk: Jdk, seeded: random.Random, tmp_path: Path) -> None:
    generator = expressions.Generator(seeded)
    texts = [generator.expression() for _ in range(600)]
    expressions.compile_with("Operands", texts, tmp_path)
    with Jvm(system_jdk, tmp_path, ["expressions.Operands"], tmp_path) as jvm:
        assert_agrees_with_java(jvm, "expressions.Operands.main", texts)


def test_names_types_and_accessors(scopes: Callable[[Jdk], Jvm], jdk: Jdk) -> None:
    refusals = {
        "lying.size()": "Lying.size cannot be worked out",
        "lying[0]": "Lying.get cannot be worked out",
        "lying.isEmpty()": "cannot be worked out",
        'defaulting["k"]': "Defaulting.get cannot be worked out",
        'hidden.get("k")': "its own get",
        'identities.get("k")': "",
        "base.computed()": "Derived.computed cannot be worked out",
        "base.equals(null)": "Derived.equals cannot be worked out",
        "list.equals(linked)": "cannot be worked out",
        "list.clear()": "no code is run",
        "Math.abs(1)": "no code is run",
        "Lazy.later": "not initialized yet",
        "Node.hash": "it may be .* or .*Write the full name",
        'true ? 1 : counts.get("misses")': "Add a cast",
        "s + 1.5": "1.5: its type is double",
        "s + base": "base: its type is .*Derived",
        "set[0]": "an array, a string, a list or a map",
        "array[1L]": "1L: its type is long, but an int is needed",
        "local && true": "a boolean is needed",
        "true + 1": "does not take boolean and int",
        "base.absent": "Derived has no field absent",
        "Scopes.absent": "has no static field absent",
        "none.get()": "it is empty",
    }
    missing = ["absent", "false && absent", "noBase.small + absent", "s instanceof Absent", "a.b.c"]
    with scopes(jdk) as jvm:
        assert_agrees_with_java(jvm, HOLD, list(expressions.scope_cases()))
        found = printed_in(jvm.pid, HOLD, [*refusals, *missing])
    for (text, reason), printed in zip(refusals.items(), found):
        assert "value" not in printed and re.search(reason, printed["unavailable"]), text
    assert found[len(refusals) :] == [None] * len(missing)


@pytest.mark.matrix
@pytest.mark.parametrize("release", [17, 25])
def test_records(build_once: Callable[..., Path], release: int, tmp_path: Path) -> None:
    texts = ["point.x() + point.y()", "swapped.a()", 'points.get("all").get(0).name()']
    path = build_once("records", lambda path: expressions.compile_with("Records", texts, path, 17))
    with Jvm(need_jdk(release), path, ["expressions.Records"], tmp_path) as jvm:
        assert_agrees_with_java(jvm, "expressions.Records.main", texts)
        (computed,) = printed_in(jvm.pid, "expressions.Records.main", ["swapped.b()"])
    assert "cannot be worked out" in computed["unavailable"]


@pytest.mark.matrix
def test_an_unnamed_local_may_hide_a_field(system_jdk: Jdk, tmp_path: Path) -> None:
    sources = [expressions.SOURCES / f"{each}.java" for each in ("Scopes", "Report")]
    tools.compile_java(sources, tmp_path, debug="-g:lines")
    with Jvm(system_jdk, tmp_path, ["expressions.Scopes"], tmp_path) as jvm:
        bare, qualified, argument = printed_in(jvm.pid, HOLD, ["local", "this.local", "arg0"])
    assert "without -g" in bare["unavailable"]
    assert (qualified["value"], argument["value"]) == (-1, 5)


def check_stack_print(target: object) -> None:
    options = ["--print", "captured", "--print", "list[1]", "--print", "array[3]"]
    text = tools.jitscope("stack", target, *options).stdout
    assert re.search(
        r'\.hold .*\n +captured = "caught"\n +list\[1\] = "bee"\n'
        r" +array\[3\] = <3: index 3 is out of bounds for length 3>\n"
        r' +#\d+ .*Inner.start .*\n +captured = "caught"\n +#\d+ .*Scopes.main .*\n\n',
        text,
    )
    assert text.count("captured = ") == 2
    assert printed_in(target, HOLD, ["s", "local / 0"]) == [
        {"name": "s", "type": "java.lang.String", "value": "xyz"},
        {"name": "local / 0", "unavailable": "local / 0: division by zero"},
    ]
    unresolved = tools.jitscope("stack", target, "--print", "absent", check=False)
    assert unresolved.returncode == 1 and "no frame has the names in `absent`" in unresolved.stderr


def check_print(target: object) -> None:
    def printed(*arguments: object) -> str:
        return re.sub(r"@0x\w+", "", tools.jitscope("print", target, *arguments).stdout)

    assert printed("Scopes.total * 6") == "42\n"
    list_text = "java.util.ArrayList[3]"
    map_text = 'java.util.TreeMap[1] {["primes"] = ' + list_text
    assert printed("expressions.Scopes.cache") == map_text + " {2, 3, 5}}\n"
    assert printed("Scopes.cache", "--depth", 1) == map_text + "}\n"
    size = 'Scopes.cache["primes"].size()'
    assert json.loads(printed(size, "--json")) == {"name": size, "type": "int", "value": 3}
    primes = json.loads(printed('Scopes.cache["primes"]', "--json"))
    assert [each["value"] for each in primes["value"]["elements"]] == [2, 3, 5]
    for text, status, message in [
        ("total", 2, "no variable or field named total"),
        ('Scopes.cache["none"][0]', 2, 'Scopes.cache["none"]: it is null'),
        ("Scopes.total + * 2", 64, "column 16, at `* 2`: expected a value"),
    ]:
        result = tools.jitscope("print", target, text, check=False)
        assert (result.returncode, result.stdout) == (status, "") and message in result.stderr


def test_the_commands_live_and_on_a_core(scopes: Callable[[Jdk], Jvm], system_jdk: Jdk) -> None:
    with scopes(system_jdk) as jvm:
        check_stack_print(jvm.pid)
        check_print(jvm.pid)
        core = jvm.final_core()
        check_stack_print(core)
        check_print(core)


def test_gdb_follows_javas_rules(scopes: Callable[[Jdk], Jvm], system_jdk: Jdk, gdb: Path) -> None:
    bounds = "index 3 is out of bounds for length 3$"
    mi = 'interpreter-exec mi "{}"'.format
    script = [
        (f"python select('{HOLD}')", "^$"),
        ("print index", r"^\$1 = 41$"),
        ("p time", "= 1234567$"),
        ("print list[1]", '= "bee"$'),
        ("print s[1]", "= 'y'$"),
        ("print array[3]", bounds),
        ("print nothing == null", "= true$"),
        ("print 1 << 33", "= 2$"),
        ("print -local", "= -5$"),
        ("print 0.1 + 0.05f * 0", "= 0.1$"),
        ("print s + 1", '= "xyz1"$'),
        ("print/x array.length * 6", "= 0x12$"),
        ('print -elements 2 -- cache["primes"]', r"{2, 3\.\.\.}$"),
        ("print $", r"{2, 3, 5}$"),
        ("print base", "Derived@"),
        ("print $.small", "= -4$"),
        ("print *base", "shadowed = 10"),
        ("print strlen", "no variable or field named strlen"),
        ("print local +", "column 8, at the end: expected a value"),
        ("set var $i = 2", "^$"),
        ("print array[$i]", "= 7$"),
        ("print array[$i + 1]", bounds),
        ("print $i++", "= 2$"),
        ("print $unset", r"^\$\d+ = void$"),
        ("print $sp", r"= \(void \*\) 0x"),
        ("print (size_t) $i + (char) $i", "= 6$"),
        ('print $_strlen("ab") + $java("local")', "= 7$"),
        ('printf "%s", $java("s + local")', "^xyz5$"),
        ("call strlen", "<.*strlen"),
        ("output list[0]", '^"ant"$'),
        ("output/x index", "^0x29$"),
        ('printf "%d", $java("index + list.size()")', "^43$"),
        ("display list[1]", r'\n2: \$java\("list\[1\]"\) = "bee"$'),
        ("display/x index", r'\n4: /x \$java\("index"\) = 0x29$'),
        ("display local", "^(5: local = 5)?$"),
        ("delete display", ""),
        (mi("-data-evaluate-expression index"), r"\^error"),
        (mi("-var-create - * time"), r"\^error"),
        (mi(r"-data-evaluate-expression $java(\"s[1]\")"), "value=\"'y'\""),
        ("info locals", r"(?s)^(?!.*\b(index|own) =).*copy = "),
        ('jit print map["k"] == "v0" && state.name().startsWith("B")', "^true$"),
        ("set var array[0] = local + 1", "^$"),
        ("print array[0]", "= 6$"),
        ("frame 0", ""),
        ("print index", r"= {.*} 0x\w+ <"),
        ("print 1L << 33 | 'a'", "= 8589934689$"),
        ("output $sp", r"^\(void \*\) 0x\w+$"),
        ("output/x 255", "^0xff$"),
    ]
    with scopes(system_jdk) as jvm:
        transcript = debugger.session(gdb, debugger.attached(jvm), [each for each, _ in script])
    rows = zip(script, transcript, strict=True)
    wrong = [
        f"{command}: {text}" for (command, wanted), text in rows if not re.search(wanted, text)
    ]
    assert not wrong, "\n".join(wrong)

"""The JDK's collections and value classes read as Java itself says that they do."""

import json
import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

import pytest
from conftest import need_jdk
from harness import debugger, tools
from harness.jvm import Jvm
from harness.tools import Jdk

Launch = Callable[..., Jvm]

AT = r"@0x[0-9a-f]+"
# What Values.hold has. An @ stands for an address.
SAMPLES = {
    "amount": r"java.math.BigDecimal@ 1234\.56",
    "path": r'sun.nio.fs.UnixPath@ "/a\\n\\u001b"',
    "counts": r"\S+SingletonMap\[1\]@ {\[Values\$Suit.HEARTS\] = \S+AtomicLong@ \{7}}",
    "note": r"java.util.Optional@ {java.time.LocalDate@ 2024-03-15}",
    "request": r'byte\[7\]@ "GET /\\r\\n" {71, 69, 84, 32, 47, 13, 10}',
    "failure": r'java.lang.IllegalStateException@ {message = "not paid", '
    r'cause = java.io.IOException@ {message = "bank is down", trace = {.*}}, '
    rf"trace = {{Values.main\(Values.java:{tools.line_of('Values.java', 'thrown')}\)}}}}",
    "overriding": r"\S+NoSuchFileException@ {message = <its class has its own getMessage\(\)>, "
    r'file = "gone.txt", .*',
    "helpful": r"java.lang.NullPointerException@ {message = (null|<the JVM has not .*>), trace.*",
    "stale": r"\S+SubList@ \(its list has changed since the sublist was made\) {.*size = 2.*",
    "loop": r"\S+AtomicReference@ {\S+AtomicReference@}",
    "counter": r"Values\$\d+@ {value = 4, own = 5}",
}


def java_text(value: Any) -> str:
    """Writes a JSON value as Values.java describes it."""
    if not isinstance(value, dict):
        return value if isinstance(value, str) else json.dumps(value)
    assert not {"contents_unavailable", "unavailable", "truncated"} & value.keys(), value
    if "length" in value:
        parts = [java_text(each) for each in value.get("elements", [])]
        parts += [
            f"{java_text(each['key'])}={java_text(each['value'])}"
            for each in value.get("entries", [])
        ]
        assert len(parts) == value["length"]
        return f"[{', '.join(parts)}]"
    if "text" in value:
        return re.sub(r"^(Values\$Suit|java.lang.Character\$UnicodeScript)\.", "", value["text"])
    if "value" in value or "empty" in value:
        return java_text(value.get("value", "empty"))
    if value["class"] in ("java.util.KeyValueHolder", "java.util.AbstractMap$SimpleImmutableEntry"):
        return "=".join(java_text(each) for each in value["fields"].values())
    return "{" + ", ".join(f"{name}={each}" for name, each in value["fields"].items()) + "}"


def throwable_text(value: Any) -> str:
    parts = [value["message"], value.get("cause", {}).get("message")]
    parts += [
        f"{each['class']}.{each['method']} {each.get('file', 'null')} "
        + ("native" if "native_method" in each else str(each.get("line", 0)))
        for each in value["trace"]
    ]
    return "|".join(map(java_text, parts))


def refusal_text(value: Any) -> str:
    assert value["contents_unavailable"] and "fields" in value, value
    assert not {"length", "elements", "entries"} & value.keys(), value
    return str(value["class"])


GROUPS: dict[str, Callable[[Any], str]] = {
    "collections": java_text,
    "scalars": java_text,
    "holders": java_text,
    "buffers": java_text,
    "throwables": throwable_text,
    "refused": refusal_text,
}


def start(launch: Launch, jdk: Jdk, seeded: Random, *options: str) -> Jvm:
    return launch(jdk, "-XX:TieredStopAtLevel=1", *options, "Values", seeded.randrange(2**63))


def said(jvm: Jvm, group: str) -> list[str]:
    return re.findall(rf"^{group}\t\d+\t(.*)$", (jvm.directory / "said").read_text("utf-8"), re.M)


def printed(target: object, expression: str, *options: str) -> Any:
    return json.loads(tools.jitscope("print", target, expression, "--json", *options).stdout)[
        "value"
    ]


def check_groups(jvm: Jvm, target: object) -> None:
    for group, write in GROUPS.items():
        values = printed(target, f"Values.{group}", "--depth=3")["elements"]
        assert values and len(values) == len(said(jvm, group))
        for index, (value, expected) in enumerate(zip(values, said(jvm, group))):
            assert write(value) == expected, f"Values.{group}[{index}], a {value['class']}"


def check_questions(jvm: Jvm) -> None:
    answers = dict(each.split("\t") for each in said(jvm, "questions"))
    options = [f"--print={each}" for each in answers]
    thread = tools.stacks(jvm.pid, "--thread=main", *options, check=False)["main"]
    found = tools.find_frame(thread, "Values.hold")["printed"]
    assert [each["name"] for each in found] == [*answers]
    for each in found:
        if "value" in each:
            assert java_text(each["value"]) == answers[each["name"]], each
        else:
            assert re.search("by identity|only Java can run|entries cannot", each["unavailable"]), (
                each
            )


def check_samples(text: str) -> None:
    for name, pattern in SAMPLES.items():
        assert re.search(rf"\b{name} = {pattern.replace('@', AT)}$", text, re.M), (name, text)


def test_against_java(launch: Launch, jdk: Jdk, seeded: Random) -> None:
    jvm = start(launch, jdk, seeded)
    check_groups(jvm, jvm.pid)
    check_questions(jvm)
    check_samples(tools.jitscope("stack", jvm.pid, "--locals", "--thread", "main").stdout)


@pytest.mark.matrix
def test_newest_release(launch: Launch, seeded: Random) -> None:
    """Its backtraces have a format of their own."""
    test_against_java(launch, need_jdk(tools.EARLY_ACCESS), seeded)


@pytest.mark.matrix
@pytest.mark.parametrize("option", ["-XX:-UseCompressedOops", "-XX:+UseZGC", "-Xshare:off"])
def test_other_heaps(launch: Launch, system_jdk: Jdk, seeded: Random, option: str) -> None:
    jvm = start(launch, system_jdk, seeded, option)
    check_groups(jvm, jvm.pid)


def test_core_and_gdb(launch: Launch, system_jdk: Jdk, gdb: Path, seeded: Random) -> None:
    jvm = start(launch, system_jdk, seeded)
    tid = tools.stacks(jvm.pid)["main"]["tid"]
    core = jvm.final_core()
    check_groups(jvm, core)
    script = [f"python select_thread({tid})", "frame function Values.hold", "info args"]
    check_samples(debugger.session(gdb, debugger.from_core(jvm, core), script)[-1])


@pytest.mark.matrix
def test_limits(launch: Launch, system_jdk: Jdk, seeded: Random) -> None:
    jvm = start(launch, system_jdk, seeded)
    frames = tools.stacks(jvm.pid, "--locals")["main"]
    shown = tools.locals_of(tools.find_frame(frames, "Values.hold"))
    assert shown["amount"]["value"]["fields"]["scale"] == 2
    assert "unavailable" in shown["overriding"]["value"]["message"]
    shallow = printed(jvm.pid, "Values.collections", "--depth=1")["elements"]
    deep = printed(jvm.pid, "Values.collections", "--depth=2")["elements"]
    assert [each["length"] for each in shallow] == [each["length"] for each in deep]
    assert not any({"elements", "entries"} & each.keys() for each in shallow)


@pytest.mark.matrix
def test_trace_through_a_redefined_class(
    launch: Launch, jdk: Jdk, seeded: Random, classes: Path, tmp_path: Path
) -> None:
    with zipfile.ZipFile(tmp_path / "agent.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", "Premain-Class: Values\nCan-Redefine-Classes: true\n")
    jvm = start(launch, jdk, seeded, f"-javaagent:{tmp_path / 'agent.jar'}={classes}")
    before, after = (
        printed(jvm.pid, f"Values.{each}Redefinition")["trace"][0] for each in ("before", "after")
    )
    assert before == {"class": "Values$Redefined", "method": "make"}
    assert (after["file"], after["line"]) == ("Edited.java", tools.line_of("Values.java", "made"))


def test_record(modern: Launch) -> None:
    jvm = modern("Records")
    fields = printed(jvm.pid, "Records.trip")["fields"]
    parts = ", ".join(f"{name}={java_text(value)}" for name, value in fields.items())
    assert f"Trip[{parts}]\n" in jvm.output


@pytest.mark.matrix
def test_collections_that_are_being_changed(launch: Launch, system_jdk: Jdk) -> None:
    """The interpreter keeps the order of the stores, and widens the gaps between them."""
    jvm = launch(system_jdk, "-Xint", "Changing")
    shown = 0
    for _ in range(60):
        value = printed(jvm.pid, "Changing.current")
        if value and "length" in value:
            shown += 1
            numbers = java_text(value)[1:-1].split(", ")
            form = "{0}={0}" if "entries" in value else "{0}"
            assert sorted(numbers) == sorted(map(form.format, range(value["length"]))), value[
                "class"
            ]
        elif value:
            refusal_text(value)
    assert shown

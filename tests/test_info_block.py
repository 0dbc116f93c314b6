"""What `jitscope code`, `jit code` and `jit frame` say of a compilation."""

import json
import re

import pytest
from harness import debugger, tools
from harness.jvm import commands

RULES = commands("exclude,Explained::main", "exclude,Explained::await")


@pytest.fixture
def explained(launch, jdk):
    return launch(jdk, "-Xbatch", "-XX:-TieredCompilation", *RULES, "Explained")


def catch_bcis(jvm, classes):
    """By javap."""
    listing = tools.run(jvm.jdk.tool("javap"), "-c", "-cp", classes, "Explained").stdout
    rows = re.findall(r"\d+ +\d+ +(\d+) +Class (\S+)", listing)
    return {name.replace("/", "."): int(bci) for bci, name in rows}


def test_typed_handlers(launch, jdk, classes):
    """C2 tests the exception's class in code of its own, so only C1 has a handler for each."""
    jvm = launch(jdk, "-Xbatch", "-XX:TieredStopAtLevel=1", *RULES, "Explained")
    text = tools.jitscope("code", jvm.pid, "Explained.work").stdout
    found = {int(bci) for bci in re.findall(r"the handler at bci (\d+) is 0x", text)}
    assert found == set(catch_bcis(jvm, classes).values())


def test_sites_and_assumptions(explained):
    blocks = json.loads(tools.jitscope("code", explained.pid, "Explained.work", "--json").stdout)
    (block,) = (each for each in blocks["code"] if each["state"] == "in use")
    frame = tools.find_frame(tools.stacks(explained.pid)["main"], "Explained.work")
    (site,) = (each for each in block["sites"] if each["pc"] == frame["pc"])
    assert (block["compiler"], block["tier"]) == ("c2", 4)
    assert site["scopes"][0]["line"] == tools.line_of("Explained.java", "await")
    assert [each["name"] for each in site["scopes"][0]["locals"]] == ["shape", "round"]
    assert frame["pc"] in {each["pc"] for each in block["handlers"]}
    assert any(re.search(r"Shape.*Square", each["text"]) for each in block["assumptions"])


def test_the_list_of_code_as_json(explained):
    listed = json.loads(tools.jitscope("code", explained.pid, "--json").stdout)["code"]
    ours = {(each["name"], int(each["start"], 16), int(each["end"], 16)) for each in listed}
    assert "Explained.work" in {name for name, *_ in ours}
    if explained.jdk.release > 8:
        assert {tuple(each) for _, *each in explained.compiled_code() if "$" not in each[0]} <= ours


def test_where_an_exception_would_go(explained, classes, gdb):
    script = ["python select('Explained.work')", "jit frame"]
    text = debugger.session(gdb, debugger.attached(explained), script)[1]
    for (name, bci), mark in zip(
        catch_bcis(explained, classes).items(), ("state", "io"), strict=True
    ):
        line = tools.line_of("Explained.java", mark)
        assert f"{name} goes to Explained.work, line {line}, bci {bci}" in text
    assert "anything else leaves the frame" in text

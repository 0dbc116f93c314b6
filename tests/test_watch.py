"""`jitscope watch`. Each program prints what it did, and the hits must match that one for one."""

import contextlib
import http.client
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from conftest import need_graalvm, need_jdk
from harness import tomcat, tools
from harness.jvm import Jvm, commands, wait_until

APART = commands("dontinline,Visits::order", "exclude,Visits::run")
TIERS = {
    "interpreter": ["-Xint"],
    "c1": ["-Xbatch", "-XX:TieredStopAtLevel=1", *APART],
    "c2": ["-Xbatch", *APART],
}
EAGER = [
    "-XX:Tier4InvocationThreshold=600",
    "-XX:Tier4MinInvocationThreshold=100",
    "-XX:Tier4CompileThreshold=800",
]


def place(program, mark):
    return f"{program}.java:{tools.line_of(f'{program}.java', mark)}"


class Watch(contextlib.AbstractContextManager):
    """A `jitscope watch` that has begun."""

    def __init__(self, pid, *arguments, program=(tools.JITSCOPE,), **options):
        self.output = tempfile.TemporaryFile("w+")  # noqa: SIM115
        words = [str(each) for each in (*program, "watch", pid, *arguments)]
        self.child = subprocess.Popen(
            words, stdout=self.output, stderr=subprocess.PIPE, text=True, **options
        )
        self.messages = self.child.stderr.readline()
        assert "watching" in self.messages, self.messages

    def __exit__(self, *_):
        self.child.kill()
        self.child.communicate()
        self.output.close()

    def text(self, status=0, interrupts=True):
        if interrupts:
            self.child.send_signal(signal.SIGINT)
        self.messages += self.child.stderr.read()
        assert self.child.wait() == status, self.messages
        self.output.seek(0)
        return self.output.read()

    def hits(self, **options):
        return [json.loads(line) for line in self.text(**options).splitlines()]


def values(hit, *names):
    frame = hit["frames"][0]
    shown = {each["name"]: each for each in frame.get("printed") or frame["locals"]}
    return [str(shown[name].get("value", shown[name])) for name in names]


def numbers(hits, name):
    return [int(values(each, name)[0]) for each in hits]


def visit(jvm, what, first, count):
    """The words that Visits prints for each call."""
    jvm.tell(f"{what} {first} {count}")
    text = jvm.expect(r"(?s)BEGIN\n(.*?)DONE")[1]
    return [line.split() for line in re.findall(r"^= (.*)", text, re.M)]


def compilers_of(jvm, method):
    code = tools.code(jvm.pid)
    return {each["compiler"] for each in code if each["name"] == method and "compiler" in each}


@pytest.mark.parametrize("tier", TIERS)
def test_every_hit_in_each_tier(launch, jdk, tier, seeded):
    jvm = launch(jdk, *TIERS[tier], "Visits", 0 if tier == "interpreter" else 20_000, "orders")
    assert tier == "interpreter" or tier in compilers_of(jvm, "Visits.order")
    line = place("Visits", "total")
    with Watch(jvm.pid, line, "--json") as watch:
        expected = visit(jvm, "orders", 0, 100) + visit(jvm, "threads", seeded.randrange(10**6), 20)
        hits = watch.hits()
    assert [[*values(each, "id", "item", "total"), each["thread"]] for each in hits] == expected
    tops = {(tools.frame_name(top), top["line"]) for each in hits for top in each["frames"]}
    assert tops == {("Visits.price", int(line.split(":")[1]))}
    assert [each["time"] for each in hits] == sorted(each["time"] for each in hits)

    # Once inlined, these have no safepoint, so the debug info does not name them.
    for method in ("Visits.tiny", place("Visits", "lambda"), "Visits$Twice.applyAsInt"):
        with Watch(jvm.pid, method, "--json") as watch:
            expected = visit(jvm, "orders", seeded.randrange(10**6), 50)
            assert [values(each, "id") for each in watch.hits()] == [each[:1] for each in expected]


@pytest.mark.matrix
def test_code_that_graal_compiled(launch):
    jvm = launch(need_graalvm(), *TIERS["c2"], "Visits", 20_000, "orders")
    assert "graal" in compilers_of(jvm, "Visits.order")
    with Watch(jvm.pid, "Visits.tiny", "--json") as watch:
        expected = visit(jvm, "orders", 1, 50)
        assert [values(each, "id") for each in watch.hits()] == [each[:1] for each in expected]


def test_across_recompilation(launch, jdk):
    jvm = launch(jdk, *TIERS["c2"], *EAGER, "Visits", 0, "orders")
    assert not compilers_of(jvm, "Visits.order")
    with Watch(jvm.pid, "Visits.price", "--print", "id", "--json") as watch:
        expected = visit(jvm, "orders", 0, 2500)
        assert [values(each, "id") for each in watch.hits()] == [each[:1] for each in expected]
    assert "c2" in compilers_of(jvm, "Visits.order")


def test_lines_of_each_shape(launch, jdk):
    jvm = launch(jdk, "-Xbatch", *commands("exclude,Visits::run"), "Visits", 6000, "shapes")
    hits_for_id = {
        place("Visits", "for"): lambda _: 4,
        place("Visits", "body"): lambda _: 3,
        place("Visits", "case"): lambda id: id % 3 == 0,
        place("Visits", "catch"): lambda id: id % 2 == 0,
        place("Visits", "split"): lambda _: 1,
        "Visits.countDown": lambda _: 1,
    }
    for each, count in hits_for_id.items():
        with Watch(jvm.pid, each, "--print", "id", "--json") as watch:
            ids = [int(words[0]) for words in visit(jvm, "shapes", 1, 12)]
            assert numbers(watch.hits(), "id") == [id for id in ids for _ in range(count(id))], each


@pytest.mark.parametrize("where", ["Visits$Late.applyAsInt", place("Visits", "late")])
def test_a_class_that_is_loaded_later(launch, jdk, where):
    jvm = launch(jdk, "-Xbatch", "Visits", 0, "orders")
    with Watch(jvm.pid, where, "--json") as watch:
        expected = visit(jvm, "Visits$Late", 1, 400)
        assert [values(each, "id") for each in watch.hits()] == [each[:1] for each in expected]
        assert "waits" in watch.messages


@pytest.mark.parametrize(
    "loop, tier",
    [
        ("calling", "c2"),
        ("spinning", "c2"),
        pytest.param("calling", "c1", marks=pytest.mark.matrix),
    ],
)
def test_a_compiled_loop_that_is_already_running(launch, jdk, loop, tier):
    """So many steps also make the interpreter ask for the OSR code again."""
    options = ["-Xbatch", "-Dsteps=1500", *commands("dontinline,Loops::pause")]
    jvm = launch(jdk, *options, *TIERS[tier][1:2] * (tier == "c1"), "Loops", loop)

    def runs_compiled():
        frames = [each for thread in tools.dump(jvm.pid)["threads"] for each in thread["frames"]]
        return any(each["method"] == loop and each.get("compiler") == tier for each in frames)

    wait_until(runs_compiled)
    with Watch(jvm.pid, "Loops.step", "--json") as watch:
        jvm.tell("")
        expected = range(*map(int, jvm.expect(r"STEPS (\d+) (\d+)").groups()))
        assert numbers(watch.hits(), "number") == list(expected)


@pytest.mark.parametrize("needles_before", [0, 3])
def test_a_cold_line_in_a_hot_method(launch, jdk, needles_before):
    """A trap for each call of the method would be throttled, and the status would be 1."""
    options = ["-Xbatch", *commands("dontinline,Needle::note", "dontinline,Needle::sift")]
    jvm = launch(jdk, *options, "Needle", needles_before)
    with Watch(jvm.pid, place("Needle", "cold"), "--print", "needle", "--json") as watch:
        jvm.tell("20000000 5")
        expected = jvm.expect(r"FOUND(.*)\n")[1].split()
        assert len(expected) == 5
        assert [values(each, "needle")[0] for each in watch.hits()] == expected


def test_options_and_text(launch, system_jdk):
    jvm = launch(system_jdk, *TIERS["c2"], "Visits", 20_000, "orders")
    options = ["--if", 'item == "rice" && id > 10', "--print", "total", "-n", 2, "--stack"]
    with Watch(jvm.pid, place("Visits", "total"), *options) as watch:
        chosen = [each for each in visit(jvm, "orders", 0, 50)[11:] if each[1] == "rice"]
        text = watch.text(interrupts=False)
    block = (
        r'\d\d:\d\d:\d\d\.\d{{6}} "main" tid \d+\n  #0 +Visits.price .*\n +total = {}\n'
        r"  #1 +Visits.order .*\n  #2 +Visits.run .*\n  #3 +Visits.main .*\n"
    )
    assert re.fullmatch("".join(block.format(each[2]) for each in chosen[:2]), text), text
    assert not tools.jitscope("watch", jvm.pid, "Visits.price", "-d", 0.05).stdout
    assert jvm.status("TracerPid") == {"0"}

    for option, message in {"--if": "condition", "--print": "unknown at this place"}.items():
        with Watch(jvm.pid, "Visits.price", option, "nothing") as watch:
            visit(jvm, "orders", 0, 2)
            watch.text(status=1)
            assert message in watch.messages

    for *arguments, status, message in [
        ("Visits.prize", 2, "no method Visits.prize"),
        ("Absent.run", "-d", 0.05, 1, "no class with that place"),
        ("Visits.java:x", 64, "expected a method"),
        ("Visits.price", "-n", 0, 64, "-n takes"),
        ("Visits.price", "--if", "id >", 64, "expected a value"),
        (64, "takes a pid"),
    ]:
        result = tools.jitscope("watch", jvm.pid, *arguments, check=False)
        assert (result.returncode, message in result.stderr) == (status, True), result.stderr

    with Watch(jvm.pid, "Visits.price") as watch:
        jvm.child.stdin.close()
        jvm.child.stdin = None
        assert not watch.text(interrupts=False)
        assert jvm.child.wait() == 0


def test_too_many_copies_are_said_at_once(launch, system_jdk):
    options = ["-Xbatch", "-XX:TieredStopAtLevel=1", *commands("exclude,Visits::run")]
    jvm = launch(system_jdk, *options, "Visits", 1000, "crowd")
    with Watch(jvm.pid, "Visits.crowded") as watch:
        assert re.search(
            r"hits in Visits.crowd\w+ \[c1\] may be missed", watch.child.stderr.readline()
        )
        watch.text(status=1)


def test_an_intrinsic_is_said(launch, system_jdk):
    jvm = launch(system_jdk, "-Xint", "Visits", 1, "shapes")
    result = tools.jitscope("watch", jvm.pid, "java.lang.Math.sqrt", "-d", 0.01, check=False)
    assert result.returncode == 1 and "code of its own" in result.stderr


def test_signals_pass_through(launch, system_jdk):
    jvm = launch(system_jdk, "-Xint", "Visits", 1, "orders")
    with Watch(jvm.pid, "Visits.price", "--json") as watch:
        os.kill(jvm.pid, signal.SIGQUIT)
        jvm.expect("Full thread dump")
        os.kill(jvm.pid, signal.SIGSTOP)
        wait_until(lambda: jvm.status("State") == {"t"})
        os.kill(jvm.pid, signal.SIGCONT)
        watch.child.send_signal(signal.SIGTSTP)
        expected = visit(jvm, "threads", 1, 3)
        assert [values(each, "id") for each in watch.hits()] == [each[:1] for each in expected]

    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGURG})
    try:
        jvm = launch(system_jdk, "-Xint", "Visits", 1, "orders")
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    result = tools.jitscope("watch", jvm.pid, "Visits.price", check=False)
    assert result.returncode == 2 and "blocks SIGURG" in result.stderr


@pytest.mark.matrix
def test_a_fast_getter_is_said(launch):
    jvm = launch(need_jdk(8), "-Xint", "Visits", 1, "orders")
    result = tools.jitscope("watch", jvm.pid, "java.util.HashMap.size", "-d", 0.01, check=False)
    assert result.returncode == 1 and "code of its own" in result.stderr


def test_virtual_threads(modern):
    jvm = modern("-Xbatch", "-XX:TieredStopAtLevel=1", "Shoppers")
    with Watch(jvm.pid, "Shoppers.pay", "--json", "--stack") as watch:
        jvm.tell("")
        expected = jvm.expect(r"PAID (.*)\n")[1].split()
        hits = watch.hits()
    assert [f"{each['thread']}:{values(each, 'cents')[0]}" for each in hits] == expected
    assert all("Shoppers.shop" in tools.frame_names(each) for each in hits)
    with Watch(jvm.pid, "Shoppers.browse") as watch:
        watch.text(status=1)
        assert "running call of Shoppers.shop may be missed: it is in a virtual" in watch.messages


def test_a_hot_place_is_throttled(launch, system_jdk):
    """With no compiled code, no other message can come first."""
    jvm = launch(system_jdk, "-Xint", "-Drounds=3", "Audited")
    with Watch(jvm.pid, "Audited.mix", "--if", "false") as watch:
        assert "It is throttled" in watch.child.stderr.readline()
        jvm.tell("")
        jvm.expect("MISTAKES 0\n")
        watch.text(status=1)
        assert re.search(r"throttled \d+ times?: skipped the hits of", watch.messages)


@pytest.mark.parametrize(
    "release, kills",
    [(17, 6), pytest.param(17, 500, marks=pytest.mark.matrix)]
    + [pytest.param(each, 10, marks=pytest.mark.matrix) for each in tools.RELEASES],
)
def test_the_jvm_survives_sigkill(launch, release, kills, seeded):
    """Each kill comes at a random time after the attach, where all that could do harm begins."""
    jvm = launch(need_jdk(release), "Audited")
    command = [tools.JITSCOPE, "watch", str(jvm.pid), place("Audited", "mix")]
    status = Path(f"/proc/{jvm.pid}/status")
    for _ in range(kills):
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as child:
            while "TracerPid:\t0\n" in status.read_text():
                assert child.poll() is None, child.stderr.read()
                time.sleep(0.001)
            time.sleep(seeded.uniform(0, 0.04))
            child.kill()
        jvm.tell("")
        assert jvm.expect(r"MISTAKES (\d+)\n")[1] == "0"
    assert jvm.status("TracerPid") == {"0"}


def test_without_root(system_jdk, classes, root):
    nobody = {"user": 65534, "group": 65534, "extra_groups": []}
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        home.chmod(0o755)
        built = tools.BUILD / ".libs"
        for each in (built / "jitscope", *built.glob("libjitscope.so.0"), *classes.glob("Visits*")):
            shutil.copy(each, home)
        arguments = [*TIERS["c1"], "Visits", 1000, "orders"]
        options = {"program": [home / "jitscope"], "env": {**os.environ, "LD_LIBRARY_PATH": name}}
        with (
            Jvm(system_jdk, home, arguments, home, **nobody) as jvm,
            Watch(jvm.pid, "Visits.price", "--json", **options, **nobody) as watch,
        ):
            expected = visit(jvm, "threads", 1, 5)
            assert [values(each, "id", "item") for each in watch.hits()] == [
                each[:2] for each in expected
            ]


def walk_through():
    """The arguments after the pid of each `jitscope watch` in the manual's walk-through."""
    text = (tools.ROOT / "doc" / "watch.md").read_text().split("## Finding a bad request")[1]
    return [shlex.split(each) for each in re.findall(r"^\$ jitscope watch 4711 (.*)", text, re.M)]


@pytest.mark.matrix
@pytest.mark.parametrize("release", [17, 25])
def test_finding_a_bad_request_in_tomcat(build_once, tmp_path, release):
    jdk = need_jdk(release)
    classes = build_once(f"server-{release}", lambda to: tomcat.build(jdk, to))
    with tomcat.start(jdk, classes, tmp_path) as server:

        def ask(queries):
            with contextlib.closing(
                http.client.HTTPConnection("127.0.0.1", server.port)
            ) as connection:
                for query in queries:
                    connection.request("GET", f"/?{query}")
                    response = connection.getresponse()
                    response.read()
                    assert response.status == (200 if query.isdigit() else 500)
            server.take_output()

        good = [str(1 + each % 50) for each in range(400)]
        queries = [*good[:10], "4O4", *good[10:20]]
        ask(good)
        failures, successes = walk_through()
        shown = r'strValue = "(.*)"'
        with Watch(server.pid, *failures) as watch:
            ask(queries)
            assert re.findall(shown, watch.text(interrupts=False)) == ["4O4"]
        with Watch(server.pid, *successes) as watch:
            ask(queries)
            assert re.findall(shown, watch.text()) == good[:20]

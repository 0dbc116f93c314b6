"""Tomcat with H2, under load and with default flags."""

import concurrent.futures
import contextlib
import http.client
import itertools
import threading

from . import tools
from .jvm import Process

JARS = ":".join(
    f"/usr/share/java/{each}.jar"
    for each in ("tomcat10-embed-core", "jakarta-annotation-api", "h2")
)
CLIENTS = 4


def build(jdk, directory):
    source = tools.PROGRAMS / "server/Orders.java"
    tools.run(jdk.tool("javac"), "-g", "-cp", JARS, "-d", directory, source)
    return directory


@contextlib.contextmanager
def start(jdk, classes, directory):
    with Process([jdk.tool("java"), "-cp", f"{JARS}:{classes}", "Orders"], directory) as server:
        server.port = int(server.expect(r"READY on port (\d+)\.")[1])
        yield server


def _ask_until(port, done, answers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    for row in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
        connection.request("GET", f"/?{row % 50 + 1}")
        response = connection.getresponse()
        answers.append((response.status, response.read()))
    connection.close()


@contextlib.contextmanager
def under_load(server):
    """Yields the list of the answers so far. Every request must succeed."""
    done, answers = threading.Event(), []
    with concurrent.futures.ThreadPoolExecutor() as pool:
        clients = [pool.submit(_ask_until, server.port, done, answers) for _ in range(CLIENTS)]
        try:
            yield answers
        finally:
            done.set()
    for each in clients:
        each.result()
    assert set(answers) == {(200, b"2000")}

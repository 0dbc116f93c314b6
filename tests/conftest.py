import contextlib
import fcntl
import os
import random
import signal

import pytest
from harness import jet, selection, tools
from harness.jvm import SMALL, Jvm, kernel_writes_cores_here

pytest.register_assert_rewrite("harness.sanitized", "sample_cores")
SEED = int(os.environ.setdefault("JITSCOPE_SEED", str(random.randrange(10**9))))
THOROUGH = bool(os.environ.get("JITSCOPE_THOROUGH"))


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="test every JDK and GDB of the matrix")
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as failed")


def pytest_configure():
    # Children inherit a signal that nohup or a shell's & has ignored, but not one that is handled.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_collection_modifyitems(config, items):
    if not THOROUGH:
        is_all = config.getoption("all")
        items[:] = filter(selection.is_in_matrix, items) if is_all else selection.once_each(items)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.skipped and item.config.getoption("no_skips"):
        report.outcome = "failed"
        report.longrepr = f"unexpected skip: {report.longrepr[-1]}"


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (
            len(reporter.stats.get(each, [])) for each in ("passed", "failed", "error", "skipped")
        )
        print(f"JITSCOPE_SEED={SEED} repeats this run's random values")
        print(
            f"{passed} passed, {failed + errors} failed" + (f", {skipped} skipped" * (skipped > 0))
        )


@pytest.fixture
def seeded():
    return random.Random(SEED)


@pytest.fixture(scope="session")
def build_once(tmp_path_factory):
    """Runs BUILD(directory) once for each name, however many workers ask."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def build_once(name, build):
        directory = shared / name
        with open(shared / f"{name}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (directory / "built").exists():
                directory.mkdir(exist_ok=True)
                build(directory)
                (directory / "built").touch()
        return directory

    return build_once


@pytest.fixture(scope="session")
def classes(build_once):
    """The programs that run on every release, with their native libraries."""

    def build(directory):
        sources = [*tools.PROGRAMS.glob("*.java"), *tools.PROGRAMS.glob("shop/*.java")]
        tools.compile_java(sources, directory)
        for source in (*tools.PROGRAMS.glob("*.c"), *tools.PROGRAMS.glob("shop/*.c")):
            tools.compile_c(source, directory / f"lib{source.stem}.so", "-shared", "-fPIC")

    return build_once("classes", build)


def need_jdk(release):
    return tools.find_jdk(release) or pytest.skip(f"JDK {release} is not installed")


def need_graalvm():
    return tools.find_graalvm() or pytest.skip("GraalVM is not installed")


def need_gdb(version="system"):
    path = tools.GDBS[version]
    return path if path.exists() else pytest.skip(f"GDB {version} is not installed")


@pytest.fixture(params=tools.RELEASES, ids="jdk{}".format)
def jdk(request):
    return need_jdk(request.param)


@pytest.fixture
def system_jdk():
    return tools.system_jdk()


@pytest.fixture(params=tools.GDBS, ids="gdb-{}".format)
def gdb(request):
    return need_gdb(request.param)


@pytest.fixture
def kernel_cores():
    if not kernel_writes_cores_here():
        pytest.skip("kernel.core_pattern or `ulimit -Hc` keeps cores from the working directory")


@pytest.fixture
def root():
    if os.geteuid() != 0:
        pytest.skip("needs root")


@pytest.fixture
def launch(classes, tmp_path):
    """Starts a JVM and waits until it is ready. It is killed when the test ends."""
    with contextlib.ExitStack() as running:

        def launch(jdk, *arguments, classpath=classes, **options):
            return running.enter_context(Jvm(jdk, classpath, arguments, tmp_path, **options))

        yield launch


@pytest.fixture(params=[each for each in tools.RELEASES if each >= 21], ids="jdk{}".format)
def modern_classes(request, build_once):
    """A JDK of release 21 or later, and the programs that need one."""
    jdk = need_jdk(request.param)
    preview = ["--enable-preview"] if jdk.release == 21 else []

    def build(directory):
        sources = tools.PROGRAMS.glob("modern/*.java")
        tools.run(
            jdk.tool("javac"), "-g", *preview, "-source", jdk.release, "-d", directory, *sources
        )

    return jdk, build_once(f"modern-{jdk.release}", build)


@pytest.fixture
def modern(modern_classes, launch):
    """Like `launch`, for those programs."""
    jdk, path = modern_classes
    preview = ["--enable-preview"] if jdk.release == 21 else []
    return lambda *arguments: launch(jdk, *preview, *arguments, classpath=path)


@pytest.fixture
def java(classes, tmp_path, monkeypatch):
    """GDB's arguments for running a program."""
    monkeypatch.chdir(tmp_path)

    def java(jdk, *arguments):
        path = ["-cp", classes, f"-Djava.library.path={classes}"]
        return ["--args", jdk.tool("java"), *SMALL, "-Xbatch", *path, *arguments]

    return java


@pytest.fixture(scope="session")
def jet_program(build_once):
    """The path of the program that has this host: "list" or one of jet.MOCKS."""
    return lambda host: build_once(f"jet-{host}", lambda path: jet.build(host, path)) / "bin/java"


@pytest.fixture
def start_shop(jet_program, tmp_path, seeded):
    """Starts the test JIT. It is killed when the test ends."""
    with contextlib.ExitStack() as running:

        def start(host="list", *arguments, program=None):
            program = program or jet_program(host)
            shop = jet.Shop(program, tmp_path, seeded.randrange(2**31), *arguments)
            return running.enter_context(shop).await_ready()

        yield start

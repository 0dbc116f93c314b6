"""Installing from a clone, from the release that it makes, and from a Debian package of that."""

import contextlib
import os
import re
import shutil
import tarfile
from pathlib import Path

import pytest
from harness import debugger, tools

PLUGIN_HEADER = tools.ROOT / "src/include/jitscope_debugger.h"
pytestmark = pytest.mark.xdist_group("install")

QUICK = ["--disable-dependency-tracking", "CFLAGS=-O0"]
CRASH = ["shop.Pricing.quote", "shop.Cart.price", "shop.Cart.total", "shop.Main.main"]
# Nothing that the test run has set may help an installed copy.
BARE = {"PATH": "/usr/bin:/bin"}


def build(*command, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "JITSCOPE_BUILD"}
    return tools.run(*command, env={**environment, **variables}, timeout=900).stdout


def make(directory, *targets, **variables):
    return build("make", f"-j{os.cpu_count()}", "-C", directory, *targets, **variables)


def files_in(directory):
    paths = (each for each in directory.rglob("*") if each.is_symlink() or each.is_file())
    return {str(each.relative_to(directory)) for each in paths}


def files_of(tarball):
    with tarfile.open(tarball) as archive:
        return {each.name.partition("/")[2] for each in archive if not each.isdir()}


@contextlib.contextmanager
def gone(tree):
    hidden = tree.rename(tree.with_name("hidden"))
    try:
        yield
    finally:
        hidden.rename(tree)


def assert_nothing_left(prefix):
    """Folders that all packages share, such as bin, may stay."""
    assert not files_in(prefix) and not list(prefix.rglob("*jitscope*"))


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A clone of the working tree, built as the demo builds it, and then for a prefix."""
    base = tmp_path_factory.mktemp("clone")
    origin, clone = base / "origin.git", base / "jitscope"
    tools.run("git", "init", "--bare", origin)
    git = ["git", f"--git-dir={origin}", f"--work-tree={tools.ROOT}"]
    tools.run(*git, "add", "--all", cwd=tools.ROOT)
    tools.run(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "All")
    tools.run("git", "clone", origin, clone)
    build(clone / "scripts/build", *QUICK)
    make(clone / "build", "install", f"DESTDIR={base}/staged")
    build(clone / "scripts/build", *QUICK, f"--prefix={base}/prefix")
    return clone


@pytest.fixture(scope="module")
def prefix(clone):
    make(clone / "build", "install")
    return clone.with_name("prefix")


@pytest.fixture(scope="module")
def tarball(clone):
    for stray in ("doc/notes.md", "tests/core", "scripts/__pycache__/x", "build/tests/drivers/x"):
        (clone / stray).parent.mkdir(parents=True, exist_ok=True)
        (clone / stray).touch()
    make(clone / "build", "dist")
    (clone / "doc/notes.md").unlink()
    (tarball,) = clone.glob("build/jitscope-*.tar.gz")
    return tarball


@pytest.fixture
def debug_the_crash(launch, java, system_jdk, kernel_cores):
    """Has the copy in PREFIX show the demo's crash: in a core, and as it happens."""

    def debug_the_crash(prefix, **variables):
        def jitscope(*arguments):
            command = prefix / "bin/jitscope"
            return tools.run(command, *arguments, env={**BARE, **variables}).stdout

        core = launch(system_jdk, "-Xbatch", "shop.Main", ready=None).await_kernel_core()
        text = jitscope("stack", core, "--locals", "--thread", "main")
        assert re.findall(r"#\d+ +(\S+)", text) == CRASH and "cents = 1250" in text
        _, *command = java(system_jdk, "shop.Main")
        for target in ([core], ["-ex", "run"]):
            rest = [] if core in target else ["--", *command]
            text = jitscope("gdb", *target, *debugger.QUIET, "-ex", "bt full", *rest)
            assert [each for each in debugger.backtrace_names(text) if "shop." in each] == CRASH
            assert "price = shop.Money {cents = 1250, scale = 2}" in text
        assert list(prefix.glob("share/jitscope/*/__pycache__")), "which removal has to clean up"

    return debug_the_crash


def test_from_the_build(debug_the_crash, tmp_path):
    """The others build a copy of their own, which takes too long for a plain run."""
    make(tools.BUILD, "install", f"DESTDIR={tmp_path}/staged")
    (command,) = tmp_path.glob("staged/**/bin/jitscope")
    (library,) = tmp_path.glob("staged/**/libjitscope.so")
    debug_the_crash(command.parents[1], LD_LIBRARY_PATH=library.parent)


@pytest.mark.matrix
def test_headers_compile_alone(prefix):
    headers = sorted(prefix.glob("include/*"))
    public = set(os.listdir(tools.ROOT / "src/include")) - {PLUGIN_HEADER.name}
    assert {each.name for each in headers} == public
    strict = ["-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{prefix}/include"]
    for standard in ("c11", "c23", "c++11", "c++23"):
        tools.run("gcc", f"-x{standard[:-2]}", f"-std={standard}", *strict, *headers)


@pytest.mark.matrix
def test_nothing_installed_points_at_the_compiler(prefix):
    for name in ("bin/jitscope", "lib/libjitscope.so", "lib/jitscope/_jitscope.so"):
        text = tools.run("readelf", "-d", prefix / name).stdout
        assert set(re.findall(r"\((\w*PATH)\).*\[(.*)\]", text)) <= {("RUNPATH", f"{prefix}/lib")}
        needed = re.findall(r"=> (\S+)", tools.run("ldd", prefix / name, env=BARE).stdout)
        assert all(each.startswith(("/lib/", "/usr/lib/", f"{prefix}/")) for each in needed)
    for path in prefix.glob("lib/**/*.[lp][ac]"):
        assert set(re.findall(r"-[LIR](/[^\s']+)", path.read_text())) <= {f"{prefix}/lib"}


@pytest.mark.matrix
def test_configure_names_what_it_needs(clone, tmp_path):
    """Only the compiler's version is changed, by its own macros."""
    old = "CC=gcc -U__GNUC__ -D__GNUC__=15"
    tree = shutil.copytree(
        clone, tmp_path / "tree", ignore=shutil.ignore_patterns("build", ".git", "libraries.js")
    )
    said = tools.run("./configure", old, cwd=tree, check=False).stderr
    assert "C23 and needs GCC 16" in said
    (tmp_path / "node").write_text("#!/bin/sh\necho 20\n")
    (tmp_path / "node").chmod(0o755)
    environment = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    said = tools.run("./configure", cwd=tree, env=environment, check=False).stderr
    assert "needs Node.js 26 or later, with npm; found: 20" in said


@pytest.mark.matrix
def test_exports_are_the_declared_functions(prefix):
    def exports(library):
        return set(tools.run("nm", "-Dj", "--defined-only", prefix / library).stdout.split())

    headers = [*prefix.glob("include/*"), PLUGIN_HEADER]
    code = tools.run("gcc", "-E", "-P", f"-I{prefix}/include", *headers).stdout
    declared = set(re.findall(r"\b(jitscope_\w+)\(", code))
    assert exports("lib/libjitscope.so") == declared - {"jitscope_jet_linked"}  # a JIT defines it
    assert exports("lib/jitscope/_jitscope.so") == {"PyInit__jitscope"}


@pytest.mark.matrix
def test_example(clone, prefix, launch, system_jdk, tmp_path):
    shutil.copy(prefix / "share/doc/jitscope/example.c", tmp_path)
    recipe = re.search(r"cc example\.c .*", (tmp_path / "example.c").read_text())[0]
    environment = {**BARE, "PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    jvm = launch(system_jdk, "Trouble", "deep", 3)
    with gone(clone):
        tools.run("sh", "-c", recipe, cwd=tmp_path, env=environment)
        text = tools.run(tmp_path / "example", jvm.pid, env=BARE).stdout
    assert "deep\n" + "".join(f"  {name}:{line}\n" for name, line in jvm.jstack()["deep"]) in text


@pytest.mark.matrix
def test_bash_finds_the_completion_and_man_the_page(prefix):
    environment = {"PATH": f"{prefix}/bin:/usr/bin", "XDG_DATA_DIRS": prefix / "share"}
    script = ". /usr/share/bash-completion/bash_completion; __load_completion jitscope"
    tools.run("bash", "-c", script, env=environment)
    page = tools.run("man", "jitscope", env={**environment, "MANWIDTH": "300"}).stdout
    named = re.findall(rf"{re.escape(str(prefix))}\S+", page)
    assert len(named) == 2 and all(Path(each).exists() for each in named)


@pytest.mark.matrix
def test_from_a_clone(clone, prefix, debug_the_crash, system_jdk):
    auto_load = [f"JDKS={system_jdk.home}", f"AUTO_LOAD_DIR={prefix}/auto-load"]
    make(clone / "build", "install-auto-load", *auto_load)
    with gone(clone):
        debug_the_crash(prefix)
    try:
        make(clone / "build", "uninstall", *auto_load)
        assert_nothing_left(prefix)
    finally:
        make(clone / "build", "install")


@pytest.mark.matrix
def test_usr_local_needs_no_ldconfig(clone):
    for name in ("bin/jitscope", "lib/jitscope/_jitscope.so"):
        text = tools.run("readelf", "-d", clone.with_name("staged") / "usr/local" / name).stdout
        assert re.search(r"RUNPATH\).*\[/usr/local/lib\]", text)


@pytest.mark.matrix
def test_tarball_holds_the_sources_and_what_they_generate(clone, tarball):
    tracked = set(tools.run("git", "-C", clone, "ls-files").stdout.splitlines())
    assert tracked <= files_of(tarball)
    generated = {
        each for each in files_of(tarball) - tracked if not re.match("m4/|build-aux/", each)
    }
    assert generated == {"Makefile.in", "aclocal.m4", "configure", "src/profile/flame/libraries.js"}


@pytest.mark.matrix
def test_from_a_tarball(tarball, debug_the_crash, tmp_path):
    """With the checks of `make distcheck`, which would take one more build."""
    tree, prefix, broken = tmp_path / "tree", tmp_path / "prefix", tmp_path / "broken"
    (tree / "build").mkdir(parents=True)
    tools.run("tar", "-xf", tarball, "-C", tree, "--strip-components=1")
    broken.mkdir()
    for name in ("npm", "node", "git", "autoconf", "automake-1.16", "aclocal-1.16"):
        (broken / name).symlink_to("/bin/false")
    path = f"{broken}:{os.environ['PATH']}"
    folders = [f"--prefix={prefix}", f"--libdir={prefix}/lib64"]
    build("env", "-C", tree / "build", "../configure", *QUICK, *folders, PATH=path)
    make(tree / "build", "install", PATH=path)
    with gone(tree):
        debug_the_crash(prefix)

    make(tree / "build", "uninstall", "dist", PATH=path)
    assert_nothing_left(prefix)
    assert files_of(tree / "build" / tarball.name) == files_of(tarball)
    (tree / "build" / tarball.name).unlink()
    make(tree / "build", "distclean")
    assert files_in(tree) == files_of(tarball)


@pytest.mark.matrix
def test_from_a_package(clone, tarball, debug_the_crash, tmp_path):
    """It is installed under a root of its own, where the loader has to be shown the library."""
    package = build(
        clone / "scripts/build-deb",
        tarball,
        DEB_BUILD_OPTIONS="noopt",
        DEB_CFLAGS_STRIP="-g",
        DEBFULLNAME="A & B",
        DEBEMAIL="test@example.org",
    ).strip()
    fields = tools.run("dpkg-deb", "--field", package).stdout
    assert "Maintainer: A & B <test@example.org>\n" in fields
    assert re.search(r"^Depends: .*libglib2.*libzydis", fields, re.M)

    root = tmp_path / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    forced = "--force-depends,not-root,script-chrootless,bad-path"
    dpkg = ["dpkg", f"--root={root}", f"--log={tmp_path}/log", forced]
    tools.run(*dpkg, "--install", package)
    assert not (root / "usr/share/gdb").exists()
    assert_has_licenses(root / "usr/share/doc/jitscope/copyright")
    with gone(clone):
        debug_the_crash(root / "usr", LD_LIBRARY_PATH=root / "usr/lib/x86_64-linux-gnu")
    tools.run(*dpkg, "--remove", "jitscope")
    assert os.listdir(root) == ["var"]


def test_package_needs_a_maintainer(tmp_path):
    nobody = {**BARE, "HOME": tmp_path, "GIT_CONFIG": os.devnull}
    result = tools.run(tools.ROOT / "scripts/build-deb", env=nobody, check=False)
    assert result.returncode == 2 and "DEBFULLNAME" in result.stderr


def assert_has_licenses(path):
    """Those of d3, of the modules in its bundle that have other terms, and of d3-flame-graph."""
    text = path.read_text()
    holders = ["Mike Bostock", "Robert Penner", "Charles Karney", "Cynthia Brewer", "Mapbox"]
    assert all(each in text for each in (*holders, "Apache License"))


@pytest.mark.matrix
def test_licenses_travel_with_the_code(clone, prefix):
    assert_has_licenses(clone / "src/profile/flame/libraries.js")
    assert_has_licenses(prefix / "share/doc/jitscope/flame-graph-licenses.txt")

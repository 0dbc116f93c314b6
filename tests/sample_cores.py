"""Cores of real JVMs, for the tests that damage them. Each is made once."""

import shutil

import pytest
from conftest import need_graalvm, need_jdk
from harness import graal, tools
from harness.jvm import commands
from test_aot import library, using  # noqa: F401
from test_known_values import COMMON, CONFIGURATIONS, MODES, known_classes  # noqa: F401
from test_truffle import guests  # noqa: F401

KNOWN = {
    "jdk8": (8, "c2", "parallel", "-g"),
    "jdk11": (11, "c1", "wide-references", "-g"),
    "jdk17": (17, "c2", "g1", "-g"),
    "jdk21": (21, "interpreted", "generational-zgc", "-g:none"),
    "jdk25": (25, "c2", "compact-headers", "-g"),
}
ALL = [*KNOWN, "virtual", "locks", "graal", "truffle", "aot"]
QUICK = ["jdk8", "virtual"]


@pytest.fixture(scope="session")
def sample_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def sample_core(request, launch, sample_folder):
    """The core that has one of the names in ALL. A test that changes it must put it back."""
    fixture = request.getfixturevalue

    def start(name):
        if name in KNOWN:
            release, mode, configuration, debug = KNOWN[name]
            options = [*COMMON, *MODES[mode], *CONFIGURATIONS[configuration][1]]
            classes = fixture("known_classes")(debug)
            return launch(need_jdk(release), *options, "Launch", classpath=classes)
        if name == "virtual":
            jdk, source = need_jdk(25), tools.PROGRAMS / "modern" / "Virtual.java"
            classes = tools.compile_java([source], sample_folder / "classes", release=25)
            rules = commands("exclude,Virtual::interpreted", "dontinline,Virtual::*")
            return launch(jdk, "-Xbatch", *rules, "Virtual", "collected", classpath=classes)
        if name == "locks":
            return launch(need_jdk(17), "-Xbatch", "-XX:+UseShenandoahGC", "Locks")
        if name == "truffle":
            return fixture("guests")("hold")
        rules = commands(*(f"exclude,Escapes::{each}" for each in ("hold", "run", "main")))
        if name == "graal":
            only = graal.graal_only("Escapes*::*", "java.lang.*::<init>")
            return launch(need_graalvm(), *only, *rules, "Escapes", 1)
        return launch(need_jdk(11), *using(fixture("library")), *rules, "Escapes", 1)

    def sample_core(name):
        path = sample_folder / name
        return path if path.exists() else start(name).final_core().rename(path)

    return sample_core

"""Faults that only a sanitizer shows, in functions that the library does not export."""

from harness import sanitized, tools

pytest_plugins = "harness.sanitized"
pytestmark = sanitized.MARKS


def run_unit(name, directory):
    source, program = tools.ROOT / "tests" / "units" / f"{name}.c", directory / name
    headers = [f"-I{tools.ROOT}/src", f"-I{tools.ROOT}/src/include"]
    glib = tools.run("pkg-config", "--cflags", "--libs", "glib-2.0").stdout.split()
    library = sanitized.BUILD / ".libs" / "libjitscope.a"
    sanitizers = "-fsanitize=address,undefined,fuzzer-no-link"
    compiler = ["clang-22", "-std=gnu23", sanitizers]
    tools.run(*compiler, *headers, source, library, *glib, "-lZydis", "-o", program)
    return tools.run(program).stdout


def test_merged_objects_whose_selector_has_no_location(tmp_path):
    assert run_unit("merged_objects", tmp_path) == "a value has no location\n"

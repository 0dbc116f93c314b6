"""Runs tests on the build that has ASan and UBSan."""

import pytest

from . import tools

BUILD = tools.BUILD / "sanitized"
# One worker takes them all, so that the other does not wait for the build.
MARKS = [
    pytest.mark.matrix,
    pytest.mark.xdist_group("sanitized"),
    pytest.mark.usefixtures("sanitized"),
]


@pytest.fixture
def sanitized(build_once, tmp_path_factory, monkeypatch):
    """Fails on any report, leaks included, whatever the test makes of the exit status."""
    script = tools.ROOT / "scripts" / "build-sanitized"
    build_once("sanitized", lambda _: tools.run(script, timeout=1800))
    reports = tmp_path_factory.mktemp("reports")
    options = "handle_abort=1:handle_sigtrap=1:malloc_context_size=8:quarantine_size_mb=32"
    monkeypatch.setenv("ASAN_OPTIONS", f"{options}:max_allocation_size_mb=512")
    monkeypatch.setenv("UBSAN_OPTIONS", f"print_stacktrace=1:log_path={reports}/report")
    # GLib's own allocator would hide leaks, and it only warns when it is misused.
    monkeypatch.setenv("G_SLICE", "always-malloc")
    monkeypatch.setenv("G_DEBUG", "fatal-warnings")
    monkeypatch.setattr(tools, "BUILD", BUILD)
    monkeypatch.setattr(tools, "JITSCOPE", BUILD / "jitscope")
    yield
    found = "\n".join(each.read_text(errors="replace") for each in reports.iterdir())
    assert not found, found[:20000]

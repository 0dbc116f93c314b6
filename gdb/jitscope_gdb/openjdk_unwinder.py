"""Disables the unwinder that GDB auto-loads with Debian's libjvm.so.

Without the JDK's debug package, that unwinder prints a traceback. With the package, it claims the
frames that we unwind.
"""

from __future__ import annotations

import tempfile
from pathlib import Path

import gdb


def _hide_scripts() -> None:
    """GDB takes the first script that it finds for a library, so an empty one hides the rest."""
    root = Path(str(gdb.parameter("data-directory")), "auto-load")
    scripts = list(root.glob("usr/lib/jvm/**/libjvm.so-gdb.py"))
    if not scripts:
        return
    directory = tempfile.TemporaryDirectory(prefix="jitscope-")
    gdb.events.gdb_exiting.connect(lambda _: directory.cleanup())
    for script in scripts:
        empty = directory.name / script.relative_to(root)
        empty.parent.mkdir(parents=True, exist_ok=True)
        empty.touch()
    others = gdb.parameter("auto-load scripts-directory")
    gdb.execute(f"set auto-load scripts-directory {directory.name}:{others}")
    gdb.execute(f"add-auto-load-safe-path {directory.name}")


def disable() -> None:
    _hide_scripts()
    for handler in (*gdb.frame_unwinders, *gdb.frame_filters.values()):
        if handler.name.startswith("OpenJDK"):
            handler.enabled = False

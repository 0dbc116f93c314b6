"""Which tests a run takes. A plain run has each feature once, and --all the matrix that CI runs.

JITSCOPE_THOROUGH=1 adds to --all what would make CI too long.
"""

import zlib

from . import tools

# The parameters that choose a JDK, whether by release or as "graalvm".
JDK_PARAMETERS = ("jdk", "release", "modern_classes", "installed")


def _parameters(item):
    return item.callspec.params if hasattr(item, "callspec") else {}


def is_in_matrix(item):
    """A test of every JDK with every GDB takes each JDK with one GDB, which differs by the test."""
    given = _parameters(item)
    if item.get_closest_marker("thorough"):
        return False
    if not {"jdk", "gdb"} <= given.keys():
        return True
    turn = tools.RELEASES.index(given["jdk"]) + zlib.crc32(item.originalname.encode())
    gdbs = [version for version, path in tools.GDBS.items() if path.exists()]
    return given["gdb"] not in gdbs or given["gdb"] == gdbs[turn % len(gdbs)]


def _preference(item):
    given = _parameters(item)
    release = next((given[each] for each in JDK_PARAMETERS if each in given), 0)
    release = release if isinstance(release, int) else -1
    return (
        release == tools.system_jdk().release,
        release in tools.FEATURE_RELEASES,
        release,
        given.get("gdb") == "system",
    )


def once_each(items):
    """One of each set of tests that differ only in JDK and GDB: the system's, if it will do."""
    groups = {}
    for item in items:
        if not item.get_closest_marker("matrix"):
            others = [
                str(value)
                for name, value in _parameters(item).items()
                if name not in (*JDK_PARAMETERS, "gdb") and not item.get_closest_marker("variants")
            ]
            groups.setdefault((item.path, item.originalname, *others), []).append(item)
    return [max(reversed(group), key=_preference) for group in groups.values()]

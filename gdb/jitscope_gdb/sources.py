"""Finds a Java frame's source in a project's source folders, a sources jar or the JDK's src.zip.

GDB looks only for `shop/Cart.java` under each of its directories. So the folder that has the file
is added to those, and a file in an archive is first copied to a temporary folder.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path

import gdb

from . import jvm
from .messages import guarded
from .unwinder import unwind_info_of

MAX_FOLDERS = 5000
MAX_FILE_SIZE = 16 << 20
LANGUAGES = ("java", "kotlin", "scala", "groovy")
NOT_SOURCES = ("build", "target", "node_modules")


def _directories() -> list[str]:
    return str(gdb.parameter("directories")).split(os.pathsep)


@functools.cache
def _source_roots(project: Path) -> list[Path]:
    """Each folder such as src/main/java. The search is by level, since it may have to give up."""
    roots, folders = [], [project]
    for folder in itertools.islice(folders, MAX_FOLDERS):
        if folder.name in LANGUAGES and folder.parent.parent.name == "src":
            roots.append(folder)
            continue
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            folders += sorted(
                Path(each)
                for each in entries
                if each.is_dir(follow_symlinks=False)
                and not each.name.startswith(".")
                and each.name not in NOT_SOURCES
            )
    return roots


@functools.cache
def _entries(archive: Path) -> dict[str, zipfile.ZipInfo]:
    """From JDK 9 on, src.zip has a folder for each module, which is left out of the key."""
    try:
        with zipfile.ZipFile(archive) as opened:
            entries = {each.filename: each for each in opened.infolist()}
    except (OSError, zipfile.BadZipFile):
        return {}
    if "java.base/module-info.java" not in entries:
        return entries
    return {name.partition("/")[2]: each for name, each in entries.items()}


def _archives(current: jvm.Jvm) -> Iterator[Path]:
    yield from (Path(each) for each in _directories() if each.endswith((".jar", ".zip")))
    for objfile in gdb.objfiles():
        if (objfile.filename or "").endswith("/libjvm.so"):
            # That is lib/server/libjvm.so, or on JDK 8 jre/lib/amd64/server/libjvm.so.
            parents = Path(objfile.filename or "").parents
            yield from (parents[each] / "src.zip" for each in (1, 4) if each < len(parents))
    # Maven keeps NAME-sources.jar beside NAME.jar, and Gradle keeps it in a neighbouring folder.
    pid = current.target.local_pid()
    for descriptor in Path(f"/proc/{pid}/fd").glob("*") if pid else []:
        jar = Path(os.path.realpath(descriptor))
        if jar.suffix == ".jar":
            yield jar.with_name(f"{jar.stem}-sources.jar")
            if "files-2.1" in jar.parts:
                yield from (each / f"{jar.stem}-sources.jar" for each in jar.parents[1].glob("*"))


def _folder_with(current: jvm.Jvm, path: str) -> Path | None:
    projects = [Path.cwd(), *(Path(each) for each in _directories() if each.startswith("/"))]
    for root in itertools.chain.from_iterable(map(_source_roots, projects)):
        if (root / path).is_file():
            return root
    for archive in _archives(current):
        entry = _entries(archive).get(path) if archive.is_file() else None
        if entry and entry.file_size <= MAX_FILE_SIZE and ".." not in Path(path).parts:
            copies = Path(current.directory.name, "sources")
            with (
                contextlib.suppress(OSError, zipfile.BadZipFile),
                zipfile.ZipFile(archive) as opened,
            ):
                (copies / path).parent.mkdir(parents=True, exist_ok=True)
                (copies / path).write_bytes(opened.read(entry))
                return copies
    return None


@guarded
def find_for_selected_frame() -> None:
    current, thread = jvm.current(), gdb.selected_thread()
    if not current or not thread or not thread.is_stopped():
        return
    frame = gdb.selected_frame()
    symtab = frame.find_sal().symtab if unwind_info_of(frame) else None
    with contextlib.suppress(UnicodeError):
        if not symtab:
            return
        # The search is repeated only if the user has changed where it looks.
        search = (symtab.filename, os.getcwd(), *_directories())
        if search in current.missing_sources or os.path.isfile(symtab.fullname()):
            return
        folder = _folder_with(current, symtab.filename)
        if folder and os.pathsep not in str(folder):
            directories = dict.fromkeys([*_directories(), str(folder)])
            gdb.set_parameter("directories", os.pathsep.join(directories))
        else:
            current.missing_sources.add(search)

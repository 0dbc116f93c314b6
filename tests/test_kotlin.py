"""Lines of inline functions, in a class that is made to look as kotlinc writes one."""

import struct
import zipfile

import pytest
from conftest import need_gdb
from harness import debugger, tools

# Main.kt has 5 lines. Its line 4 inlines lines 21 to 23 of Retry.kt, which become 6 to 8.
SOURCE = """public class MainKt {
    static final String NAME = "SourceDebugExtension";
    public static void main(String[] args) throws Exception { outer(); }
    static void outer() throws Exception {
        { int $i$f$retry = 0;
          System.out.println("READY to read");
          System.in.read();
          $i$f$retry++; } } }
"""
SMAP = (
    b"SMAP\nMain.kt\nKotlin\n*S Kotlin\n*F\n+ 1 Main.kt\nMainKt\n+ 2 Retry.kt\nRetryKt\n*L\n"
    b"1#1,5:1\n21#2,3:6\n*S KotlinDebug\n*F\n+ 1 Main.kt\nMainKt\n*L\n4#1:6,3\n*E\n"
)


def text_constant(text):
    return struct.pack(">BH", 1, len(text)) + text


def index_of(code, text):
    position, index = 10, 1
    while not code.startswith(text_constant(text), position):
        tag = code[position]
        position += (
            3 + int.from_bytes(code[position + 1 : position + 3])
            if tag == 1
            else 3
            if tag in (7, 8)
            else 5
        )
        index += 1
    return index


def class_bytes(directory, source=SOURCE):
    """Its last 10 bytes are its attributes: their count, and SourceFile."""
    (directory / "MainKt.java").write_text(source)
    code = (
        tools.compile_java([directory / "MainKt.java"], directory) / "MainKt.class"
    ).read_bytes()
    code = code.replace(text_constant(b"MainKt.java"), text_constant(b"Main.kt"))
    extension = struct.pack(">HI", index_of(code, b"SourceDebugExtension"), len(SMAP)) + SMAP
    return code[:-10] + b"\0\2" + code[-8:] + extension


def lines(jvm):
    frames = tools.stacks(jvm.pid)["main"]["frames"]
    return [(each["file"], each.get("line")) for each in frames if each["class"] == "MainKt"]


def test_class_in_a_folder(launch, jdk, tmp_path):
    folder = tmp_path / "my classes"
    folder.mkdir()
    (folder / "MainKt.class").write_bytes(class_bytes(tmp_path))
    jvm = launch(jdk, "MainKt", classpath=folder)
    assert lines(jvm) == [("Main.kt", 4), ("Main.kt", 3)]
    assert ["MainKt.outer", 4] in debugger.evaluate(
        need_gdb(), debugger.attached(jvm), "select('MainKt.outer') or java_stack()"
    )
    (folder / "MainKt.class").write_bytes(class_bytes(tmp_path, f"\n{SOURCE}"))
    assert lines(jvm) == [("Main.kt", None), ("Main.kt", 3)]
    (folder / "MainKt.class").unlink()
    assert lines(jvm) == [("Main.kt", None), ("Main.kt", 3)]


@pytest.mark.parametrize("inner", ["", "BOOT-INF/classes/"], ids=["plain", "fat"])
def test_class_in_a_jar(launch, system_jdk, tmp_path, inner):
    jar = tmp_path / "app.jar"
    with zipfile.ZipFile(jar, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{inner}MainKt.class", class_bytes(tmp_path))
    url = f"jar:file:{jar}!/{inner}" if inner else f"file:{jar}"
    jvm = launch(system_jdk, "Loader", url, "MainKt")
    assert lines(jvm) == [("Main.kt", 4), ("Main.kt", 3)]


@pytest.mark.matrix
def test_class_in_a_jar_in_a_jar(launch, system_jdk, tmp_path):
    library, jar = tmp_path / "library.jar", tmp_path / "app.jar"
    with zipfile.ZipFile(library, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("MainKt.class", class_bytes(tmp_path))
    with zipfile.ZipFile(jar, "w") as archive:
        archive.write(library, "BOOT-INF/lib/library.jar")
    claimed = f"jar:file:{jar}!/BOOT-INF/lib/library.jar!/"
    jvm = launch(system_jdk, "Loader", f"file:{library}", "MainKt", claimed)
    library.unlink()
    assert lines(jvm) == [("Main.kt", 4), ("Main.kt", 3)]

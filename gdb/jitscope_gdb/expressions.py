"""Gives GDB's commands Java's rules in a Java frame.

GDB takes a Java frame for C. By C's rules `list[1]` is pointer arithmetic, no index is checked, and
`1 << 33` is another number. So the library evaluates the expression, and GDB only prints the value.
"""

from __future__ import annotations

import contextlib
import functools
import json
import re
import sys

import _jitscope
import gdb

from . import dead_variables, jvm, printers
from .assignment import ASSIGNMENT
from .messages import describe, encodable, guarded, say
from .unwinder import selected_frame_key

# GDB's options end at `--`, and a format follows them.
ARGUMENT = re.compile(r"(?s)((?:-[a-z].*?\s)?--(?:\s+|$))?(/[a-z\d]*\s*)?(.*)")
QUOTED = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
GDB_VARIABLE = re.compile(rf"{QUOTED}|(?<![\w.$])(\$[\w$]*)")
GDB_FUNCTION = re.compile(r"(?<![\w.$])(sizeof|\$\w+)\s*\(")
JAVA_NAME = re.compile(r"(?<![\w.$])(?!(char|short|int|long|float|double)\b)[^\W\d]")
DOTTED_NAME = re.compile(r"[\w$.]+")
PATH = re.compile(r"[\w$.\[\] ]+")
OWN_TARGET = re.compile(r"\s*(\+\+|--)?\s*\$\w+\s*([-+*/%&|^<>]*=|\+\+|--|$)")
RESULT = "_jitscope_result"
HELP = "In a Java frame, EXP is Java: see `help jit print`. `call EXP` takes it for C."


def _as_literal(match: re.Match[str]) -> str:
    """Turns one of GDB's variables into Java, if it is an integer."""
    if match[1]:
        with contextlib.suppress(gdb.error):
            value = gdb.parse_and_eval(match[1])
            if value.type.strip_typedefs().code == gdb.TYPE_CODE_INT:
                return f"({int(value)}{'L' * (value.type.sizeof > 4)})"
    return match[0]


def _has_gdb_variable(text: str) -> bool:
    return any(each[1] for each in GDB_VARIABLE.finditer(text))


def _stopped_session() -> _jitscope.Session | None:
    current, thread = jvm.current(), gdb.selected_thread()
    return current.current_session() if current and thread and thread.is_stopped() else None


def _as_java(session: _jitscope.Session, text: str) -> str | None:
    """Returns TEXT for the library to evaluate, or None if it is meant for GDB."""
    frame = selected_frame_key()
    if not frame or not session.runs_java(frame):
        return None
    if _jitscope.syntax_error(text) or GDB_FUNCTION.search(re.sub(QUOTED, "", text)):
        return None
    # A compiler may begin a name of its own with a dollar too.
    if not _has_gdb_variable(text) or session.has_names(frame, text):
        return text
    java = GDB_VARIABLE.sub(_as_literal, text)
    is_java = JAVA_NAME.search(text) and not _has_gdb_variable(java)
    return java if is_java and session.has_names(frame, java) else None


def _assigns_in_java_frame(session: _jitscope.Session, text: str) -> bool:
    """A slip of one character must not change a running program. GDB's own variables may change."""
    frame, code = selected_frame_key(), re.sub(QUOTED, "", text)
    if not frame or not session.runs_java(frame):
        return False
    return bool(ASSIGNMENT.search(code) or "++" in code or "--" in code) and not OWN_TARGET.match(
        code
    )


def _java_value(session: _jitscope.Session, text: str) -> gdb.Value | None:
    """Returns None for an object that has no address."""
    kind, content = session.value(selected_frame_key(), text)
    if kind == "unavailable":
        raise gdb.GdbError(f"{text}: {content}")
    if kind == "eliminated":
        return None
    try:
        return gdb.Value(content).cast(gdb.lookup_type("union jitscope_types")[kind].type)
    except gdb.error:
        return gdb.Value(content)  # there are no symbols yet


def _java_text(session: _jitscope.Session, text: str) -> str:
    shown = session.evaluate(selected_frame_key(), text, printers.limits(gdb.print_options()))
    return encodable(shown, gdb.host_charset())


def _c_string(text: str) -> gdb.Value:
    """GDB 13 makes a string with no NUL at its end, and `printf` then reads past it."""
    data = text.encode(errors="backslashreplace")
    return gdb.Value(data + b"\0", gdb.lookup_type("char").array(len(data)))


def _gdb_agrees(session: _jitscope.Session, text: str) -> bool:
    """If GDB's own value is Java's too, it is better: with its declared type, `$.count` works."""
    with contextlib.suppress(gdb.error, _jitscope.Error):
        if PATH.fullmatch(text):
            kind, _ = session.value(selected_frame_key(), text)
            value = gdb.parse_and_eval(text)
            if kind == "unavailable":
                return value.format_string() == dead_variables.OPTIMIZED_OUT
            return value.format_string() == _java_text(session, text)
    return False


class Replacement(gdb.Command):
    """Takes the place of one of GDB's commands."""

    def __init__(self, name: str) -> None:
        own_help = gdb.execute(f"help {name}", to_string=True).removeprefix("print, inspect, p\n")
        self.__doc__ = f"{own_help}\n{HELP}"
        super().__init__(name, gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)

    def show(self, options: str, letters: str, text: str) -> None:
        """Does what GDB's command does with TEXT, which is C."""
        raise NotImplementedError

    def show_text(self, shown: str) -> None:
        """Shows an object that GDB cannot hold, since it has no address."""
        raise NotImplementedError

    def _run(self, options: str, letters: str, text: str) -> None:
        session = _stopped_session()
        if session and _assigns_in_java_frame(session, text):
            raise gdb.GdbError("To compare, write ==. To change a Java variable, use `set var`.")
        java = session and _as_java(session, text)
        if not session or not java or _gdb_agrees(session, java):
            self.show(options, letters, java or text)
        elif (value := _java_value(session, java)) is None:
            self.show_text(_java_text(session, java))
        else:
            gdb.set_convenience_variable(RESULT, value)
            self.show(options, letters, f"${RESULT}")

    def invoke(self, argument: str, _from_tty: bool) -> None:
        match = ARGUMENT.fullmatch(argument)
        assert match
        try:
            self._run(*match.groups(""))
        except Exception as error:
            message = describe(error)
            if message.startswith("A syntax error") and _stopped_session() and selected_frame_key():
                message = _jitscope.syntax_error(match[3]) or message
            raise gdb.GdbError(message) from None


class Print(Replacement):
    def show(self, options: str, letters: str, text: str) -> None:
        """GDB's `call` is the same as its `print`, except that it is silent about void."""
        count = gdb.history_count()
        gdb.execute(f"call {options}{letters}{text}")
        if gdb.history_count() == count:
            gdb.write(f"${gdb.add_history(gdb.parse_and_eval('(void) 0'))} = void\n")

    def show_text(self, shown: str) -> None:
        gdb.write(f"${gdb.add_history(_c_string(shown))} = {shown}\n")


class Output(Replacement):
    def show(self, options: str, letters: str, text: str) -> None:
        """No other command leaves the history alone, so this one does the printing itself."""
        value = gdb.parse_and_eval(options + text)
        is_raw = "r" in letters
        if letter := letters.strip("/ rs"):
            if len(letter) > 1:
                raise gdb.GdbError("`output` takes one format letter, and no size or count.")
            gdb.write(value.format_string(raw=is_raw, format=letter))
            return
        has_printer = not is_raw and gdb.default_visualizer(value)
        is_pointer = value.type.strip_typedefs().code in (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_REF)
        if is_pointer and not has_printer and str(value.type) not in ("char *", "const char *"):
            gdb.write(f"({value.type}) ")
        gdb.write(value.format_string(raw=is_raw, deref_refs=True))

    def show_text(self, shown: str) -> None:
        gdb.write(shown)


class JavaFunction(gdb.Function):
    """Return the value of a Java expression in the selected frame.
    Usage: $java("EXPRESSION")
    Use it where GDB would take the expression for C, as in a condition, printf or an IDE."""

    def __init__(self) -> None:
        super().__init__("java")

    def invoke(self, *arguments: gdb.Value) -> gdb.Value:
        current = jvm.current()
        if not current or len(arguments) != 1:
            raise gdb.GdbError('Usage: $java("EXPRESSION"), with a stopped JVM')
        try:
            session, text = current.current_session(), arguments[0].string()
            value = _java_value(session, text)
            if value is not None:
                return value
            shown = session.evaluate(selected_frame_key(), text, (1, sys.maxsize))
            is_string = shown.startswith('"') and shown.endswith('"')
            return _c_string(json.loads(shown) if is_string else shown)
        except Exception as error:
            raise gdb.GdbError(describe(error)) from None


def _displays() -> list[tuple[str, str, str]]:
    """The number, format and expression of each display, newest first."""
    listing = gdb.execute("info display", to_string=True)
    return re.findall(r"^(\d+): +[yn] +(/\S+ )?(.*)", listing, re.M)


_older_displays: set[str] = set()


@guarded
def before_display() -> None:
    _older_displays.update(number for number, _, _ in _displays())


@guarded
def after_display() -> None:
    """GDB's `display` cannot be replaced without losing it, so a new display is corrected."""
    for number, letters, text in _displays():
        session = None if number in _older_displays else _stopped_session()
        java = session and _as_java(session, text)
        # An index or an operator may give Java's value now, and another at the next stop.
        if session and java and not (DOTTED_NAME.fullmatch(java) and _gdb_agrees(session, java)):
            quoted = re.sub(r'["\\]', r"\\\g<0>", java)
            command = f'display{letters or " "}$java("{quoted}")'
            say(f"display {number} followed C's rules, and is replaced by `{command}`")
            gdb.execute(f"undisplay {number}")
            gdb.execute(command, from_tty=True)


@functools.cache
def register() -> None:
    """Replaces GDB's own `print` and `output`, so call this only once there is a JVM."""
    Print("print")
    Output("output")

"""Prints the plugin's messages, and keeps tracebacks off the screen."""

from __future__ import annotations

import functools
import os
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import _jitscope
import gdb

if TYPE_CHECKING:
    from typing_extensions import ParamSpec

    Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_said: set[str] = set()


def encodable(text: str, charset: str) -> str:
    """Escapes each character that CHARSET lacks, since GDB would raise an error on it."""
    return text.encode(charset, "backslashreplace").decode(charset)


def say(message: str) -> None:
    gdb.write(encodable(f"jitscope: {message}\n", gdb.host_charset()), gdb.STDERR)


def say_once(message: str) -> None:
    if message not in _said:
        _said.add(message)
        say(message)


def describe(error: Exception) -> str:
    """Returns ERROR as one line.

    GDB and the library raise their own types for what a user or a target gets wrong. Any other
    exception is a bug in the plugin, so it is reported as an internal error, with its line.
    """
    if isinstance(error, (gdb.error, gdb.GdbError, _jitscope.Error)):
        return str(error.args[0]) if error.args else repr(error)
    origin = traceback.extract_tb(error.__traceback__)[-1]
    return f"internal error in {os.path.basename(origin.filename)}:{origin.lineno}: {error!r}"


def guarded(function: Callable[Arguments, Result]) -> Callable[Arguments, Result | None]:
    """Wraps a function that GDB calls: an exception is printed as one line, and gives None."""

    @functools.wraps(function)
    def wrapper(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result | None:
        try:
            return function(*arguments, **keywords)
        except KeyboardInterrupt:
            say("interrupted")
        except Exception as error:
            say_once(describe(error))
        return None

    return wrapper


def show(text: str) -> None:
    gdb.write(encodable(text.removesuffix("\n") + "\n", gdb.host_charset()))

"""What the checks of both kinds of vector share."""

from typing import Any

Json = dict[str, Any]


class Mismatch(Exception):
    pass


def expect(what: str, found: object, recorded: object) -> None:
    if found != recorded:
        raise Mismatch(f"{what} is {found!r}, and the vector has {recorded!r}")

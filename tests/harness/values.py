"""Java values that a test makes up: their source, and how each interface must show them."""

import dataclasses
import re
import struct

PRIMITIVES = ["boolean", "byte", "char", "short", "int", "long", "float", "double"]
BITS = {"byte": 8, "short": 16, "int": 32, "long": 64}


def as_float(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def java_text(text):
    units = struct.unpack(f"<{len(encoded := text.encode('utf-16-le')) // 2}H", encoded)
    return "".join(f"\\{unit:03o}" if unit < 128 else f"\\u{unit:04x}" for unit in units)


@dataclasses.dataclass
class Primitive:
    type: str
    value: object

    def source(self):
        if self.type == "boolean":
            return str(self.value).lower()
        if self.type == "char":
            return f"'{java_text(self.value)}'"
        suffix = {"long": "L", "float": "f"}.get(self.type, "")
        return f"({self.type}) {self.value!r}{suffix}"

    def check_json(self, actual):
        assert (as_float(actual) if self.type == "float" else actual) == self.value
        assert isinstance(actual, type(self.value))

    def pattern(self, reals, depth):
        if self.type in ("float", "double"):
            reals.append(self)
            return r"(-?[\d.e+-]+)"
        return f"'{self.value}'" if self.type == "char" else str(self.value).lower()


@dataclasses.dataclass
class String:
    value: str
    type = "java.lang.String"

    def source(self):
        return f'"{java_text(self.value)}"'

    def check_json(self, actual):
        assert actual == self.value

    def pattern(self, reals, depth):
        escapes = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\0": "\\u0000", "\x1b": "\\u001b"}
        return re.escape('"' + "".join(escapes.get(each, each) for each in self.value) + '"')


@dataclasses.dataclass
class Null:
    type = "java.lang.Object"

    def source(self):
        return "null"

    def check_json(self, actual):
        assert actual is None

    def pattern(self, reals, depth):
        return "null"


@dataclasses.dataclass
class Composite:
    """An array, whose members are a list, or an object, whose members are a dictionary."""

    type: str
    members: object

    def _parts(self):
        is_array = isinstance(self.members, list)
        return [(None, each) for each in self.members] if is_array else list(self.members.items())

    def source(self):
        parts = ", ".join(value.source() for _, value in self._parts())
        is_array = isinstance(self.members, list)
        return f"new {self.type} {{{parts}}}" if is_array else f"new {self.type}({parts})"

    def check_json(self, actual):
        assert actual["class"] == self.type
        is_array = isinstance(self.members, list)
        shown = (
            [(None, each) for each in actual["elements"]] if is_array else actual["fields"].items()
        )
        assert [name for name, _ in shown] == [name for name, _ in self._parts()]
        for (_, expected), (_, member) in zip(self._parts(), shown):
            expected.check_json(member)

    def pattern(self, reals, depth):
        heading = re.escape(self.type.replace("[]", f"[{len(self.members)}]", 1))
        if depth == 0:
            return heading + r"(?:@0x\w+| \{.*\})"
        parts = [
            (f"{name} = " if name else "") + value.pattern(reals, depth - 1)
            for name, value in self._parts()
        ]
        return heading + r"(?:@0x\w+)? \{" + ", ".join(parts) + r"\}"


def check_text(expected, text):
    reals = []
    match = re.fullmatch(expected.pattern(reals, depth=2), text)
    assert match, f"{text} is not {expected}"
    for real, digits in zip(reals, match.groups()):
        real.check_json(float(digits))


def random_primitive(random, java_type):
    """Never 0: a frame that was deoptimized cannot be trusted with that."""
    if java_type == "boolean":
        value = True
    elif java_type == "char":
        value = random.choice("aZ7éßЖ中")
    elif java_type in BITS:
        value = random.choice([-1, 1]) * random.randrange(2, 2 ** (BITS[java_type] - 1))
    else:
        value = random.uniform(-1, 1) * 10 ** random.randrange(-6, 9)
    return Primitive(java_type, as_float(value) if java_type == "float" else value)


def random_primitives(random):
    return {f"a_{each}": random_primitive(random, each) for each in PRIMITIVES}


def random_string(random, alphabet):
    return String("".join(random.sample(alphabet, len(alphabet))))

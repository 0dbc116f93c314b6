"""Builds and runs the test JIT, with either way of finding its methods."""

import json
import os
import struct

from . import tools
from .jvm import Process, wait_until

SOURCES = tools.PROGRAMS / "jet"
FLAGS = ["-g", "-O1", "-D_GNU_SOURCE", f"-I{tools.ROOT}/src/include"]
# The second mock is laid out differently, and has the DWARF of DRLVM's day.
MOCKS = {"drlvm": [], "old-drlvm": ["-DPADDING=21", "-gdwarf-2", "-gstrict-dwarf"]}
LIBRARIES = ["harmonyvm", "em", "hythr"]
NAMES = [*(f"int{index}" for index in range(8)), "cents", "rate", "tax", "cart", "item", "pending"]
HOSTS = ["list", "drlvm"]
JAVA_STACKS = {
    "main": [
        ("shop.Cart.wide", 31),
        ("shop.Cart.total", 20),
        ("shop.Main.run", 11),
        ("shop.Main.main", 5),
    ],
    "thrower": [("shop.Loop.fail", 50)],
}
# The spinner's methods, by the first bytecode of each line.
LINES = {"nothing": {0: 60}, "pick": {0: 70, 3: 71, 7: 72}, "spin": {0: 80, 4: 81, 16: 82}}


def build(host, directory):
    """The program is bin/java, as DRLVM's launcher is."""
    (directory / "bin").mkdir()
    for name in LIBRARIES if host in MOCKS else []:
        source, output = SOURCES / f"drlvm_{name}.cpp", directory / f"lib{name}.so"
        tools.run("g++", *FLAGS, *MOCKS[host], "-shared", "-fPIC", source, "-o", output)
    libraries = [f"-L{directory}", "-Wl,--no-as-needed,-rpath,$ORIGIN/.."]
    libraries += [f"-l{name}" for name in LIBRARIES]
    rest = libraries if host in MOCKS else [SOURCES / "list.c", "-rdynamic"]
    sources = SOURCES / "shop.c", SOURCES / "jit.c"
    tools.run("gcc", *FLAGS, *sources, *rest, "-pthread", "-o", directory / "bin" / "java")


def _value(name, bits):
    layout = {"cents": "<q", "rate": "<d", "tax": "<f"}.get(name, "<i" if "int" in name else "<Q")
    return struct.unpack_from(layout, struct.pack("<Q", bits))[0]


class Shop(Process):
    """tests/programs/jet/shop.c. VALUES has its constants, and METHODS what it compiled."""

    # The locals that the methods print as they return, in order: their method, slot and type.
    SHOWN = {
        "arg0": ("wide", 0, "I"),
        "arg7": ("wide", 7, "I"),
        "count": ("total", 1, "I"),
        "cents": ("total", 2, "J"),
        "rate": ("total", 4, "D"),
        "saved": ("run", 0, "I"),
        "live": ("run", 5, "I"),
        "spilled": ("run", 6, "I"),
    }

    def __init__(self, program, directory, seed, *arguments):
        super().__init__([program, seed, *arguments], directory)
        self.program = program

    def await_ready(self):
        truth = json.loads(self.expect(r"(\{.*)\nREADY\n")[1])
        self.tids = {name: truth[name] for name in ("main", "spinner", "thrower")}
        self.null, self.methods = truth["null"], truth["methods"]
        self.values = {name: _value(name, bits) for name, bits in zip(NAMES, truth["values"])}
        wait_until(lambda: self.is_waiting("main") and self.is_waiting("thrower"))
        return self

    def is_waiting(self, thread):
        with open(f"/proc/{self.pid}/task/{self.tids[thread]}/stat") as status:
            return status.read().split()[2] == "S"

    def read(self, address, size):
        with open(f"/proc/{self.pid}/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), size, address)

    def write(self, address, data):
        with open(f"/proc/{self.pid}/mem", "r+b", buffering=0) as memory:
            os.pwrite(memory.fileno(), data, address)

    def backedges(self):
        return int.from_bytes(self.read(self.methods["spin"]["backedges"], 4), "little")

    def suspend_spinner(self):
        self.tell("s")
        self.expect("SUSPENDED")
        wait_until(lambda: self.is_waiting("main") and self.is_waiting("spinner"))

    def finish(self):
        self.tell("g")
        shown = self.expect(r"((?:SHOWN .*\n)+)DONE")[1].split()[1::2]
        return dict(zip(self.SHOWN, map(json.loads, shown)))

    def expected_shown(self):
        by_method = {name.split(".")[-1]: row for name, row in self.expected_locals().items()}
        return {name: by_method[method][name] for name, (method, _, _) in self.SHOWN.items()}

    def expected_locals(self):
        """Of each method that the main thread is in. A reference is an address, and null None."""
        value = self.values
        ints = [value[f"int{index}"] for index in range(8)]
        wide = [*ints[:6], value["item"], ints[6], None, ints[7]]
        shared = {"count": ints[1], "cents": value["cents"]}
        return {
            "shop.Cart.wide": {f"arg{index}": each for index, each in enumerate(wide)},
            "shop.Cart.total": {"this": value["cart"], "rate": value["rate"], "tax": value["tax"]}
            | shared,
            "shop.Main.run": {"saved": ints[3], "live": ints[4], "spilled": ints[5]}
            | {"cart": value["cart"], **shared},
            "shop.Main.main": {},
        }

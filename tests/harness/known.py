"""Writes Known.java: a thread for each way of keeping a value, stopped with known values."""

from .values import (
    PRIMITIVES,
    Composite,
    Null,
    Primitive,
    random_primitive,
    random_primitives,
    random_string,
)

HOLD = "Probe.hold();"
MANY = 300
# C2 keeps one such value in rbp across a call.
SINGLES = ["a_boolean", "a_byte", "a_char", "a_short", "a_int", "a_long", "latin"]


def declare(values, source=lambda name, value: f"v.{name}"):
    return " ".join(
        f"{value.type} {name} = {source(name, value)};" for name, value in values.items()
    )


def use(values):
    return " ".join(f"Probe.use({name});" for name in values)


def parameters(values):
    return ", ".join(f"{value.type} {name}" for name, value in values.items())


class Known:
    """EXPECTED has, for each method, the value of each variable that is live at its stop."""

    def __init__(self, random):
        self.primitives = random_primitives(random)
        self.primitives["a_false"] = Primitive("boolean", False)
        self.strings = {
            "latin": random_string(random, 'Zoë "q" \\ \n\0\x1b'),
            "wide": random_string(random, "Жук 中文 🙂"),
        }
        self.item = Composite("Item", {**random_primitives(random), **self.strings})
        arrays = {
            f"{each}s": Composite(f"{each}[]", [random_primitive(random, each) for _ in range(3)])
            for each in PRIMITIVES
        }
        names = Composite("java.lang.String[]", [*self.strings.values(), Null()])
        references = {**self.strings, **arrays, "names": names, "item": self.item, "none": Null()}
        self.values = {**self.primitives, **references}
        self.constants = {**random_primitives(random), **self.strings, "none": Null()}
        self.many = {f"m{i}": random_primitive(random, PRIMITIVES[i % 8]) for i in range(MANY)}
        self.expected = {}
        self.methods = []
        self.threads = []
        self._add_calls()
        self._add_objects()
        self._add_special_frames()

    def _method(self, name, expected, body, signature="Values v", modifiers="static"):
        self.expected[f"Known.{name}"] = expected
        self.methods.append(f"    {modifiers} void {name}({signature}) {{\n        {body}\n    }}")

    def _thread(self, name, expected, body):
        self._method(name, expected, body)
        self.threads.append(name)

    def _holding(self, name, values, **options):
        self._thread(name, values, f"{declare(values, **options)} {HOLD} {use(values)}")

    def _add_calls(self):
        values = self.values
        self._holding("stack", values)
        self._holding("interpreted", values)
        self._holding("constants", self.constants, source=lambda _, value: value.source())
        # One use for each type: a call for each local would take C2 ten seconds to compile.
        names = list(self.many)
        sums = [(" ^ " if kind == 0 else " + ").join(names[kind::8]) for kind in range(8)]
        loads = declare(self.many, lambda name, _: f"v.more.{name}")
        self._thread("many", self.many, f"{loads} {HOLD} {use(sums)}")
        for name in SINGLES:
            self._holding(f"single_{name}", {name: values[name]})

        passed = ", ".join(f"v.{name}" for name in values)
        self._thread("caller", {}, f"new Known().arguments({passed});")
        expected = {"this": Composite("Known", {}), **values}
        self._method("arguments", expected, f"{HOLD} {use(expected)}", parameters(values), "")

        few = {name: values[name] for name in ("a_long", "a_double", "wide")}
        self._thread("outer", few, f"{declare(few)} inner(v.a_int, v.latin); {use(few)}")
        inner = {name: values[name] for name in ("a_int", "latin")}
        self._method("inner", inner, f"{HOLD} {use(inner)}", parameters(inner))

        dead = "int spent = v.a_int; int zero = v.a_int - v.a_int; Object gone = v.none;"
        self._thread("dead", {}, f"{dead} {HOLD}")

    def _add_objects(self):
        # A reference that is only compared stays compressed.
        narrow = {name: self.values[name] for name in ("latin", "wide", "item", "none")}
        comparisons = use(f"{name} == v.{name}" for name in narrow)
        self._thread("narrow", narrow, f"{declare(narrow)} {HOLD} {comparisons}")

        fields = self.item.members
        longs = self.values["longs"]
        pair = Composite("Pair", {"first": self.item, "second": self.values["a_short"]})
        self._thread(
            "eliminated",
            {"item": self.item, "longs": longs, "pair": pair},
            f"Item item = new Item({', '.join(f'v.item.{name}' for name in fields)});"
            " long[] longs = {v.longs[0], v.longs[1], v.longs[2]};"
            f" Pair pair = new Pair(v.item, v.a_short); {HOLD}"
            f" {use(f'item.{name}' for name in fields)}"
            " Probe.use(longs[0] + longs[1] + longs[2]); Probe.use(pair.second);"
            " Probe.use(pair.first);",
        )
        chosen = Composite("Pair", {"first": Null(), "second": self.values["a_short"]})
        self._thread(
            "merged",
            {"either": chosen},
            "Pair either = Probe.toss() ? new Pair(null, v.a_short) : new Pair(v.item, (short) 1);"
            f" {HOLD} if (v.a_false) Probe.use(either);",
        )

    def _add_special_frames(self):
        few = {**self.primitives, "latin": self.strings["latin"]}
        self._thread("deoptimized", few, f"{declare(few)} {HOLD} v.shape.touch(); {use(few)}")
        loop = "for (int i = 0, last = Probe.turns(); ; i++) if (Probe.holdAt(i, last)) break;"
        self._thread("osr", few, f"{declare(few)} {loop} {use(few)}")
        self._thread("through_jni", few, f"{declare(few)} Probe.callBack(); {use(few)}")

        # In a loop with no call, values stay in registers across its safepoint poll.
        for name, kinds in (("spin_integers", PRIMITIVES[:6]), ("spin_reals", PRIMITIVES[6:])):
            spun = {f"a_{each}": self.values[f"a_{each}"] for each in kinds}
            spun["latin"] = self.strings["latin"]
            stores = " ".join(f"Launch.{each} = {each};" for each in spun)
            self._thread(
                name,
                spun,
                f"{declare(spun)} Probe.spin(); do {{ {stores} }} while (Launch.turns-- != 0);",
            )

    def _classes(self):
        def fields(values, modifiers=""):
            return " ".join(f"{modifiers} {value.type} {name};" for name, value in values.items())

        def initialized(values):
            return declare(values, lambda _, value: f"Probe.apart({value.source()})")

        members = self.item.members
        inherited = dict(list(members.items())[:3])
        own = dict(list(members.items())[3:])
        assignments = " ".join(f"this.{name} = {name};" for name in members)
        cases = " ".join(f'case "{name}": Known.{name}(v); break;' for name in self.threads)
        return f"""
class Base {{ {fields(inherited)} }}
class Item extends Base {{ {fields(own)} Item({parameters(members)}) {{ {assignments} }} }}
class Pair {{ Item first; short second; Pair(Item a, short b) {{ first = a; second = b; }} }}
class Shape {{ void touch() {{}} }}
class Circle extends Shape {{ void touch() {{ Probe.use(0); }} }}
class More {{ {declare(self.many, lambda _, value: value.source())} }}
class Values {{ More more = new More(); Shape shape = new Shape(); {initialized(self.values)} }}
class Launch {{
    {fields({**self.primitives, **self.strings}, "static volatile")}
    static volatile long turns;
    static void run(String name, Values v) {{ switch (name) {{ {cases} }} }}
    public static void main(String[] args) throws Exception {{
        Values v = new Values();
        Probe.stopAll("{" ".join(self.threads)}".split(" "), name -> run(name, v), n -> turns = n);
    }}
}}
"""

    def source(self):
        return "class Known {\n" + "\n".join(self.methods) + "\n}\n" + self._classes()

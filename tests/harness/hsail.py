"""Makes HSAIL deoptimization buffers from random values, which are then what a reader must find."""

import struct

HEADER_SIZE = 80
# Offsets in the header.
OCCURRED, NEXT_INDEX, SLOTS, SPAN, WORK_INDEX, HANDLE = 8, 12, 16, 20, 24, 56
REQUESTS = [
    (1, "null check", 2, "reinterpret"),
    (3, "range check", 0, "none"),
    (13, "division by zero", 3, "make not entrant"),
    (18, "transfer to interpreter", 4, "make not compilable"),
]


def _signed(random, count):
    return [random.randrange(-(2**31), 2**31) for _ in range(count)]


class Kernel:
    """ITEMS are the records as `jitscope hsail --json` should give them."""

    def __init__(self, random, s=4, d=3, stack=2, claimed=3, slots=4, resumed=1):
        self.counts = counts = struct.pack("<bbh", s, d, stack)
        self.span = 16 + 4 * s + 8 * (d + stack)
        words = -(-(d + stack) // 32)
        rows = {pc: random.getrandbits(d + stack) | bool(words) for pc in (100, 200, 300)}
        self.oop_map = bytearray(counts + struct.pack("<i", 1 + words))
        # The last row repeats a pc offset, and does not apply.
        for pc, bits in [*rows.items(), (100, 0)]:
            self.oop_map += struct.pack("<i", pc) + bits.to_bytes(4 * words, "little")
        self.buffer = bytearray(random.randbytes(HEADER_SIZE + slots * self.span))
        struct.pack_into("<5i", self.buffer, 8, claimed > 0, claimed, slots, self.span, resumed)
        self.items = []
        for slot in range(claimed):
            offset, pc = HEADER_SIZE + slot * self.span, list(rows)[slot % len(rows)]
            reason, reason_name, action, action_name = random.choice(REQUESTS)
            work_item, debug_id = random.randrange(10**6), random.randrange(2**23)
            request = ~(debug_id << 8 | reason << 3 | action)
            singles, doubles = (
                _signed(random, s),
                [random.getrandbits(64) for _ in range(d + stack)],
            )
            layout = f"<3i4s{s}i{d + stack}Q"
            values = work_item, request, pc, counts, *singles, *doubles
            struct.pack_into(layout, self.buffer, offset, *values)
            first = offset + 16 + 4 * s
            places = [f"$d{n}" for n in range(d)] + [f"stack+{8 * n}" for n in range(stack)]
            references = [
                {"place": place, "bit": bit, "offset": first + 8 * bit, "value": hex(doubles[bit])}
                for bit, place in enumerate(places)
                if rows[pc] >> bit & 1
            ]
            self.items.append(
                {"slot": slot, "offset": offset, "workitem": work_item, "resumed": slot < resumed}
                | {"pc_offset": pc, "action_and_reason": request, "debug_id": debug_id}
                | {"reason": reason_name, "action": action_name, "s": singles}
                | {"d": [*map(hex, doubles[:d])], "stack64": [*map(hex, doubles[d:])]}
                | {"stack32": [*struct.unpack_from(f"<{2 * stack}i", self.buffer, first + 8 * d)]}
                | {"references": references}
            )

    def set(self, offset, value):
        struct.pack_into("<i", self.buffer, offset, value)

    def write(self, directory):
        paths = directory / "buffer", directory / "oop-map"
        paths[0].write_bytes(self.buffer)
        paths[1].write_bytes(self.oop_map)
        return paths

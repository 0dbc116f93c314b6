"""JET's functions with no process, on methods that are assembled here for both CPUs."""

import struct

import pytest
from harness import jet_library as library
from harness.jet_library import Machine, Method, error_code

CODE, STACK, BASE, COUNT, RETURN_ADDRESS, OLD_BP = 0x10000, 0x20000, 0x23000, 0x30000, 0x4321, 0x77
DLOAD, ASTORE, ISTORE, IFEQ, INVOKESTATIC, GOTO, RETURN = 24, 58, 54, 153, 184, 167, 177
CALL = bytes([INVOKESTATIC, 0, 1])
FIELDS = "code_len bc_size num_locals max_stack in_slots flags saved_regs warmup_len params"
JVMTI = 0x1800


class Compiled:
    """A method in JVMTI mode, so with no locals in registers. Its last two bytecodes are a call and
    a return, and the call comes after a counter. STEPS has (ip, sp, whether bp is the base)."""

    def __init__(self, cpu, descriptor="(I)V", slots=(1, 2), lead=b"", before=b"", after=b""):
        self.machine = machine = Machine(cpu)
        self.descriptor, self.bytecode = descriptor, lead + CALL + bytes([RETURN])
        word, wide = machine.word, b"\x48" * (machine.word == 8)
        in_slots, num_locals = slots
        self.gc_regs, self.saved_bp = (-528, -136) if wide else (-208, -68)
        self.gc_locals = self.gc_regs - 4 - 4 * -(-num_locals // 32)
        self.gc_args = self.gc_locals - 4 * -(-in_slots // 32)
        self.local0 = self.gc_args - 4 - num_locals * word
        self.size = size = -(-(3 * word - self.local0) // 16) * 16
        amount, spill = struct.pack("<i", size), struct.pack("<i", size + self.saved_bp)
        address = struct.pack("<Q" if wide else "<I", COUNT)
        counter = b"\x90\x83\x00\x01" if wide else b"\x90\x83\x05" + address + b"\x01"
        self.code, self.steps = bytearray(), []
        for code, growth, has_bp in [
            *([(before, 0, False)] if before else []),
            (wide + b"\x81\xec" + amount, 0, False),
            (b"\x50", size, False),  # a debug build pushes registers here
            (b"\x58", size + word, False),
            (wide + b"\x89\xac\x24" + spill, size, False),
            (wide + b"\x8d\xac\x24" + amount, size, False),
            (wide + b"\xb8" + address, size, True),
            (counter[:1], size, True),
            (counter[1:], size, True),
            (b"\xff\xd0", size, True),
            (after + wide + b"\x8b\xac\x24" + spill, size, True),
            (wide + b"\x81\xc4" + amount, size, False),
            (b"\xc3" if wide else b"\xc2\x0c\x00", 0, False),
        ]:
            self.steps.append((CODE + len(self.code), BASE - growth, has_bp))
            self.code += code
        warmed_up, body, self.counter, _, _, self.after_call = (
            ip for ip, _, _ in self.steps[-8:-2]
        )
        saved = 1 << machine.names.index(machine.bp)
        values = [len(self.code), len(self.bytecode), num_locals, 2, in_slots, 6, saved]
        self.fields = dict(zip(FIELDS.split(), [*values, warmed_up - CODE, JVMTI]))
        self.addresses = [body] * (len(self.bytecode) - 1) + [self.after_call]
        self.counters = [len(counter) << 24 | self.counter - CODE]
        machine.regions = {CODE: self.code, STACK: bytearray(0x4000)}
        self.store(0, RETURN_ADDRESS)
        self.store(self.saved_bp, OLD_BP)

    def store(self, offset, value, size=None):
        size = size or self.machine.word
        self.machine.view(BASE + offset, size)[:] = value.to_bytes(size, "little")

    def block(self, magic=0x2E4A4554, start=CODE, **changes):
        w = "Q" if self.machine.word == 8 else "I"
        layout = f"<2{w}6I{w}2I{len(self.addresses)}{w}I{len(self.counters)}I"
        fields = (self.fields | changes).values()
        rest = *self.addresses, len(self.counters), *self.counters
        return struct.pack(layout, magic, start, *fields, *rest)

    def method(self, block=None, is_static=True):
        block = self.block() if block is None else block
        return Method(self.machine, block, self.bytecode, self.descriptor, is_static)

    def frame(self, ip=None, sp=None, has_bp=True):
        """By default, during the call."""
        machine = self.machine
        registers = {machine.sp: sp or BASE - self.size, machine.bp: BASE if has_bp else OLD_BP}
        return machine.frame(ip or self.after_call, registers, ip is None)

    def check_caller(self, caller):
        machine = self.machine
        registers = {machine.sp: BASE + machine.word, machine.bp: OLD_BP}
        assert (caller.ip, machine.registers(caller)) == (RETURN_ADDRESS, registers)


@pytest.fixture(params=library.CPUS)
def cpu(request):
    return request.param


@pytest.mark.parametrize("before", [b"", b"\xcc"], ids=["plain", "breakpoint"])
def test_unwinding_at_every_instruction(cpu, before):
    compiled = Compiled(cpu, before=before)
    method = compiled.method()
    for step in compiled.steps:
        frame = compiled.frame(*step)
        compiled.check_caller(method.unwind(frame))
        is_warming_up = step in compiled.steps[:-8]
        assert method.is_overflow_area(frame.ip) == is_warming_up
        if is_warming_up:
            assert error_code(method.handler_sp, frame) == library.NOT_FOUND
        else:
            assert method.handler_sp(frame) == BASE - compiled.size


def test_addresses_that_no_thread_can_be_at(cpu):
    compiled = Compiled(cpu)
    method, starts = compiled.method(), {ip for ip, _, _ in compiled.steps}
    for ip in set(range(CODE - 1, CODE + len(compiled.code) + 2)) - starts:
        assert error_code(method.unwind, compiled.frame(ip))
    for ip in starts - {compiled.after_call}:
        frame = compiled.frame()
        frame.ip = ip
        assert error_code(method.unwind, frame)
    assert error_code(method.address_of, len(compiled.bytecode)) == library.NOT_FOUND


def test_roots_of_arguments_that_the_prologue_does_not_map(cpu):
    """With 32 arguments or fewer it writes one word of each map, however many slots they take."""
    compiled = Compiled(cpu, f"(Ljava/lang/Object;{'D' * 17}Ljava/lang/Object;)V", (36, 36))
    is_wide = cpu == "x86-64"
    first, last = (compiled.local0, compiled.local0 + 35 * 8) if is_wide else (4 + 35 * 4, 4)
    compiled.store(compiled.gc_locals if is_wide else compiled.gc_args, 1, 4)
    compiled.store(compiled.gc_args + 4, 0x5, 4)
    roots = compiled.method().roots(compiled.frame())
    assert {each.address - BASE for each in roots} == {first, last}


def test_slot_whose_type_depends_on_the_path(cpu):
    lead = bytes([ISTORE, 1, IFEQ, 0, 5, ASTORE, 1])
    compiled = Compiled(cpu, lead=lead)
    method, frame = compiled.method(), compiled.frame()
    compiled.store(compiled.local0 + compiled.machine.word, 0x1234)
    for marks, right, wrong in [(0, "I", "L"), (2, "L", "I")]:
        compiled.store(compiled.gc_locals, marks, 4)
        assert method.get_local(frame, 1, right).bits == 0x1234
        assert error_code(method.get_local, frame, 1, wrong) == library.TYPE_MISMATCH
        assert error_code(method.set_local, frame, 1, wrong, 0) == library.TYPE_MISMATCH


@pytest.mark.parametrize("in_prologue", [False, True])
def test_setting_a_local_that_a_call_displaces_from_its_register(cpu, in_prologue):
    """The code reloads it from its home, or from a copy that a change would not reach."""
    home = -560 if cpu == "x86-64" else 4
    for source, error in [(home, 0), (-8, library.UNSUPPORTED)]:
        reload = b"\xf2\x0f\x10\x9d" + struct.pack("<i", source)  # movsd xmm3, [bp+source]
        compiled = Compiled(cpu, "(D)V", (2, 2), bytes([DLOAD, 0]), after=reload)
        if in_prologue:  # as the call that enters a monitor is
            compiled.addresses = [compiled.after_call] * len(compiled.addresses)
            compiled.counters = []
        method, frame = compiled.method(compiled.block(params=0)), compiled.frame()
        assert method.home(0) == [home, "xmm9" if cpu == "x86-64" else "xmm3"]
        assert error_code(method.set_local, frame, 0, "D", 77) == error
        assert method.get_local(frame, 0, "D").bits == (0 if error else 77)


def test_receiver(cpu):
    compiled = Compiled(cpu, "()V")
    home = compiled.local0 if cpu == "x86-64" else 4
    copy = -256 if cpu == "x86-64" else -96
    assert compiled.method(is_static=False).this(compiled.frame()).address == BASE + home
    compiled = Compiled(cpu, "()V", lead=bytes([ASTORE, 0]))
    assert error_code(compiled.method(is_static=False).this, compiled.frame()) == library.UNREADABLE
    method = compiled.method(compiled.block(flags=7), is_static=False)
    assert method.this(compiled.frame()).address == BASE + copy


def test_damaged_gc_maps(cpu):
    for offset, value in [(0, 1), (-4, 3)]:
        compiled = Compiled(cpu)
        compiled.store(compiled.gc_regs + offset, value, 4)
        with pytest.raises(library.Error, match="GC maps are damaged"):
            compiled.method().roots(compiled.frame())


def test_counter_states(cpu):
    compiled = Compiled(cpu)
    method, before = compiled.method(), bytes(compiled.code)
    (counter,) = method.counters()
    assert (counter.address, counter.count_address) == (compiled.counter, COUNT)
    even = compiled.counter + compiled.counter % 2
    compiled.machine.view(even, 2)[:] = bytes([0xEB, counter.address + counter.size - even - 2])
    assert (method.counters()[0].state, method.patch_counters()) == (library.BEING_PATCHED, 0)
    compiled.code[:] = before
    assert [method.patch_counters(), method.patch_counters()] == [1, 0]
    start = compiled.counter - CODE
    assert compiled.code == before[:start] + b"\x90" * counter.size + before[start + counter.size :]


def test_blocks_that_are_cut_short(cpu):
    compiled = Compiled(cpu)
    block = compiled.block()
    for size in range(len(block)):
        with pytest.raises(library.Error, match=f"cut short: its {size} bytes end inside its"):
            compiled.method(block[:size])
    with pytest.raises(library.Error, match="4 bytes follow its end"):
        compiled.method(block + bytes(4))


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"magic": 0}, "not a JET info block"),
        ({"start": 0}, "bytes of code at 0x0"),
        ({"start": CODE + 64}, "bytecode 0 is at"),
        ({"code_len": 0}, "0 bytes of code"),
        ({"code_len": 5}, "its warm-up has"),
        ({"code_len": 2**31}, "one bytecode has more than 1048576 bytes of code"),
        ({"bc_size": 0}, "0 bytes of bytecode"),
        ({"bc_size": 5000}, "cut short"),
        ({"num_locals": 0}, "0 locals, and 1 slots of arguments"),
        ({"num_locals": 70000}, "70000 locals"),
        ({"num_locals": 12}, "its code makes one of"),
        ({"max_stack": 1}, "room for 1 operands"),
        ({"max_stack": 20}, "its code makes one of"),
        ({"in_slots": 2}, "the descriptor needs 1"),
        ({"flags": 1}, "the method is static"),
        ({"saved_regs": 1}, "not all callee-saved"),
        ({"saved_regs": 0}, "saves the registers 0x0"),
        ({"warmup_len": 0}, "its warm-up of 0 bytes"),
        ({"warmup_len": 3}, "inside an instruction"),
    ],
)
def test_inconsistent_headers(cpu, changes, message):
    compiled = Compiled(cpu)
    with pytest.raises(library.Error, match=message) as caught:
        compiled.method(compiled.block(**changes))
    assert caught.value.code == library.CORRUPT


@pytest.mark.parametrize(
    "part, change, message",
    [
        ("addresses", lambda old: old[::-1], "not between"),
        ("addresses", lambda old: [*old[:2], old[3], old[3]], "inside an instruction"),
        ("counters", lambda old: [old[0] + 5000], "outside the body"),
        ("bytecode", lambda old: old + old, "the method has 8"),
        ("bytecode", lambda old: b"\xfe" + old[1:], "bytecode is malformed"),
        ("bytecode", lambda old: bytes([ISTORE, 9, 0, RETURN]), "uses local 9"),
        ("descriptor", lambda _: "(Q)V", "descriptor is damaged"),
    ],
)
def test_inconsistent_tables(cpu, part, change, message):
    compiled = Compiled(cpu)
    setattr(compiled, part, change(getattr(compiled, part)))
    with pytest.raises(library.Error, match=message):
        compiled.method()


def test_random_damage_never_gives_a_wrong_caller(cpu, seeded):
    compiled = Compiled(cpu)
    refused = 0
    for _ in range(3000):
        block = bytearray(compiled.block())
        for _ in range(seeded.choice([1, 1, 2, 5])):
            block[seeded.randrange(len(block))] ^= 1 << seeded.randrange(8)
        try:
            method = compiled.method(block)
            frame = compiled.frame(*seeded.choice([(), *compiled.steps]))
            compiled.check_caller(method.unwind(frame))
            method.counters(), method.roots(frame)
        except library.Error as error:
            assert str(error).isprintable() and error.code
            refused += 1
    assert 0 < refused < 3000

"""jitscope_jet.h through ctypes, over memory that is held in Python."""

import ctypes as c
import functools

from .tools import BUILD

CPUS = {"x86-64": 0, "ia32": 1}
REGISTERS = 32
# Of enum jitscope_error_code.
NOT_FOUND, UNSUPPORTED, UNREADABLE, CORRUPT, INVALID_SLOT, TYPE_MISMATCH = 1, 6, 7, 8, 11, 12
COUNTING, PATCHED, BEING_PATCHED = range(3)

TRANSFER = c.CFUNCTYPE(c.c_bool, c.c_void_p, c.c_uint64, c.c_void_p, c.c_size_t)
WRITE_REGISTER = c.CFUNCTYPE(c.c_bool, c.c_void_p, c.c_int, c.c_char_p, c.c_uint64)


def _structure(*groups):
    fields = [(name, kind) for kind, names in groups for name in names.split()]
    return type("Structure", (c.Structure,), {"_fields_": fields})


Target = _structure((c.c_void_p, "context"), (TRANSFER, "read write"), (WRITE_REGISTER, "register"))
Source = _structure(
    (c.c_int, "cpu"),
    (c.c_char_p, "info"),
    (c.c_size_t, "info_size"),
    (c.c_char_p, "bytecode"),
    (c.c_size_t, "bytecode_size"),
    (c.c_char_p, "descriptor"),
    (c.c_bool, "is_static"),
    (c.POINTER(c.c_uint16), "handlers"),
    (c.c_size_t, "handler_count"),
)
Block = _structure(
    (c.c_uint64, "code_start"),
    (c.c_uint32, "code_len bc_size num_locals max_stack in_slots flags warmup_len params"),
    (c.c_uint32, "saved_regs counter_count"),
    (c.c_int32, "size spill this jvmti_spill gc_regs gc_depth gc_locals gc_args gc_stack"),
    (c.c_int32, "local0 stack0"),
)
Frame = _structure(
    (c.c_uint64, "ip"),
    (c.c_bool, "is_ip_past"),
    (c.c_int, "tid"),
    (c.c_uint32, "known"),
    (c.c_uint64 * REGISTERS, "value saved_at"),
)
Place = _structure((c.c_uint64, "address"), (c.c_int, "reg"), (c.c_uint64, "bits"))
Counter = _structure(
    (c.c_uint64, "address"), (c.c_uint, "size state"), (c.c_uint64, "count_address")
)


class Error(Exception):
    def __init__(self, code, message):
        super().__init__(message)
        self.code = code


@functools.cache
def _library():
    return c.CDLL(str(BUILD / ".libs" / "libjitscope.so"))


def _call(name, result, *arguments):
    function = getattr(_library(), f"jitscope_{name}")
    function.restype = result
    return function(*arguments)


def _checked(name, *arguments):
    if error := c.c_void_p(_call(f"jet_{name}", c.c_void_p, *arguments)):
        code = _call("error_code", c.c_int, error)
        message = _call("error_message", c.c_char_p, error).decode()
        _call("error_free", None, error)
        raise Error(code, message)


class Machine:
    """REGIONS are bytearrays by address. WRITTEN has the last value given to each register."""

    def __init__(self, cpu):
        self.cpu = CPUS[cpu]
        self.word = 4 if cpu == "ia32" else 8
        names = (_call("jet_register_name", c.c_char_p, self.cpu, n) for n in range(REGISTERS))
        self.names = [each.decode() for each in names if each]
        self.sp, self.bp = (next(n for n in self.names if n.endswith(end)) for end in ("sp", "bp"))
        self.regions = {}
        self.written = {}
        self.target = Target(
            None, TRANSFER(self._read), TRANSFER(self._write), WRITE_REGISTER(self._write_register)
        )

    def view(self, address, size):
        for start, data in self.regions.items():
            if start <= address and address + size <= start + len(data):
                return memoryview(data)[address - start : address - start + size]
        return None

    def _read(self, _, address, buffer, size):
        view = self.view(address, size)
        return view is not None and bool(c.memmove(buffer, bytes(view), size))

    def _write(self, _, address, buffer, size):
        if (view := self.view(address, size)) is not None:
            view[:] = c.string_at(buffer, size)
        return view is not None

    def _write_register(self, _, _tid, name, value):
        self.written[name.decode()] = value
        return True

    def frame(self, ip, registers, is_ip_past):
        frame = Frame(ip, is_ip_past)
        for name, value in registers.items():
            number = self.names.index(name)
            frame.known |= 1 << number
            frame.value[number] = value
        return frame

    def registers(self, frame):
        return {name: frame.value[n] for n, name in enumerate(self.names) if frame.known >> n & 1}

    def where(self, place):
        """An address, or the name of a register."""
        return place.address or self.names[place.reg]


class Method:
    """HANDLERS are (start, end, handler) in bytecode offsets."""

    def __init__(self, machine, info, bytecode, descriptor, is_static=True, handlers=()):
        self.machine = machine
        self._handle = c.c_void_p()
        rows = [number for handler in handlers for number in (*handler, 0)]
        source = Source(machine.cpu, bytes(info), len(info), bytes(bytecode), len(bytecode))
        source.descriptor, source.is_static = descriptor.encode(), is_static
        source.handlers, source.handler_count = (c.c_uint16 * len(rows))(*rows), len(handlers)
        _checked("method_create", c.byref(source), c.byref(machine.target), c.byref(self._handle))
        self.block = _call("jet_block", c.POINTER(Block), self._handle).contents

    def __del__(self):
        _call("jet_method_destroy", None, self._handle)

    def _ask(self, name, result, *arguments):
        _checked(name, self._handle, *arguments, c.byref(result))
        return result

    def home(self, slot):
        """Its offset, and its register if it has one."""
        offset = c.c_int32()
        register = self._ask("home", c.c_int(), slot, c.byref(offset)).value
        return [offset.value, self.machine.names[register]] if register >= 0 else [offset.value]

    def address_of(self, bci):
        return self._ask("address_of", c.c_uint64(), bci).value

    def bci_at(self, ip, is_ip_past=False):
        return self._ask("bci_at", c.c_uint(), c.c_uint64(ip), c.c_bool(is_ip_past)).value

    def is_overflow_area(self, ip):
        return _call("jet_is_overflow_area", c.c_bool, self._handle, c.c_uint64(ip))

    def unwind(self, frame):
        return self._ask("unwind", Frame(), c.byref(frame))

    def handler_sp(self, frame):
        return self._ask("handler_sp", c.c_uint64(), c.byref(frame)).value

    def roots(self, frame):
        array = c.POINTER(Place)()
        count = self._ask("roots", c.c_size_t(), c.byref(frame), c.byref(array)).value
        roots = [Place.from_buffer_copy(array[index]) for index in range(count)]
        c.CDLL(None).free(array)
        return roots

    def this(self, frame):
        return self._ask("this", Place(), c.byref(frame))

    def get_local(self, frame, slot, kind):
        return self._ask("get_local", Place(), c.byref(frame), slot, c.c_char(kind.encode()))

    def set_local(self, frame, slot, kind, bits):
        arguments = c.byref(frame), slot, c.c_char(kind.encode()), c.c_uint64(bits)
        _checked("set_local", self._handle, *arguments)

    def counters(self):
        count = self.block.counter_count
        return [self._ask("counter", Counter(), c.c_size_t(index)) for index in range(count)]

    def patch_counters(self):
        return self._ask("patch_counters", c.c_size_t()).value


def error_code(function, *arguments):
    """0 if the call succeeds."""
    try:
        function(*arguments)
    except Error as error:
        return error.code
    return 0

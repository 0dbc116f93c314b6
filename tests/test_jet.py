"""Jitrino.JET's format through the command and the C API, on the test JIT."""

import json
import shutil
import struct
from pathlib import Path

import pytest
from harness import tools
from harness.jet import HOSTS, JAVA_STACKS, LINES
from harness.jvm import wait_until


def by_tid(target, *options, check=True):
    return {each["tid"]: each for each in tools.dump(target, *options, check=check)["threads"]}


def java_stack(thread):
    return [(tools.frame_name(each), each["line"]) for each in thread["frames"] if "line" in each]


def plain(value):
    return int(value["address"], 16) if isinstance(value, dict) else value


def check_stacks(shop, threads):
    assert all(each["complete"] for each in threads.values())
    for name, stack in JAVA_STACKS.items():
        assert java_stack(threads[shop.tids[name]]) == stack
    assert java_stack(threads[shop.tids["spinner"]])[-1][0] == "shop.Loop.spin"
    frames = [each for each in threads[shop.pid]["frames"] if "line" in each]
    assert {(each["kind"], each["compiler"]) for each in frames} == {("compiled", "jet")}
    # The first is the call, and not the nop that shares its address.
    assert [each["bci"] for each in frames] == [1, 21, 34, 0]
    assert {
        tools.frame_name(frame): {each["name"]: plain(each["value"]) for each in frame["locals"]}
        for frame in frames
    } == shop.expected_locals()


@pytest.mark.parametrize("host", [*HOSTS, "old-drlvm"])
def test_stacks_and_locals(start_shop, host):
    shop = start_shop(host)
    check_stacks(shop, by_tid(shop.pid, "--locals"))
    threads = by_tid(shop.pid, "--locals", "--native")
    check_stacks(shop, threads)
    names = tools.frame_names(threads[shop.pid])
    order = ["await", "shop.Main.run", "reenter", "shop.Main.main", "main", "_start"]
    assert [each for each in names if each in order] == order
    assert threads[shop.tids["spinner"]]["name"] == "spinner"
    check_stacks(shop, by_tid(shop.final_core(), "--locals"))


def test_where_locals_are(start_shop):
    places = {}
    for mode in ([], ["jvmti"]):
        shop = start_shop("list", *mode)
        threads = by_tid(shop.pid, "--locals")
        check_stacks(shop, threads)
        frame = tools.find_frame(threads[shop.pid], "shop.Cart.total")
        places[bool(mode)] = [each["location"] for each in frame["locals"]]
    assert places == {False: ["stack", "rbx", "r12", "stack", "stack"], True: ["stack"] * 5}


def expected_stack(shop, pc):
    """Of the spinner, by the compiler's own record of where each bytecode starts."""
    name, method = next(
        each for each in shop.methods.items() if 0 <= pc - each[1]["code"] < each[1]["code_size"]
    )
    bci = max((bci for bci, start in enumerate(method["addresses"]) if start <= pc), default=0)
    line = LINES[name][max(start for start in LINES[name] if start <= bci)]
    callers = [("shop.Loop.pick", 70), ("shop.Loop.spin", 81)]
    return [(f"shop.Loop.{name}", line), *callers[["nothing", "pick", "spin"].index(name) :]]


@pytest.mark.parametrize("host, mode", [("list", []), ("list", ["jvmti"]), ("drlvm", [])])
def test_every_instruction(start_shop, host, mode):
    shop = start_shop(host, *mode)
    steps = tools.driver_stacks("stepper", shop.pid, shop.tids["spinner"], 300)
    pcs = [int(top.split()[0], 16) for _, top, _ in steps]
    for pc, (problem, _, stack) in zip(pcs, steps):
        assert (problem, stack) == ("", expected_stack(shop, pc))
    for method in (shop.methods["pick"], shop.methods["nothing"]):
        assert {method["code"], method["code"] + method["code_size"] - 1} <= set(pcs)


@pytest.mark.parametrize("host", HOSTS)
def test_interrupted_thread(start_shop, host):
    shop = start_shop(host)
    shop.suspend_spinner()
    thread = by_tid(shop.pid)[shop.tids["spinner"]]
    assert java_stack(thread) == expected_stack(shop, int(thread["frames"][0]["pc"], 16))


def ask(shop, *arguments, **options):
    return json.loads(tools.driver("jet_frames", shop.pid, shop.pid, *arguments, **options))


@pytest.mark.parametrize("host", HOSTS)
def test_roots_receiver_and_handler_sp(start_shop, host):
    shop = start_shop(host)
    cart, item, pending = (shop.values[name] for name in ("cart", "item", "pending"))
    for name, this, roots in [
        ("wide", 0, [item, shop.null]),
        ("total", cart, [cart, pending, cart]),
        ("run", 0, [cart]),
    ]:
        sp = shop.methods[name]["body_sp"]
        assert ask(shop, name) == {"handler_sp": sp, "this": this, "roots": roots}


@pytest.mark.parametrize("host", HOSTS)
def test_setting_locals(start_shop, seeded, host):
    shop = start_shop(host)
    new = {name: seeded.randrange(2**31) for name in shop.SHOWN} | {"cents": 2**40 + 1, "rate": 0.5}
    in_memory = {}
    for name, (method, slot, kind) in shop.SHOWN.items():
        bits = struct.unpack("<Q", struct.pack("<d", new[name]))[0] if kind == "D" else new[name]
        answer = ask(shop, method, slot, kind, bits)
        assert answer["bits"] == bits
        in_memory[name] = answer["is_in_memory"]
    assert shop.finish() == new
    # DRLVM's stub saves every register. Without it, this one is changed in the thread itself.
    assert in_memory["live"] == (host == "drlvm")


def test_slot_and_type_errors(start_shop):
    shop = start_shop()
    before = ask(shop, "total")
    for arguments, message in [
        ((7, "I"), "invalid slot"),
        ((7, "I", 1), "invalid slot"),
        ((6, "J"), "invalid slot"),
        ((1, "L"), "type mismatch"),
        ((1, "L", 8), "type mismatch"),
        ((0, "I", 1), "type mismatch"),
        ((3, "I"), "type mismatch"),
        ((1, "X"), "the type must be"),
    ]:
        driver = tools.BUILD / "tests" / "drivers" / "jet_frames"
        result = tools.run(driver, shop.pid, shop.pid, "total", *arguments, check=False)
        assert result.returncode == 1 and message in result.stderr
    assert ask(shop, "total") == before
    assert shop.finish()["count"] == shop.values["int1"]


def counters(target, *options):
    return json.loads(tools.jitscope("counters", target, "--json", *options).stdout)["counters"]


@pytest.mark.parametrize("host", HOSTS)
def test_counters(start_shop, host):
    shop = start_shop(host)
    spin = shop.methods["spin"]
    code = shop.read(spin["code"], spin["code_size"])
    low = shop.backedges()
    (counter,) = counters(shop.pid)
    assert low <= counter.pop("count") <= shop.backedges()
    place = {"name": "shop.Loop.spin", "pc": hex(spin["counter"]), "size": 4, "bci": 16, "line": 82}
    assert counter == {**place, "state": "counting"}
    assert counters(shop.pid, "--patch", "Cart.total") == []
    assert shop.read(spin["code"], spin["code_size"]) == code

    assert counters(shop.pid, "--patch") == [{**place, "state": "patched out"}]
    offset = spin["counter"] - spin["code"]
    patched = code[:offset] + b"\x90" * 4 + code[offset + 4 :]
    assert shop.read(spin["code"], spin["code_size"]) == patched
    count = shop.backedges()
    steps = tools.driver_stacks("stepper", shop.pid, shop.tids["spinner"], 300)
    assert sum(top.startswith(f"{spin['counter'] + 3:x} ") for _, top, _ in steps) >= 2
    assert shop.backedges() == count
    assert "patched out" in tools.jitscope("counters", shop.pid).stdout


def failure(*arguments, status=2):
    result = tools.jitscope(*arguments, check=False)
    assert result.returncode == status, result
    return result.stdout + result.stderr


def test_counters_that_cannot_be_patched(start_shop, launch, system_jdk):
    shop = start_shop()
    spin = shop.methods["spin"]
    entry = spin["info"] + spin["info_size"] - 4
    listed = shop.read(entry, 4)
    code = shop.read(spin["code"], spin["code_size"])
    shop.write(entry, bytes([listed[0] - 8]))
    assert "is not a counter" in failure("counters", shop.pid, "--patch")
    assert shop.read(spin["code"], spin["code_size"]) == code
    shop.write(entry, listed)
    assert "only a live process" in failure("counters", shop.final_core(), "--patch")
    assert "only for Jitrino.JET" in failure("counters", launch(system_jdk, "Assigned").pid)


@pytest.mark.parametrize("host", HOSTS)
def test_code_and_perf_map(start_shop, host):
    shop = start_shop(host)
    rows = tools.jitscope("perfmap", shop.pid, "-o", "-").stdout.splitlines()
    listed = {(int(a, 16), int(b, 16), c) for a, b, c in (each.split(" ", 2) for each in rows)}
    assert len(listed) == len(rows) == len(shop.methods)
    for name, method in shop.methods.items():
        assert any(
            row[:2] == (method["code"], method["code_size"]) and name in row[2] for row in listed
        )

    total = shop.methods["total"]
    (block,) = json.loads(tools.jitscope("code", shop.pid, "Cart.total", "--json").stdout)["code"]
    entries = {each["text"]: int(each["pc"], 16) for each in block["entries"]}
    bytecodes = {int(text[4:]): pc for text, pc in entries.items() if text.startswith("bci ")}
    assert len(bytecodes) == 21
    assert bytecodes == {bci: total["addresses"][bci] for bci in bytecodes}
    assert [each["scopes"][0]["bci"] for each in block["sites"]] == [21, 27, 32, 37]
    assert (block["locals"], block["saved_registers"]) == (7, "rbx r12 rbp")
    assert f"handler at bci 41, {total['addresses'][41]:#x}" in block["handlers"][0]["text"]


@pytest.mark.parametrize("host", HOSTS)
def test_profile(jet_program, tmp_path, host):
    """The methods are compiled after the recording starts."""
    output = tmp_path / "shop.folded"
    command = ["record", "-d", 1, "-F", 500, "-o", output, "--", jet_program(host), 1, "slow"]
    tools.jitscope(*command, timeout=30)
    rows = [each.rsplit(" ", 1) for each in output.read_text().splitlines()]
    spinning = {stack: int(count) for stack, count in rows if "shop.Loop.spin" in stack}
    assert sum(spinning.values()) > 0.8 * sum(int(count) for _, count in rows)
    assert all("run_thread;" in each for each in spinning)
    assert any("shop.Loop.spin;shop.Loop.pick" in each for each in spinning)


def test_jitdump(start_shop, tmp_path):
    shop = start_shop()
    arguments = ["jitdump", shop.pid, "-d", 0.1, "--dump-only", "-o", tmp_path / "out"]
    dump = Path(tools.jitscope(*arguments).stdout.strip()).read_bytes()
    pick = shop.methods["pick"]
    assert b"Object, double, int)\0" + shop.read(pick["code"], pick["code_size"]) in dump
    assert struct.pack("<Qii", pick["addresses"][7], LINES["pick"][7], 0) in dump


@pytest.mark.parametrize(
    "offset, data, message",
    [
        (0, b"junk", "not a JET info block"),
        (8, b"\0", "inconsistent"),
        (24, b"\x08", "inconsistent"),
        (40, b"\x02\x40", "inconsistent: it saves the registers"),
    ],
)
def test_damaged_block(start_shop, offset, data, message):
    shop = start_shop()
    shop.write(shop.methods["total"]["info"] + offset, data)
    thread = by_tid(shop.pid, check=False)[shop.pid]
    assert java_stack(thread) == JAVA_STACKS["main"][:1]
    assert thread["reason"].startswith("shop.Cart.total: ") and message in thread["reason"]
    assert message in failure("code", shop.pid, status=1)


def test_damaged_list(start_shop):
    shop = start_shop()
    first, last = (shop.methods[name]["entry"] for name in ("main", "fail"))
    shop.write(last, struct.pack("<Q", first))
    assert "list of methods is damaged: it leads back" in failure("stack", shop.pid, status=1)
    check_stacks(shop, by_tid(shop.pid, "--locals", check=False))
    shop.write(last, struct.pack("<Q", 8))
    assert "list of methods is damaged: cannot read 0x8" in failure("code", shop.pid, status=1)
    shop.write(last, bytes(8))
    shop.write(first + 36, struct.pack("<I", 60))
    assert "shop.Main.main: the info block is cut short" in failure("stack", shop.pid, status=1)


def test_damaged_frame(start_shop):
    shop = start_shop()
    (block,) = json.loads(tools.jitscope("code", shop.pid, "Cart.wide", "--json").stdout)["code"]
    base = shop.methods["wide"]["body_sp"] + block["frame_size"] - 8
    for address, message in [(base - 136, "the frame is damaged"), (base, "not a return address")]:
        shop.write(address, bytes([shop.read(address, 1)[0] ^ 1, 0, 0, 0]))
        thread = by_tid(shop.pid, check=False)[shop.pid]
        assert java_stack(thread) == JAVA_STACKS["main"][:1] and message in thread["reason"]


def test_drlvm_code_of_another_compiler(start_shop):
    shop = start_shop("drlvm")
    shop.write(shop.methods["total"]["info"], b"\0")
    thread = by_tid(shop.pid, "--native", check=False)[shop.pid]
    assert java_stack(thread) == JAVA_STACKS["main"][:1]
    assert thread["frames"][-1]["symbol"] == "shop.Cart.total" and "Jitrino.OPT" in thread["reason"]
    assert "shop.Cart.total" in tools.jitscope("perfmap", shop.pid, "-o", "-").stdout


@pytest.mark.parametrize("library, status", [("em", 2), ("harmonyvm", 2), ("hythr", 1)])
def test_drlvm_without_debug_info(start_shop, jet_program, tmp_path, library, status):
    home = shutil.copytree(jet_program("drlvm").parents[1], tmp_path / "jre")
    tools.run("strip", "-g", home / f"lib{library}.so")
    shop = start_shop(program=home / "bin" / "java")
    said = failure("stack", shop.pid, status=status)
    assert f"lib{library}.so" in said and "not stripped" in said


def test_reading_leaves_the_process_running(start_shop):
    shop = start_shop()
    for command in ("stack", "code", "counters"):
        tools.jitscope(command, shop.pid)
    count = shop.backedges()
    wait_until(lambda: shop.backedges() != count)
    assert shop.finish() == shop.expected_shown()

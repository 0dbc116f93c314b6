"""Each libFuzzer harness on a few seeded mutations, or for as long as scripts/fuzz asks."""

import os
import re
import resource
import shutil

import pytest
from conftest import SEED
from harness import expressions, sanitized, seeds, tools
from harness.jvm import Jvm
from sample_cores import ALL, QUICK
from test_aot import compile_ahead
from test_jet_blocks import CODE, Compiled

pytest_plugins = ["harness.sanitized", "sample_cores"]
pytestmark = sanitized.MARKS

SECONDS = int(os.environ.get("JITSCOPE_FUZZ_SECONDS", "0"))
# How many inputs a quick run tries, and functions that it must reach.
FUZZERS = {
    "aot": (300, "hs_library_records hs_note_aot_marks hs_aot_method hs_list_handlers"),
    "core": (3000, "read_vector_note js_module_verify_file js_function_at"),
    "debug_info": (200, "hs_read_values hs_read_monitors hs_list_roots hs_list_relocations"),
    "expression": (5000, "js_reject_at js_apply_binary js_is_subtype js_work_out_call"),
    "hsail": (10000, "jitscope_hsail_decode jitscope_hsail_read jitscope_hsail_report"),
    "jet": (10000, "jitscope_jet_unwind jitscope_jet_roots jitscope_jet_patch_counters"),
    "metadata": (500, "hs_class hs_method_load_body js_flow_origins js_contents_read"),
    "stacks": (300, "hs_read_interpreter_frame js_native_step hs_begin_virtual js_find_locks"),
}


@pytest.fixture
def aot_seeds(classes, tmp_path):
    compile_ahead(classes, tmp_path / "lib.so", "Explained.class")
    return [(tmp_path / "stripped.so").read_bytes()]


@pytest.fixture
def core_seeds(jet_program, start_shop, tmp_path):
    """The test JIT has few threads and libraries, which keeps its core small."""
    program = jet_program("list")
    (tmp_path / "sysroot").mkdir()
    tools.run("cp", "--parents", program, tmp_path / "sysroot")
    shop = start_shop("list")
    return [seeds.small_core(shop.gcore()), seeds.small_core(shop.final_core())]


@pytest.fixture
def expression_seeds(build_once, system_jdk, seeded, tmp_path, monkeypatch):
    path = build_once("scopes", expressions.compile_scopes)
    generator = expressions.Generator(seeded)
    texts = [*expressions.scope_cases(), *(generator.expression() for _ in range(50))]
    with Jvm(system_jdk, path, ["expressions.Scopes"], tmp_path) as jvm:
        monkeypatch.setenv("JITSCOPE_FUZZ_CORES", str(jvm.final_core()))
        yield [each.encode() for each in texts]


@pytest.fixture
def hsail_seeds(seeded):
    return seeds.hsail_records(seeded)


@pytest.fixture
def jet_seeds(start_shop):
    found = list(seeds.jet_methods_of(start_shop("list")))
    for each in Compiled("ia32"), Compiled("x86-64"):
        parts = each.descriptor, each.bytecode, each.block(), each.code
        is_ia32 = each.machine.word == 4
        found += [seeds.jet_method(is_ia32, True, ip - CODE, *parts) for ip, _, _ in each.steps]
    return found


@pytest.fixture
def jvm_seeds(sample_core, seeded, monkeypatch):
    cores = [str(sample_core(name)) for name in (ALL if SECONDS else QUICK)]
    monkeypatch.setenv("JITSCOPE_FUZZ_CORES", ":".join(cores))
    return seeds.subjects(seeded, len(cores))


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fuzz(name, directory, *options):
    """libFuzzer prints the input that fails, and saves it in DIRECTORY."""
    limits = ["-timeout=60", "-rss_limit_mb=2048", "-entropic_scale_per_exec_time=1"]
    program = tools.BUILD / "tests" / "fuzz" / name
    result = tools.run(
        program, "corpus", *limits, *options, cwd=directory, timeout=None, check=False
    )
    said = re.sub(r"^(#\d+\t|\s*(UN)?COVERED_|\tNEW_FUNC).*\n", "", result.stderr, flags=re.M)
    assert result.returncode == 0, f"in {directory}:\n{said[-3000:]}"
    return result.stderr


@pytest.mark.parametrize("name", FUZZERS)
def test_fuzzer(request, tmp_path, name):
    reads_jvms = name in ("debug_info", "metadata", "stacks")
    (tmp_path / "corpus").mkdir()
    for index, seed in enumerate(request.getfixturevalue(f"{'jvm' if reads_jvms else name}_seeds")):
        (tmp_path / "corpus" / str(index)).write_bytes(seed)
    runs, functions = FUZZERS[name]
    options = ["-max_len=200", "-len_control=0"] * reads_jvms + ["-print_coverage=1"]
    end = cpu_seconds() + SECONDS
    log = fuzz(name, tmp_path, *options, f"-seed={SEED % 2**31 + 1}", f"-runs={runs}")
    while (left := end - cpu_seconds()) > 0:
        log = fuzz(name, tmp_path, *options, f"-max_total_time={int(left) + 1}")
        print(name, re.search("^#.*DONE.*", log, re.M)[0])
    reached = re.findall(r"^COVERED_FUNC: .*? edges: \S+ (\w+)", log, re.M)
    assert set(functions.split()) - set(reached) == set()
    shutil.rmtree(tmp_path / "corpus")

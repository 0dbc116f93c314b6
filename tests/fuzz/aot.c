/* Reads its input as a jaotc library: the list of code, and the info blocks. */
#include "fuzzer.h"

constexpr int MAX_BLOCKS = 6;

static bool report(jitscope_vm *vm, unsigned options, const char *query)
{
    char *text = nullptr;
    bool is_made = succeeds(jitscope_report_code(vm, options, query, &text));
    check_text(text);
    return is_made;
}

/* The program's own methods come first, and the stubs that every library has come after. */
static void read_blocks(jitscope_vm *vm)
{
    const uint64_t *starts;
    size_t count = 0;
    succeeds(jitscope_find_code(vm, nullptr, &starts, &count));
    for (size_t i = 0; i < MIN(count, MAX_BLOCKS); i++) {
        g_autofree char *address = g_strdup_printf("0x%zx", starts[i]);
        report(vm, i % 2 ? JITSCOPE_JSON : 0, address);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    jitscope_vm *vm = nullptr;
    if (succeeds(jitscope_open_library(as_file(data, size), &vm)) && succeeds(jitscope_pause(vm)) &&
        report(vm, 0, nullptr))
        read_blocks(vm);
    jitscope_close(vm);
    return 0;
}

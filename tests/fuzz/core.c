/* Reads its input as a core: its notes, and the ELF headers of the files that it has mapped. */
#include "fuzzer.h"
#include "target/module.h"

/* The paths in a core are the fuzzer's to change, so they lead only into its own folder. */
static const char sysroot[] = "sysroot";

static void read_threads(struct js_target *target)
{
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GArray) tids = g_array_new(false, false, sizeof(int));
    target->ops->threads(target, tids, &error);
    for (guint i = 0; i < tids->len; i++) {
        struct js_registers registers;
        if (!target->ops->registers(target, g_array_index(tids, int, i), &registers, &error))
            g_error("a thread that is listed has no registers");
    }
}

static void read_files(struct js_target *target)
{
    g_autoptr(js_error) unlisted = nullptr;
    const GArray *mappings = js_target_mappings(target, &unlisted);
    for (guint i = 0; i < mappings->len; i++) {
        g_autoptr(js_error) error = nullptr;
        uint64_t start = g_array_index(mappings, struct js_mapping, i).start;
        struct js_module *module = js_module_at(target, start);
        if (module)
            js_module_function(target, module, module->entry);
        js_read_word(target, start, &error);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = as_file(data, size);
    js_error *error = nullptr;
    struct js_target *target = js_core_open(path, sysroot, &error);
    if (!succeeds(error))
        return 0;
    read_threads(target);
    read_files(target);
    g_free(js_core_program(target));
    for (guint i = 0; i < target->warnings->len; i++)
        check_text(g_strdup(target->warnings->pdata[i]));
    js_target_destroy(target);

    jitscope_vm *vm = nullptr;
    succeeds(jitscope_open_core(path, sysroot, &vm));
    jitscope_close(vm);
    return 0;
}

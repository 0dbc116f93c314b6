#include "units.h"

struct fake_process {
    struct js_target target;
    uint8_t memory[FAKE_SIZE];
};

static bool read_page(struct js_target *target, uint64_t address, void *page, js_error **error)
{
    if (address - FAKE_START >= FAKE_SIZE)
        return js_fail(error, JITSCOPE_ERROR_UNREADABLE, "it is not mapped");
    memcpy(page, ((struct fake_process *)target)->memory + (address - FAKE_START), JS_PAGE_SIZE);
    return true;
}

static bool list_threads(struct js_target *, GArray *tids, js_error **)
{
    g_array_append_vals(tids, FAKE_TIDS, G_N_ELEMENTS(FAKE_TIDS));
    return true;
}

static bool list_mappings(struct js_target *, js_error **)
{
    return true;
}

static void destroy(struct js_target *)
{
}

struct js_target *fake_process_create(void)
{
    static const struct js_target_ops ops = {.read_page = read_page,
                                             .threads = list_threads,
                                             .list_mappings = list_mappings,
                                             .destroy = destroy};
    struct fake_process *process = g_new0(struct fake_process, 1);
    js_target_init(&process->target, &ops, g_strdup("a fake process"));
    process->target.arch = js_host_arch();
    return &process->target;
}

void fake_store(struct js_target *process, uint64_t address, const void *bytes, size_t size)
{
    g_assert_true(address >= FAKE_START && address - FAKE_START + size <= FAKE_SIZE);
    memcpy(((struct fake_process *)process)->memory + (address - FAKE_START), bytes, size);
    js_target_drop_pages(process);
}

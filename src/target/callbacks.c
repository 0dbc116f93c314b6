/* A target that is read through the caller's callbacks, such as those of the GDB plugin. */
#include "base/file.h"
#include "target/link_map.h"
#include "target/module.h"

struct delegate {
    struct js_target target;
    struct jitscope_callbacks callbacks;
    void *context;
    struct js_target_ops ops;
    int pid;
    bool breaks_only_in_modules;
};

static struct delegate *delegate_of(struct js_target *target)
{
    return (struct delegate *)target;
}

/*
 * Whether ADDRESS may be read straight from the process. Only the callbacks hide the debugger's
 * breakpoint instructions. js_module_at() itself reads memory, so the flag is cleared meanwhile, to
 * send those reads to the callbacks and avoid recursion.
 */
static bool is_free_of_breakpoints(struct delegate *delegate, uint64_t address)
{
    if (!delegate->breaks_only_in_modules)
        return false;
    delegate->breaks_only_in_modules = false;
    bool is_free = !js_module_at(&delegate->target, address);
    delegate->breaks_only_in_modules = true;
    return is_free;
}

static bool read_page(struct js_target *target, uint64_t address, void *page, js_error **error)
{
    struct delegate *delegate = delegate_of(target);
    if (is_free_of_breakpoints(delegate, address)) {
        struct js_span span = {address, JS_PAGE_SIZE, page};
        js_process_read_spans(delegate->pid, &(struct js_span *){&span}, 1);
        if (span.size)
            return true;
    }
    return delegate->callbacks.read(delegate->context, address, page, JS_PAGE_SIZE) ||
           js_fail(error, JITSCOPE_ERROR_UNREADABLE, "the target has no memory there");
}

static bool list_threads(struct js_target *target, GArray *tids, js_error **error)
{
    struct delegate *delegate = delegate_of(target);
    const int *list;
    size_t count;
    if (!delegate->callbacks.threads(delegate->context, &list, &count))
        return js_fail(error, JITSCOPE_ERROR_UNREADABLE, "cannot list the target's threads");
    g_array_append_vals(tids, list, count);
    return true;
}

static bool read_registers(struct js_target *target, int tid, struct js_registers *registers,
                           js_error **error)
{
    struct delegate *delegate = delegate_of(target);
    struct jitscope_registers given = {};
    if (!delegate->callbacks.registers(delegate->context, tid, &given) || !given.known[JS_PC] ||
        !given.known[JS_SP])
        return js_fail(error, JITSCOPE_ERROR_UNREADABLE, "cannot read the registers of thread %d",
                       tid);
    js_registers_import(registers, &given);
    return true;
}

static bool list_mappings(struct js_target *target, js_error **error)
{
    struct delegate *delegate = delegate_of(target);
    const struct jitscope_mapping *list;
    size_t count;
    if (!delegate->callbacks.mappings(delegate->context, &list, &count))
        return js_fail(error, JITSCOPE_ERROR_UNREADABLE, "cannot list the target's mapped files");
    if (count == 1) {
        g_autofree char *program = g_strdup(list->path);
        js_add_mappings_from_link_map(target, list->start, program);
        return true;
    }
    for (size_t i = 0; i < count; i++)
        js_target_add_mapping(target, list[i].start, list[i].end, list[i].file_offset,
                              list[i].path);
    return true;
}

static int open_file(struct js_target *, const struct js_mapping *mapping, js_error **error)
{
    return js_open_regular(mapping->path, error);
}

static void destroy(struct js_target *)
{
}

static const struct js_target_ops delegate_ops = {
    .read_page = read_page,
    .threads = list_threads,
    .registers = read_registers,
    .list_mappings = list_mappings,
    .open_file = open_file,
    .destroy = destroy,
};

static void read_spans(struct js_target *target, struct js_span *const *spans, size_t count)
{
    js_process_read_spans(delegate_of(target)->pid, spans, count);
}

bool js_callbacks_prefetch_from(struct js_target *target, int pid, bool breaks_only_in_modules)
{
    if (target->ops->read_page != read_page)
        return false;
    delegate_of(target)->pid = pid;
    delegate_of(target)->breaks_only_in_modules = breaks_only_in_modules;
    delegate_of(target)->ops.read_spans = read_spans;
    return true;
}

struct js_target *js_callbacks_open(const struct jitscope_callbacks *callbacks, void *context)
{
    struct delegate *delegate = g_new0(struct delegate, 1);
    delegate->ops = delegate_ops;
    js_target_init(&delegate->target, &delegate->ops, g_strdup("the program"));
    delegate->callbacks = *callbacks;
    delegate->context = context;
    return &delegate->target;
}

/* Threads, frames and code. */
#include "api/vm.h"
#include "walk/threads.h"

jitscope_error *jitscope_threads(jitscope_vm *vm, unsigned options,
                                 jitscope_thread *const **threads, size_t *count)
{
    js_error *error = NULL;
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    if (!js_require_pause(vm, &error) || !js_list_threads(vm->runtime, options, list, &error))
        return error;
    for (guint i = 0; i < list->len; i++)
        js_identify_thread(vm->runtime, list->pdata[i]);
    *threads = js_arena_copy(&vm->runtime->arena, list->pdata, list->len * sizeof(gpointer));
    *count = list->len;
    return NULL;
}

int jitscope_thread_id(const jitscope_thread *thread)
{
    return thread->tid;
}

const char *jitscope_thread_name(const jitscope_thread *thread)
{
    return thread->name;
}

size_t jitscope_thread_walk(jitscope_vm *vm, jitscope_thread *thread)
{
    if (vm->is_paused)
        js_walk_thread(&vm->walker, thread);
    else if (!thread->is_walked)
        thread->problem = "the JVM was resumed before this thread was walked";
    return thread->frame_count;
}

const jitscope_frame *jitscope_thread_frame(const jitscope_thread *thread, size_t index)
{
    return index < thread->frame_count ? &thread->frames[index] : NULL;
}

const char *jitscope_thread_problem(const jitscope_thread *thread)
{
    return thread->problem;
}

enum jitscope_frame_kind jitscope_frame_kind(const jitscope_frame *frame)
{
    return frame->machine->kind;
}

uint64_t jitscope_frame_pc(const jitscope_frame *frame)
{
    return frame->machine->pc;
}

const struct jitscope_position *jitscope_frame_position(const jitscope_frame *frame)
{
    const struct js_scope *scope = js_frame_scope(frame);
    return scope ? &scope->position : NULL;
}

const char *jitscope_frame_symbol(jitscope_vm *vm, const jitscope_frame *frame)
{
    return js_frame_symbol(vm->target, frame);
}

jitscope_error *jitscope_positions_at(jitscope_vm *vm, uint64_t pc,
                                      const struct jitscope_position **positions, size_t *count)
{
    js_error *error = NULL;
    struct js_runtime *runtime = vm->runtime;
    const struct js_code *code =
        js_require_pause(vm, &error) ? runtime->ops->code_at(runtime, pc, &error) : NULL;
    const struct js_site *site = code ? runtime->ops->site_at(runtime, code, pc, &error) : NULL;
    if (!site)
        return error;
    struct jitscope_position *list =
        js_arena_new(&runtime->arena, struct jitscope_position, site->scope_count);
    for (size_t i = 0; i < site->scope_count; i++)
        list[i] = site->scopes[i].position;
    *positions = list;
    *count = site->scope_count;
    return NULL;
}

struct query {
    const char *method;
    int bci, line;
};

static bool has_match(const struct js_site *site, const struct query *query)
{
    for (size_t i = 0; i < site->scope_count; i++) {
        const struct js_scope *scope = &site->scopes[i];
        if ((query->bci < 0 || scope->position.bci == query->bci) &&
            (query->line < 0 || scope->position.line == query->line) &&
            strcmp(scope->method->full_name, query->method) == 0)
            return true;
    }
    return false;
}

static void search_code(struct js_runtime *runtime, const struct js_code *code,
                        const struct query *query, GArray *matches, js_error **error)
{
    g_autoptr(GArray) pcs = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    runtime->ops->list_sites(runtime, code, pcs, error);
    for (guint i = 0; i < pcs->len && !*error; i++) {
        uint64_t pc = g_array_index(pcs, uint64_t, i);
        const struct js_site *site = runtime->ops->site_at(runtime, code, pc, error);
        if (site && has_match(site, query))
            g_array_append_val(matches, pc);
    }
}

jitscope_error *jitscope_addresses_of(jitscope_vm *vm, const char *method, int bci, int line,
                                      const uint64_t **pcs, size_t *count)
{
    js_error *error = NULL;
    g_autoptr(GPtrArray) codes = g_ptr_array_new();
    g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    size_t skipped = 0;
    if (js_require_pause(vm, &error))
        vm->runtime->ops->list_code(vm->runtime, codes, &skipped, &error);
    for (guint i = 0; i < codes->len && !error; i++)
        search_code(vm->runtime, codes->pdata[i], &(struct query){method, bci, line}, matches,
                    &error);
    if (error)
        return error;
    *pcs = js_arena_array(&vm->runtime->arena, matches);
    *count = matches->len;
    return NULL;
}

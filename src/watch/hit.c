#include "watch/hit.h"

#include "hotspot/site.h"
#include "walk/stack_trace.h"

static const struct js_cache_type site_cache = JS_HASH_TABLE_CACHE;

/* The thread is between two bytecodes, so unlike in a pause no slot is half written. */
static struct js_site *site_of(struct hs_vm *vm, const struct js_hit *hit, js_error **error)
{
    GHashTable **sites = js_epoch_cache(vm->runtime.epoch, &site_cache);
    uint64_t key = hit->point->bytecode << 1 | hit->was_never_compiled;
    struct js_site *site = hs_cache_lookup(*sites, key);
    const struct hs_method *method = site ? nullptr : hs_method(vm, hit->point->method, error);
    if (!method)
        return site;
    struct hs_site *fresh = hs_single_scope_site(vm, method, (int)hit->point->bci);
    fresh->is_mid_bytecode = hit->point->opcode != hit->point->bytecode;
    site = &fresh->model;
    vm->runtime.code->describe(&vm->runtime, site);
    for (size_t i = 0; hit->was_never_compiled && i < site->scopes->variable_count; i++)
        ((struct js_variable *)site->scopes->variables)[i].location.distrust_zero = false;
    return hs_cache_insert(*sites, key, site, error);
}

static void walk_top(struct js_runtime *runtime, struct jitscope_thread *thread, js_error **error)
{
    struct js_walk walk = {.thread = thread, .arrival = JS_ANCHORED};
    struct js_frame frame = {.thread = thread};
    js_registers_set(&walk.registers, JS_PC, thread->anchor.pc);
    js_registers_set(&walk.registers, JS_SP, thread->anchor.sp);
    js_registers_set(&walk.registers, JS_FP, thread->anchor.fp);
    runtime->frames->step(runtime, &walk, &frame, error);
    js_stack_trace_save(runtime->epoch, thread, &frame, frame.code ? 1 : 0);
}

struct jitscope_thread *js_walk_hit(struct js_walker *walker, const struct js_hit *hit, int tid,
                                    uint64_t handle, bool wants_stack)
{
    struct js_runtime *runtime = walker->runtime;
    g_autoptr(js_error) error = nullptr;
    struct jitscope_thread *thread =
        js_arena_new(&runtime->epoch->arena, struct jitscope_thread, 1);
    *thread = (struct jitscope_thread){
        .tid = tid, .handle = handle, .anchor = hit->top, .has_last_java_frame = true};
    if (wants_stack || !hit->was_never_compiled)
        js_walk_thread(walker, thread);
    else
        walk_top(runtime, thread, &error);
    /* The frame's saved bytecode pointer is that of its last call, so the walk got another site. */
    if (hit->point && thread->walked.frame_count)
        ((struct js_frame *)thread->walked.machine_frames)->site =
            site_of(hs_vm_of(runtime), hit, &error);
    if (error) {
        thread->problem = js_arena_string(&runtime->epoch->arena, error->message);
        thread->walked.frame_count = 0;
    }
    return thread;
}

#include "hotspot/counters.h"

#include "hotspot/method.h"

/* Even the forced inlining of method handles stays well below this depth. */
constexpr int MAX_INLINING_DEPTH = 256;

/*
 * Returns INT32_MAX if the carry bit is set. HotSpot sets that bit on overflow and, without tiered
 * compilation, when it requests a compilation.
 */
static int64_t read_count(const struct hs_vm *vm, uint64_t counters, enum hs_field_id id,
                          js_error **error)
{
    int64_t shift = hs_constant(vm, HS_COUNT_SHIFT, error);
    uint32_t bits = js_read_i32(vm->target, counters + hs_offset(vm, id, error), error);
    return !shift || bits >> (shift - 1) & 1 ? INT32_MAX : bits >> shift;
}

/* A CompileCommand that scales one method's thresholds also scales its mask. */
static bool has_own_thresholds(const struct hs_vm *vm, uint64_t counters, js_error **error)
{
    return hs_has(vm, HS_COUNTERS_INVOKE_MASK) &&
           __builtin_popcountg(hs_get(vm, counters, HS_COUNTERS_INVOKE_MASK, error)) !=
               vm->flags.thresholds.notify_log;
}

/*
 * Mirrors CallPredicate and LoopPredicate. HotSpot scales the thresholds up when the compilers are
 * busy, so the unscaled ones are a safe lower bound.
 */
static bool may_have_been_compiled(const struct hs_vm *vm, const struct hs_method *method)
{
    g_autoptr(js_error) error = nullptr;
    if (hs_get(vm, method->address, HS_METHOD_DATA, &error) ||
        hs_get(vm, method->address, HS_METHOD_CODE, &error))
        return true;
    uint64_t counters = hs_get(vm, method->address, HS_METHOD_COUNTERS, &error);
    if (!counters)
        return error;
    int64_t calls = read_count(vm, counters, HS_COUNTERS_INVOCATION, &error);
    int64_t loops = read_count(vm, counters, HS_COUNTERS_BACKEDGE, &error);
    auto limit = &vm->flags.thresholds;
    return calls >= limit->invocations || loops >= limit->backedges ||
           (calls >= limit->min_invocations && calls + loops >= limit->events) ||
           has_own_thresholds(vm, counters, &error) || error;
}

static bool compiles_cold_methods(const struct hs_vm *vm)
{
    return !vm->flags.interprets || vm->flags.white_box || vm->flags.replays_training ||
           vm->library_count || (vm->flags.jvmci && !vm->flags.graal);
}

/*
 * Deoptimization replaces a compiled frame by a run of interpreted frames, and only the outermost
 * of those runs the method that was compiled. So check FRAME and its interpreted callers.
 */
bool hs_may_be_deoptimized(struct js_runtime *runtime, const struct js_frame *frame)
{
    const struct hs_vm *vm = hs_vm_of(runtime);
    const struct js_stack_trace *stack = &frame->thread->walked;
    size_t index = ((uintptr_t)frame - (uintptr_t)stack->machine_frames) / sizeof *frame;
    if (compiles_cold_methods(vm) || index >= stack->machine_frame_count)
        return true;
    for (int depth = 0; depth < MAX_INLINING_DEPTH; depth++, frame++) {
        if (index + depth == stack->machine_frame_count)
            return stack->machine_frames->thread->problem;
        if (frame->kind != JITSCOPE_FRAME_INTERPRETED)
            return false;
        const struct js_scope *scope = &frame->site->scopes[frame->site->scope_count - 1];
        if (may_have_been_compiled(vm, (const struct hs_method *)scope->method))
            return true;
    }
    return false;
}

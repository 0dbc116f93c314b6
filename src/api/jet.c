/* Public functions that work only on a VM that runs Jitrino.JET's code. */
#include "api/vm.h"
#include "code/lookup.h"
#include "text/counters.h"

static bool require_jet(const jitscope_vm *vm, js_error **error)
{
    return jet_is_runtime(vm->runtime) ||
           js_fail(error, JITSCOPE_ERROR_UNSUPPORTED,
                   "this is only for Jitrino.JET's code, and %s runs another JVM",
                   vm->target->description);
}

jitscope_error *jitscope_jet_frame_of(jitscope_vm *vm, const jitscope_frame *frame,
                                      const jitscope_jet_method **method,
                                      struct jitscope_jet_frame *registers)
{
    js_error *error = nullptr;
    if (!require_jet(vm, &error) || !js_require_pause(vm->target, &error))
        return error;
    if (frame->machine->site) {
        *method = jet_method_of(frame->machine->code);
        *registers = jet_frame_of(jet_vm_of(vm->runtime), frame->machine);
    } else {
        js_fail(&error, JITSCOPE_ERROR_USAGE, "it is not a Java frame");
    }
    return error;
}

void jitscope_jet_allow_writes(jitscope_vm *vm, const struct jitscope_jet_target *writer)
{
    if (jet_is_runtime(vm->runtime))
        jet_vm_of(vm->runtime)->writer = *writer;
}

/* Fails unless every thread is stopped, since any other could wake in the middle of a patch. */
static bool check_stopped(struct js_target *target, js_error **error)
{
    g_autoptr(GArray) tids = g_array_new(false, false, sizeof(int));
    struct js_registers registers;
    if (target->is_live)
        target->ops->threads(target, tids, error);
    for (guint i = 0; i < tids->len && !*error; i++)
        target->ops->registers(target, g_array_index(tids, int, i), &registers, error);
    return !*error;
}

static bool patch_counters(const GPtrArray *codes, js_error **error)
{
    for (guint i = 0; i < codes->len && !*error; i++) {
        const struct js_code *code = codes->pdata[i];
        size_t patched;
        if (jet_method_of(code))
            *error = jitscope_jet_patch_counters(jet_method_of(code), &patched);
        js_error_prefix(error, "cannot patch %s", code->name);
    }
    return !*error;
}

jitscope_error *jitscope_jet_report_counters(jitscope_vm *vm, unsigned options, const char *query,
                                             bool patch, char **report)
{
    js_error *error = nullptr;
    if (!require_jet(vm, &error))
        return error;
    JS_USE_EPOCH(vm->runtime, js_report_epoch(vm));
    bool must_resume = js_pause_for_report(vm, &error);
    g_autoptr(GPtrArray) codes = g_ptr_array_new();
    g_autoptr(GString) out = g_string_new(nullptr);
    if (!error && js_select_code(vm->runtime, query, codes, &error) &&
        (!patch || (check_stopped(vm->target, &error) && patch_counters(codes, &error))) &&
        js_append_counters(out, vm->runtime, codes, options, &error))
        *report = g_string_free(g_steal_pointer(&out), false);
    js_resume_after_report(vm, must_resume);
    return error;
}

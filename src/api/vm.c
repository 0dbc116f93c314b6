/* Public functions that open a target, pick its runtime and close it. */
#include "api/vm.h"

#include "base/escape.h"
#include "debugger/debugger.h"
#include "hotspot/vm.h"
#include "jet/vm.h"

const char *jitscope_version(void)
{
    return PACKAGE_VERSION;
}

char *jitscope_printable(const char *text)
{
    return js_printable(text);
}

jitscope_vm *js_vm_create(struct js_runtime *runtime)
{
    jitscope_vm *vm = g_new0(jitscope_vm, 1);
    vm->target = runtime->target;
    vm->runtime = runtime;
    js_walker_init(&vm->walker, runtime);
    return vm;
}

/* HotSpot is tried first, so that opening it never pays for the search for another runtime. */
static struct js_runtime *open_runtime(struct js_target *target, js_error **error)
{
    struct js_runtime *runtime = hs_open(target, error);
    /* DRLVM's launcher is also named java, so it can be mistaken for a HotSpot that is starting. */
    if (runtime ||
        ((*error)->code != JITSCOPE_ERROR_NOT_A_JVM && (*error)->code != JITSCOPE_ERROR_NOT_READY))
        return runtime;
    js_error *problem = nullptr;
    runtime = jet_open(target, &problem);
    if (runtime || problem) {
        js_error_clear(error);
        *error = problem;
    }
    return runtime;
}

static jitscope_error *open_vm(struct js_target *target, js_error *error, jitscope_vm **result)
{
    struct js_runtime *runtime = target ? open_runtime(target, &error) : nullptr;
    if (!runtime) {
        if (target && target->is_truncated)
            js_error_prefix(&error, "%s", (char *)target->warnings->pdata[0]);
        js_target_destroy(target);
        return error;
    }
    *result = js_vm_create(runtime);
    return nullptr;
}

jitscope_error *jitscope_open_process(int pid, jitscope_vm **vm)
{
    js_error *error = nullptr;
    struct js_target *target = js_process_open(pid, &error);
    return open_vm(target, error, vm);
}

jitscope_error *jitscope_open_core(const char *path, const char *sysroot, jitscope_vm **vm)
{
    js_error *error = nullptr;
    struct js_target *target = js_core_open(path, sysroot, &error);
    return open_vm(target, error, vm);
}

jitscope_error *jitscope_open_callbacks(const struct jitscope_callbacks *callbacks, void *context,
                                        jitscope_vm **vm)
{
    return open_vm(js_callbacks_open(callbacks, context), nullptr, vm);
}

jitscope_debugger *jitscope_debugger_create(jitscope_vm *vm, const char *directory)
{
    return js_debugger_create(&vm->walker, directory);
}

bool jitscope_read_ahead_from(jitscope_vm *vm, int pid)
{
    /*
     * A runtime with code ranges patches and frees that code, so a debugger writes no breakpoint
     * into it. There is then nothing for the callbacks to hide, and the code can be read directly.
     */
    return js_callbacks_prefetch_from(vm->target, pid, vm->runtime->code_range_count);
}

jitscope_error *jitscope_core_program(const char *path, const char *sysroot, char **program)
{
    js_error *error = nullptr;
    struct js_target *target = js_core_open(path, sysroot, &error);
    char *found = target ? js_core_program(target) : nullptr;
    js_target_destroy(target);
    if (found)
        *program = found;
    else
        js_fail(&error, JITSCOPE_ERROR_NOT_FOUND, "%s does not name its program", path);
    return error;
}

void jitscope_close(jitscope_vm *vm)
{
    if (!vm)
        return;
    jitscope_resume(vm);
    js_walker_clear(&vm->walker);
    js_epoch_clear(&vm->report_epoch);
    js_epoch_clear(&vm->perf_map_epoch);
    js_runtime_destroy(vm->runtime);
    js_target_destroy(vm->target);
    g_free(vm);
}

const char *jitscope_next_warning(jitscope_vm *vm)
{
    struct js_target *target = vm->target;
    return target->warnings_given < target->warnings->len
               ? target->warnings->pdata[target->warnings_given++]
               : nullptr;
}

bool jitscope_is_partial(const jitscope_vm *vm)
{
    return vm->target->is_truncated || vm->runtime->is_partial;
}

bool jitscope_has_ended(jitscope_vm *vm)
{
    return !vm->target->is_live || js_process_has_ended(vm->target);
}

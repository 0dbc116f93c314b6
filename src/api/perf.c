/* Public functions for perf maps and jitdumps, by which perf names generated code. */
#include "api/vm.h"
#include "code/code_list.h"
#include "jitscope_profile.h"
#include "perf/jitdump.h"
#include "perf/map.h"
#include "perf/recording.h"

static bool make_map(jitscope_vm *vm, bool shows_inlining, GString *out, size_t *skipped,
                     js_error **error)
{
    *skipped = 0;
    const GPtrArray *codes = js_code_list_refresh(vm->runtime, skipped, error);
    if (codes)
        js_append_perf_map(out, vm->runtime, codes, shows_inlining, skipped);
    return !*error;
}

/*
 * Truffle function names are in the heap, which may be unreadable during a collection. Retry for a
 * second if the JVM is running.
 */
static jitscope_error *report_map(jitscope_vm *vm, bool shows_inlining, char **map, size_t *skipped)
{
    enum { TRIES = 50, MICROSECONDS_BETWEEN = 20 * 1000 };
    js_error *error = nullptr;
    size_t unreadable;
    g_autoptr(GString) out = g_string_new(nullptr);
    JS_USE_EPOCH(vm->runtime, &vm->perf_map_epoch);
    if (!vm->target->is_live) /* only the code of a live process can be revalidated */
        js_epoch_restart(&vm->perf_map_epoch);
    for (int left = vm->target->is_live && !vm->target->is_paused ? TRIES : 1;;) {
        if (!make_map(vm, shows_inlining, g_string_truncate(out, 0), &unreadable, &error))
            return error;
        if (!shows_inlining || !vm->runtime->epoch->lacks_names || !--left)
            break;
        g_usleep(MICROSECONDS_BETWEEN);
    }
    if (shows_inlining && vm->runtime->epoch->lacks_names)
        js_target_warn(vm->target,
                       "some inlined guest functions have no name: the heap cannot be read");
    *map = g_string_free(g_steal_pointer(&out), false);
    *skipped = unreadable;
    return nullptr;
}

jitscope_error *jitscope_report_perf_map(jitscope_vm *vm, char **map, size_t *skipped)
{
    return report_map(vm, false, map, skipped);
}

jitscope_error *jitscope_report_inlined_perf_map(jitscope_vm *vm, char **map, size_t *skipped)
{
    return report_map(vm, true, map, skipped);
}

jitscope_error *jitscope_perf_map_path(jitscope_vm *vm, char **path)
{
    js_error *error = nullptr;
    char *found = js_perf_map_path(vm->target, &error);
    if (found)
        *path = found;
    return error;
}

struct jitscope_jitdump {
    jitscope_vm *vm;
    struct js_jitdump *file;
};

jitscope_error *jitscope_jitdump_create(jitscope_vm *vm, const char *directory,
                                        jitscope_jitdump **dump)
{
    js_error *error = nullptr;
    struct jitscope_jitdump created = {vm, js_begin_following(vm, &error)
                                               ? js_jitdump_create(vm->runtime, directory, &error)
                                               : nullptr};
    if (created.file)
        *dump = g_memdup2(&created, sizeof created);
    return error;
}

void jitscope_jitdump_destroy(jitscope_jitdump *dump)
{
    if (dump)
        js_jitdump_destroy(dump->file);
    g_free(dump);
}

const char *jitscope_jitdump_path(const jitscope_jitdump *dump)
{
    return js_jitdump_path(dump->file);
}

jitscope_error *jitscope_jitdump_update(jitscope_jitdump *dump)
{
    js_error *error = nullptr;
    js_jitdump_update(dump->file, &error);
    return error;
}

jitscope_error *jitscope_jitdump_link(jitscope_jitdump *dump, const char *path)
{
    js_error *error = nullptr;
    js_link_recording(dump->vm->runtime, path, js_jitdump_path(dump->file), &error);
    return error;
}

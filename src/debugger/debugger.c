#include "debugger/debugger.h"

#include <unistd.h>

static void delete_file(gpointer path)
{
    if (path)
        unlink(path);
    g_free(path);
}

jitscope_debugger *js_debugger_create(struct js_walker *walker, const char *directory)
{
    jitscope_debugger *debugger = g_new0(jitscope_debugger, 1);
    debugger->runtime = walker->runtime;
    debugger->target = walker->runtime->target;
    debugger->walker = walker;
    debugger->symbols = js_symbol_set_create(walker->runtime, directory);
    debugger->thread_cache = js_thread_cache_create();
    debugger->stale = g_ptr_array_new_with_free_func(delete_file);
    debugger->fresh = g_ptr_array_new_with_free_func(g_free);
    debugger->handles = g_hash_table_new(nullptr, nullptr);
    return debugger;
}

void jitscope_debugger_destroy(jitscope_debugger *debugger)
{
    if (!debugger)
        return;
    js_symbol_set_destroy(debugger->symbols);
    js_thread_cache_destroy(debugger->thread_cache);
    g_ptr_array_unref(debugger->stale);
    g_ptr_array_unref(debugger->fresh);
    g_hash_table_unref(debugger->handles);
    g_free(debugger);
}

bool jitscope_debugger_code_range(const jitscope_debugger *debugger, size_t index, uint64_t *start,
                                  uint64_t *end)
{
    const struct js_runtime *runtime = debugger->runtime;
    if (index >= runtime->code_range_count)
        return false;
    *start = runtime->code_ranges[index].start;
    *end = runtime->code_ranges[index].end;
    return true;
}

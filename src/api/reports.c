/*
 * Public functions for the reports of code and of one value, and for the symbol file. Each pauses
 * the JVM only while it reads, and does the rest of its work afterwards.
 */
#include "api/vm.h"
#include "base/file.h"
#include "code/lookup.h"
#include "dwarf/export.h"
#include "text/code.h"
#include "text/printed.h"

jitscope_error *jitscope_report_code(jitscope_vm *vm, unsigned options, const char *query,
                                     char **report)
{
    js_error *error = nullptr;
    JS_USE_EPOCH(vm->runtime, js_report_epoch(vm));
    bool must_resume = js_pause_for_report(vm, &error);
    g_autoptr(GPtrArray) codes = g_ptr_array_new();
    g_autoptr(GString) out = g_string_new(nullptr);
    if (!error && js_select_code(vm->runtime, query, codes, &error) && query)
        js_append_code_blocks(out, vm->runtime, codes, options, &error);
    js_resume_after_report(vm, must_resume);
    if (!error && !query)
        js_append_code_list(out, codes, options);
    if (!error)
        *report = g_string_free(g_steal_pointer(&out), false);
    return error;
}

jitscope_error *jitscope_report_value(jitscope_vm *vm, unsigned options, const char *expression,
                                      unsigned depth, char **report)
{
    js_error *error = nullptr;
    struct js_runtime *runtime = vm->runtime;
    JS_USE_EPOCH(runtime, js_report_epoch(vm));
    const struct js_expression *tree =
        js_parse_expression(expression, &runtime->epoch->arena, &error);
    if (!tree)
        return error;
    bool must_resume = js_pause_for_report(vm, &error);
    struct jitscope_value value =
        error ? (struct jitscope_value){}
              : js_evaluate_expression(runtime, nullptr, tree, &error).value;
    if (!error && value.kind == JITSCOPE_UNAVAILABLE)
        js_fail(&error, JITSCOPE_ERROR_UNREADABLE, "%s: %s", expression, value.as.reason);
    if (!error) {
        GString *out = g_string_new(nullptr);
        js_append_value_report(out, runtime, options, expression, value, depth);
        *report = g_string_free(out, false);
    }
    js_resume_after_report(vm, must_resume);
    return error;
}

jitscope_error *jitscope_write_symbols(jitscope_vm *vm, const char *path, size_t *skipped)
{
    js_error *error = nullptr;
    JS_USE_EPOCH(vm->runtime, js_report_epoch(vm));
    bool must_resume = js_pause_for_report(vm, &error);
    size_t unreadable = 0;
    g_autoptr(js_export) symbols =
        error ? nullptr : js_export_read(vm->runtime, &unreadable, &error);
    js_resume_after_report(vm, must_resume);
    if (symbols && js_export_write(symbols, path, &error))
        *skipped = unreadable;
    return error;
}

jitscope_error *jitscope_save_report(const char *path, const char *report)
{
    js_error *error = nullptr;
    js_replace_file(path, report, strlen(report), &error);
    return error;
}

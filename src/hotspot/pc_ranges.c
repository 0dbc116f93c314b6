#include "hotspot/pc_ranges.h"

#include "hotspot/interpreter.h"
#include "target/module.h"

constexpr int MAX_ROUTINES = 10000;

static int compare_ranges(gconstpointer left, gconstpointer right)
{
    const struct js_pc_range *a = left;
    const struct js_pc_range *b = right;
    return (a->range.start > b->range.start) - (a->range.start < b->range.start);
}

/*
 * Strips the decoration that newer releases add to a name. For call_stub, JDK 26 says "Stub
 * Generator call_stub_stub" and JDK 27 says "call_stub_stub (stub gen)".
 */
static const char *short_name(struct hs_vm *vm, const char *name)
{
    static const char prefix[] = "Stub Generator ";
    const char *end = strstr(name, "_stub (stub gen)");
    if (g_str_has_prefix(name, prefix)) {
        name += strlen(prefix);
        end = g_strrstr(name, "_stub");
    }
    return js_arena_take(&vm->runtime.epoch->arena,
                         g_strndup(name, end ? (size_t)(end - name) : strlen(name)));
}

/*
 * Reads the linked list of StubCodeDescs, whose words are: next, group, name, begin and end.
 * VMStructs exports none of this, so the head of the list comes from libjvm's symbol table.
 */
static GArray *read_routines(struct hs_vm *vm)
{
    struct js_target *target = vm->target;
    g_autoptr(js_error) error = nullptr;
    GArray *routines = g_array_new(false, false, sizeof(struct js_pc_range));
    const struct js_module *libjvm = js_module_at(target, hs_get_static(vm, HS_FLAGS, &error));
    uint64_t desc = libjvm ? js_module_variable(target, libjvm, "_ZN12StubCodeDesc5_listE") : 0;
    while (desc && (desc = js_read_word(target, desc, &error)) && routines->len < MAX_ROUTINES) {
        uint64_t range = desc + (3 + vm->layout.rules.stub_descs_have_index) * JS_WORD;
        struct js_pc_range routine = {.range = {js_read_word(target, range, &error),
                                                js_read_word(target, range + JS_WORD, &error)}};
        const char *name =
            js_peek_string(target, js_read_word(target, desc + 2 * JS_WORD, &error), &error);
        if (!name)
            break;
        routine.name = short_name(vm, name);
        g_array_append_val(routines, routine);
    }
    g_array_sort(routines, compare_ranges);
    return routines;
}

static void add_if_it_fits(GArray *ranges, const struct js_code *code, struct js_pc_range pc_range)
{
    uint64_t previous_end =
        ranges->len ? g_array_index(ranges, struct js_pc_range, ranges->len - 1).range.end
                    : code->start;
    if (pc_range.range.start >= previous_end && pc_range.range.start < pc_range.range.end &&
        pc_range.range.end <= code->end)
        g_array_append_val(ranges, pc_range);
}

static void list_routines(struct hs_vm *vm, const struct js_code *code, GArray *ranges)
{
    if (!hs_caches(vm)->routines)
        hs_caches(vm)->routines = read_routines(vm);
    for (guint i = 0; i < hs_caches(vm)->routines->len; i++)
        add_if_it_fits(ranges, code, g_array_index(hs_caches(vm)->routines, struct js_pc_range, i));
}

static void list_codelets(struct hs_vm *vm, const struct js_code *code, GArray *ranges,
                          js_error **error)
{
    const GArray *codelets = hs_codelets(vm, error);
    for (guint i = 0; codelets && i < codelets->len; i++) {
        const struct hs_codelet *codelet = &g_array_index(codelets, struct hs_codelet, i);
        const char *name =
            js_arena_printf(&vm->runtime.epoch->arena, "%s: %s", code->name, codelet->name);
        add_if_it_fits(ranges, code, (struct js_pc_range){.range = codelet->range, .name = name});
    }
}

/*
 * By default a range takes the scopes of the safepoint at its end, which may not have been entered.
 * Proving them, as between_safepoints.c does, would mean disassembling the whole code cache.
 */
static void list_compiled(struct hs_vm *vm, const struct hs_code *code, bool wants_lines,
                          GArray *ranges, js_error **error)
{
    guint first = ranges->len;
    if (!hs_list_inlining(vm, code, wants_lines, ranges, error) ||
        hs_describes_non_safepoints(vm, code))
        return;
    size_t proved = code->is_jvmci ? hs_method_site(vm, code)->scope_count : 1;
    for (guint i = first; i < ranges->len; i++)
        g_array_index(ranges, struct js_pc_range, i).proved = proved;
}

bool hs_list_pc_ranges(struct js_runtime *runtime, const struct js_code *model, bool wants_lines,
                       GArray *ranges, js_error **error)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    const struct hs_code *code = (const struct hs_code *)model;
    if (code->kind == HS_COMPILED)
        list_compiled(vm, code, wants_lines, ranges, error);
    else if (code->kind == HS_INTERPRETER_CODE)
        list_codelets(vm, model, ranges, error);
    else if (code->kind == HS_STUB_ROUTINES || code->kind == HS_METHOD_HANDLE_ADAPTERS)
        list_routines(vm, model, ranges);
    return !*error;
}

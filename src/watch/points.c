#include "watch/points.h"

#include "code/lookup.h"
#include "hotspot/lines.h"
#include "hotspot/loaded_classes.h"
#include "hotspot/steering.h"
#include "java/opcodes.h"
#include "watch/paths.h"

void js_points_init(struct js_points *points, struct hs_vm *vm, const struct js_location_spec *spec,
                    struct js_messages *messages)
{
    *points = (struct js_points){vm,
                                 spec,
                                 messages,
                                 g_array_new(false, false, sizeof(struct js_point)),
                                 g_hash_table_new(nullptr, nullptr),
                                 false};
}

void js_points_clear(struct js_points *points)
{
    g_array_unref(points->all);
    g_hash_table_unref(points->searched);
}

bool js_points_know(const struct js_points *points, uint64_t klass)
{
    g_autoptr(js_error) error = nullptr;
    return g_hash_table_lookup(points->searched, js_key(klass)) ==
           js_key(hs_get(points->vm, klass, HS_KLASS_NAME, &error));
}

/* The interpreter runs some pairs as one bytecode, such as fast_iload2, and skips the second. */
static bool may_be_fused(const struct js_flow *flow, unsigned bci)
{
    enum { CALOAD = 52, ALOAD_0 = 42 };
    struct js_instruction first;
    struct js_instruction second = {};
    js_flow_instruction(flow, bci, &second);
    if (second.opcode == GETFIELD)
        return js_flow_instruction(flow, bci - 1, &first) && first.opcode == ALOAD_0;
    return (second.opcode == ILOAD || second.opcode == CALOAD) &&
           js_flow_instruction(flow, bci - 2, &first) && first.opcode == ILOAD;
}

static void add_point(const struct js_points *points, const struct hs_method *method,
                      const struct js_flow *flow, unsigned bci)
{
    struct js_instruction first = {};
    js_flow_instruction(flow, bci, &first);
    bool skips_first = js_starts_handler(&method->model, bci) && first.successor_count == 1;
    struct js_point point = {method->model.holder,
                             method->address,
                             method->links[HS_TO_NAME].value,
                             bci,
                             method->bytecode + bci,
                             method->bytecode +
                                 (skips_first ? (unsigned)first.successors[0] : bci)};
    g_array_append_val(points->all, point);
    if (may_be_fused(flow, bci))
        js_say_gap(points->messages, "the interpreter may pass bytecode %u of %s without a stop",
                   bci, method->model.full_name);
}

/* Part of this is known only once the class is linked. */
static void check_shortcuts(const struct js_points *points, const struct hs_method *method)
{
    g_autoptr(js_error) error = nullptr;
    if (hs_get(points->vm, method->address, HS_METHOD_INTRINSIC, &error) ||
        hs_has_fast_entry(points->vm, method->address))
        js_say_gap(points->messages, "hits in %s may be missed: the JVM has code of its own for it",
                   method->model.full_name);
}

static bool has_line(const struct js_method *method, int line)
{
    for (size_t i = 0; i < method->line_count; i++) {
        if (method->lines[i].line == line)
            return true;
    }
    return false;
}

static void search_method(const struct js_points *points, struct hs_method *method,
                          js_error **error)
{
    constexpr unsigned ACCESS_BRIDGE = 0x40; /* it only calls another method of the same name */
    const struct js_method *model = &method->model;
    int line = points->spec->line;
    if (!js_spec_selects(points->spec, model) || model->access & ACCESS_BRIDGE)
        return;
    /* An initializer runs only once, and often shares its line with a lambda. */
    if (strcmp(model->name, "<clinit>") == 0 && hs_is_initialized(points->vm, model->holder, error))
        return;
    if (!line && model->access & JS_ACCESS_NATIVE)
        js_say_gap(points->messages, "%s is a native method, which cannot be watched",
                   model->full_name);
    hs_map_lines(points->vm, method);
    if (!model->code_size || (line && !has_line(model, line)) ||
        !hs_method_load_body(points->vm, method, error))
        return;
    g_autoptr(js_flow) flow = js_flow_create(model);
    if (!flow) {
        js_corrupt(error, "the bytecode of %s cannot be decoded", model->full_name);
        return;
    }
    g_autoptr(GArray) bcis = g_array_new(false, true, sizeof(unsigned));
    if (line)
        js_list_line_starts(model, flow, line, bcis);
    else
        g_array_set_size(bcis, 1);
    for (guint i = 0; i < bcis->len; i++)
        add_point(points, method, flow, g_array_index(bcis, unsigned, i));
    check_shortcuts(points, method);
}

/* SAMPLE is any method of the class. A name such as `total`, with no class, fits every class. */
static bool selects_class(const struct js_location_spec *spec, const struct js_method *sample)
{
    const char *dot = strrchr(spec->name, '.');
    if (spec->line)
        return js_spec_selects(spec, sample);
    g_autofree char *class_name = dot ? g_strndup(spec->name, dot - spec->name) : nullptr;
    return !dot || js_name_matches(sample->class_name, class_name);
}

bool js_points_search(struct js_points *points, uint64_t klass, js_error **error)
{
    struct hs_vm *vm = points->vm;
    guint known = points->all->len;
    g_autoptr(GArray) methods = g_array_new(false, false, sizeof(uint64_t));
    g_hash_table_insert(points->searched, js_key(klass),
                        js_key(hs_get(vm, klass, HS_KLASS_NAME, error)));
    hs_list_methods(vm, klass, methods, error);
    for (guint i = 0; i < methods->len; i++) {
        struct hs_method *method = hs_method(vm, g_array_index(methods, uint64_t, i), error);
        if (!method || (i == 0 && !selects_class(points->spec, &method->model)))
            break;
        points->has_class |= strchr(points->spec->name, '.') != nullptr;
        search_method(points, method, error);
    }
    if (*error) { /* so that a later search starts afresh */
        g_hash_table_remove(points->searched, js_key(klass));
        g_array_set_size(points->all, known);
    }
    return points->all->len > known;
}

bool js_points_are_in_method(const struct js_points *points, uint64_t address)
{
    for (guint i = 0; i < points->all->len; i++) {
        if (js_point_at(points, i)->method == address)
            return true;
    }
    return false;
}

static bool is_current(const struct js_points *points, const struct js_point *point)
{
    struct hs_vm *vm = points->vm;
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GArray) methods = g_array_new(false, false, sizeof(uint64_t));
    const struct hs_method *method = hs_method(vm, point->method, &error);
    if (!method || method->model.holder != point->klass ||
        method->links[HS_TO_NAME].value != point->name ||
        method->bytecode + point->bci != point->bytecode ||
        !hs_list_methods(vm, point->klass, methods, &error))
        return false;
    for (guint i = 0; i < methods->len; i++) {
        if (g_array_index(methods, uint64_t, i) == point->method) {
            check_shortcuts(points, method);
            return true;
        }
    }
    return false;
}

bool js_points_drop_stale(struct js_points *points)
{
    guint known = points->all->len;
    for (guint i = 0; i < points->all->len; i++) {
        if (!is_current(points, js_point_at(points, i)))
            g_hash_table_remove(points->searched, js_key(js_point_at(points, i)->klass));
    }
    for (guint i = known; i-- > 0;) {
        if (!g_hash_table_contains(points->searched, js_key(js_point_at(points, i)->klass)))
            g_array_remove_index(points->all, i);
    }
    return points->all->len < known;
}

/* Decodes one class: its fields, statics and methods, with their lines, locals and bytecode. */
#include "edits.h"
#include "hotspot/class.h"
#include "hotspot/method.h"
#include "java/object.h"
#include "java/slots.h"

/* More would only be slower. */
constexpr int MAX_METHODS = 6;
constexpr int MAX_BYTECODE = 1000;
constexpr int MAX_STATICS = 8;
constexpr int BCI_STEPS = 3;
constexpr int VM_TABLES = 0;

/* The class library's statics hold collections of many kinds. */
void list_subjects(jitscope_vm *vm, GArray *subjects)
{
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GPtrArray) classes = g_ptr_array_new();
    hs_find_classes(vm->runtime, "", classes, &error);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    GList *simple_names = g_hash_table_get_keys(hs_caches(hs_vm_of(vm->runtime))->class_index);
    for (const GList *name = simple_names; name; name = name->next) {
        g_ptr_array_set_size(names, 0);
        hs_find_class_names(vm->runtime, name->data, names, &error);
        for (guint i = 0; i < names->len; i++)
            hs_find_classes(vm->runtime, names->pdata[i], classes, &error);
    }
    g_list_free(simple_names);
    g_array_append_val(subjects, (uint64_t){VM_TABLES});
    for (guint i = 0; i < classes->len; i++)
        g_array_append_val(subjects, ((const struct hs_class *)classes->pdata[i])->klass);
}

static void analyse(struct js_arena *arena, const struct js_method *method)
{
    g_autoptr(js_flow) flow = js_flow_create(method);
    g_autoptr(GArray) variables = g_array_new(false, false, sizeof(struct js_variable));
    for (unsigned bci = 0; bci < method->code_size; bci += method->code_size / BCI_STEPS + 1) {
        js_method_line(method, (int)bci);
        js_list_variables(arena, method, flow, bci, g_array_set_size(variables, 0));
        for (guint i = 0; flow && i < variables->len; i++)
            js_flow_is_live(flow, bci, g_array_index(variables, struct js_variable, i).slot);
    }
}

static void read_methods(struct hs_vm *vm, uint64_t klass)
{
    js_error *error = nullptr;
    uint64_t array = hs_get(vm, klass, HS_KLASS_METHODS, &error);
    uint64_t count = (uint16_t)js_read_i32(vm->target, array, &error);
    for (uint64_t i = 1; i <= MIN(count, MAX_METHODS); i++) {
        struct hs_method *method =
            hs_method(vm, js_read_word(vm->target, array + i * JS_WORD, &error), &error);
        if (method && hs_method_load_body(vm, method, &error) &&
            method->model.code_size <= MAX_BYTECODE)
            analyse(&vm->runtime.epoch->arena, &method->model);
        if (method && !error)
            hs_returned_field(&vm->runtime, &method->model, &error);
    }
    succeeds(error);
}

static void read_tables(struct js_target *target)
{
    js_error *error = nullptr;
    g_clear_pointer(&target->trusted_header, g_bytes_unref);
    struct js_runtime *runtime = hs_open(target, &error);
    if (succeeds(error))
        js_runtime_destroy(runtime);
}

void decode(jitscope_vm *vm, uint64_t subject)
{
    if (subject == VM_TABLES) {
        read_tables(vm->target);
        return;
    }
    js_error *error = nullptr;
    const struct js_class *class = hs_holder_class(vm->runtime, subject, &error);
    if (!succeeds(error) || class->element)
        return;
    hs_interfaces_of(vm->runtime, class, &error);
    succeeds(error);
    read_methods(hs_vm_of(vm->runtime), subject);
    for (size_t i = 0; i < MIN(class->static_count, MAX_STATICS); i++) {
        struct js_lvalue field;
        if (js_static_field(vm->runtime, class, class->statics[i].name, &field))
            check_text(jitscope_value_text(vm, &field.value, 2, 4));
    }
}

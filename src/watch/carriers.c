#include "watch/carriers.h"

#include "hotspot/loaded_classes.h"
#include "hotspot/method_data.h"
#include "java/opcodes.h"

constexpr unsigned MAX_INLINED_SIZE = 325; /* the default of FreqInlineSize */
constexpr int MAX_DEPTH = 4;               /* of calls between a visible method and a point */
constexpr guint MAX_SUBCLASSES = 1000;

struct carrier {
    uint64_t method;
    char *name, *descriptor;
    GHashTable *klasses;     /* the set of its class and the subclasses, which inherit it */
    GHashTable *class_names; /* the set of their names' Symbols */
};

struct js_carriers {
    struct hs_vm *vm;
    const struct js_points *points;
    GPtrArray *all;
    GHashTable *names;   /* the set of Symbols that carriers have as names */
    GHashTable *callers; /* the set of Methods of the classes whose pools hold one of NAMES */
    GArray *unlinked;    /* the Klasses that may have more carriers, once they are linked */
    bool is_stale;
};

static void free_carrier(gpointer data)
{
    struct carrier *carrier = data;
    g_free(carrier->name);
    g_free(carrier->descriptor);
    g_hash_table_unref(carrier->klasses);
    g_hash_table_unref(carrier->class_names);
    g_free(carrier);
}

struct js_carriers *js_carriers_create(const struct js_points *points)
{
    struct js_carriers *carriers = g_new(struct js_carriers, 1);
    *carriers = (struct js_carriers){points->vm,
                                     points,
                                     g_ptr_array_new_with_free_func(free_carrier),
                                     g_hash_table_new(nullptr, nullptr),
                                     g_hash_table_new(nullptr, nullptr),
                                     g_array_new(false, false, sizeof(uint64_t)),
                                     false};
    return carriers;
}

void js_carriers_free(struct js_carriers *carriers)
{
    g_ptr_array_unref(carriers->all);
    g_hash_table_unref(carriers->names);
    g_hash_table_unref(carriers->callers);
    g_array_unref(carriers->unlinked);
    g_free(carriers);
}

static void add_family(const struct hs_vm *vm, struct carrier *carrier, uint64_t klass,
                       js_error **error)
{
    g_hash_table_add(carrier->klasses, js_key(klass));
    g_hash_table_add(carrier->class_names, js_key(hs_get(vm, klass, HS_KLASS_NAME, error)));
    for (uint64_t next = hs_get(vm, klass, HS_KLASS_SUBCLASS, error);
         next && g_hash_table_size(carrier->klasses) < MAX_SUBCLASSES &&
         !g_hash_table_contains(carrier->klasses, js_key(next));
         next = hs_get(vm, next, HS_KLASS_SIBLING, error))
        add_family(vm, carrier, next, error);
}

static gboolean is_for_method(gconstpointer carrier, gconstpointer method)
{
    return ((const struct carrier *)carrier)->method == ((const struct hs_method *)method)->address;
}

static bool could_be_new_carrier(const struct js_carriers *carriers, const struct hs_method *method)
{
    return method && method->model.code_size && method->model.code_size <= MAX_INLINED_SIZE &&
           !g_ptr_array_find_with_equal_func(carriers->all, method, is_for_method, nullptr);
}

static void add_carrier(struct js_carriers *carriers, const struct hs_method *method,
                        js_error **error)
{
    struct carrier *carrier = g_new(struct carrier, 1);
    *carrier = (struct carrier){
        method->address, g_strdup(method->model.name), g_strdup(method->model.descriptor),
        g_hash_table_new(nullptr, nullptr), g_hash_table_new(nullptr, nullptr)};
    add_family(carriers->vm, carrier, method->model.holder, error);
    g_hash_table_add(carriers->names, js_key(method->links[HS_TO_NAME].value));
    g_ptr_array_add(carriers->all, carrier);
}

bool js_read_callee(struct hs_vm *vm, const struct js_method *method, const struct js_flow *flow,
                    unsigned bci, struct js_pool_entry *callee, js_error **error)
{
    struct js_instruction call;
    return js_flow_instruction(flow, bci, &call) && call.opcode >= INVOKEVIRTUAL &&
           call.opcode <= INVOKEINTERFACE &&
           vm->runtime.code->read_pool_entry(&vm->runtime, method, bci, callee, error);
}

static gboolean is_in_profile(gpointer klass, gpointer, gpointer context)
{
    const void *const *vm_and_method = context;
    return hs_profile_has_klass(vm_and_method[0], vm_and_method[1], GPOINTER_TO_SIZE(klass));
}

/*
 * A compiler knows a callee's class because the call names it, because the profile has seen it, or
 * because no other class has the method. In the last case it records the Method as a dependency.
 */
bool js_may_inline_carrier(const struct js_carriers *carriers, const struct hs_method *caller,
                           const struct js_pool_entry *callee, GHashTable *metadata)
{
    g_autoptr(js_error) error = nullptr;
    for (guint i = 0; i < carriers->all->len; i++) {
        const struct carrier *carrier = carriers->all->pdata[i];
        if (strcmp(carrier->name, callee->name) != 0 ||
            strcmp(carrier->descriptor, callee->descriptor) != 0)
            continue;
        if (hs_pool_has_symbol(carriers->vm, caller->model.holder, carrier->class_names, &error))
            return true;
        if (metadata && (g_hash_table_contains(metadata, js_key(carrier->method)) ||
                         g_hash_table_find(carrier->klasses, is_in_profile,
                                           (const void *[]){carriers->vm, caller})))
            return true;
    }
    return error;
}

static bool calls_carrier(const struct js_carriers *carriers, struct hs_method *method,
                          js_error **error)
{
    g_autoptr(js_flow) flow =
        hs_method_load_body(carriers->vm, method, error) ? js_flow_create(&method->model) : nullptr;
    for (unsigned bci = 0; flow && bci < method->model.code_size; bci++) {
        struct js_pool_entry callee;
        if (js_read_callee(carriers->vm, &method->model, flow, bci, &callee, error) &&
            js_may_inline_carrier(carriers, method, &callee, nullptr))
            return true;
    }
    return false;
}

static bool names_a_carriers_class(const struct js_carriers *carriers, uint64_t klass,
                                   js_error **error)
{
    for (guint i = 0; i < carriers->all->len; i++) {
        const struct carrier *carrier = carriers->all->pdata[i];
        if (hs_pool_has_symbol(carriers->vm, klass, carrier->class_names, error))
            return true;
    }
    return false;
}

/* Appends the hs_methods of KLASS that call a carrier to FOUND, unless that is nullptr. */
static void search_class(struct js_carriers *carriers, uint64_t klass, GPtrArray *found,
                         js_error **error)
{
    struct hs_vm *vm = carriers->vm;
    if (!hs_pool_has_symbol(vm, klass, carriers->names, error))
        return;
    g_autoptr(GArray) methods = g_array_new(false, false, sizeof(uint64_t));
    hs_list_methods(vm, klass, methods, error);
    for (guint i = 0; i < methods->len; i++)
        g_hash_table_add(carriers->callers, js_key(g_array_index(methods, uint64_t, i)));
    if (!names_a_carriers_class(carriers, klass, error))
        return;
    if (!hs_is_linked(vm, klass, error)) {
        g_array_append_val(carriers->unlinked, klass);
        return;
    }
    for (guint i = 0; found && i < methods->len; i++) {
        struct hs_method *method = hs_method(vm, g_array_index(methods, uint64_t, i), error);
        if (could_be_new_carrier(carriers, method) && calls_carrier(carriers, method, error))
            g_ptr_array_add(found, method);
    }
}

static bool search_all(struct js_carriers *carriers, js_error **error)
{
    g_autoptr(GArray) klasses = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    g_ptr_array_set_size(carriers->all, 0);
    g_hash_table_remove_all(carriers->names);
    g_hash_table_remove_all(carriers->callers);
    for (guint i = 0; i < carriers->points->all->len; i++)
        g_ptr_array_add(found,
                        hs_method(carriers->vm, js_point_at(carriers->points, i)->method, error));
    for (int depth = 1; depth <= MAX_DEPTH && !*error; depth++) {
        guint known = carriers->all->len;
        for (guint i = 0; i < found->len; i++) {
            if (could_be_new_carrier(carriers, found->pdata[i]))
                add_carrier(carriers, found->pdata[i], error);
        }
        if (carriers->all->len == known ||
            (!known && !hs_list_klasses(carriers->vm, klasses, error)))
            break;
        g_ptr_array_set_size(found, 0);
        g_array_set_size(carriers->unlinked, 0);
        for (guint i = 0; i < klasses->len; i++)
            search_class(carriers, g_array_index(klasses, uint64_t, i),
                         depth < MAX_DEPTH ? found : nullptr, error);
    }
    return !*error;
}

void js_carriers_note_class(struct js_carriers *carriers, uint64_t klass, bool has_points)
{
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    if (!carriers->is_stale && carriers->all->len)
        search_class(carriers, klass, found, &error);
    carriers->is_stale |= has_points || found->len || error;
}

bool js_carriers_update(struct js_carriers *carriers, js_error **error)
{
    for (guint i = carriers->unlinked->len; i-- > 0 && !carriers->is_stale;) {
        g_autoptr(js_error) unreadable = nullptr;
        uint64_t klass = g_array_index(carriers->unlinked, uint64_t, i);
        if (!hs_is_linked(carriers->vm, klass, &unreadable) && !unreadable)
            continue;
        g_array_remove_index_fast(carriers->unlinked, i);
        js_carriers_note_class(carriers, klass, false);
    }
    if (carriers->is_stale)
        carriers->is_stale = !search_all(carriers, error);
    return !*error;
}

bool js_may_call_carriers(const struct js_carriers *carriers, uint64_t address)
{
    return g_hash_table_contains(carriers->callers, js_key(address));
}

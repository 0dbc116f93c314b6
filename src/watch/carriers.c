#include "watch/carriers.h"

#include "hotspot/loaded_classes.h"
#include "hotspot/method_data.h"
#include "java/opcodes.h"

constexpr unsigned MAX_INLINED_SIZE = 325; /* the default of FreqInlineSize */
constexpr int MAX_DEPTH = 4;               /* of calls between a visible method and a point */
constexpr unsigned MAX_RELAY_SIZE = 35;    /* of MaxInlineSize, which applies without a profile */
constexpr guint MAX_SUBCLASSES = 1000;

struct carrier {
    uint64_t method;
    char *name, *descriptor;
    GHashTable *klasses;     /* the set of its class and the subclasses, which inherit it */
    GHashTable *class_names; /* the set of their names' Symbols */
    GHashTable *super_names; /* the same for its superclasses */
    bool is_default;
    /*
     * A relay calls this carrier through a supertype, with no sign of its class. So the relay is a
     * carrier only for a caller that creates such an object. For any other carrier this is nullptr.
     */
    const struct carrier *relayed;
};

struct finding {
    const struct hs_method *method;
    const struct carrier *relayed;
};

struct js_carriers {
    struct hs_vm *vm;
    const struct js_points *points;
    GPtrArray *all;
    GHashTable *names;       /* the set of Symbols that carriers have as names */
    GHashTable *class_names; /* the union of the carriers' sets, without the relays' */
    GHashTable *callers;     /* the set of Methods of the classes whose pools hold one of NAMES */
    GArray *unlinked;        /* the Klasses that may have more carriers, once they are linked */
    bool is_stale;
};

static void free_carrier(gpointer data)
{
    struct carrier *carrier = data;
    g_free(carrier->name);
    g_free(carrier->descriptor);
    g_hash_table_unref(carrier->klasses);
    g_hash_table_unref(carrier->class_names);
    g_hash_table_unref(carrier->super_names);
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
                                     g_hash_table_new(nullptr, nullptr),
                                     g_array_new(false, false, sizeof(uint64_t)),
                                     false};
    return carriers;
}

void js_carriers_free(struct js_carriers *carriers)
{
    g_ptr_array_unref(carriers->all);
    g_hash_table_unref(carriers->names);
    g_hash_table_unref(carriers->class_names);
    g_hash_table_unref(carriers->callers);
    g_array_unref(carriers->unlinked);
    g_free(carriers);
}

static void add_family(const struct hs_vm *vm, struct carrier *carrier, uint64_t klass,
                       js_error **error)
{
    g_hash_table_add(carrier->klasses, js_key(klass));
    g_hash_table_add(carrier->class_names, js_key(hs_get(vm, klass, HS_KLASS_NAME, error)));
    if (carrier->name[0] == '<') /* a constructor is not inherited */
        return;
    for (uint64_t next = hs_get(vm, klass, HS_KLASS_SUBCLASS, error);
         next && g_hash_table_size(carrier->klasses) < MAX_SUBCLASSES &&
         !g_hash_table_contains(carrier->klasses, js_key(next));
         next = hs_get(vm, next, HS_KLASS_SIBLING, error))
        add_family(vm, carrier, next, error);
}

static gboolean is_for_method(gconstpointer carrier, gconstpointer method)
{
    return ((const struct carrier *)carrier)->method == GPOINTER_TO_SIZE(method);
}

static bool could_be_new_carrier(const struct js_carriers *carriers, const struct hs_method *method)
{
    return method && method->model.code_size && method->model.code_size <= MAX_INLINED_SIZE &&
           !js_is_carrier(carriers, method->address);
}

static void add_to_set(gpointer key, gpointer, gpointer set)
{
    g_hash_table_add(set, key);
}

static void add_carrier(struct js_carriers *carriers, struct finding finding, js_error **error)
{
    const struct hs_method *method = finding.method;

    struct carrier *carrier = g_new(struct carrier, 1);
    const struct js_method *model = &method->model;
    *carrier = (struct carrier){
        .method = method->address,
        .name = g_strdup(model->name),
        .descriptor = g_strdup(model->descriptor),
        .klasses = g_hash_table_new(nullptr, nullptr),
        .class_names = g_hash_table_new(nullptr, nullptr),
        .relayed = finding.relayed,
        .super_names = g_hash_table_new(nullptr, nullptr),
        .is_default = !(model->access & JS_ACCESS_STATIC) &&
                      hs_is_interface(carriers->vm, model->holder, error),
    };
    for (uint64_t super = hs_get(carriers->vm, model->holder, HS_KLASS_SUPER, error);
         super && g_hash_table_add(carrier->super_names,
                                   js_key(hs_get(carriers->vm, super, HS_KLASS_NAME, error)));)
        super = hs_get(carriers->vm, super, HS_KLASS_SUPER, error);
    add_family(carriers->vm, carrier, method->model.holder, error);
    g_hash_table_add(carriers->names, js_key(method->links[HS_TO_NAME].value));
    if (!carrier->relayed)
        g_hash_table_foreach(carrier->class_names, add_to_set, carriers->class_names);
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

/*
 * Where a call names only a supertype, a compiler may still know the callee: because the caller has
 * created the object, because the profile has seen its class, or because no other class has the
 * method. In the last case it records the Method as a dependency.
 */
static bool may_find_override(struct hs_vm *vm, const struct carrier *carrier,
                              const struct hs_method *caller, GHashTable *metadata,
                              js_error **error)
{
    if (metadata && g_hash_table_contains(metadata, js_key(carrier->method)))
        return true;
    GHashTableIter klasses;
    g_hash_table_iter_init(&klasses, carrier->klasses);
    for (gpointer klass; g_hash_table_iter_next(&klasses, &klass, nullptr);) {
        if ((metadata && g_hash_table_contains(metadata, klass)) ||
            hs_profile_has_klass(vm, caller, GPOINTER_TO_SIZE(klass)))
            return true;
    }
    return hs_pool_has_constructor(vm, caller->model.holder, carrier->class_names, error);
}

/* If the call fits a point's method in all but its class, that carrier is put in *RELAYED. */
static bool may_inline(const struct js_carriers *carriers, const struct hs_method *caller,
                       const struct js_flow *flow, unsigned bci, GHashTable *metadata,
                       const struct carrier **relayed, js_error **error)
{
    struct js_pool_entry callee;
    struct js_instruction call;
    if (!js_read_callee(carriers->vm, &caller->model, flow, bci, &callee, error) ||
        !js_flow_instruction(flow, bci, &call))
        return false;
    for (guint i = 0; i < carriers->all->len; i++) {
        const struct carrier *carrier = carriers->all->pdata[i];
        if (strcmp(carrier->name, callee.name) != 0 ||
            strcmp(carrier->descriptor, callee.descriptor) != 0)
            continue;
        if (carrier->relayed && !hs_pool_has_constructor(carriers->vm, caller->model.holder,
                                                         carrier->relayed->class_names, error))
            continue;
        gpointer class_name = js_key(hs_called_class(carriers->vm, caller, bci, error));
        bool names_supertype = call.opcode == INVOKEINTERFACE ||
                               (call.opcode == INVOKEVIRTUAL &&
                                g_hash_table_contains(carrier->super_names, class_name));
        /* A class inherits a default method, but is no subclass of its interface. */
        if (g_hash_table_contains(carrier->class_names, class_name) ||
            (carrier->is_default && metadata) ||
            (names_supertype && may_find_override(carriers->vm, carrier, caller, metadata, error)))
            return true;
        if (names_supertype && js_points_are_in_method(carriers->points, carrier->method))
            *relayed = carrier;
    }
    return false;
}

bool js_may_inline_carrier(const struct js_carriers *carriers, const struct hs_method *caller,
                           const struct js_flow *flow, unsigned bci, GHashTable *metadata,
                           js_error **error)
{
    const struct carrier *relayed;
    return may_inline(carriers, caller, flow, bci, metadata, &relayed, error);
}

static void search_method(const struct js_carriers *carriers, struct hs_method *method,
                          GArray *found, js_error **error)
{
    g_autoptr(js_flow) flow =
        hs_method_load_body(carriers->vm, method, error) ? js_flow_create(&method->model) : nullptr;
    struct finding finding = {method, nullptr};
    bool calls_carrier = false;
    for (unsigned bci = 0; flow && bci < method->model.code_size && !calls_carrier; bci++)
        calls_carrier = may_inline(carriers, method, flow, bci, nullptr, &finding.relayed, error);
    if (calls_carrier)
        finding.relayed = nullptr;
    if (calls_carrier || (finding.relayed && method->model.code_size <= MAX_RELAY_SIZE))
        g_array_append_val(found, finding);
}

/* Appends a finding for each new carrier in KLASS to FOUND, unless that is nullptr. */
static void search_class(struct js_carriers *carriers, uint64_t klass, GArray *found,
                         bool wants_relays, js_error **error)
{
    struct hs_vm *vm = carriers->vm;
    if (!hs_pool_has_symbol(vm, klass, carriers->names, error))
        return;
    g_autoptr(GArray) methods = g_array_new(false, false, sizeof(uint64_t));
    hs_list_methods(vm, klass, methods, error);
    for (guint i = 0; i < methods->len; i++)
        g_hash_table_add(carriers->callers, js_key(g_array_index(methods, uint64_t, i)));
    /* In a class that names no carrier's class, only a profile or a relay can lead to one. */
    bool is_named = hs_pool_has_symbol(vm, klass, carriers->class_names, error);
    if (!hs_is_linked(vm, klass, error)) {
        if (is_named)
            g_array_append_val(carriers->unlinked, klass);
        return;
    }
    for (guint i = 0; found && i < methods->len; i++) {
        uint64_t address = g_array_index(methods, uint64_t, i);
        bool may_call = is_named || wants_relays || hs_get(vm, address, HS_METHOD_DATA, error);
        struct hs_method *method = may_call ? hs_method(vm, address, error) : nullptr;
        if (could_be_new_carrier(carriers, method))
            search_method(carriers, method, found, error);
    }
}

static bool search_all(struct js_carriers *carriers, js_error **error)
{
    g_autoptr(GArray) klasses = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct finding));
    g_ptr_array_set_size(carriers->all, 0);
    g_hash_table_remove_all(carriers->names);
    g_hash_table_remove_all(carriers->class_names);
    g_hash_table_remove_all(carriers->callers);
    for (guint i = 0; i < carriers->points->all->len; i++) {
        uint64_t address = js_point_at(carriers->points, i)->method;
        struct finding finding = {hs_method(carriers->vm, address, error), nullptr};
        g_array_append_val(found, finding);
    }
    for (int depth = 1; depth <= MAX_DEPTH && !*error; depth++) {
        guint known = carriers->all->len;
        for (guint i = 0; i < found->len; i++) {
            if (could_be_new_carrier(carriers, g_array_index(found, struct finding, i).method))
                add_carrier(carriers, g_array_index(found, struct finding, i), error);
        }
        if (carriers->all->len == known ||
            (!known && !hs_list_klasses(carriers->vm, klasses, error)))
            break;
        g_array_set_size(found, 0);
        g_array_set_size(carriers->unlinked, 0);
        for (guint i = 0; i < klasses->len; i++)
            search_class(carriers, g_array_index(klasses, uint64_t, i),
                         depth < MAX_DEPTH ? found : nullptr, depth == 1, error);
    }
    return !*error;
}

void js_carriers_note_class(struct js_carriers *carriers, uint64_t klass, bool has_points)
{
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct finding));
    if (!carriers->is_stale && carriers->all->len)
        search_class(carriers, klass, found, false, &error);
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

bool js_is_carrier(const struct js_carriers *carriers, uint64_t address)
{
    return g_ptr_array_find_with_equal_func(carriers->all, js_key(address), is_for_method, nullptr);
}

bool js_may_call_carriers(const struct js_carriers *carriers, uint64_t address)
{
    return g_hash_table_contains(carriers->callers, js_key(address));
}

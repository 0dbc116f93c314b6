#include "hotspot/class.h"

#include "hotspot/constant_pool.h"
#include "hotspot/method.h"
#include "hotspot/stream.h"
#include "hotspot/symbol.h"
#include "java/names.h"
#include "java/opcodes.h"
#include "model/value.h"

constexpr int MAX_ANCESTORS = 1000;
constexpr int MAX_CLASSES = 2 * 1000 * 1000;
constexpr int ARRAY_DATA = 4; /* offset of the elements in an Array<u1> or Array<u2> */

struct field_lists {
    struct hs_vm *vm;
    uint64_t pool;
    uint32_t instance_size;
    GArray *instance, *statics, *injected;
    js_error **error;
};

static const char *vm_symbol(struct hs_vm *vm, uint32_t index, js_error **error)
{
    uint64_t slot = hs_offset(vm, HS_VM_SYMBOLS, error) + (uint64_t)index * JS_WORD;
    return hs_symbol(vm, js_read_word(vm->target, slot, error), error);
}

static void add_field(const struct field_lists *lists, uint32_t name, uint32_t descriptor,
                      uint32_t offset, unsigned access, bool is_injected, bool is_flat,
                      bool has_initial_value)
{
    struct hs_vm *vm = lists->vm;
    js_error **error = lists->error;
    struct js_field field = {
        .name =
            is_injected ? vm_symbol(vm, name, error) : hs_pool_symbol(vm, lists->pool, name, error),
        .descriptor = is_injected ? vm_symbol(vm, descriptor, error)
                                  : hs_pool_symbol(vm, lists->pool, descriptor, error),
        .offset = offset,
        .is_flat = is_flat,
        .is_constant = has_initial_value && access & JS_ACCESS_STATIC,
        .access = access,
    };
    bool is_static = access & JS_ACCESS_STATIC;
    if (!js_is_type_descriptor(field.descriptor) ||
        (!is_static && !is_flat && offset >= lists->instance_size))
        js_corrupt(error, "its field table is damaged");
    if (*error)
        return;
    field.type = js_type_name(&vm->runtime.epoch->arena, field.descriptor);
    GArray *declared = is_static ? lists->statics : lists->instance;
    g_array_append_val(is_injected ? lists->injected : declared, field);
}

/*
 * Reads InstanceKlass::_fields. The array holds the declared fields, then the injected fields, then
 * one index for each field that has a generic signature.
 */
static void read_field_array(const struct field_lists *lists, uint64_t klass)
{
    constexpr int MAX_FIELDS = 1 << 17;
    struct {
        uint16_t access, name, descriptor, initial_value, low, high;
    } stored;
    struct js_target *target = lists->vm->target;
    uint64_t array = hs_get(lists->vm, klass, HS_KLASS_FIELD_ARRAY, lists->error);
    uint64_t size = (uint32_t)js_read_i32(target, array, lists->error) * sizeof(uint16_t);
    uint64_t end = array + ARRAY_DATA + MIN(size, MAX_FIELDS * sizeof stored);
    for (uint64_t at = array + ARRAY_DATA;
         at + sizeof stored <= end && js_read(target, at, &stored, sizeof stored, lists->error);
         at += sizeof stored) {
        end -= stored.access & hs_constant(lists->vm, HS_FIELD_HAS_SIGNATURE, lists->error)
                   ? sizeof(uint16_t)
                   : 0;
        add_field(lists, stored.name, stored.descriptor,
                  ((uint32_t)stored.high << 16 | stored.low) >>
                      hs_constant(lists->vm, HS_FIELD_TAG_SIZE, lists->error),
                  stored.access,
                  stored.access & hs_constant(lists->vm, HS_FIELD_IS_INTERNAL, lists->error), false,
                  stored.initial_value);
    }
}

static uint32_t field_flag(const struct field_lists *lists, enum hs_constant_id bit)
{
    return UINT32_C(1) << hs_constant(lists->vm, bit, lists->error);
}

/* Reads InstanceKlass::_fieldinfo_stream: see FieldInfoReader::read_field_info. */
static void read_field_stream(const struct field_lists *lists, uint64_t klass)
{
    uint32_t optional_item_flags =
        field_flag(lists, HS_FIELD_INITIALIZED_BIT) | field_flag(lists, HS_FIELD_GENERIC_BIT) |
        field_flag(lists, HS_FIELD_CONTENDED_BIT) | field_flag(lists, HS_FIELD_FLAT_BIT) |
        field_flag(lists, HS_FIELD_NULL_MARKER_BIT);
    uint64_t array = hs_get(lists->vm, klass, HS_KLASS_FIELD_STREAM, lists->error);
    uint32_t size = js_read_i32(lists->vm->target, array, lists->error);
    struct hs_stream stream = {lists->vm, array + ARRAY_DATA, array + ARRAY_DATA + size,
                               lists->error};
    uint32_t count = hs_stream_count(&stream);
    count += hs_stream_count(&stream);
    while (count-- && !*lists->error) {
        uint32_t name = hs_stream_unsigned(&stream);
        uint32_t descriptor = hs_stream_unsigned(&stream);
        uint32_t offset = hs_stream_unsigned(&stream);
        uint32_t access = hs_stream_unsigned(&stream);
        uint32_t flags = hs_stream_unsigned(&stream);
        for (int extra = __builtin_popcountg(flags & optional_item_flags); extra > 0; extra--)
            hs_stream_unsigned(&stream);
        add_field(lists, name, descriptor, offset, access,
                  flags & field_flag(lists, HS_FIELD_INJECTED_BIT),
                  flags & field_flag(lists, HS_FIELD_FLAT_BIT),
                  flags & field_flag(lists, HS_FIELD_INITIALIZED_BIT));
    }
    /* If each record had the expected items, at most a terminating byte is left. */
    if (lists->vm->layout.rules.is_untested && stream.end - stream.at > 1)
        hs_fail_untested(lists->vm, "the fields of classes", lists->error);
}

uint64_t hs_mirror_slot(const struct hs_vm *vm, uint64_t klass, js_error **error)
{
    return vm->layout.rules.mirror_is_handle ? hs_get(vm, klass, HS_KLASS_MIRROR, error)
                                             : klass + hs_offset(vm, HS_KLASS_MIRROR, error);
}

static void read_fields(struct hs_vm *vm, struct hs_class *class, js_error **error)
{
    g_autoptr(GArray) instance = g_array_new(false, false, sizeof(struct js_field));
    g_autoptr(GArray) statics = g_array_new(false, false, sizeof(struct js_field));
    g_autoptr(GArray) injected = g_array_new(false, false, sizeof(struct js_field));
    struct field_lists lists = {vm,
                                hs_get(vm, class->klass, HS_KLASS_POOL, error),
                                class->model.instance_size,
                                instance,
                                statics,
                                injected,
                                error};
    if (hs_get(vm, lists.pool, HS_POOL_HOLDER, error) != class->klass)
        js_corrupt(error, "it is not a class");
    const struct js_class *super = class->model.super;
    if (super)
        g_array_append_vals(instance, super->fields, super->field_count);
    if (hs_has(vm, HS_KLASS_FIELD_ARRAY))
        read_field_array(&lists, class->klass);
    else
        read_field_stream(&lists, class->klass);
    class->model.fields = js_arena_array(&vm->runtime.epoch->arena, instance);
    class->model.field_count = instance->len;
    class->model.statics = js_arena_array(&vm->runtime.epoch->arena, statics);
    class->model.static_count = statics->len;
    class->injected = js_arena_array(&vm->runtime.epoch->arena, injected);
    class->injected_count = injected->len;
}

static void read_array_class(struct hs_vm *vm, struct hs_class *class, const char *descriptor,
                             uint32_t layout_helper, js_error **error)
{
    uint32_t log2_size = layout_helper >> hs_constant(vm, HS_ELEMENT_SIZE_SHIFT, error) &
                         hs_constant(vm, HS_ELEMENT_SIZE_MASK, error);
    class->model.element_size = 1U << log2_size % 32;
    bool is_flat =
        vm->runtime.has_flat_arrays && hs_get_signed(vm, class->klass, HS_KLASS_KIND, error) ==
                                           hs_constant(vm, HS_FLAT_ARRAY_KIND, error);
    if (descriptor[0] != '[' || !js_is_type_descriptor(descriptor) ||
        (!is_flat && js_value_size(&vm->runtime, descriptor + 1, JS_FIELD_REFERENCE) !=
                         class->model.element_size)) {
        js_corrupt(error, "it is not an array class");
        return;
    }
    struct js_field *element = hs_new(vm, struct js_field, 1);
    element->descriptor = descriptor + 1;
    element->type = js_type_name(&vm->runtime.epoch->arena, element->descriptor);
    element->offset = layout_helper >> hs_constant(vm, HS_ARRAY_HEADER_SHIFT, error) &
                      hs_constant(vm, HS_ARRAY_HEADER_MASK, error);
    element->is_flat = is_flat;
    class->model.element = element;
    class->model.name = js_type_name(&vm->runtime.epoch->arena, descriptor);
}

static const struct hs_class *read_class(struct hs_vm *vm, uint64_t klass, int depth,
                                         js_error **error)
{
    if (depth > MAX_ANCESTORS)
        js_corrupt(error, "its superclasses do not end");
    if (*error)
        return nullptr;
    struct hs_class *class = hs_cache_lookup_hot(vm, hs_caches(vm)->classes, klass);
    if (class)
        return class;
    int32_t layout_helper = (int32_t)hs_get(vm, klass, HS_KLASS_LAYOUT, error);
    const char *name = hs_symbol(vm, hs_get(vm, klass, HS_KLASS_NAME, error), error);
    uint64_t super = hs_get(vm, klass, HS_KLASS_SUPER, error);
    class = hs_new(vm, struct hs_class, 1);
    class->klass = klass;
    class->model.statics_slot = hs_mirror_slot(vm, klass, error);
    if (hs_has(vm, HS_KLASS_LOADER))
        class->model.loader = hs_get(vm, klass, HS_KLASS_LOADER, error);
    if (layout_helper < 0) {
        read_array_class(vm, class, name, layout_helper, error);
    } else {
        class->model.name = js_class_name(&vm->runtime.epoch->arena, name);
        class->model.instance_size = layout_helper & ~7;
        class->model.super =
            super ? (const struct js_class *)read_class(vm, super, depth + 1, error) : nullptr;
        read_fields(vm, class, error);
    }
    return hs_cache_insert(hs_caches(vm)->classes, klass, class, error);
}

const struct hs_class *hs_class(struct hs_vm *vm, uint64_t klass, js_error **error)
{
    return read_class(vm, klass, 0, error);
}

static const struct js_field *find_last_field(const struct js_field *fields, size_t count,
                                              const char *name)
{
    while (count--) {
        if (strcmp(fields[count].name, name) == 0)
            return &fields[count];
    }
    return nullptr;
}

const struct js_field *hs_class_field(const struct hs_class *class, const char *name)
{
    const struct js_field *field = find_last_field(class->injected, class->injected_count, name);
    return field ? field : find_last_field(class->model.fields, class->model.field_count, name);
}

const struct js_class *hs_holder_class(struct js_runtime *runtime, uint64_t klass, js_error **error)
{
    return (const struct js_class *)hs_class(hs_vm_of(runtime), klass, error);
}

/* Returns element INDEX of an Array of pointers, whose first word holds its length. */
static uint64_t array_element(const struct hs_vm *vm, uint64_t array, size_t index,
                              js_error **error)
{
    return js_read_word(vm->target, array + ((index + 1) * JS_WORD), error);
}

const struct js_class *const *hs_interfaces_of(struct js_runtime *runtime,
                                               const struct js_class *model, js_error **error)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    struct hs_class *class = (struct hs_class *)model;
    if (class->interfaces)
        return class->interfaces;
    uint64_t array = hs_get(vm, class->klass, HS_KLASS_INTERFACES, error);
    uint32_t count = js_read_i32(vm->target, array, error);
    if (count > UINT16_MAX)
        js_corrupt(error, "the interfaces of %s are damaged", model->name);
    if (*error)
        return nullptr;
    const struct js_class **interfaces = hs_new(vm, const struct js_class *, count + 1);
    for (size_t i = 0; i < count && !*error; i++)
        interfaces[i] = hs_holder_class(runtime, array_element(vm, array, i, error), error);
    return class->interfaces = *error ? nullptr : interfaces;
}

bool hs_has_begun_initializing(struct js_runtime *runtime, const struct js_class *class,
                               js_error **error)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    uint64_t klass = ((const struct hs_class *)class)->klass;
    return js_read_u8(vm->target, klass + hs_offset(vm, HS_KLASS_INIT_STATE, error), error) >=
           hs_constant(vm, HS_BEING_INITIALIZED, error);
}

bool hs_find_methods(struct js_runtime *runtime, const struct js_class *class, const char *name,
                     GPtrArray *methods, js_error **error)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    uint64_t array = hs_get(vm, ((const struct hs_class *)class)->klass, HS_KLASS_METHODS, error);
    size_t count = (uint16_t)js_read_i32(vm->target, array, error);
    for (size_t i = 0; i < count && !*error; i++) {
        struct hs_method *method = hs_method(vm, array_element(vm, array, i, error), error);
        if (method && g_str_equal(method->model.name, name))
            g_ptr_array_add(methods, &method->model);
    }
    return !*error;
}

const char *hs_returned_field(struct js_runtime *runtime, const struct js_method *model,
                              js_error **error)
{
    enum { ALOAD_0 = 42, GETTER_SIZE = 5 };
    struct hs_vm *vm = hs_vm_of(runtime);
    struct hs_method *method = (struct hs_method *)model;
    if (model->code_size != GETTER_SIZE || model->access & JS_ACCESS_STATIC ||
        !hs_method_load_body(vm, method, error))
        return nullptr;
    const uint8_t *code = model->body->bytecode;
    const uint8_t *standard = model->body->standard_opcode;
    if (standard[code[0]] != ALOAD_0 || standard[code[1]] != GETFIELD ||
        standard[code[4]] < IRETURN || standard[code[4]] > ARETURN)
        return nullptr;
    struct js_pool_entry field;
    return hs_read_pool_entry(runtime, model, 1, &field, error) ? field.name : nullptr;
}

/* The index holds a list of classes for each simple name. */
struct index_entry {
    const char *name;
    uint64_t klass;
    const struct index_entry *next;
};

static void index_class(struct hs_vm *vm, GHashTable *index, uint64_t klass, js_error **error)
{
    struct js_arena *arena = &vm->runtime.epoch->arena;
    const char *symbol = hs_symbol(vm, hs_get(vm, klass, HS_KLASS_NAME, error), error);
    bool is_array = symbol[0] == '[' && js_is_type_descriptor(symbol);
    const char *name = is_array ? js_type_name(arena, symbol) : js_class_name(arena, symbol);
    const char *key = js_simple_name(name);
    struct index_entry entry = {name, klass, g_hash_table_lookup(index, key)};
    g_hash_table_insert(index, (char *)key, js_arena_copy(arena, &entry, sizeof entry));
}

/* Indexes all classes by name, in a preorder walk of the subclass tree from java.lang.Object. */
static GHashTable *index_classes(struct hs_vm *vm, js_error **error)
{
    g_autoptr(GHashTable) index = g_hash_table_new(g_str_hash, g_str_equal);
    uint64_t klass = hs_get_static(vm, HS_OBJECT_KLASS, error);
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    bool is_first_visit = true;
    for (int steps = 0; klass; steps++) {
        /* The walk visits each class once on the way down, and at most once on the way up. */
        if (steps > 2 * MAX_CLASSES || !g_hash_table_add(seen, js_key(klass << 1 | is_first_visit)))
            js_corrupt(error, "the tree of classes does not end");
        if (is_first_visit)
            index_class(vm, index, klass, error);
        uint64_t next = is_first_visit ? hs_get(vm, klass, HS_KLASS_SUBCLASS, error) : 0;
        if (!next)
            next = hs_get(vm, klass, HS_KLASS_SIBLING, error);
        is_first_visit = next;
        klass = next ? next : hs_get(vm, klass, HS_KLASS_SUPER, error);
    }
    return *error ? nullptr : g_steal_pointer(&index);
}

static const struct index_entry *look_up(struct hs_vm *vm, const char *simple_name,
                                         js_error **error)
{
    if (!hs_caches(vm)->class_index)
        hs_caches(vm)->class_index = index_classes(vm, error);
    GHashTable *index = hs_caches(vm)->class_index;
    return index ? g_hash_table_lookup(index, simple_name) : nullptr;
}

bool hs_find_classes(struct js_runtime *runtime, const char *name, GPtrArray *classes,
                     js_error **error)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    for (auto entry = look_up(vm, js_simple_name(name), error); entry; entry = entry->next) {
        const struct hs_class *class =
            g_str_equal(entry->name, name) ? hs_class(vm, entry->klass, error) : nullptr;
        if (class)
            g_ptr_array_add(classes, (gpointer)class);
    }
    return !*error;
}

bool hs_find_class_names(struct js_runtime *runtime, const char *simple_name, GPtrArray *names,
                         js_error **error)
{
    for (auto entry = look_up(hs_vm_of(runtime), simple_name, error); entry; entry = entry->next) {
        if (!g_ptr_array_find_with_equal_func(names, entry->name, g_str_equal, nullptr))
            g_ptr_array_add(names, (gpointer)entry->name);
    }
    return !*error;
}

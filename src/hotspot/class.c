#include "hotspot/class.h"

#include "hotspot/stream.h"
#include "hotspot/symbol.h"
#include "java/names.h"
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
                      uint32_t offset, unsigned access, bool is_injected, bool is_flat)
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
                  stored.access & hs_constant(lists->vm, HS_FIELD_IS_INTERNAL, lists->error),
                  false);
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
                  flags & field_flag(lists, HS_FIELD_FLAT_BIT));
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
    class->model.statics_slot = hs_mirror_slot(vm, class->klass, error);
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

/* Classes from different loaders can share a name, so the index holds a list for each name. */
struct index_entry {
    uint64_t klass;
    const struct index_entry *next;
};

static void index_class(struct hs_vm *vm, GHashTable *index, uint64_t klass, js_error **error)
{
    struct js_arena *arena = &vm->runtime.epoch->arena;
    const char *symbol = hs_symbol(vm, hs_get(vm, klass, HS_KLASS_NAME, error), error);
    bool is_array = symbol[0] == '[' && js_is_type_descriptor(symbol);
    const char *name = is_array ? js_type_name(arena, symbol) : js_class_name(arena, symbol);
    struct index_entry entry = {klass, g_hash_table_lookup(index, name)};
    g_hash_table_insert(index, (char *)name, js_arena_copy(arena, &entry, sizeof entry));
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

bool hs_find_classes(struct js_runtime *runtime, const char *name, GPtrArray *classes,
                     js_error **error)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    if (!hs_caches(vm)->class_index)
        hs_caches(vm)->class_index = index_classes(vm, error);
    const struct index_entry *entry = hs_caches(vm)->class_index
                                          ? g_hash_table_lookup(hs_caches(vm)->class_index, name)
                                          : nullptr;
    for (; entry; entry = entry->next) {
        const struct hs_class *class = hs_class(vm, entry->klass, error);
        if (class)
            g_ptr_array_add(classes, (gpointer)class);
    }
    return !*error;
}

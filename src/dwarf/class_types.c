#include "dwarf/class_types.h"

#include "dwarf/expression.h"
#include "dwarf/types.h"
#include "model/heap.h"

constexpr int MAX_CLASSES_BEYOND_ROOTS = 1500;

struct writer {
    struct js_types types;
    GHashTable *packages; /* their structs, by name */
    GByteArray *expression;
};

struct entry {
    const struct js_class *class;
    bool is_unique; /* no other loaded class has its name */
};

static bool have_same_fields(const struct js_class *a, const struct js_class *b)
{
    for (size_t i = 0; i < MIN(a->field_count, b->field_count); i++) {
        if (a->fields[i].offset != b->fields[i].offset ||
            strcmp(a->fields[i].name, b->fields[i].name) != 0 ||
            strcmp(a->fields[i].descriptor, b->fields[i].descriptor) != 0)
            return false;
    }
    return a->field_count == b->field_count;
}

/*
 * If class loaders have classes of this NAME with different fields, no class is returned. The
 * struct then stays undefined, so GDB refuses to show its members instead of misreading them.
 */
static struct entry find_class(struct js_runtime *runtime, const char *name)
{
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GPtrArray) classes = g_ptr_array_new();
    bool is_unambiguous = js_find_classes(runtime, name, classes, &error) && classes->len;
    for (guint i = 1; i < classes->len && is_unambiguous; i++)
        is_unambiguous = have_same_fields(classes->pdata[0], classes->pdata[i]);
    return (struct entry){is_unambiguous ? classes->pdata[0] : nullptr, classes->len == 1};
}

static void enqueue(GPtrArray *queue, GHashTable *seen, const char *type)
{
    char *name = g_strndup(type, strcspn(type, "["));
    if (g_hash_table_contains(seen, name)) {
        g_free(name);
        return;
    }
    g_hash_table_add(seen, name);
    g_ptr_array_add(queue, name);
}

static void enqueue_fields(GPtrArray *queue, GHashTable *seen, const struct js_field *fields,
                           size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (g_str_has_suffix(fields[i].descriptor, ";"))
            enqueue(queue, seen, fields[i].type);
    }
}

GArray *js_read_classes(struct js_runtime *runtime, const GPtrArray *names)
{
    GArray *entries = g_array_new(false, false, sizeof(struct entry));
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    for (guint i = 0; i < names->len; i++)
        enqueue(queue, seen, names->pdata[i]);
    for (guint i = 0; i < queue->len && entries->len < names->len + MAX_CLASSES_BEYOND_ROOTS; i++) {
        struct entry entry = find_class(runtime, queue->pdata[i]);
        if (!entry.class)
            continue;
        g_array_append_val(entries, entry);
        enqueue_fields(queue, seen, entry.class->fields, entry.class->field_count);
        enqueue_fields(queue, seen, entry.class->statics, entry.class->static_count);
    }
    return entries;
}

/*
 * Starts an expression that pushes the address of the object that holds a field. For a static
 * field, that address is stored at STATICS_SLOT. Otherwise DWARF's object address is the reference,
 * still compressed, plus OFFSET.
 */
static GByteArray *begin_with_holder(const struct writer *writer, uint64_t statics_slot,
                                     uint32_t offset)
{
    GByteArray *out = g_byte_array_set_size(writer->expression, 0);
    if (statics_slot) {
        js_append_with_unsigned(out, DW_OP_constu, statics_slot);
        js_append_operation(out, DW_OP_deref);
        return out;
    }
    js_append_operation(out, DW_OP_push_object_address);
    js_append_with_unsigned(out, DW_OP_constu, offset);
    js_append_operation(out, DW_OP_minus);
    js_append_decompression(out, writer->types.runtime);
    return out;
}

/*
 * An array field is a DWARF array whose DW_AT_data_location leads to the elements. The type has no
 * length, or GDB would take the elements for part of the holder and read them all.
 */
static struct js_die *array_field_type(struct writer *writer, const struct js_field *field,
                                       uint64_t statics_slot)
{
    struct js_producer *producer = writer->types.producer;
    struct js_runtime *runtime = writer->types.runtime;
    GByteArray *location = begin_with_holder(writer, statics_slot, field->offset);
    js_append_with_unsigned(location, DW_OP_plus_uconst, field->offset);
    js_append_with_unsigned(location, DW_OP_deref_size, runtime->reference_size);
    js_append_decompression(location, runtime);
    if ((runtime->has_flat_arrays && field->descriptor[1] == 'L') ||
        !js_append_first_element(location, runtime, field->descriptor))
        return js_declared_type(&writer->types, JS_AS_FIELD, field->descriptor, field->type);
    struct js_die *die = js_die(producer, producer->unit, DW_TAG_array_type, field->type);
    js_die_type(producer, die, js_element_type(&writer->types, field->descriptor, field->type));
    js_die_expression(producer, die, DW_AT_data_location, location);
    js_die(producer, die, DW_TAG_subrange_type, nullptr);
    return die;
}

static struct js_die *field_type(struct writer *writer, const struct js_field *field,
                                 uint64_t statics_slot)
{
    if (field->is_flat)
        return js_flat_type(&writer->types);
    if (field->descriptor[0] == '[')
        return array_field_type(writer, field, statics_slot);
    return js_declared_type(&writer->types, JS_AS_FIELD, field->descriptor, field->type);
}

static void add_member(struct js_producer *producer, struct js_die *parent, const char *name,
                       struct js_die *type, uint32_t offset)
{
    struct js_die *member = js_die(producer, parent, DW_TAG_member, name);
    js_die_type(producer, member, type);
    js_die_number(producer, member, DW_AT_data_member_location, offset);
}

static void define_struct(struct writer *writer, struct js_die *die, const struct js_field *fields,
                          size_t count, uint64_t statics_slot)
{
    struct js_producer *producer = writer->types.producer;
    size_t size = 1;
    for (const struct js_field *field = fields; field < fields + count; field++) {
        struct js_die *type = field_type(writer, field, statics_slot);
        add_member(producer, die, field->name, type, field->offset);
        size = MAX(size, field->offset + js_value_size(writer->types.runtime, field->descriptor,
                                                       JS_FIELD_REFERENCE));
    }
    js_die_number(producer, die, DW_AT_byte_size, size);
    if (statics_slot || writer->types.runtime->reference_size < JS_WORD)
        js_die_expression(producer, die, DW_AT_data_location,
                          begin_with_holder(writer, statics_slot, 0));
}

/*
 * Makes NAME a member of its package's struct, or a variable if it has no package. Any readable
 * ADDRESS will do, since DW_AT_data_location finds the static fields.
 */
static void define_qualified_name(struct writer *writer, const char *name, struct js_die *type,
                                  uint64_t address)
{
    struct js_producer *producer = writer->types.producer;
    const char *dot = strrchr(name, '.');
    if (!dot) {
        struct js_die *variable = js_die(producer, producer->unit, DW_TAG_variable, name);
        js_die_flag(producer, variable, DW_AT_external);
        js_die_type(producer, variable, type);
        js_append_with_unsigned(g_byte_array_set_size(writer->expression, 0), DW_OP_constu,
                                address);
        js_die_expression(producer, variable, DW_AT_location, writer->expression);
        return;
    }
    g_autofree char *package_name = g_strndup(name, dot - name);
    struct js_die *package = g_hash_table_lookup(writer->packages, package_name);
    if (!package) {
        package = js_die(producer, producer->unit, DW_TAG_structure_type, nullptr);
        js_die_number(producer, package, DW_AT_byte_size, 1);
        define_qualified_name(writer, package_name, package, address);
        g_hash_table_insert(writer->packages, g_steal_pointer(&package_name), package);
    }
    add_member(producer, package, dot + 1, type, 0);
}

static void define_class(struct writer *writer, const struct entry *entry)
{
    constexpr int MAX_NAME = 1000;
    struct js_producer *producer = writer->types.producer;
    const struct js_class *class = entry->class;
    define_struct(writer, g_hash_table_lookup(writer->types.structs, class->name), class->fields,
                  class->field_count, 0);
    if (!entry->is_unique || !class->static_count || !class->statics_slot ||
        strchr(class->name, '/') || strlen(class->name) > MAX_NAME)
        return;
    struct js_die *statics = js_die(producer, producer->unit, DW_TAG_structure_type, nullptr);
    define_struct(writer, statics, class->statics, class->static_count, class->statics_slot);
    define_qualified_name(writer, class->name, statics, class->statics_slot);
}

void js_define_classes(struct js_producer *producer, struct js_runtime *runtime,
                       const GArray *entries)
{
    g_autoptr(GHashTable) packages =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GByteArray) expression = g_byte_array_new();
    struct writer writer = {.packages = packages, .expression = expression};
    js_producer_begin_unit(producer, false);
    js_types_init(&writer.types, producer, runtime);
    for (guint i = 0; i < entries->len; i++) {
        const char *name = g_array_index(entries, struct entry, i).class->name;
        g_hash_table_insert(writer.types.structs, g_strdup(name),
                            js_die(producer, producer->unit, DW_TAG_structure_type, name));
    }
    for (guint i = 0; i < entries->len; i++)
        define_class(&writer, &g_array_index(entries, struct entry, i));
    js_types_clear(&writer.types);
    js_producer_end_unit(producer);
}

void js_add_class_types(struct js_producer *producer, struct js_runtime *runtime,
                        const GPtrArray *names)
{
    g_autoptr(GArray) entries = js_read_classes(runtime, names);
    js_define_classes(producer, runtime, entries);
}

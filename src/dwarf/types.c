#include "dwarf/types.h"

#include "dwarf/expression.h"

/* GDB 13 aborts if it casts part of a pieced value to a type of the same name from another unit. */
static Dwarf_P_Die private_type(struct js_types *types, Dwarf_Tag tag, const char *kind)
{
    g_autofree char *name = g_strdup_printf("jitscope_%s_%u", kind, types->serial);
    return js_die(types->producer, types->producer->unit, tag, name);
}

static Dwarf_P_Die alias(struct js_types *types, const char *name, Dwarf_P_Die type)
{
    Dwarf_P_Die die = js_die(types->producer, types->producer->unit, DW_TAG_typedef, name);
    js_die_type(types->producer, die, type);
    return die;
}

static Dwarf_P_Die primitive(struct js_types *types, const char *descriptor, const char *name)
{
    static const uint8_t encodings[] = {
        ['Z'] = DW_ATE_boolean, ['B'] = DW_ATE_signed, ['C'] = DW_ATE_unsigned,
        ['S'] = DW_ATE_signed,  ['I'] = DW_ATE_signed, ['J'] = DW_ATE_signed,
        ['F'] = DW_ATE_float,   ['D'] = DW_ATE_float};
    Dwarf_P_Die die = private_type(types, DW_TAG_base_type, name);
    js_die_number(types->producer, die, DW_AT_encoding, encodings[(size_t)descriptor[0]]);
    js_die_number(types->producer, die, DW_AT_byte_size,
                  js_value_size(types->runtime, descriptor, JS_PLAIN));
    return die;
}

/* The struct is only declared, so GDB refuses to read through the pointer instead of misreading. */
static Dwarf_P_Die reference(struct js_types *types)
{
    struct js_producer *producer = types->producer;
    if (!types->pointer) {
        Dwarf_P_Die object = private_type(types, DW_TAG_structure_type, "object");
        js_die_flag(producer, object, DW_AT_declaration);
        types->pointer = js_die(producer, producer->unit, DW_TAG_pointer_type, NULL);
        js_die_number(producer, types->pointer, DW_AT_byte_size, JS_WORD);
        js_die_type(producer, types->pointer, object);
    }
    return types->pointer;
}

Dwarf_P_Die js_declared_type(struct js_types *types, const char *descriptor, const char *name)
{
    if (descriptor[0] == 'V')
        return NULL;
    /* Outside the Java language, a class can be called "int". */
    char *key = g_strconcat(js_is_reference(descriptor) ? "&" : "", name, NULL);
    Dwarf_P_Die die = g_hash_table_lookup(types->named, key);
    if (!die)
        die = alias(types, name,
                    js_is_reference(descriptor) ? reference(types)
                                                : primitive(types, descriptor, name));
    g_hash_table_insert(types->named, key, die);
    return die;
}

static bool is_uniform_array(const struct js_placement *placement)
{
    const struct js_eliminated *object = placement->location.object;
    for (size_t i = 0; i < object->count; i++) {
        if (placement->members[i].location.kind == JS_ELIMINATED)
            return false;
    }
    return object->class->element && object->count;
}

static Dwarf_P_Die eliminated_array(struct js_types *types, const struct js_eliminated *object)
{
    struct js_producer *producer = types->producer;
    const struct js_field *element = object->class->element;
    Dwarf_P_Die die = js_die(producer, producer->unit, DW_TAG_array_type, NULL);
    js_die_type(producer, die, js_declared_type(types, element->descriptor, element->type));
    js_die_number(producer, js_die(producer, die, DW_TAG_subrange_type, NULL), DW_AT_upper_bound,
                  object->count - 1);
    return die;
}

/* Also for an array whose elements differ in type; they are named _0, _1 and so on. */
static Dwarf_P_Die eliminated_struct(struct js_types *types, const struct js_placement *placement)
{
    struct js_producer *producer = types->producer;
    const struct js_eliminated *object = placement->location.object;
    g_autofree char *kind = g_strdup_printf("eliminated_%u", types->eliminated_count++);
    Dwarf_P_Die die = private_type(types, DW_TAG_structure_type, kind);
    size_t offset = 0;
    for (size_t i = 0; i < object->count; i++) {
        const struct js_field *field = js_class_member(object->class, i);
        const struct js_placement *part = &placement->members[i];
        g_autofree char *index = g_strdup_printf("_%zu", i);
        Dwarf_P_Die member =
            js_die(producer, die, DW_TAG_member, field->name ? field->name : index);
        js_die_type(producer, member,
                    js_placement_type(types, part, field->descriptor, field->type));
        js_die_number(producer, member, DW_AT_data_member_location, offset);
        offset += js_placement_size(types->runtime, part, field->descriptor);
    }
    js_die_number(producer, die, DW_AT_byte_size, MAX(offset, 1));
    return die;
}

Dwarf_P_Die js_placement_type(struct js_types *types, const struct js_placement *placement,
                              const char *descriptor, const char *name)
{
    if (placement->location.kind != JS_ELIMINATED)
        return js_declared_type(types, descriptor, name);
    const struct js_eliminated *object = placement->location.object;
    return alias(types, object->class->name,
                 is_uniform_array(placement) ? eliminated_array(types, object)
                                             : eliminated_struct(types, placement));
}

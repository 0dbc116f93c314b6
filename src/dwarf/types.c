#include "dwarf/types.h"

#include "dwarf/expression.h"
#include "java/names.h"

void js_types_init(struct js_types *types, struct js_producer *producer, struct js_runtime *runtime)
{
    *types = (struct js_types){producer,
                               runtime,
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr),
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr),
                               g_string_new(nullptr),
                               0};
}

void js_types_clear(struct js_types *types)
{
    g_hash_table_unref(types->named);
    g_hash_table_unref(types->structs);
    g_string_free(types->key, true);
}

/*
 * Each name is unique, because GDB 13 aborts if it casts part of a DW_OP_piece value to another
 * type of the same name.
 */
static struct js_die *unique_type(struct js_types *types, unsigned tag, const char *kind)
{
    struct js_producer *producer = types->producer;
    g_autofree char *name = g_strdup_printf("jitscope_%s_%u_%u_%u", kind, producer->file_serial,
                                            producer->unit_count, types->unique_count++);
    return js_die(producer, producer->unit, tag, name);
}

static struct js_die *typedef_for(struct js_types *types, const char *name, struct js_die *type)
{
    /* A class in no package gets a prefix, as its bare name is the variable with its statics. */
    g_autofree char *shown = g_strconcat(strpbrk(name, ".[") ? "" : "class ", name, nullptr);
    struct js_die *die = js_die(types->producer, types->producer->unit, DW_TAG_typedef, shown);
    js_die_type(types->producer, die, type);
    return die;
}

static struct js_die *primitive_type(struct js_types *types, enum js_storage storage,
                                     const char *descriptor, const char *name)
{
    static const uint8_t encodings[] = {['Z'] = DW_ATE_boolean,  ['B'] = DW_ATE_signed,
                                        ['C'] = DW_ATE_unsigned, ['S'] = DW_ATE_signed,
                                        ['I'] = DW_ATE_signed,   ['J'] = DW_ATE_signed,
                                        ['F'] = DW_ATE_float,    ['D'] = DW_ATE_float};
    struct js_producer *producer = types->producer;
    size_t size = js_value_size(types->runtime, descriptor, JS_PLAIN);
    struct js_die *base = unique_type(types, DW_TAG_base_type, name);
    js_die_number(producer, base, DW_AT_encoding, encodings[(size_t)descriptor[0]]);
    js_die_number(producer, base, DW_AT_byte_size,
                  storage == JS_AS_LOCAL ? MAX(size, sizeof(int32_t)) : size);
    struct js_die *die = js_die(producer, producer->unit, DW_TAG_typedef, name);
    js_die_type(producer, die, base);
    return die;
}

/* KIND, if it is not nullptr, names a typedef around the pointer. */
static struct js_die *pointer_type(struct js_types *types, const char *kind, size_t size,
                                   struct js_die *target)
{
    struct js_producer *producer = types->producer;
    struct js_die *die = js_die(producer, producer->unit, DW_TAG_pointer_type, nullptr);
    js_die_number(producer, die, DW_AT_byte_size, size);
    js_die_type(producer, die, target);
    if (!kind)
        return die;
    struct js_die *marked = unique_type(types, DW_TAG_typedef, kind);
    js_die_type(producer, marked, die);
    return marked;
}

/*
 * Declares the struct of class NAME. With no NAME the struct is defined nowhere, so GDB refuses to
 * show its members instead of misreading them.
 */
static struct js_die *class_struct(struct js_types *types, const char *name)
{
    struct js_producer *producer = types->producer;
    struct js_die *die = g_hash_table_lookup(types->structs, name ? name : "");
    if (!die) {
        die = name ? js_die(producer, producer->unit, DW_TAG_structure_type, name)
                   : unique_type(types, DW_TAG_structure_type, "object");
        js_die_flag(producer, die, DW_AT_declaration);
        g_hash_table_insert(types->structs, g_strdup(name ? name : ""), die);
    }
    return die;
}

struct js_die *js_flat_type(struct js_types *types)
{
    struct js_die *die = unique_type(types, DW_TAG_structure_type, "flat");
    js_die_number(types->producer, die, DW_AT_byte_size, 1);
    return die;
}

struct js_die *js_element_type(struct js_types *types, const char *descriptor, const char *name)
{
    g_autofree char *element = g_strndup(name, strlen(name) - strlen("[]"));
    return js_declared_type(types, JS_AS_FIELD, descriptor + 1, element);
}

static struct js_die *reference_type(struct js_types *types, enum js_storage storage,
                                     const char *descriptor, const char *name)
{
    size_t field_size = types->runtime->reference_size;
    if (storage == JS_AS_RESULT || !js_can_follow_references(types->runtime))
        return pointer_type(types, nullptr, JS_WORD, class_struct(types, nullptr));
    if (descriptor[0] != '[')
        return pointer_type(types, "reference", field_size, class_struct(types, name));
    if (storage == JS_AS_FIELD)
        return pointer_type(types, nullptr, field_size, class_struct(types, nullptr));
    if (!js_can_index(types->runtime, descriptor))
        return pointer_type(types, nullptr, JS_WORD, class_struct(types, nullptr));
    return pointer_type(types, "elements", JS_WORD, js_element_type(types, descriptor, name));
}

struct js_die *js_declared_type(struct js_types *types, enum js_storage storage,
                                const char *descriptor, const char *name)
{
    if (descriptor[0] == 'V')
        return nullptr;
    GString *wanted = g_string_truncate(types->key, 0);
    g_string_append_c(wanted, (char)('0' + storage));
    g_string_append_c(wanted, descriptor[0]);
    struct js_die *die = g_hash_table_lookup(types->named, g_string_append(wanted, name)->str);
    if (die)
        return die;
    char *key = g_strdup(wanted->str);
    die = js_is_reference(descriptor)
              ? typedef_for(types, name, reference_type(types, storage, descriptor, name))
              : primitive_type(types, storage, descriptor, name);
    g_hash_table_insert(types->named, key, die);
    return die;
}

void js_add_value_types(struct js_types *types)
{
    struct js_producer *producer = types->producer;
    struct js_die *all = js_die(producer, producer->unit, DW_TAG_union_type, "jitscope_types");
    js_die_number(producer, all, DW_AT_byte_size, JS_WORD);
    for (enum jitscope_value_kind kind = JITSCOPE_BOOLEAN; kind <= JITSCOPE_DOUBLE; kind++) {
        const struct js_primitive_type *primitive = js_primitive_type(kind);
        const char descriptor[] = {primitive->letter, '\0'};
        js_die_type(producer, js_die(producer, all, DW_TAG_member, primitive->name),
                    js_declared_type(types, JS_AS_FIELD, descriptor, primitive->name));
    }
    js_die_type(producer, js_die(producer, all, DW_TAG_member, "object"),
                js_declared_type(types, JS_AS_RESULT, "Ljava/lang/Object;", "java.lang.Object"));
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

static struct js_die *eliminated_array(struct js_types *types, const struct js_eliminated *object)
{
    struct js_producer *producer = types->producer;
    const struct js_field *element = object->class->element;
    struct js_die *die = js_die(producer, producer->unit, DW_TAG_array_type, nullptr);
    /* If an element points to a class's struct, GDB 18 tries to read the element at address 0. */
    bool is_opaque = *element->descriptor == 'L' && js_can_follow_references(types->runtime);
    js_die_type(producer, die,
                is_opaque
                    ? pointer_type(types, nullptr, types->runtime->reference_size,
                                   class_struct(types, nullptr))
                    : js_declared_type(types, JS_AS_MEMBER, element->descriptor, element->type));
    js_die_number(producer, js_die(producer, die, DW_TAG_subrange_type, nullptr), DW_AT_upper_bound,
                  object->count - 1);
    return die;
}

/* This also serves an array whose elements differ in type. They are named _0, _1 and so on. */
static struct js_die *eliminated_struct(struct js_types *types,
                                        const struct js_placement *placement)
{
    struct js_producer *producer = types->producer;
    const struct js_eliminated *object = placement->location.object;
    struct js_die *die = unique_type(types, DW_TAG_structure_type, "eliminated");
    size_t offset = 0;
    for (size_t i = 0; i < object->count; i++) {
        const struct js_field *field = js_class_member(object->class, i);
        const struct js_placement *member_placement = &placement->members[i];
        g_autofree char *index = g_strdup_printf("_%zu", i);
        struct js_die *member =
            js_die(producer, die, DW_TAG_member, field->name ? field->name : index);
        js_die_type(producer, member,
                    js_placement_type(types, JS_AS_MEMBER, member_placement, field->descriptor,
                                      field->type));
        js_die_number(producer, member, DW_AT_data_member_location, offset);
        offset += js_placement_size(types->runtime, member_placement, field->descriptor);
    }
    js_die_number(producer, die, DW_AT_byte_size, MAX(offset, 1));
    return die;
}

struct js_die *js_dead_type(struct js_types *types, const char *name)
{
    const char *key = g_string_append(g_string_assign(types->key, "dead "), name)->str;
    struct js_die *die = g_hash_table_lookup(types->named, key);
    if (die)
        return die;
    struct js_die *words = unique_type(types, DW_TAG_structure_type, "dead");
    js_die_number(types->producer, words, DW_AT_byte_size, 3 * (uint64_t)JS_WORD);
    die = js_die(types->producer, types->producer->unit, DW_TAG_typedef, key);
    js_die_type(types->producer, die, words);
    g_hash_table_insert(types->named, g_strdup(key), die);
    return die;
}

struct js_die *js_placement_type(struct js_types *types, enum js_storage storage,
                                 const struct js_placement *placement, const char *descriptor,
                                 const char *name)
{
    if (placement->is_dead)
        return js_dead_type(types, name);
    if (placement->location.kind != JS_ELIMINATED)
        return js_declared_type(types, storage, descriptor, name);
    const struct js_eliminated *object = placement->location.object;
    return typedef_for(types, object->class->name,
                       is_uniform_array(placement) ? eliminated_array(types, object)
                                                   : eliminated_struct(types, placement));
}

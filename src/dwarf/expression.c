#include "dwarf/expression.h"

#include "dwarf/producer.h"

enum { MAX_LEB = 10 };

static void operation(GByteArray *out, guint8 code)
{
    g_byte_array_append(out, &code, 1);
}

static void with_unsigned(GByteArray *out, guint8 code, uint64_t operand)
{
    char bytes[MAX_LEB];
    int size = 0;
    dwarf_encode_leb128(operand, &size, bytes, sizeof bytes);
    operation(out, code);
    g_byte_array_append(out, (guint8 *)bytes, size);
}

static void register_plus(GByteArray *out, int reg, int64_t offset)
{
    char bytes[MAX_LEB];
    int size = 0;
    dwarf_encode_signed_leb128(offset, &size, bytes, sizeof bytes);
    operation(out, DW_OP_breg0 + js_register_dwarf_number(reg));
    g_byte_array_append(out, (guint8 *)bytes, size);
}

/* base * (bits != 0) + (bits << shift) */
static void decompress(GByteArray *out, const struct js_runtime *runtime)
{
    with_unsigned(out, DW_OP_constu, UINT32_MAX);
    g_byte_array_append(out, (guint8[]){DW_OP_and, DW_OP_dup, DW_OP_lit0, DW_OP_ne}, 4);
    with_unsigned(out, DW_OP_constu, runtime->reference_base);
    g_byte_array_append(out, (guint8[]){DW_OP_mul, DW_OP_swap}, 2);
    with_unsigned(out, DW_OP_constu, runtime->reference_shift);
    g_byte_array_append(out, (guint8[]){DW_OP_shl, DW_OP_plus}, 2);
}

/* A computed value cannot be assigned to, as is right: a store needs the collector's barriers. */
static void append_reference(GByteArray *out, const struct js_runtime *runtime,
                             const struct js_location *location)
{
    size_t size = js_value_size(runtime, "L", location->encoding);
    bool is_in_memory = location->kind == JS_IN_MEMORY;
    register_plus(out, location->reg, is_in_memory ? location->offset : 0);
    if (is_in_memory)
        with_unsigned(out, DW_OP_deref_size, size);
    if (size < JS_WORD)
        decompress(out, runtime);
    operation(out, DW_OP_stack_value);
}

static void append_pieces(GByteArray *out, const struct js_runtime *runtime,
                          const struct js_placement *placement)
{
    const struct js_eliminated *object = placement->location.object;
    for (size_t i = 0; i < object->count; i++) {
        const struct js_placement *member = &placement->members[i];
        const char *descriptor = js_class_member(object->class, i)->descriptor;
        js_append_expression(out, runtime, member, descriptor);
        if (member->location.kind != JS_ELIMINATED)
            with_unsigned(out, DW_OP_piece, js_placement_size(runtime, member, descriptor));
    }
    if (object->count == 0)
        g_byte_array_append(out, (guint8[]){DW_OP_lit0, DW_OP_stack_value, DW_OP_piece, 1}, 4);
}

size_t js_placement_size(const struct js_runtime *runtime, const struct js_placement *placement,
                         const char *descriptor)
{
    if (placement->location.kind != JS_ELIMINATED)
        return js_value_size(runtime, descriptor, JS_PLAIN);
    const struct js_eliminated *object = placement->location.object;
    size_t size = 0;
    for (size_t i = 0; i < object->count; i++)
        size += js_placement_size(runtime, &placement->members[i],
                                  js_class_member(object->class, i)->descriptor);
    return MAX(size, 1);
}

void js_append_expression(GByteArray *out, const struct js_runtime *runtime,
                          const struct js_placement *placement, const char *descriptor)
{
    const struct js_location *location = &placement->location;
    if (location->kind == JS_NOWHERE)
        return;
    if (location->kind == JS_ELIMINATED) {
        append_pieces(out, runtime, placement);
    } else if (location->kind == JS_CONSTANT) {
        with_unsigned(out, DW_OP_constu, location->bits);
        operation(out, DW_OP_stack_value);
    } else if (js_is_reference(descriptor)) {
        append_reference(out, runtime, location);
    } else if (location->kind == JS_IN_MEMORY) {
        register_plus(out, location->reg, location->offset);
    } else {
        with_unsigned(out, DW_OP_regx, js_register_dwarf_number(location->reg));
    }
}

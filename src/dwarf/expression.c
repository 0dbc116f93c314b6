#include "dwarf/expression.h"

#include "dwarf/producer.h"
#include "java/object.h"

void js_append_operation(GByteArray *out, guint8 code)
{
    g_byte_array_append(out, &code, 1);
}

void js_append_with_unsigned(GByteArray *out, guint8 code, uint64_t operand)
{
    js_append_operation(out, code);
    js_append_uleb128(out, operand);
}

void js_append_register_plus(GByteArray *out, const struct js_arch *arch, int reg, int64_t offset)
{
    js_append_operation(out, DW_OP_breg0 + arch->dwarf_number(reg));
    js_append_sleb128(out, offset);
}

/* Adds AMOUNT to the top of the DWARF stack, except that a null reference stays null. */
static void add_unless_zero(GByteArray *out, uint64_t amount)
{
    if (!amount)
        return;
    g_byte_array_append(out, (guint8[]){DW_OP_dup, DW_OP_lit0, DW_OP_ne}, 3);
    js_append_with_unsigned(out, DW_OP_constu, amount);
    g_byte_array_append(out, (guint8[]){DW_OP_mul, DW_OP_plus}, 2);
}

static void append_shift(GByteArray *out, const struct js_runtime *runtime, guint8 direction)
{
    js_append_with_unsigned(out, DW_OP_constu, runtime->reference_shift);
    js_append_operation(out, direction);
}

void js_append_decompression(GByteArray *out, const struct js_runtime *runtime)
{
    if (runtime->reference_size == JS_WORD)
        return;
    js_append_with_unsigned(out, DW_OP_constu, UINT32_MAX);
    js_append_operation(out, DW_OP_and);
    append_shift(out, runtime, DW_OP_shl);
    add_unless_zero(out, runtime->reference_base);
}

bool js_append_first_element(GByteArray *out, struct js_runtime *runtime,
                             const char *array_descriptor)
{
    g_autoptr(js_error) error = nullptr;
    add_unless_zero(out,
                    js_array_base(runtime,
                                  js_value_size(runtime, array_descriptor + 1, JS_FIELD_REFERENCE),
                                  &error));
    return !error;
}

void js_cache_array_bases(struct js_runtime *runtime)
{
    for (size_t element_size = 1; element_size <= JS_WORD; element_size *= 2) {
        g_autoptr(js_error) ignored = nullptr;
        js_array_base(runtime, element_size, &ignored);
    }
}

static void push_value(GByteArray *out, const struct js_runtime *runtime,
                       const struct js_location *location, size_t size)
{
    if (location->kind == JS_CONSTANT)
        js_append_with_unsigned(out, DW_OP_constu, location->bits);
    else
        js_append_register_plus(out, runtime->target->arch, location->reg,
                                location->kind == JS_IN_MEMORY ? location->offset : 0);
    if (location->kind == JS_IN_MEMORY)
        js_append_with_unsigned(out, DW_OP_deref_size, size);
}

/*
 * A reference is a DW_OP_stack_value, so GDB cannot assign to it. That is intended: a store needs
 * the collector's barriers.
 */
static void append_reference(GByteArray *out, struct js_runtime *runtime,
                             const struct js_location *location, const char *descriptor)
{
    guint start = out->len;
    bool is_encoded = location->encoding == JS_FIELD_REFERENCE;
    bool stays_encoded = js_can_follow_references(runtime) && descriptor[0] != '[';
    push_value(out, runtime, location, js_value_size(runtime, descriptor, location->encoding));
    if (is_encoded && !stays_encoded) {
        js_append_decompression(out, runtime);
    } else if (stays_encoded && !is_encoded) {
        add_unless_zero(out, -runtime->reference_base);
        append_shift(out, runtime, DW_OP_shr);
    }
    if (js_can_index(runtime, descriptor) && !js_append_first_element(out, runtime, descriptor))
        g_byte_array_set_size(out, start);
    else
        js_append_operation(out, DW_OP_stack_value);
}

/*
 * An eliminated object is a composite of DW_OP_pieces. A member on the stack is read-only, because
 * the compiler may have given one slot to several values.
 */
static void append_pieces(GByteArray *out, struct js_runtime *runtime,
                          const struct js_placement *placement)
{
    const struct js_eliminated *object = placement->location.object;
    for (size_t i = 0; i < object->count; i++) {
        const struct js_placement *member = &placement->members[i];
        const char *descriptor = js_class_member(object->class, i)->descriptor;
        size_t size = js_placement_size(runtime, member, descriptor);
        if (member->location.kind == JS_IN_MEMORY && !js_is_reference(descriptor)) {
            push_value(out, runtime, &member->location, size);
            js_append_operation(out, DW_OP_stack_value);
        } else {
            js_append_expression(out, runtime, member, descriptor);
        }
        if (member->location.kind != JS_ELIMINATED)
            js_append_with_unsigned(out, DW_OP_piece, size);
    }
    if (object->count == 0)
        g_byte_array_append(out, (guint8[]){DW_OP_lit0, DW_OP_stack_value, DW_OP_piece, 1}, 4);
}

/* The three words are the arguments of jitscope_debugger_dead_variable(). */
static void append_dead_variable(GByteArray *out, const struct js_arch *arch, uint32_t index)
{
    static const guint8 end_of_word[] = {DW_OP_stack_value, DW_OP_piece, JS_WORD};
    js_append_register_plus(out, arch, JS_PC, 0);
    g_byte_array_append(out, end_of_word, sizeof end_of_word);
    js_append_register_plus(out, arch, JS_SP, 0);
    g_byte_array_append(out, end_of_word, sizeof end_of_word);
    js_append_with_unsigned(out, DW_OP_constu, index);
    g_byte_array_append(out, end_of_word, sizeof end_of_word);
}

size_t js_placement_size(struct js_runtime *runtime, const struct js_placement *placement,
                         const char *descriptor)
{
    if (placement->location.kind != JS_ELIMINATED)
        return js_value_size(runtime, descriptor,
                             descriptor[0] == 'L' && js_can_follow_references(runtime)
                                 ? JS_FIELD_REFERENCE
                                 : JS_PLAIN);
    const struct js_eliminated *object = placement->location.object;
    size_t size = 0;
    for (size_t i = 0; i < object->count; i++)
        size += js_placement_size(runtime, &placement->members[i],
                                  js_class_member(object->class, i)->descriptor);
    return MAX(size, 1);
}

void js_append_expression(GByteArray *out, struct js_runtime *runtime,
                          const struct js_placement *placement, const char *descriptor)
{
    const struct js_location *location = &placement->location;
    if (placement->is_dead)
        append_dead_variable(out, runtime->target->arch, placement->index);
    if (location->kind == JS_NOWHERE)
        return;
    if (location->kind == JS_ELIMINATED) {
        append_pieces(out, runtime, placement);
    } else if (js_is_reference(descriptor)) {
        append_reference(out, runtime, location, descriptor);
    } else if (location->kind == JS_CONSTANT) {
        push_value(out, runtime, location, 0);
        js_append_operation(out, DW_OP_stack_value);
    } else if (location->kind == JS_IN_MEMORY) {
        js_append_register_plus(out, runtime->target->arch, location->reg, location->offset);
    } else {
        js_append_with_unsigned(out, DW_OP_regx,
                                runtime->target->arch->dwarf_number(location->reg));
    }
}

#include "java/slots.h"

#include "java/names.h"

constexpr int MAX_ARGUMENT_SLOTS = 255; /* JVMS 4.3.3 */

/* Returns the descriptor for a slot that every path stored the same type to, or else nullptr. */
static const char *descriptor_for(unsigned origins)
{
    static const char *const descriptors[] = {"I", "J", "F", "D", "Ljava/lang/Object;"};
    for (size_t i = 0; i < G_N_ELEMENTS(descriptors); i++) {
        if (origins == js_origin_of(*descriptors[i]))
            return descriptors[i];
    }
    return nullptr;
}

static void declare(struct js_arena *arena, struct js_variable *variable, const char *name,
                    const char *descriptor)
{
    variable->name = name;
    variable->descriptor = descriptor;
    variable->type = js_type_name(arena, descriptor);
}

/* Returns the number of slots that the arguments take. */
static unsigned declare_arguments(struct js_arena *arena, const struct js_method *method,
                                  struct js_variable *slots, unsigned slot_count)
{
    unsigned slot = 0;
    if (!(method->access & JS_ACCESS_STATIC))
        slots[slot++] = (struct js_variable){
            .name = "this", .descriptor = "Ljava/lang/Object;", .type = method->class_name};
    const char *at = method->descriptor + 1;
    for (unsigned number = 0; *at != ')' && slot < slot_count; number++) {
        size_t length = js_descriptor_length(at);
        declare(arena, &slots[slot], js_arena_printf(arena, "arg%u", number),
                js_arena_take(arena, g_strndup(at, length)));
        slot += js_descriptor_slots(at);
        at += length;
    }
    return slot;
}

/* Whether SLOT holds a value of DESCRIPTOR's kind on every path, as ARGUMENT or by a store. */
static bool slot_has_type(struct js_flow *flow, unsigned bci, unsigned slot, const char *descriptor,
                          const struct js_variable *argument)
{
    unsigned allowed = js_origin_of(*descriptor);
    if (argument->name && js_origin_of(*argument->descriptor) == allowed)
        allowed |= JS_FROM_ENTRY;
    unsigned origins = js_flow_origins(flow, bci, slot);
    if (js_descriptor_slots(descriptor) == 2 && origins & JS_FROM_ENTRY &&
        js_flow_origins(flow, bci, slot + 1) & ~(JS_FROM_ENTRY | JS_FROM_OTHER))
        return false;
    return origins && !(origins & ~allowed);
}

static void infer_variable(struct js_arena *arena, struct js_flow *flow, unsigned bci,
                           unsigned slot, struct js_variable *variable)
{
    if (flow && variable->name && slot_has_type(flow, bci, slot, variable->descriptor, variable))
        return;
    const char *descriptor = flow ? descriptor_for(js_flow_origins(flow, bci, slot)) : nullptr;
    *variable = (struct js_variable){};
    if (descriptor)
        declare(arena, variable, js_arena_printf(arena, "local%u", slot), descriptor);
}

/* The JVM does not verify a LocalVariableTable's types, so check them against the bytecode. */
static bool contradicts_bytecode(struct js_flow *flow, unsigned bci,
                                 const struct js_declared_local *local,
                                 const struct js_variable *argument)
{
    return flow && js_flow_origins(flow, bci, local->slot) != JS_FROM_OTHER &&
           !slot_has_type(flow, bci, local->slot, local->descriptor, argument);
}

static void declare_from_table(struct js_arena *arena, const struct js_method *method,
                               struct js_flow *flow, unsigned bci,
                               const struct js_variable *arguments, struct js_variable *slots)
{
    for (size_t i = 0; i < method->body->local_count; i++) {
        const struct js_declared_local *local = &method->body->locals[i];
        if (bci < local->start_bci || bci - local->start_bci >= local->length ||
            local->slot + js_descriptor_slots(local->descriptor) > method->max_locals)
            continue;
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a variable takes at least one slot
        struct js_variable *variable = &slots[local->slot];
        declare(arena, variable, local->name, local->descriptor);
        variable->is_argument = local->start_bci == 0 && arguments[local->slot].name;
        if (contradicts_bytecode(flow, bci, local, &arguments[local->slot]))
            variable->location = js_nowhere("the bytecode contradicts its declared type");
    }
}

void js_list_variables(struct js_arena *arena, const struct js_method *method, struct js_flow *flow,
                       unsigned bci, GArray *variables)
{
    bool is_native = method->access & JS_ACCESS_NATIVE;
    unsigned count = is_native ? MAX_ARGUMENT_SLOTS : method->max_locals;
    g_autofree struct js_variable *arguments = g_new0(struct js_variable, count + 1);
    g_autofree struct js_variable *slots = g_new0(struct js_variable, count + 1);
    unsigned argument_slots = declare_arguments(arena, method, arguments, count);

    if (method->body->local_count) {
        declare_from_table(arena, method, flow, bci, arguments, slots);
    } else {
        for (unsigned slot = 0; slot < count; slot++) {
            slots[slot] = arguments[slot];
            slots[slot].is_argument = slot < argument_slots;
            if (!is_native)
                infer_variable(arena, flow, bci, slot, &slots[slot]);
        }
    }
    for (unsigned slot = 0; slot < count; slot++) {
        slots[slot].slot = slot;
        if (slots[slot].name)
            g_array_append_val(variables, slots[slot]);
    }
}

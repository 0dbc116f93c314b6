#include "jet/roots.h"

#include "jet/block.h"
#include "jet/locals.h"

static uint32_t map_word(const struct jet_activation *activation, int32_t offset, js_error **error)
{
    return jet_load(activation, jet_in_frame(offset), sizeof(uint32_t), error).bits;
}

static bool map_has(const struct jet_activation *activation, int32_t map, unsigned bit,
                    js_error **error)
{
    return map_word(activation, map + jet_map_size(bit + 1) - (int32_t)sizeof(uint32_t), error) &
           JET_BIT(bit % JET_MAP_BITS);
}

/*
 * JET's prologue initializes the maps for the number of arguments, not for the number of their
 * slots. Past those words it marks no argument, and leaves junk in gc_args.
 */
static bool is_initialized_bit(const jitscope_jet_method *method, unsigned bit)
{
    return jet_map_size(bit + 1) <= jet_map_size(method->argument_count);
}

static bool is_reference_argument(const struct jet_activation *activation, unsigned slot)
{
    const jitscope_jet_method *method = activation->method;
    return slot < method->block.in_slots &&
           (method->slots[slot].type == JS_FROM_REFERENCE ||
            jet_possible_types(method, &activation->point, slot) == JS_FROM_REFERENCE);
}

/*
 * Returns the index of the local's home among the stack arguments, or -1 if the home is not there.
 */
static int argument_word(const jitscope_jet_method *method, unsigned slot)
{
    int32_t offset = method->slots[slot].home.offset;
    return offset > 0 ? offset / method->cpu->word - 1 : -1;
}

bool jet_is_gc_root(const struct jet_activation *activation, unsigned slot, js_error **error)
{
    const jitscope_jet_method *method = activation->method;
    const struct jitscope_jet_block *block = &method->block;
    int word = argument_word(method, slot);
    if (jet_stays_in_register(method, slot))
        return map_has(activation, block->gc_regs, method->slots[slot].home.reg, error);
    if (word < 0
            ? map_has(activation, block->gc_locals, slot, error)
            : is_initialized_bit(method, word) && map_has(activation, block->gc_args, word, error))
        return true;
    return is_reference_argument(activation, slot);
}

struct collector {
    const struct jet_activation *activation;
    GArray *roots;
    js_error **error;
};

static void add_root(const struct collector *collector, struct jet_storage storage)
{
    struct jitscope_jet_place place = jet_load(
        collector->activation, storage, collector->activation->method->cpu->word, collector->error);
    g_array_append_val(collector->roots, place);
}

static void add_locals(const struct collector *collector)
{
    const struct jet_activation *activation = collector->activation;
    const jitscope_jet_method *method = activation->method;
    for (unsigned slot = 0; slot < method->block.num_locals && !*collector->error; slot++) {
        /* In JVMTI mode, an argument whose home is elsewhere also has a copy among the locals. */
        bool is_home = argument_word(method, slot) < 0 && !jet_stays_in_register(method, slot);
        if (is_home ? jet_is_gc_root(activation, slot, collector->error)
                    : map_has(activation, method->block.gc_locals, slot, collector->error))
            add_root(collector,
                     jet_in_frame(method->block.local0 + (int32_t)slot * method->cpu->word));
    }
}

static void add_stack_arguments(const struct collector *collector)
{
    const jitscope_jet_method *method = collector->activation->method;
    unsigned count = method->block.in_slots;
    for (unsigned i = 0; i < count; i++) {
        unsigned slot = method->cpu->pushes_arguments_in_order ? count - 1 - i : i;
        if (method->slots[slot].argument_type && argument_word(method, slot) >= 0 &&
            !jet_stays_in_register(method, slot) &&
            jet_is_gc_root(collector->activation, slot, collector->error))
            add_root(collector, jet_in_frame(method->slots[slot].home.offset));
    }
}

static void add_registers(const struct collector *collector)
{
    const jitscope_jet_method *method = collector->activation->method;
    uint32_t marked = map_word(collector->activation, method->block.gc_regs, collector->error);
    if (marked & ~(method->block.saved_regs & ~JET_BIT(method->cpu->bp)))
        js_corrupt(collector->error,
                   "the frame's GC maps are damaged: they mark the registers 0x%x", marked);
    for (int reg = 0; reg < JET_MAP_BITS && !*collector->error; reg++) {
        if (marked & JET_BIT(reg))
            add_root(collector, (struct jet_storage){reg, 0});
    }
}

static void add_operands(const struct collector *collector)
{
    const jitscope_jet_method *method = collector->activation->method;
    const struct jitscope_jet_block *block = &method->block;
    uint32_t depth = map_word(collector->activation, block->gc_depth, collector->error);
    if (depth > block->max_stack)
        js_corrupt(collector->error, "the frame's GC maps are damaged: they have %u of %u operands",
                   depth, block->max_stack);
    for (int32_t i = 0; (uint32_t)i < depth && !*collector->error; i++) {
        if (map_has(collector->activation, block->gc_stack, i, collector->error))
            add_root(collector, jet_in_frame(block->stack0 - i * method->cpu->word));
    }
}

static void add_incoming_arguments(const struct collector *collector)
{
    const jitscope_jet_method *method = collector->activation->method;
    for (unsigned slot = 0; slot < method->block.in_slots; slot++) {
        if (method->slots[slot].argument_type == JS_FROM_REFERENCE)
            add_root(collector, method->slots[slot].incoming);
    }
}

/* A handler starts with the exception in a register that no map marks. */
static bool has_current_maps(const jitscope_jet_method *method, const struct jet_point *point)
{
    for (size_t i = 0; i < method->body.handler_count && point->starts_bytecode; i++) {
        if (method->body.handlers[i].handler_bci == point->bci)
            return false;
    }
    return point->is_return_address || (method->is_jvmti && point->starts_bytecode);
}

static void collect(const struct collector *collector)
{
    const jitscope_jet_method *method = collector->activation->method;
    const struct jet_point *point = &collector->activation->point;
    if (point->phase == JET_ENTERING) {
        add_incoming_arguments(collector);
    } else if (has_current_maps(method, point)) {
        add_locals(collector);
        add_stack_arguments(collector);
        add_registers(collector);
        add_operands(collector);
        if (method->block.flags & JET_FLAG_COPIES_THIS)
            add_root(collector, jet_in_frame(method->block.this_copy));
    } else {
        js_fail(collector->error, JITSCOPE_ERROR_UNREADABLE,
                "the GC roots are unknown: the frame's maps are good only during a call");
    }
}

jitscope_error *jitscope_jet_roots(const jitscope_jet_method *method,
                                   const struct jitscope_jet_frame *frame,
                                   struct jitscope_jet_place **roots, size_t *count)
{
    js_error *error = nullptr;
    struct jet_activation activation;
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct jitscope_jet_place));
    if (jet_activation_init(method, frame, nullptr, &activation, &error))
        collect(&(struct collector){&activation, found, &error});
    if (!error)
        *roots = g_array_steal(found, count);
    return error;
}

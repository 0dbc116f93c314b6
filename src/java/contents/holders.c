/* Reads the objects that hold one value: optionals, atomics and adders. */
#include "java/contents/reader.h"

static void hold(const struct js_reader *reader, struct jitscope_value value)
{
    reader->contents->kind = JS_HOLDER;
    js_add_item(reader, value);
}

static void read_optional(struct js_reader *reader, const struct js_object *optional,
                          const struct js_known_class *)
{
    struct jitscope_value value = js_get(optional, "value");
    reader->contents->kind = JS_HOLDER;
    if (js_object_has(optional, "isPresent") ? js_get_integer(reader, optional, "isPresent")
                                             : !js_is_null(value))
        hold(reader, value);
}

static void read_atomic(struct js_reader *reader, const struct js_object *atomic,
                        const struct js_known_class *)
{
    hold(reader, js_get(atomic, "value"));
}

static void read_atomic_boolean(struct js_reader *reader, const struct js_object *atomic,
                                const struct js_known_class *)
{
    hold(reader, js_primitive(js_get_integer(reader, atomic, "value") != 0, 'Z', JS_PLAIN));
}

/* The row names what goes with the reference. */
static void read_atomic_pair(struct js_reader *reader, const struct js_object *atomic,
                             const struct js_known_class *known)
{
    struct js_object pair;
    if (!js_need_field(reader, atomic, "pair", &pair))
        return;
    js_add_property(reader, "reference", js_get(&pair, "reference"));
    js_add_property(reader, known->field, js_get(&pair, known->field));
}

struct jitscope_value js_sum_cells(struct js_reader *reader, const struct js_object *adder,
                                   char type)
{
    struct js_object cells, cell;
    struct jitscope_value sum =
        js_primitive(js_get_integer(reader, adder, "base|baseCount"), type, JS_PLAIN);
    bool has_cells = js_follow_array(reader, adder, "cells|counterCells", &cells);
    for (size_t i = 0; has_cells && i < cells.count && !reader->error; i++) {
        if (!js_follow(reader, js_object_member(&cells, i), &cell))
            continue;
        uint64_t bits = js_get_integer(reader, &cell, "value");
        if (type == 'D')
            sum.as.real += js_primitive(bits, type, JS_PLAIN).as.real;
        else
            sum.as.integer = (int64_t)(sum.as.integer + bits);
    }
    return sum;
}

/* The row has the descriptor of the sum. */
static void read_adder(struct js_reader *reader, const struct js_object *adder,
                       const struct js_known_class *known)
{
    if (js_object_has(adder, "function") && !js_is_null(js_get(adder, "cells")))
        js_refuse(reader, "only its function can combine its cells");
    hold(reader, js_sum_cells(reader, adder, *known->field));
}

#define ATOMIC "util.concurrent.atomic."

const struct js_known_class js_holder_classes[] = {
    {"util.Optional", .read = read_optional},
    {"util.OptionalInt", .read = read_optional},
    {"util.OptionalLong", .read = read_optional},
    {"util.OptionalDouble", .read = read_optional},
    {ATOMIC "AtomicBoolean", .read = read_atomic_boolean},
    {ATOMIC "AtomicInteger", .read = read_atomic},
    {ATOMIC "AtomicLong", .read = read_atomic},
    {ATOMIC "AtomicReference", .read = read_atomic},
    {ATOMIC "Atomic*Array", js_read_array, JS_ARRAY, .field = "array"},
    {ATOMIC "AtomicStampedReference", read_atomic_pair, .field = "stamp"},
    {ATOMIC "AtomicMarkableReference", read_atomic_pair, .field = "mark"},
    {ATOMIC "LongAdder", read_adder, .field = "J"},
    {ATOMIC "LongAccumulator", read_adder, .field = "J"},
    {ATOMIC "DoubleAdder", read_adder, .field = "D"},
    {ATOMIC "DoubleAccumulator", read_adder, .field = "D"},
    {},
};

/* Finds the points of a place: the bytecodes of loaded classes at which a thread reaches it. */
#pragma once

#include "hotspot/method.h"
#include "watch/messages.h"
#include "watch/place.h"

struct js_point {
    uint64_t klass, method; /* a Klass and a Method */
    uint64_t name;          /* the Symbol of the method's name */
    unsigned bci;
    uint64_t bytecode; /* the address of BCI */
    /*
     * The opcode that the interpreter reads on the way. That is the point's own, except in an
     * exception handler: the VM jumps into a handler's first bytecode, so the second one is used.
     */
    uint64_t opcode;
};

struct js_points {
    struct hs_vm *vm;
    const struct js_location_spec *spec;
    struct js_messages *messages;
    GArray *all;          /* of js_point */
    GHashTable *searched; /* the Symbol of each searched class's name, by Klass */
    bool has_class;       /* a class that the spec names, or one of its file, is loaded */
};

void js_points_init(struct js_points *points, struct hs_vm *vm, const struct js_location_spec *spec,
                    struct js_messages *messages);
void js_points_clear(struct js_points *points);

/* Whether KLASS was searched before. */
bool js_points_know(const struct js_points *points, uint64_t klass);
/* Adds the points in KLASS, which need not be linked. Returns whether it has any. */
bool js_points_search(struct js_points *points, uint64_t klass, js_error **error);
/* Whether the Method at ADDRESS has a point. */
bool js_points_are_in_method(const struct js_points *points, uint64_t address);
/* Drops the points of unloaded or redefined classes. Returns whether there were any. */
bool js_points_drop_stale(struct js_points *points);

static inline const struct js_point *js_point_at(const struct js_points *points, guint index)
{
    return &g_array_index(points->all, struct js_point, index);
}

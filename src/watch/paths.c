#include "watch/paths.h"

struct search {
    const struct js_method *method;
    js_edge_test *is_cut;
    void *context;
    bool *is_reached;
    GArray *pending;
};

static bool covers(const struct js_handler *handler, unsigned bci)
{
    return bci >= handler->start_bci && bci < handler->end_bci;
}

static void follow(const struct search *search, unsigned from, unsigned to)
{
    if (to >= search->method->code_size || search->is_reached[to] ||
        search->is_cut(search->context, from, to))
        return;
    search->is_reached[to] = true;
    g_array_append_val(search->pending, to);
}

bool *js_bcis_after(const struct js_method *method, const struct js_flow *flow, unsigned start,
                    js_edge_test *is_cut, void *context)
{
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(unsigned));
    struct search search = {method, is_cut, context, g_new0(bool, method->code_size + 1), pending};
    g_array_append_val(pending, start);
    for (guint next = 0; next < pending->len; next++) {
        unsigned bci = g_array_index(pending, unsigned, next);
        struct js_instruction instruction = {};
        js_flow_instruction(flow, bci, &instruction);
        for (unsigned i = 0; i < instruction.successor_count; i++)
            follow(&search, bci, instruction.successors[i]);
        for (size_t i = 0; i < method->body->handler_count; i++) {
            if (covers(&method->body->handlers[i], bci))
                follow(&search, bci, method->body->handlers[i].handler_bci);
        }
    }
    return search.is_reached;
}

unsigned js_count_ways_to(const struct js_method *method, const struct js_flow *flow, unsigned bci)
{
    unsigned count = js_starts_handler(method, bci);
    for (unsigned from = 0; from < method->code_size; from++) {
        struct js_instruction instruction = {};
        js_flow_instruction(flow, from, &instruction);
        for (unsigned i = 0; i < instruction.successor_count; i++)
            count += instruction.successors[i] == (int)bci;
    }
    return count;
}

bool js_starts_handler(const struct js_method *method, unsigned bci)
{
    for (size_t i = 0; i < method->body->handler_count; i++) {
        if (method->body->handlers[i].handler_bci == bci)
            return true;
    }
    return false;
}

bool js_may_catch(const struct js_method *method, unsigned bci)
{
    for (size_t i = 0; i < method->body->handler_count; i++) {
        if (covers(&method->body->handlers[i], bci))
            return true;
    }
    return false;
}

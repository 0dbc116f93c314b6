#include "arch/lookahead.h"

struct js_word js_lookahead_read(const struct js_lookahead *state, uint64_t address)
{
    for (guint i = state->stores ? state->stores->len : 0; i-- > 0;) {
        const struct js_store *store = &g_array_index(state->stores, struct js_store, i);
        if (address < store->address + store->size && store->address < address + JS_WORD)
            return store->address == address && store->size == JS_WORD ? store->word
                                                                       : (struct js_word){};
    }
    if (address - state->memory->stale_start < state->memory->stale_size)
        return (struct js_word){};
    uint64_t value;
    bool is_read = state->memory->read(state->memory->context, address, &value, JS_WORD);
    return (struct js_word){is_read, is_read ? value : 0, address};
}

bool js_lookahead_load(const struct js_lookahead *state, uint64_t address,
                       struct js_registers *into, int number)
{
    struct js_word word = js_lookahead_read(state, address);
    js_registers_assign(into, number, word);
    return word.known;
}

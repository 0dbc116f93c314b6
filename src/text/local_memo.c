#include "text/local_memo.h"

#include "base/arena.h"

enum { INDEX_BITS = 12 };

struct js_local_memo {
    GDestroyNotify free;
    struct entry {
        const struct js_variable *variable;
        struct jitscope_value value;
        gpointer made;
    } entries[1 << INDEX_BITS];
};

struct js_local_memo *js_local_memo_create(GDestroyNotify free)
{
    struct js_local_memo *memo = g_new0(struct js_local_memo, 1);
    memo->free = free;
    return memo;
}

void js_local_memo_destroy(struct js_local_memo *memo)
{
    for (size_t i = 0; i < G_N_ELEMENTS(memo->entries); i++)
        g_clear_pointer(&memo->entries[i].made, memo->free);
    g_free(memo);
}

gpointer *js_local_memo_slot(struct js_local_memo *memo, const struct js_variable *variable,
                             struct jitscope_value value)
{
    uint64_t hash = js_hash((uintptr_t)variable + js_hash(value.as.address));
    struct entry *entry = &memo->entries[hash >> (64 - INDEX_BITS)];
    if (entry->variable != variable || entry->value.kind != value.kind ||
        entry->value.as.address != value.as.address) {
        g_clear_pointer(&entry->made, memo->free);
        *entry = (struct entry){variable, value, NULL};
    }
    return &entry->made;
}

#include "text/memo.h"

#include "base/arena.h"

enum { INDEX_BITS = 12 };

struct js_local_memo {
    struct entry {
        const struct js_variable *variable;
        struct js_lvalue value;
        GString *text;
    } entries[1 << INDEX_BITS];
};

void js_free_text(gpointer text)
{
    g_string_free(text, true);
}

void js_append_frames_cached(GString *out, GHashTable *cache, const struct jitscope_thread *thread,
                             js_frames_writer *write, const void *context)
{
    gsize start = out->len;
    const GString *text = g_hash_table_lookup(cache, thread->walked.frames);
    if (text)
        js_append_text(out, text);
    else
        write(context, thread);
    if (!text && thread->walked.is_shared)
        g_hash_table_insert(cache, (gpointer)thread->walked.frames, g_string_new(out->str + start));
}

struct js_local_memo *js_local_memo_create(void)
{
    return g_new0(struct js_local_memo, 1);
}

void js_local_memo_destroy(struct js_local_memo *memo)
{
    for (size_t i = 0; i < G_N_ELEMENTS(memo->entries); i++)
        g_clear_pointer(&memo->entries[i].text, js_free_text);
    g_free(memo);
}

GString **js_local_memo_slot(struct js_local_memo *memo, const struct js_variable *variable,
                             struct js_lvalue value)
{
    uint64_t hash = js_hash((uintptr_t)variable + js_hash(value.value.as.address));
    struct entry *entry = &memo->entries[hash >> (64 - INDEX_BITS)];
    if (entry->variable != variable || entry->value.value.kind != value.value.kind ||
        entry->value.value.as.address != value.value.as.address ||
        entry->value.is_recovered != value.is_recovered) {
        g_clear_pointer(&entry->text, js_free_text);
        *entry = (struct entry){variable, value, nullptr};
    }
    return &entry->text;
}

/*
 * Reads a target's memory through a cache. A miss reads a whole page, but a prefetch reads only the
 * bytes that are wanted, so the cache holds a list of fragments for each page.
 */
#include "target/target.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

constexpr int MAX_CACHE_SIZE = 64 << 20;

struct fragment {
    struct js_span span;
    struct fragment *older; /* the next fragment of the same page */
};

void js_target_drop_pages(struct js_target *target)
{
    target->page_drops++;
    g_hash_table_remove_all(target->pages);
    js_arena_reset(&target->page_memory);
    memset(target->recent, 0, sizeof target->recent);
}

static struct fragment *fragments_of(const struct js_target *target, uint64_t address)
{
    return g_hash_table_lookup(target->pages, js_key(address / JS_PAGE_SIZE));
}

static const struct js_span *cached_span(const struct js_target *target, uint64_t address,
                                         size_t size)
{
    const struct fragment *fragment = fragments_of(target, address);
    while (fragment && !js_span_holds(&fragment->span, address, size))
        fragment = fragment->older;
    return fragment ? &fragment->span : nullptr;
}

static struct fragment *add_fragment(struct js_target *target, struct js_span span)
{
    struct fragment *fragment =
        js_arena_copy(&target->page_memory,
                      &(struct fragment){span, fragments_of(target, span.start)}, sizeof *fragment);
    g_hash_table_insert(target->pages, js_key(span.start / JS_PAGE_SIZE), fragment);
    return fragment;
}

static void drop_pages_if_full(struct js_target *target)
{
    if (target->page_memory.total >= MAX_CACHE_SIZE)
        js_target_drop_pages(target);
}

static const struct js_span *read_page(struct js_target *target, uint64_t start, js_error **error)
{
    /* Read into a local buffer, since reading a core's page can read others and empty the cache. */
    uint8_t bytes[JS_PAGE_SIZE];
    if (!target->ops->read_page(target, start, bytes, error))
        return nullptr;
    drop_pages_if_full(target);
    const uint8_t *copy = js_arena_copy(&target->page_memory, bytes, sizeof bytes);
    return &add_fragment(target, (struct js_span){start, JS_PAGE_SIZE, copy})->span;
}

const struct js_span *js_target_span(struct js_target *target, uint64_t address, size_t size,
                                     js_error **error)
{
    if (target->ops->span)
        return target->ops->span(target, address, size, error);
    struct js_span *recent = js_recent_span(target, address);
    if (js_span_holds(recent, address, size))
        return recent;
    const struct js_span *span = cached_span(target, address, size);
    if (!span)
        span = read_page(target, address - address % JS_PAGE_SIZE, error);
    if (span)
        *recent = *span;
    return span;
}

static size_t within_page(uint64_t address, uint64_t size)
{
    return MIN(size, JS_PAGE_SIZE - address % JS_PAGE_SIZE);
}

/*
 * Returns the bytes at ADDRESS, which are valid until the next read, and cuts *SIZE at the end of
 * their page.
 */
static const uint8_t *bytes_in_page(struct js_target *target, uint64_t address, size_t *size,
                                    js_error **error)
{
    *size = within_page(address, *size);
    const struct js_span *span = js_target_span(target, address, *size, error);
    if (span)
        return span->bytes + (address - span->start);
    js_error_prefix(error, "cannot read 0x%" PRIx64, address);
    return nullptr;
}

bool js_read(struct js_target *target, uint64_t address, void *buffer, size_t size,
             js_error **error)
{
    for (size_t done = 0, chunk = size; done < size && !*error;
         done += chunk, chunk = size - done) {
        const uint8_t *bytes = bytes_in_page(target, address + done, &chunk, error);
        if (bytes)
            memcpy((char *)buffer + done, bytes, chunk);
    }
    if (*error && size)
        memset(buffer, 0, size);
    return !*error;
}

uint64_t js_read_hash(struct js_target *target, uint64_t address, uint64_t size, js_error **error)
{
    uint64_t hash = address;
    for (size_t done = 0, chunk = size; done < size && !*error;
         done += chunk, chunk = size - done) {
        const uint8_t *bytes = bytes_in_page(target, address + done, &chunk, error);
        if (bytes)
            hash = js_hash(hash) ^ XXH3_64bits(bytes, chunk);
    }
    return hash;
}

/*
 * Adds a range to the prefetch. Each page gets at most one unread fragment, which grows to cover
 * every range in that page.
 */
static void queue_read(struct js_target *target, uint64_t address, size_t size, GPtrArray *unread)
{
    struct fragment *newest = fragments_of(target, address);
    if (newest && !newest->span.bytes) {
        uint64_t end = MAX(newest->span.start + newest->span.size, address + size);
        newest->span.start = MIN(newest->span.start, address);
        newest->span.size = end - newest->span.start;
    } else if (!newest || !cached_span(target, address, size)) {
        g_ptr_array_add(unread,
                        &add_fragment(target, (struct js_span){address, size, nullptr})->span);
    }
}

void js_prefetch(struct js_target *target, const GArray *ranges)
{
    constexpr int MAX_FRAGMENTS = MAX_CACHE_SIZE / JS_PAGE_SIZE / 2;
    if (!target->ops->read_spans)
        return;
    drop_pages_if_full(target);
    g_autoptr(GPtrArray) unread = g_ptr_array_new();
    for (guint i = 0; i < ranges->len; i++) {
        struct js_range range = g_array_index(ranges, struct js_range, i);
        for (size_t size; range.start < range.end && unread->len < MAX_FRAGMENTS;
             range.start += size) {
            size = within_page(range.start, range.end - range.start);
            queue_read(target, range.start, size, unread);
        }
    }
    for (guint i = 0; i < unread->len; i++) {
        struct js_span *span = unread->pdata[i];
        span->bytes = js_arena_reserve(&target->page_memory, span->size);
    }
    target->ops->read_spans(target, (struct js_span *const *)unread->pdata, unread->len);
}

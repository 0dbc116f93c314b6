#include "target/target.h"

#include "base/arena.h"
#include "base/escape.h"

static bool read_memory(void *context, uint64_t address, void *buffer, size_t size)
{
    g_autoptr(js_error) error = nullptr;
    if (size != JS_WORD)
        return js_read(context, address, buffer, size, &error);
    uint64_t word = js_read_word(context, address, &error);
    memcpy(buffer, &word, sizeof word);
    return !error;
}

void js_target_init(struct js_target *target, const struct js_target_ops *ops, char *description)
{
    target->ops = ops;
    target->description = description;
    target->memory = (struct js_memory){.read = read_memory, .context = target};
    target->pages = g_hash_table_new(nullptr, nullptr);
    target->warnings = g_ptr_array_new_with_free_func(g_free);
}

void js_target_invalidate(struct js_target *target)
{
    js_target_drop_pages(target);
    target->module_drops++;
    g_clear_pointer(&target->modules, g_hash_table_unref);
    g_clear_pointer(&target->mappings, g_array_unref);
}

void js_target_destroy(struct js_target *target)
{
    if (!target)
        return;
    js_target_invalidate(target);
    target->ops->destroy(target);
    js_arena_clear(&target->page_memory);
    g_hash_table_unref(target->pages);
    g_ptr_array_unref(target->warnings);
    g_clear_pointer(&target->trusted_header, g_bytes_unref);
    g_free(target->description);
    g_free(target);
}

void js_target_warn(struct js_target *target, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *warning = js_printable(raw);
    if (!g_ptr_array_find_with_equal_func(target->warnings, warning, g_str_equal, nullptr))
        g_ptr_array_add(target->warnings, g_steal_pointer(&warning));
}

bool js_write(struct js_target *target, uint64_t address, const void *bytes, size_t size,
              js_error **error)
{
    if (!target->ops->write)
        return js_fail(error, JITSCOPE_ERROR_UNSUPPORTED, "only a live process can be changed");
    js_target_drop_pages(target);
    return !*error && target->ops->write(target, address, bytes, size, error);
}

int js_target_open_file(struct js_target *target, const char *path, js_error **error)
{
    return target->ops->open_file(target, &(struct js_mapping){.path = (char *)path}, error);
}

const char *js_peek_string(struct js_target *target, uint64_t address, js_error **error)
{
    for (size_t length = 0; length < JS_PAGE_SIZE;) {
        size_t chunk = JS_STRING_CHUNK - (address + length) % JS_STRING_CHUNK;
        if (!js_read(target, address + length, target->text + length, chunk, error))
            return nullptr;
        if (memchr(target->text + length, '\0', chunk))
            return target->text;
        length += chunk;
    }
    js_corrupt(error, "the text at 0x%" PRIx64 " does not end", address);
    return nullptr;
}

void js_target_add_mapping(struct js_target *target, uint64_t start, uint64_t end,
                           uint64_t file_offset, const char *path)
{
    struct js_mapping mapping = {start, end, file_offset, g_strdup(path)};
    g_array_append_val(target->mappings, mapping);
}

static void clear_mapping(gpointer mapping)
{
    g_free(((struct js_mapping *)mapping)->path);
}

static int compare_mappings(gconstpointer left, gconstpointer right)
{
    const struct js_mapping *a = left;
    const struct js_mapping *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

GArray *js_target_mappings(struct js_target *target, js_error **error)
{
    if (!target->mappings) {
        target->mappings = g_array_new(false, false, sizeof(struct js_mapping));
        g_array_set_clear_func(target->mappings, clear_mapping);
        target->ops->list_mappings(target, error);
        g_array_sort(target->mappings, compare_mappings);
    }
    return target->mappings;
}

static int locate_in_mapping(gconstpointer element, gconstpointer key)
{
    const struct js_mapping *mapping = element;
    uint64_t address = *(const uint64_t *)key;
    return (mapping->start > address) - (mapping->end <= address);
}

const struct js_mapping *js_target_mapping_at(struct js_target *target, uint64_t address)
{
    g_autoptr(js_error) ignored = nullptr;
    GArray *mappings = js_target_mappings(target, &ignored);
    guint index;
    if (!g_array_binary_search(mappings, &address, locate_in_mapping, &index))
        return nullptr;
    return &g_array_index(mappings, struct js_mapping, index);
}

/* Finds methods by the list that jitscope_jet_list.h describes. */
#include "java/names.h"
#include "jet/finder.h"
#include "target/module.h"

#define SYMBOL "jitscope_jet_methods"

struct list_finder {
    struct jet_finder finder;
    uint64_t address;
};

static uint64_t address_of(const void *pointer)
{
    return (uintptr_t)pointer;
}

static bool list_methods(struct jet_finder *finder, GArray *entries, uint64_t *null_reference,
                         js_error **error)
{
    struct jitscope_jet_list list;
    js_read(finder->target, ((struct list_finder *)finder)->address, &list, sizeof list, error);
    *null_reference = list.null_reference;
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    struct jitscope_jet_entry stored;
    for (uint64_t at = address_of(list.first); at; at = address_of(stored.next)) {
        if (!g_hash_table_add(seen, js_key(at)))
            return js_corrupt(error, "it leads back to its entry at 0x%" PRIx64, at);
        if (entries->len == JET_MAX_METHODS)
            return js_corrupt(error, "it has more than %d entries", JET_MAX_METHODS);
        if (!js_read(finder->target, at, &stored, sizeof stored, error))
            break;
        struct jet_entry entry = {address_of(stored.code),
                                  address_of(stored.code) + stored.code_size, at};
        g_array_append_val(entries, entry);
    }
    return !*error;
}

static const char *read_name(const struct jet_finder *finder, const char *pointer, js_error **error)
{
    const char *text = js_peek_string(finder->target, address_of(pointer), error);
    return text ? js_arena_take(&finder->runtime->epoch->arena, js_from_modified_utf8(text)) : "";
}

static void read_tables(const struct jet_finder *finder, const struct jitscope_jet_entry *stored,
                        struct jet_metadata *metadata, js_error **error)
{
    metadata->handler_count = stored->handler_count;
    metadata->handlers = js_arena_new(&finder->runtime->epoch->arena, struct jitscope_jet_handler,
                                      stored->handler_count);
    js_read(finder->target, address_of(stored->handlers), metadata->handlers,
            stored->handler_count * sizeof *metadata->handlers, error);

    metadata->line_count = stored->line_count;
    metadata->lines =
        js_arena_new(&finder->runtime->epoch->arena, struct js_line, stored->line_count);
    for (size_t i = 0; i < stored->line_count; i++) {
        struct jitscope_jet_line row;
        js_read(finder->target, address_of(stored->lines) + i * sizeof row, &row, sizeof row,
                error);
        metadata->lines[i] = (struct js_line){row.start_bci, row.line};
    }

    metadata->local_count = stored->local_count;
    metadata->locals =
        js_arena_new(&finder->runtime->epoch->arena, struct js_declared_local, stored->local_count);
    for (size_t i = 0; i < stored->local_count && !*error; i++) {
        struct jitscope_jet_local row;
        js_read(finder->target, address_of(stored->locals) + i * sizeof row, &row, sizeof row,
                error);
        metadata->locals[i] = (struct js_declared_local){row.start_bci, row.length, row.slot,
                                                         read_name(finder, row.name, error),
                                                         read_name(finder, row.descriptor, error)};
    }
}

static bool read_method(struct jet_finder *finder, const struct jet_entry *entry,
                        struct jet_metadata *metadata, js_error **error)
{
    struct jitscope_jet_entry stored;
    js_read(finder->target, entry->record, &stored, sizeof stored, error);
    *metadata = (struct jet_metadata){
        .info = address_of(stored.info),
        .info_size = stored.info_size,
        .bytecode = address_of(stored.bytecode),
        .bytecode_size = stored.bytecode_size,
        .class_name = read_name(finder, stored.class_name, error),
        .name = read_name(finder, stored.name, error),
        .descriptor = read_name(finder, stored.descriptor, error),
        .source_file = stored.source_file ? read_name(finder, stored.source_file, error) : nullptr,
        .access = stored.access_flags,
        .max_locals = stored.max_locals,
    };
    read_tables(finder, &stored, metadata, error);
    return !*error;
}

struct jet_finder *jet_open_list(struct js_target *target, js_error **error)
{
    const struct js_module *module = js_find_module(target, "", SYMBOL);
    if (!module)
        return nullptr;
    struct list_finder list = {{.list = list_methods, .read = read_method},
                               js_module_export(target, module, SYMBOL, error)};
    uint64_t version = js_read_word(target, list.address, error);
    if (version != JITSCOPE_JET_LIST_VERSION)
        js_fail(error, JITSCOPE_ERROR_UNSUPPORTED,
                SYMBOL " in %s has version %" PRIu64 ", and only version %d can be read",
                module->mapping->path, version, JITSCOPE_JET_LIST_VERSION);
    return *error ? nullptr : g_memdup2(&list, sizeof list);
}

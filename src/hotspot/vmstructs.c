#include "hotspot/vmstructs.h"

#include "base/arena.h"
#include "target/module.h"

constexpr int MAX_ROWS = 100000;
constexpr int MAX_ANCESTORS = 32;

struct hs_vmstructs {
    struct js_arena arena;
    GHashTable *fields, *types, *constants;
};

struct type {
    const char *super;
    uint64_t size;
};

struct reader {
    struct js_target *target;
    const struct js_module *module;
    struct hs_vmstructs *vmstructs;
    const char *kind;
    js_error **error;
};

struct rows {
    uint64_t at, stride;
    int left;
};

static uint64_t read_export(const struct reader *reader, const char *suffix)
{
    g_autofree char *name = g_strconcat("gHotSpotVM", reader->kind, suffix, nullptr);
    uint64_t address = js_module_export(reader->target, reader->module, name, reader->error);
    if (!address)
        js_fail(reader->error, JITSCOPE_ERROR_UNSUPPORTED, "the JVM does not export %s", name);
    return js_read_word(reader->target, address, reader->error);
}

static struct rows open_table(struct reader *reader, const char *kind)
{
    reader->kind = kind;
    struct rows rows = {read_export(reader, "s"), read_export(reader, "EntryArrayStride"),
                        MAX_ROWS};
    /* Both are 0 until the dynamic loader and then the C++ static initializers have run. */
    if (!rows.at || !rows.stride)
        hs_fail_starting(reader->target, reader->error);
    rows.at -= rows.stride;
    return rows;
}

/* Reads the string that SLOT points at. The result is valid until the next string is read. */
static const char *peek_text(const struct reader *reader, uint64_t slot)
{
    uint64_t address = js_read_word(reader->target, slot, reader->error);
    return address ? js_peek_string(reader->target, address, reader->error) : nullptr;
}

static const char *read_text(const struct reader *reader, uint64_t slot)
{
    const char *text = peek_text(reader, slot);
    return text ? js_arena_string(&reader->vmstructs->arena, text) : nullptr;
}

/* Returns the next row's name, or nullptr at the end. */
static const char *next_row(const struct reader *reader, struct rows *rows, uint64_t name_offset)
{
    rows->at += rows->stride;
    return rows->left-- > 0 ? read_text(reader, rows->at + name_offset) : nullptr;
}

static void insert(struct hs_vmstructs *vmstructs, GHashTable *table, const char *name,
                   const void *value, size_t size)
{
    g_hash_table_insert(table, (char *)name, js_arena_copy(&vmstructs->arena, value, size));
}

static void read_types(struct reader *reader)
{
    struct rows rows = open_table(reader, "Type");
    uint64_t name_at = read_export(reader, "EntryTypeNameOffset");
    uint64_t super_at = read_export(reader, "EntrySuperclassNameOffset");
    uint64_t size_at = read_export(reader, "EntrySizeOffset");
    for (const char *name; (name = next_row(reader, &rows, name_at));) {
        struct type type = {read_text(reader, rows.at + super_at),
                            js_read_word(reader->target, rows.at + size_at, reader->error)};
        insert(reader->vmstructs, reader->vmstructs->types, name, &type, sizeof type);
    }
}

static uint8_t width_of(const struct hs_vmstructs *vmstructs, const char *type)
{
    if (type && g_str_has_prefix(type, "const "))
        type += strlen("const ");
    uint64_t size = type ? hs_vmstructs_size(vmstructs, type) : 0;
    return size && size < JS_WORD ? size : JS_WORD;
}

static void read_fields(struct reader *reader)
{
    struct rows rows = open_table(reader, "Struct");
    uint64_t owner_at = read_export(reader, "EntryTypeNameOffset");
    uint64_t name_at = read_export(reader, "EntryFieldNameOffset");
    uint64_t type_at = read_export(reader, "EntryTypeStringOffset");
    uint64_t is_static_at = read_export(reader, "EntryIsStaticOffset");
    uint64_t offset_at = read_export(reader, "EntryOffsetOffset");
    uint64_t address_at = read_export(reader, "EntryAddressOffset");
    struct hs_vmstructs *vmstructs = reader->vmstructs;
    for (const char *owner; (owner = next_row(reader, &rows, owner_at));) {
        const char *name = peek_text(reader, rows.at + name_at);
        name = js_arena_take(&vmstructs->arena, g_strconcat(owner, "::", name, nullptr));
        bool is_static = js_read_i32(reader->target, rows.at + is_static_at, reader->error);
        struct hs_field field = {
            .name = name,
            .is_present = true,
            .width = width_of(vmstructs, peek_text(reader, rows.at + type_at)),
            .offset = js_read_word(reader->target, rows.at + (is_static ? address_at : offset_at),
                                   reader->error),
        };
        insert(vmstructs, vmstructs->fields, field.name, &field, sizeof field);
    }
}

static void read_constants(struct reader *reader, const char *kind, bool is_long)
{
    struct rows rows = open_table(reader, kind);
    uint64_t name_at = read_export(reader, "EntryNameOffset");
    uint64_t value_at = read_export(reader, "EntryValueOffset");
    for (const char *name; (name = next_row(reader, &rows, name_at));) {
        uint64_t address = rows.at + value_at;
        int64_t value = is_long ? (int64_t)js_read_word(reader->target, address, reader->error)
                                : js_read_i32(reader->target, address, reader->error);
        insert(reader->vmstructs, reader->vmstructs->constants, name, &value, sizeof value);
    }
}

static const struct js_module *search_modules(struct js_target *target, const char *substring,
                                              js_error **error)
{
    GArray *mappings = js_target_mappings(target, error);
    for (guint i = 0; i < mappings->len && !*error; i++) {
        const struct js_mapping *mapping = &g_array_index(mappings, struct js_mapping, i);
        if (mapping->file_offset || !strstr(mapping->path, substring))
            continue;
        /* A read error matters only in a library that is named like libjvm. */
        g_autoptr(js_error) ignored = nullptr;
        js_error **failure = *substring ? error : &ignored;
        js_read_word(target, mapping->start, failure);
        const struct js_module *module = js_module_at(target, mapping->start);
        if (module && js_module_export(target, module, "gHotSpotVMStructs", failure))
            return module;
    }
    return nullptr;
}

static bool maps_file(struct js_target *target, const char *substring)
{
    for (guint i = 0; i < target->mappings->len; i++) {
        if (strstr(g_array_index(target->mappings, struct js_mapping, i).path, substring))
            return true;
    }
    return false;
}

static const struct js_module *find_libjvm(struct js_target *target, js_error **error)
{
    const struct js_module *module = search_modules(target, "/libjvm", error);
    if (!module)
        module = search_modules(target, "", error);
    if (module)
        return module;
    if (maps_file(target, "/libj9vm"))
        js_fail(error, JITSCOPE_ERROR_UNSUPPORTED, "%s runs OpenJ9; only HotSpot can be read",
                target->description);
    if (!maps_file(target, "/libjvm.so") &&
        (maps_file(target, "/libjli.so") || maps_file(target, "/bin/java")))
        hs_fail_starting(target, error);
    js_fail(error, JITSCOPE_ERROR_NOT_A_JVM,
            "%s is not a JVM: no library in it exports HotSpot's tables%s", target->description,
            target->is_live ? ". If it is a wrapper, give the pid of its java child" : "");
    return nullptr;
}

struct hs_vmstructs *hs_vmstructs_read(struct js_target *target, js_error **error)
{
    const struct js_module *module = find_libjvm(target, error);
    if (!module)
        return nullptr;
    struct hs_vmstructs *vmstructs = g_new0(struct hs_vmstructs, 1);
    vmstructs->fields = g_hash_table_new(g_str_hash, g_str_equal);
    vmstructs->types = g_hash_table_new(g_str_hash, g_str_equal);
    vmstructs->constants = g_hash_table_new(g_str_hash, g_str_equal);
    struct reader reader = {
        .target = target, .module = module, .vmstructs = vmstructs, .error = error};
    read_types(&reader);
    read_fields(&reader);
    read_constants(&reader, "IntConstant", false);
    read_constants(&reader, "LongConstant", true);
    if (!g_hash_table_size(vmstructs->fields) || !g_hash_table_size(vmstructs->types))
        hs_fail_starting(target, error);
    if (*error)
        g_clear_pointer(&vmstructs, hs_vmstructs_free);
    return vmstructs;
}

void hs_vmstructs_free(struct hs_vmstructs *vmstructs)
{
    g_hash_table_unref(vmstructs->fields);
    g_hash_table_unref(vmstructs->types);
    g_hash_table_unref(vmstructs->constants);
    js_arena_clear(&vmstructs->arena);
    g_free(vmstructs);
}

struct hs_field hs_vmstructs_field(const struct hs_vmstructs *vmstructs, const char *name)
{
    const char *member = g_strrstr(name, "::");
    g_autofree char *first_owner = g_strndup(name, member - name);
    const char *owner = first_owner;
    for (int depth = 0; owner && depth < MAX_ANCESTORS; depth++) {
        g_autofree char *key = g_strconcat(owner, member, nullptr);
        const struct hs_field *field = g_hash_table_lookup(vmstructs->fields, key);
        if (field)
            return *field;
        const struct type *type = g_hash_table_lookup(vmstructs->types, owner);
        owner = type ? type->super : nullptr;
    }
    return (struct hs_field){.name = name};
}

uint64_t hs_vmstructs_size(const struct hs_vmstructs *vmstructs, const char *type)
{
    const struct type *found = g_hash_table_lookup(vmstructs->types, type);
    return found ? found->size : 0;
}

int64_t hs_vmstructs_constant(const struct hs_vmstructs *vmstructs, const char *name,
                              int64_t if_absent)
{
    const int64_t *value = g_hash_table_lookup(vmstructs->constants, name);
    return value ? *value : if_absent;
}

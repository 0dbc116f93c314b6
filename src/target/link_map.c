#include "target/link_map.h"

#include <link.h>

#include "target/module.h"

constexpr int MAX_LIBRARIES = 1 << 16;
constexpr int MAX_DYNAMIC_ENTRIES = 4096;

struct listing {
    struct js_target *target;
    /* The mappings are added to the target only at the end, since a read may search its list. */
    GArray *mappings;
    GStringChunk *paths;
};

/* Adds the segments of the file at START. Returns the address of its dynamic section, or 0. */
static uint64_t add_file(const struct listing *listing, uint64_t start, const char *name)
{
    const char *path = g_string_chunk_insert(listing->paths, name);
    Elf64_Ehdr header;
    Elf64_Phdr segments[JS_MAX_PROGRAM_HEADERS];
    if (!js_read_elf_headers(listing->target, start, &header, segments))
        return 0;
    uint64_t bias = header.e_type == ET_DYN ? start : 0;
    uint64_t dynamic = 0;
    for (const Elf64_Phdr *each = segments; each < segments + header.e_phnum; each++) {
        uint64_t address = bias + each->p_vaddr;
        uint64_t page_offset = address % JS_PAGE_SIZE;
        uint64_t end = (address + each->p_filesz + JS_PAGE_SIZE - 1) / JS_PAGE_SIZE * JS_PAGE_SIZE;
        struct jitscope_mapping mapping = {address - page_offset, end, each->p_offset - page_offset,
                                           path};
        if (each->p_type == PT_LOAD && mapping.start < mapping.end)
            g_array_append_val(listing->mappings, mapping);
        else if (each->p_type == PT_DYNAMIC)
            dynamic = address;
    }
    return dynamic;
}

static uint64_t link_map_head(struct js_target *target, uint64_t dynamic, js_error **error)
{
    Elf64_Dyn entry;
    for (size_t i = 0; i < MAX_DYNAMIC_ENTRIES &&
                       js_read(target, dynamic + i * sizeof entry, &entry, sizeof entry, error) &&
                       entry.d_tag != DT_NULL;
         i++) {
        if (entry.d_tag == DT_DEBUG)
            return js_read_word(target, entry.d_un.d_ptr + offsetof(struct r_debug, r_map), error);
    }
    return 0;
}

void js_add_mappings_from_link_map(struct js_target *target, uint64_t start, const char *program)
{
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GArray) mappings = g_array_new(false, false, sizeof(struct jitscope_mapping));
    g_autoptr(GStringChunk) paths = g_string_chunk_new(JS_PAGE_SIZE);
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    struct listing listing = {target, mappings, paths};
    uint64_t next = link_map_head(target, add_file(&listing, start, program), &error);
    struct link_map link;
    while (next && g_hash_table_size(seen) < MAX_LIBRARIES &&
           g_hash_table_add(seen, js_key(next)) &&
           js_read(target, next, &link, sizeof link, &error)) {
        g_autoptr(js_error) name_error = nullptr;
        const char *path = js_peek_string(target, (uintptr_t)link.l_name, &name_error);
        if (path && strchr(path, '/')) /* the program and the vDSO have no path here */
            add_file(&listing, link.l_addr, path);
        next = (uintptr_t)link.l_next;
    }
    for (guint i = 0; i < mappings->len; i++) {
        const struct jitscope_mapping *each = &g_array_index(mappings, struct jitscope_mapping, i);
        js_target_add_mapping(target, each->start, each->end, each->file_offset, each->path);
    }
}

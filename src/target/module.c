#include "target/module.h"

#include <libelf.h>
#include <unistd.h>

#include "base/arena.h"

constexpr int MAX_ENTRIES = 4096;

static void free_module(gpointer data)
{
    struct js_module *module = data;
    if (module)
        js_symbols_free(module->symbols);
    g_free(module);
}

/* A target of callbacks does not say which CPU it has, so the first ELF header sets that. */
static bool is_usable(struct js_target *target, const Elf64_Ehdr *header)
{
    const struct js_arch *arch =
        memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 ? js_arch_of_elf(header) : nullptr;
    target->arch = target->arch ?: arch;
    return arch && arch == target->arch && header->e_phnum <= JS_MAX_PROGRAM_HEADERS;
}

bool js_read_elf_headers(struct js_target *target, uint64_t start, Elf64_Ehdr *header,
                         Elf64_Phdr segments[static JS_MAX_PROGRAM_HEADERS])
{
    g_autoptr(js_error) error = nullptr;
    return js_read(target, start, header, sizeof *header, &error) && is_usable(target, header) &&
           js_read(target, start + header->e_phoff, segments, header->e_phnum * sizeof *segments,
                   &error);
}

static bool read_module(struct js_target *target, const struct js_mapping *mapping,
                        struct js_module *module)
{
    Elf64_Ehdr header;
    Elf64_Phdr segments[JS_MAX_PROGRAM_HEADERS];
    if (!js_read_elf_headers(target, mapping->start, &header, segments))
        return false;

    *module = (struct js_module){.mapping = mapping};
    for (int i = header.e_phnum; i-- > 0;) {
        if (segments[i].p_type == PT_LOAD)
            module->bias = mapping->start - (segments[i].p_vaddr - segments[i].p_offset);
    }
    module->entry = header.e_entry ? module->bias + header.e_entry : 0;
    size_t note_count = 0;
    for (int i = 0; i < header.e_phnum; i++) {
        uint64_t address = module->bias + segments[i].p_vaddr;
        if (segments[i].p_type == PT_LOAD && segments[i].p_flags & PF_W && !module->data) {
            module->data = address;
            module->data_end = address + segments[i].p_memsz;
        } else if (segments[i].p_type == PT_DYNAMIC) {
            module->dynamic = address;
        } else if (segments[i].p_type == PT_GNU_EH_FRAME) {
            module->eh_frame_header = address;
        } else if (segments[i].p_type == PT_NOTE && note_count < G_N_ELEMENTS(module->notes)) {
            module->notes[note_count] = address;
            module->notes_end[note_count++] = address + MIN(segments[i].p_filesz, JS_PAGE_SIZE);
        }
    }
    return true;
}

/*
 * Finds a file's first mapping. A small library may map its first page several times, and starts at
 * the lowest.
 */
static const struct js_mapping *first_mapping(const struct js_target *target,
                                              const struct js_mapping *mapping)
{
    constexpr int MAX_SEGMENTS = 16;
    const struct js_mapping *lowest = (const struct js_mapping *)target->mappings->data;
    const struct js_mapping *first = nullptr;
    for (ptrdiff_t back = 0; back <= MIN(mapping - lowest, MAX_SEGMENTS); back++) {
        const struct js_mapping *candidate = mapping - back;
        if (strcmp(candidate->path, mapping->path) != 0 ||
            (first && (candidate->file_offset || candidate->end != first->start)))
            break;
        if (candidate->file_offset == 0)
            first = candidate;
    }
    return first;
}

struct js_module *js_module_at(struct js_target *target, uint64_t address)
{
    const struct js_mapping *mapping = js_target_mapping_at(target, address);
    const struct js_mapping *first = mapping ? first_mapping(target, mapping) : nullptr;
    if (!first)
        return nullptr;
    if (!target->modules)
        target->modules = g_hash_table_new_full(nullptr, nullptr, nullptr, free_module);
    gpointer module;
    if (!g_hash_table_lookup_extended(target->modules, js_key(first->start), nullptr, &module)) {
        struct js_module found;
        module = read_module(target, first, &found) ? g_memdup2(&found, sizeof found) : nullptr;
        g_hash_table_insert(target->modules, js_key(first->start), module);
    }
    return module;
}

static gboolean is_unmapped(gpointer start, gpointer data, gpointer target)
{
    struct js_module *module = data;
    const struct js_mapping *now = js_target_mapping_at(target, GPOINTER_TO_SIZE(start));
    if (!module || !now || now->start != module->mapping->start ||
        now->end != module->mapping->end || strcmp(now->path, module->mapping->path) != 0)
        return true;
    module->mapping = now;
    return false;
}

bool js_target_remap(struct js_target *target)
{
    g_autoptr(GArray) old = g_steal_pointer(&target->mappings);
    g_autoptr(js_error) ignored = nullptr;
    js_target_mappings(target, &ignored);
    bool has_dropped =
        old && target->modules && g_hash_table_foreach_remove(target->modules, is_unmapped, target);
    target->module_drops += has_dropped;
    return has_dropped;
}

static uint64_t dynamic_table(struct js_target *target, const struct js_module *module, int64_t tag,
                              js_error **error)
{
    for (size_t i = 0; i < MAX_ENTRIES && module->dynamic; i++) {
        Elf64_Dyn entry;
        js_read(target, module->dynamic + i * sizeof entry, &entry, sizeof entry, error);
        if (entry.d_tag == DT_NULL)
            break;
        /* glibc relocates these entries in place; musl does not. */
        if (entry.d_tag == tag)
            return entry.d_un.d_ptr + (entry.d_un.d_ptr < module->bias ? module->bias : 0);
    }
    return 0;
}

static uint64_t match_symbol(struct js_target *target, const struct js_module *module,
                             uint32_t index, const char *name, js_error **error)
{
    Elf64_Sym symbol;
    js_read(target, dynamic_table(target, module, DT_SYMTAB, error) + index * sizeof symbol,
            &symbol, sizeof symbol, error);
    const char *found = js_peek_string(
        target, dynamic_table(target, module, DT_STRTAB, error) + symbol.st_name, error);
    return found && symbol.st_shndx != SHN_UNDEF && strcmp(found, name) == 0
               ? module->bias + symbol.st_value
               : 0;
}

static uint32_t table_entry(struct js_target *target, uint64_t table, uint64_t index,
                            js_error **error)
{
    return js_read_i32(target, table + index * sizeof(uint32_t), error);
}

static uint64_t search_gnu_hash(struct js_target *target, const struct js_module *module,
                                uint64_t table, const char *name, js_error **error)
{
    uint32_t buckets = table_entry(target, table, 0, error);
    uint32_t first_hashed = table_entry(target, table, 1, error);
    uint64_t bucket_base = 4 + 2 * (uint64_t)table_entry(target, table, 2, error);
    uint32_t hash = elf_gnu_hash(name);
    uint32_t index = buckets ? table_entry(target, table, bucket_base + hash % buckets, error) : 0;
    for (int tries = 0; index && tries < MAX_ENTRIES && !*error; tries++, index++) {
        uint32_t link =
            table_entry(target, table, bucket_base + buckets + index - first_hashed, error);
        uint64_t address =
            (link | 1) == (hash | 1) ? match_symbol(target, module, index, name, error) : 0;
        if (address || link & 1)
            return address;
    }
    return 0;
}

static uint64_t search_sysv_hash(struct js_target *target, const struct js_module *module,
                                 uint64_t table, const char *name, js_error **error)
{
    uint32_t buckets = table_entry(target, table, 0, error);
    uint32_t index = buckets ? table_entry(target, table, 2 + elf_hash(name) % buckets, error) : 0;
    for (int tries = 0; index && tries < MAX_ENTRIES; tries++) {
        uint64_t address = match_symbol(target, module, index, name, error);
        if (address)
            return address;
        index = table_entry(target, table, 2 + (uint64_t)buckets + index, error);
    }
    return 0;
}

uint64_t js_module_export(struct js_target *target, const struct js_module *module,
                          const char *name, js_error **error)
{
    uint64_t table = dynamic_table(target, module, DT_GNU_HASH, error);
    if (table)
        return search_gnu_hash(target, module, table, name, error);
    table = dynamic_table(target, module, DT_HASH, error);
    return table ? search_sysv_hash(target, module, table, name, error) : 0;
}

struct js_module *js_find_module(struct js_target *target, const char *name_part,
                                 const char *symbol)
{
    g_autoptr(js_error) list_error = nullptr;
    const GArray *mappings = js_target_mappings(target, &list_error);
    for (guint i = 0; i < mappings->len; i++) {
        const struct js_mapping *mapping = &g_array_index(mappings, struct js_mapping, i);
        if (mapping->file_offset || !strstr(mapping->path, name_part))
            continue;
        g_autoptr(js_error) ignored = nullptr;
        struct js_module *module = js_module_at(target, mapping->start);
        if (module && (!symbol || js_module_export(target, module, symbol, &ignored)))
            return module;
    }
    return nullptr;
}

static uint64_t padded(uint64_t size)
{
    return (size + 3) & ~UINT64_C(3);
}

/* Returns the address of the build-ID note, or 0. *SIZE includes the note's header. */
static uint64_t find_build_id(struct js_target *target, const struct js_module *module,
                              size_t *size)
{
    for (size_t i = 0; i < G_N_ELEMENTS(module->notes); i++) {
        g_autoptr(js_error) error = nullptr;
        Elf64_Nhdr note;
        for (uint64_t at = module->notes[i];
             at < module->notes_end[i] && js_read(target, at, &note, sizeof note, &error);
             at += *size) {
            *size = sizeof note + padded(note.n_namesz) + padded(note.n_descsz);
            if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
                note.n_descsz <= JS_MAX_BUILD_ID)
                return at;
        }
    }
    return 0;
}

char *js_module_build_id(struct js_target *target, const struct js_module *module)
{
    g_autoptr(js_error) error = nullptr;
    size_t size;
    uint64_t note = find_build_id(target, module, &size);
    if (!note)
        return nullptr;
    GString *text = g_string_new(nullptr);
    size = js_read_i32(target, note + offsetof(Elf64_Nhdr, n_descsz), &error);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(
            text, "%02x", js_read_u8(target, note + sizeof(Elf64_Nhdr) + sizeof "GNU" + i, &error));
    return g_string_free(text, false);
}

/*
 * Compares the loaded dynamic section with the one in FD. The loader adds the bias to some entries,
 * and fills in DT_DEBUG.
 */
static bool dynamic_entries_match(struct js_target *target, uint64_t bias,
                                  const Elf64_Phdr *dynamic, int fd)
{
    g_autoptr(js_error) error = nullptr;
    Elf64_Dyn loaded, stored;
    for (size_t at = 0; at < MAX_ENTRIES * sizeof stored; at += sizeof stored) {
        if (!js_read(target, bias + dynamic->p_vaddr + at, &loaded, sizeof loaded, &error) ||
            pread(fd, &stored, sizeof stored, (off_t)(dynamic->p_offset + at)) != sizeof stored ||
            loaded.d_tag != stored.d_tag ||
            (loaded.d_un.d_val != stored.d_un.d_val &&
             loaded.d_un.d_val != stored.d_un.d_val + bias && stored.d_tag != DT_DEBUG))
            return false;
        if (stored.d_tag == DT_NULL)
            return at;
    }
    return false;
}

/*
 * A narrow coredump_filter omits the ELF headers, but not the dynamic section, because the loader
 * has written to it. That section identifies the build well enough: it holds the sizes of the
 * file's tables, and the address where its code ends.
 */
static bool has_dynamic_section_of(struct js_target *target, uint64_t start, int fd)
{
    Elf64_Ehdr header;
    Elf64_Phdr segments[JS_MAX_PROGRAM_HEADERS] = {};
    if (pread(fd, &header, sizeof header, 0) != sizeof header || !is_usable(target, &header) ||
        pread(fd, segments, header.e_phnum * sizeof *segments, (off_t)header.e_phoff) <= 0)
        return false;
    for (int i = 0; i < header.e_phnum; i++) {
        if (segments[i].p_type == PT_DYNAMIC)
            return dynamic_entries_match(target, header.e_type == ET_DYN ? start : 0, &segments[i],
                                         fd);
    }
    return false;
}

static bool file_matches_memory(struct js_target *target, uint64_t address, size_t size, int fd)
{
    g_autoptr(js_error) error = nullptr;
    const struct js_mapping *mapping = js_target_mapping_at(target, address);
    char loaded[JS_PAGE_SIZE];
    char stored[JS_PAGE_SIZE] = {};
    return mapping && js_read(target, address, loaded, size, &error) &&
           pread(fd, stored, size, (off_t)(mapping->file_offset + address - mapping->start)) > 0 &&
           memcmp(loaded, stored, size) == 0;
}

bool js_module_verify_file(struct js_target *target, const struct js_mapping *mapping, int fd,
                           js_error **error)
{
    const struct js_mapping *first = first_mapping(target, mapping);
    struct js_module module;
    if (!first || !read_module(target, first, &module))
        return (first && has_dynamic_section_of(target, first->start, fd)) ||
               js_fail(error, JITSCOPE_ERROR_UNREADABLE,
                       "%s is not used: the target has no header that matches it. Supply the "
                       "original (see --sysroot), or keep coredump_filter at its default",
                       mapping->path);
    /* Without a build ID, compare the first page, which has every segment's address and size. */
    size_t size = 0;
    uint64_t build_id = find_build_id(target, &module, &size);
    if (build_id ? file_matches_memory(target, build_id, size, fd)
                 : file_matches_memory(target, first->start, JS_PAGE_SIZE, fd))
        return true;
    return js_fail(error, JITSCOPE_ERROR_UNREADABLE,
                   "%s is not the file that was loaded: its %s differs. Supply the original (see "
                   "--sysroot)",
                   mapping->path, build_id ? "build ID" : "header");
}

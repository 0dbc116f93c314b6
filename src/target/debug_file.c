#include "target/debug_file.h"

#include <gelf.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"

constexpr char DEBUG_ROOT[] = "/usr/lib/debug";

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

struct search {
    struct js_target *target;
    const char *build_id; /* if nullptr, the file must match CRC instead */
    uint32_t crc;
};

Elf_Scn *js_section_named(Elf *elf, const char *name)
{
    size_t names;
    GElf_Shdr header;
    for (Elf_Scn *section = nullptr;
         elf && elf_getshdrstrndx(elf, &names) == 0 && (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            g_strcmp0(elf_strptr(elf, names, header.sh_name), name) == 0)
            return section;
    }
    return nullptr;
}

static bool has_build_id(int fd, const char *expected)
{
    g_autoptr(Elf) elf = elf_begin(fd, ELF_C_READ, nullptr);
    Elf_Data *data = elf_getdata(js_section_named(elf, ".note.gnu.build-id"), nullptr);
    GElf_Nhdr note;
    size_t name, body;
    if (!data || !gelf_getnote(data, 0, &note, &name, &body) || note.n_descsz > JS_MAX_BUILD_ID)
        return false;
    g_autoptr(GString) text = g_string_new(nullptr);
    for (size_t i = 0; i < note.n_descsz; i++)
        g_string_append_printf(text, "%02x", ((const uint8_t *)data->d_buf)[body + i]);
    return strcmp(text->str, expected) == 0;
}

static bool has_crc(int fd, uint32_t expected)
{
    uint8_t bytes[1 << 16];
    uLong crc = 0;
    for (ssize_t size; (size = read(fd, bytes, sizeof bytes)) > 0;)
        crc = crc32(crc, bytes, size);
    return crc == expected;
}

static int close_unless_matching(const struct search *search, int fd)
{
    if (fd < 0 ||
        (search->build_id ? has_build_id(fd, search->build_id) : has_crc(fd, search->crc)))
        return fd;
    close(fd);
    return -1;
}

/*
 * Tries PATH in the target's file system and then in the host's, since a container seldom has debug
 * packages. Frees PATH.
 */
static int try_path(const struct search *search, char *path)
{
    g_autofree char *owned = path;
    g_autoptr(js_error) target_error = nullptr;
    g_autoptr(js_error) host_error = nullptr;
    int fd =
        close_unless_matching(search, js_target_open_file(search->target, owned, &target_error));
    return fd >= 0 ? fd : close_unless_matching(search, js_open_regular(owned, &host_error));
}

/* A .gnu_debuglink section holds a file's name, padding, and the file's CRC. */
static int follow_debuglink(struct search *search, const char *library, const Elf_Data *link)
{
    const char *name = link ? link->d_buf : nullptr;
    if (!name || link->d_size <= sizeof search->crc ||
        !memchr(name, '\0', link->d_size - sizeof search->crc) || strchr(name, '/'))
        return -1;
    memcpy(&search->crc, name + link->d_size - sizeof search->crc, sizeof search->crc);
    g_autofree char *folder = g_path_get_dirname(library);
    int fd = try_path(search, g_build_filename(folder, name, nullptr));
    if (fd < 0)
        fd = try_path(search, g_build_filename(folder, ".debug", name, nullptr));
    return fd >= 0 ? fd : try_path(search, g_build_filename(DEBUG_ROOT, folder, name, nullptr));
}

int js_open_debug_file(struct js_target *target, const struct js_module *module, Elf *stripped)
{
    g_autofree char *id = js_module_build_id(target, module);
    struct search search = {target, id && *id ? id : nullptr, 0};
    int fd = search.build_id ? try_path(&search, g_strdup_printf("%s/.build-id/%.2s/%s.debug",
                                                                 DEBUG_ROOT, id, id + 2))
                             : -1;
    return fd >= 0 ? fd
                   : follow_debuglink(
                         &search, module->mapping->path,
                         elf_getdata(js_section_named(stripped, ".gnu_debuglink"), nullptr));
}

/* A shared library's file as a target, with each segment at its link-time address. */
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "target/target.h"

constexpr int MAX_SEGMENTS = 16;

struct library {
    struct js_target target;
    int fd;
    GElf_Phdr segments[MAX_SEGMENTS];
    size_t segment_count;
};

static struct library *library_of(struct js_target *target)
{
    return (struct library *)target;
}

static bool read_page(struct js_target *target, uint64_t address, void *page, js_error **error)
{
    const struct library *library = library_of(target);
    bool is_mapped = false;
    memset(page, 0, JS_PAGE_SIZE);
    for (size_t i = 0; i < library->segment_count; i++) {
        const GElf_Phdr *segment = &library->segments[i];
        if (address >= segment->p_vaddr + segment->p_memsz ||
            address + JS_PAGE_SIZE <= segment->p_vaddr)
            continue;
        is_mapped = true;
        uint64_t start = MAX(address, segment->p_vaddr);
        uint64_t end = MIN(address + JS_PAGE_SIZE, segment->p_vaddr + segment->p_filesz);
        if (start < end &&
            pread(library->fd, (char *)page + (start - address), end - start,
                  (off_t)(segment->p_offset + start - segment->p_vaddr)) != (ssize_t)(end - start))
            return js_fail(error, JITSCOPE_ERROR_UNREADABLE, "the library is cut short");
    }
    return is_mapped || js_fail(error, JITSCOPE_ERROR_UNREADABLE, "it is outside the library");
}

static bool list_threads(struct js_target *target, GArray *, js_error **error)
{
    return js_fail(error, JITSCOPE_ERROR_UNSUPPORTED, "%s is a library, and has no threads",
                   target->description);
}

static bool read_registers(struct js_target *target, int, struct js_registers *, js_error **error)
{
    return list_threads(target, nullptr, error);
}

static bool list_mappings(struct js_target *target, js_error **)
{
    const struct library *library = library_of(target);
    uint64_t end = 0;
    for (size_t i = 0; i < library->segment_count; i++)
        end = MAX(end, library->segments[i].p_vaddr + library->segments[i].p_memsz);
    js_target_add_mapping(target, 0, end, 0, target->description);
    return true;
}

static int open_file(struct js_target *, const struct js_mapping *mapping, js_error **error)
{
    return js_open_regular(mapping->path, error);
}

static void destroy(struct js_target *target)
{
    if (library_of(target)->fd >= 0)
        close(library_of(target)->fd);
}

static const struct js_target_ops library_ops = {
    .read_page = read_page,
    .threads = list_threads,
    .registers = read_registers,
    .list_mappings = list_mappings,
    .open_file = open_file,
    .destroy = destroy,
};

static bool check_length(const char *path, uint64_t offset, uint64_t size, uint64_t file_size,
                         js_error **error)
{
    return (offset <= file_size && size <= file_size - offset) ||
           js_fail(error, JITSCOPE_ERROR_UNREADABLE,
                   "%s is cut short: it has %" PRIu64 " bytes, and needs %" PRIu64
                   " at offset %" PRIu64,
                   path, file_size, size, offset);
}

static void read_segments(struct library *library, Elf *elf, uint64_t file_size, js_error **error)
{
    const char *path = library->target.description;
    GElf_Phdr segment;
    for (int i = 0; !*error && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD ||
            !check_length(path, segment.p_offset, segment.p_filesz, file_size, error))
            continue;
        if (library->segment_count == MAX_SEGMENTS || segment.p_filesz > segment.p_memsz ||
            segment.p_vaddr > UINT32_MAX || segment.p_memsz > UINT32_MAX)
            js_corrupt(error, "%s is damaged: its segments make no sense", path);
        else
            library->segments[library->segment_count++] = segment;
    }
}

static void read_file(struct library *library, const char *path, js_error **error)
{
    struct stat status;
    Elf64_Ehdr header = {};
    if (fstat(library->fd, &status) < 0 || pread(library->fd, &header, sizeof header, 0) < 0) {
        js_fail_errno(error, "cannot read %s", path);
        return;
    }
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN)
        js_fail(error, JITSCOPE_ERROR_NOT_A_CORE, "%s is not a shared library", path);
    check_length(path, 0, sizeof header, status.st_size, error);
    g_autofree char *cpus = js_arch_names();
    library->target.arch = js_arch_of_elf(&header);
    if (!library->target.arch)
        js_fail(error, JITSCOPE_ERROR_UNSUPPORTED,
                "%s is for another CPU: only %s libraries can be read", path, cpus);
    check_length(path, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr), status.st_size, error);
    elf_version(EV_CURRENT);
    Elf *elf = *error ? nullptr : elf_begin(library->fd, ELF_C_READ, nullptr);
    if (elf)
        read_segments(library, elf, status.st_size, error);
    elf_end(elf);
}

struct js_target *js_library_open(const char *path, js_error **error)
{
    struct library *library = g_new0(struct library, 1);
    js_target_init(&library->target, &library_ops, g_strdup(path));
    library->fd = js_open_regular(path, error);
    if (library->fd >= 0)
        read_file(library, path, error);
    if (!*error)
        return &library->target;
    js_target_destroy(&library->target);
    return nullptr;
}

#include "target/core_file.h"

#include <gelf.h>
#include <stdckdint.h>
#include <string.h>
#include <sys/procfs.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

/* In NT_PRSTATUS, on every 64-bit CPU, the registers start at one offset and one word follows. */
static void parse_prstatus(struct js_core_file *core, const struct js_cursor *note)
{
    struct elf_prstatus status;
    constexpr size_t REGISTERS = offsetof(struct elf_prstatus, pr_reg);
    if (note->size != REGISTERS + core->arch->general_note_size + JS_WORD)
        return;
    memcpy(&status, note->bytes, REGISTERS);
    struct js_core_thread thread = {.tid = status.pr_pid, .signal = status.pr_cursig};
    memcpy(thread.general, note->bytes + REGISTERS, core->arch->general_note_size);
    g_array_append_val(core->threads, thread);
}

static void parse_fpregset(struct js_core_file *core, const struct js_cursor *note)
{
    if (note->size != core->arch->vector_note_size || core->threads->len == 0)
        return;
    struct js_core_thread *thread =
        &g_array_index(core->threads, struct js_core_thread, core->threads->len - 1);
    thread->has_vector = true;
    memcpy(thread->vector, note->bytes, note->size);
}

static void parse_auxv(struct js_core_file *core, struct js_cursor *note)
{
    while (js_cursor_left(note) >= sizeof(Elf64_auxv_t)) {
        uint64_t type = js_cursor_little(note, JS_WORD);
        uint64_t value = js_cursor_little(note, JS_WORD);
        if (type == AT_ENTRY)
            core->program_entry = value;
        else if (type == AT_PHDR)
            core->program_headers = value;
        else if (type == AT_EXECFN)
            core->program_name = value;
        else if (type == AT_SYSINFO_EHDR)
            core->vdso = value;
    }
}

static void parse_file_note(struct js_core_file *core, struct js_cursor *note)
{
    enum { ENTRY_SIZE = 3 * JS_WORD };
    uint64_t count = js_cursor_little(note, JS_WORD);
    uint64_t page_size = js_cursor_little(note, JS_WORD);
    if (count > js_cursor_left(note) / ENTRY_SIZE)
        return;
    struct js_cursor names = *note;
    names.position += count * ENTRY_SIZE;
    for (uint64_t i = 0; i < count && js_cursor_left(&names); i++) {
        const char *name = (const char *)names.bytes + names.position;
        size_t length = strnlen(name, js_cursor_left(&names));
        names.position += length + 1;
        struct jitscope_mapping mapping = {
            .path = g_string_chunk_insert_len(core->paths, name, (gssize)length)};
        mapping.start = js_cursor_little(note, JS_WORD);
        mapping.end = js_cursor_little(note, JS_WORD);
        mapping.file_offset = js_cursor_little(note, JS_WORD) * page_size;
        if (mapping.start < mapping.end)
            g_array_append_val(core->mappings, mapping);
    }
}

static void parse_note(struct js_core_file *core, unsigned type, struct js_cursor *note)
{
    if (type == NT_PRSTATUS) {
        parse_prstatus(core, note);
    } else if (type == NT_PRFPREG) {
        parse_fpregset(core, note);
    } else if (type == NT_AUXV) {
        parse_auxv(core, note);
    } else if (type == NT_SIGINFO) {
        if (core->threads->len == 1 && note->size == sizeof core->siginfo)
            memcpy(&core->siginfo, note->bytes, note->size);
    } else if (type == NT_FILE) {
        parse_file_note(core, note);
    } else if (type == NT_PRPSINFO) {
        note->position = offsetof(struct elf_prpsinfo, pr_pid);
        core->pid = (int)js_cursor_little(note, sizeof(int));
    }
}

static void read_notes(struct js_core_file *core, Elf *elf, const GElf_Phdr *header)
{
    if (header->p_offset >= core->size)
        return;
    Elf_Data *data =
        elf_getdata_rawchunk(elf, (int64_t)header->p_offset,
                             MIN(header->p_filesz, core->size - header->p_offset), ELF_T_NHDR);
    GElf_Nhdr note;
    size_t name, body;
    for (size_t at = 0; data && (at = gelf_getnote(data, at, &note, &name, &body));) {
        const uint8_t *bytes = data->d_buf;
        if (note.n_namesz == sizeof "CORE" && memcmp(bytes + name, "CORE", note.n_namesz) == 0)
            parse_note(core, note.n_type,
                       &(struct js_cursor){.bytes = bytes + body, .size = note.n_descsz});
    }
}

static int compare_segments(gconstpointer left, gconstpointer right)
{
    const struct js_core_segment *a = left;
    const struct js_core_segment *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static void expect_bytes(struct js_core_file *core, uint64_t offset, uint64_t size)
{
    uint64_t end;
    if (size)
        core->expected_size =
            ckd_add(&end, offset, size) ? UINT64_MAX : MAX(core->expected_size, end);
}

static void read_segments(struct js_core_file *core, Elf *elf)
{
    size_t count = 0;
    elf_getphdrnum(elf, &count);
    GElf_Phdr header;
    for (size_t i = 0; i < count && gelf_getphdr(elf, (int)i, &header); i++) {
        expect_bytes(core, header.p_offset, header.p_filesz);
        struct js_core_segment segment = {header.p_vaddr, header.p_offset, header.p_filesz};
        if (header.p_type == PT_LOAD && header.p_filesz)
            g_array_append_val(core->segments, segment);
        else if (header.p_type == PT_NOTE)
            read_notes(core, elf, &header);
    }
    g_array_sort(core->segments, compare_segments);
}

static bool check_header(struct js_core_file *core, const char *path, js_error **error)
{
    Elf64_Ehdr header = {};
    ssize_t size = pread(core->fd, &header, sizeof header, 0);
    const char *problem = nullptr;
    if (size <= 0)
        problem = "it is empty. Check `ulimit -c` and the free disk space where it was written";
    else if (memcmp(header.e_ident, ELFMAG, MIN(size, SELFMAG)) != 0)
        problem = "it is not an ELF file. Give a pid or a core, and decompress the core if it is "
                  "compressed";
    else if (size == sizeof header && header.e_type != ET_CORE)
        problem = "it is a program or a library. Give a pid or a core";
    if (problem)
        return js_fail(error, JITSCOPE_ERROR_NOT_A_CORE, "%s is not a core file: %s", path,
                       problem);
    g_autofree char *cpus = js_arch_names();
    core->arch = size == sizeof header ? js_arch_of_elf(&header) : nullptr;
    if (size == sizeof header && !core->arch)
        return js_fail(error, JITSCOPE_ERROR_UNSUPPORTED,
                       "%s comes from another CPU: only %s cores can be read", path, cpus);
    expect_bytes(core, 0, sizeof header);
    expect_bytes(core, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
    core->has_truncated_headers = core->size < core->expected_size;
    expect_bytes(core, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    return true;
}

bool js_core_file_open(struct js_core_file *core, const char *path, js_error **error)
{
    core->segments = g_array_new(false, false, sizeof(struct js_core_segment));
    core->threads = g_array_new(false, false, sizeof(struct js_core_thread));
    core->mappings = g_array_new(false, false, sizeof(struct jitscope_mapping));
    core->paths = g_string_chunk_new(4096);
    core->fd = js_open_regular(path, error);
    struct stat status;
    if (core->fd < 0 || fstat(core->fd, &status) < 0) {
        js_error_prefix(error, "the target is neither a pid nor a core file");
        return js_fail_errno(error, "cannot read %s", path);
    }
    core->size = status.st_size;
    if (!check_header(core, path, error))
        return false;

    elf_version(EV_CURRENT);
    g_autoptr(Elf) elf = elf_begin(core->fd, ELF_C_READ, nullptr);
    if (elf && core->arch)
        read_segments(core, elf);
    return true;
}

void js_core_file_close(struct js_core_file *core)
{
    if (core->fd >= 0)
        close(core->fd);
    g_array_unref(core->segments);
    g_array_unref(core->threads);
    g_array_unref(core->mappings);
    g_string_chunk_free(core->paths);
}

static int locate_in_segment(gconstpointer element, gconstpointer key)
{
    const struct js_core_segment *segment = element;
    uint64_t address = *(const uint64_t *)key;
    if (segment->address > address)
        return 1;
    return address - segment->address < segment->file_size ? 0 : -1;
}

const struct js_core_segment *js_core_file_segment(const struct js_core_file *core,
                                                   uint64_t address)
{
    guint index;
    if (!g_array_binary_search(core->segments, &address, locate_in_segment, &index))
        return nullptr;
    return &g_array_index(core->segments, struct js_core_segment, index);
}

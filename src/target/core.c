/*
 * A core file as a target. A page that was not dumped is read from its backing file, once that file
 * is verified to be the one that was mapped.
 */
#include <signal.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/file.h"
#include "target/core_file.h"
#include "target/link_map.h"
#include "target/module.h"

struct core {
    struct js_target target;
    struct js_core_file file;
    char *sysroot;
    GHashTable *threads;       /* by tid */
    GHashTable *backing_files; /* by the path that the core records */
};

struct backing_file {
    int fd;
    js_error *failure;
};

static struct core *core_of(struct js_target *target)
{
    return (struct core *)target;
}

static void free_backing_file(gpointer data)
{
    struct backing_file *file = data;
    if (file->fd >= 0)
        close(file->fd);
    jitscope_error_free(file->failure);
    g_free(file);
}

/*
 * Drops the kernel's " (deleted)" suffix: a file that was put back is usable if it is the same
 * build.
 */
static char *local_path(const struct core *core, const char *recorded)
{
    static const char deleted[] = " (deleted)";
    size_t length = strlen(recorded) - (g_str_has_suffix(recorded, deleted) ? strlen(deleted) : 0);
    return g_strdup_printf("%s%.*s", core->sysroot, (int)length, recorded);
}

static int open_file(struct js_target *target, const struct js_mapping *mapping, js_error **error)
{
    g_autofree char *path = local_path(core_of(target), mapping->path);
    int fd = js_open_regular(path, error);
    js_error_prefix(error, "a file that the core needs is missing (see --sysroot)");
    return fd;
}

static bool starts_with_trusted_header(const struct js_target *target, int fd)
{
    gsize size = 0;
    const void *header =
        target->trusted_header ? g_bytes_get_data(target->trusted_header, &size) : nullptr;
    g_autofree char *actual = g_malloc(size);
    return header && pread(fd, actual, size, 0) == (ssize_t)size &&
           memcmp(actual, header, size) == 0;
}

static struct backing_file *find_backing_file(struct core *core, const struct js_mapping *mapping)
{
    struct backing_file *file = g_hash_table_lookup(core->backing_files, mapping->path);
    if (file)
        return file;
    /*
     * Verifying the file reads the target, which can lead back here. So register the file first,
     * with no descriptor, and those reads will use the core alone.
     */
    file = g_new0(struct backing_file, 1);
    file->fd = -1;
    g_hash_table_insert(core->backing_files, g_strdup(mapping->path), file);

    js_error *failure = nullptr;
    int fd = open_file(&core->target, mapping, &failure);
    if (fd >= 0 && !starts_with_trusted_header(&core->target, fd) &&
        !js_module_verify_file(&core->target, mapping, fd, &failure))
        close(fd);
    if (failure)
        js_target_warn(&core->target, "%s", failure->message);
    file->fd = failure ? -1 : fd;
    file->failure = failure;
    return file;
}

static bool read_undumped_page(struct core *core, uint64_t address, void *page, js_error **error)
{
    const struct js_mapping *mapping = js_target_mapping_at(&core->target, address);
    const struct backing_file *file =
        mapping && mapping->path[0] == '/' ? find_backing_file(core, mapping) : nullptr;
    if (file && file->failure)
        return js_fail(error, JITSCOPE_ERROR_UNREADABLE, "it is not in the core, and %s",
                       file->failure->message);
    /* The last page of a file is padded with zeros. */
    memset(page, 0, JS_PAGE_SIZE);
    if (file && file->fd >= 0 &&
        pread(file->fd, page, JS_PAGE_SIZE,
              (off_t)(mapping->file_offset + address - mapping->start)) > 0)
        return true;
    return js_fail(error, JITSCOPE_ERROR_UNREADABLE, "it is not in the core");
}

static bool read_page(struct js_target *target, uint64_t address, void *page, js_error **error)
{
    struct core *core = core_of(target);
    const struct js_core_segment *segment = js_core_file_segment(&core->file, address);
    if (!segment)
        return read_undumped_page(core, address, page, error);
    uint64_t offset = address - segment->address;
    if (segment->file_size - offset >= JS_PAGE_SIZE &&
        pread(core->file.fd, page, JS_PAGE_SIZE, (off_t)(segment->file_offset + offset)) ==
            JS_PAGE_SIZE)
        return true;
    return js_fail(error, JITSCOPE_ERROR_UNREADABLE, "the core is cut short");
}

static bool list_threads(struct js_target *target, GArray *tids, js_error **)
{
    GArray *threads = core_of(target)->file.threads;
    for (guint i = 0; i < threads->len; i++)
        g_array_append_val(tids, g_array_index(threads, struct js_core_thread, i).tid);
    return true;
}

static bool read_registers(struct js_target *target, int tid, struct js_registers *registers,
                           js_error **error)
{
    const struct js_core_thread *thread =
        g_hash_table_lookup(core_of(target)->threads, js_key(tid));
    if (!thread)
        return js_fail(error, JITSCOPE_ERROR_NOT_FOUND, "thread %d is not in the core", tid);
    target->arch->read_general_note(registers, thread->general);
    if (thread->has_vector)
        target->arch->read_vector_note(registers, thread->vector);
    return true;
}

static bool list_mappings(struct js_target *target, js_error **)
{
    const struct js_core_file *file = &core_of(target)->file;
    /* The kernel omits the NT_FILE note if it would exceed kernel.core_file_note_size_limit. */
    if (!file->mappings->len) {
        g_autoptr(js_error) ignored = nullptr;
        g_autofree char *program = g_strdup(js_peek_string(target, file->program_name, &ignored));
        js_add_mappings_from_link_map(target, file->program_headers / JS_PAGE_SIZE * JS_PAGE_SIZE,
                                      program ? program : "java");
    }
    for (guint i = 0; i < file->mappings->len; i++) {
        const struct jitscope_mapping *mapping =
            &g_array_index(file->mappings, struct jitscope_mapping, i);
        js_target_add_mapping(target, mapping->start, mapping->end, mapping->file_offset,
                              mapping->path);
    }
    const struct js_core_segment *vdso = js_core_file_segment(file, file->vdso);
    if (vdso)
        js_target_add_mapping(target, file->vdso, vdso->address + vdso->file_size, 0, "[vdso]");
    return true;
}

static void destroy(struct js_target *target)
{
    struct core *core = core_of(target);
    js_core_file_close(&core->file);
    g_hash_table_unref(core->threads);
    g_hash_table_unref(core->backing_files);
    g_free(core->sysroot);
}

static const struct js_target_ops core_ops = {
    .read_page = read_page,
    .threads = list_threads,
    .registers = read_registers,
    .list_mappings = list_mappings,
    .open_file = open_file,
    .destroy = destroy,
};

char *js_core_program(struct js_target *target)
{
    const struct js_mapping *mapping =
        js_target_mapping_at(target, core_of(target)->file.program_entry);
    return mapping ? local_path(core_of(target), mapping->path) : nullptr;
}

static bool check_complete(struct core *core, const char *path, js_error **error)
{
    const struct js_core_file *file = &core->file;
    bool has_notes =
        file->threads->len &&
        (file->mappings->len || js_target_mapping_at(&core->target, file->program_entry));
    if (file->size >= file->expected_size)
        return has_notes ||
               js_corrupt(error, "%s is damaged: it lists no threads or no mapped files", path);
    g_autofree char *message = g_strdup_printf(
        "%s is cut short: expected %s%" PRIu64 " bytes, found %" PRIu64
        ". Check `ulimit -c` and the free disk space where it was written",
        path, file->has_truncated_headers ? "at least " : "", file->expected_size, file->size);
    core->target.is_truncated = true;
    js_target_warn(&core->target, "%s", message);
    return has_notes || js_fail(error, JITSCOPE_ERROR_UNREADABLE, "%s", message);
}

static void index_threads(struct core *core)
{
    for (guint i = 0; i < core->file.threads->len; i++) {
        struct js_core_thread *thread =
            &g_array_index(core->file.threads, struct js_core_thread, i);
        g_hash_table_insert(core->threads, js_key(thread->tid), thread);
    }
    /* gcore records the signal that stopped the thread, which does not mean a crash. */
    const struct js_core_thread *first = (struct js_core_thread *)core->file.threads->data;
    if (first->signal && first->signal != SIGSTOP && first->signal != SIGTRAP &&
        first->signal != SIGINT) {
        core->target.crashed_tid = first->tid;
        core->target.crash_signal = first->signal;
        core->target.crash_siginfo = core->file.siginfo;
    }
}

struct js_target *js_core_open(const char *path, const char *sysroot, js_error **error)
{
    struct core *core = g_new0(struct core, 1);
    js_target_init(&core->target, &core_ops, g_strdup_printf("the process in %s", path));
    core->sysroot = g_strdup(sysroot ? sysroot : "");
    core->threads = g_hash_table_new(nullptr, nullptr);
    core->backing_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_backing_file);
    if (js_core_file_open(&core->file, path, error) && sysroot &&
        !g_file_test(sysroot, G_FILE_TEST_IS_DIR))
        js_fail(error, JITSCOPE_ERROR_NOT_FOUND, "the sysroot %s is not a directory", sysroot);
    if (*error || !check_complete(core, path, error)) {
        js_target_destroy(&core->target);
        return nullptr;
    }
    core->target.pid = core->file.pid;
    core->target.arch = core->file.arch;
    core->target.has_cheap_registers = core->target.reads_missing_pages_from_files = true;
    index_threads(core);
    return &core->target;
}

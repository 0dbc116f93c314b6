#include "perf/jitdump.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "code/code_list.h"
#include "code/pc_ranges.h"
#include "java/names.h"
#include "perf/map.h"

constexpr int MAGIC = 0x4A695444;
constexpr int JIT_CODE_LOAD = 0;
constexpr int JIT_CODE_DEBUG_INFO = 2;
constexpr int MAX_CODE_SIZE = 1 << 28;

struct file_header {
    uint32_t magic, version, size, machine, padding, pid;
    uint64_t time, flags;
};

struct record_header {
    uint32_t kind, size;
    uint64_t time;
};

struct code_load {
    struct record_header header;
    uint32_t pid, tid;
    uint64_t mapped_at, start, size, index; /* then its name and its code */
};

struct debug_info {
    struct record_header header;
    uint64_t start, line_count;
};

struct debug_line {
    uint64_t pc;
    uint32_t line, discriminator; /* then its file */
};

/* Identifies code that is in the file. Unlike a js_code, it survives a restart of the epoch. */
struct known_code {
    struct js_range range;
    int id;
    guint name_hash;
};

struct js_jitdump {
    struct js_runtime *runtime;
    char *path;
    int fd;
    void *marker;
    struct js_epoch epoch;
    GArray *known;      /* known_codes of the last listing, in address order */
    uint64_t listed_at; /* when that listing began */
    uint64_t records;
};

/* The clock of `perf record -k mono`. */
static uint64_t now(void)
{
    return (uint64_t)g_get_monotonic_time() * 1000;
}

static void append_bytes(GString *out, const void *bytes, size_t size)
{
    g_string_append_len(out, bytes, (gssize)size);
}

static void set_record_size(GString *out, gsize start)
{
    uint32_t size = out->len - start;
    memcpy(out->str + start + offsetof(struct record_header, size), &size, sizeof size);
}

/* An extra row at the end of the code marks where the last range ends. */
static void append_lines(GString *out, const struct js_code *code, const GArray *ranges,
                         uint64_t time)
{
    gsize start = out->len;
    struct debug_info info = {{JIT_CODE_DEBUG_INFO, 0, time}, code->start, ranges->len + 1};
    append_bytes(out, &info, sizeof info);
    for (guint i = 0; i <= ranges->len; i++) {
        const struct js_pc_range *pc_range =
            i < ranges->len ? &g_array_index(ranges, struct js_pc_range, i) : nullptr;
        const struct js_scope *scope =
            pc_range && pc_range->site ? pc_range->site->scopes : nullptr;
        const struct js_method *method = scope ? scope->method : code->method;
        struct debug_line line = {pc_range ? pc_range->range.start : code->end,
                                  scope ? scope->position.line : 0, 0};
        g_autofree char *path = js_source_path(method->class_name, method->source_file);
        append_bytes(out, &line, sizeof line);
        g_string_append(out, path ? path : "?");
        if (scope && pc_range->proved && pc_range->site->scope_count > pc_range->proved)
            g_string_append(out, JS_GUESS_MARK);
        g_string_append_c(out, '\0');
    }
    set_record_size(out, start);
}

static void append_load(struct js_jitdump *dump, GString *out, const struct js_code *code,
                        const struct js_pc_range *pc_range, uint64_t time, js_error **error)
{
    gsize start = out->len;
    uint32_t pid = dump->runtime->target->pid;
    uint64_t size = MIN(pc_range->range.end - pc_range->range.start, MAX_CODE_SIZE);
    struct code_load load = {
        {JIT_CODE_LOAD, 0, time}, pid, pid, pc_range->range.start, pc_range->range.start, size,
        dump->records++};
    append_bytes(out, &load, sizeof load);
    js_append_perf_name(out, code, pc_range->name);
    g_string_append_c(out, '\0');
    g_string_set_size(out, out->len + size);
    js_read(dump->runtime->target, pc_range->range.start, out->str + out->len - size, size, error);
    set_record_size(out, start);
}

static bool overlaps_known(const struct js_jitdump *dump, guint first, const struct js_code *code)
{
    return first < dump->known->len &&
           g_array_index(dump->known, struct known_code, first).range.start < code->end;
}

/*
 * New code appeared at some time since the last listing, so it is dated from that listing. If it
 * REPLACES other code, samples in between could belong to either, so a "[replaced code]" record
 * covers that time. Returns an empty string if the code cannot be read.
 */
static GString *records_of(struct js_jitdump *dump, const struct js_code *code, bool replaces,
                           uint64_t found_at)
{
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct js_pc_range));
    GString *out = g_string_new(nullptr);
    struct js_pc_range whole = {.range = {code->start, code->end}};
    uint64_t time = replaces ? found_at : dump->listed_at;
    if (replaces)
        append_load(dump, out, code,
                    &(struct js_pc_range){.range = whole.range, .name = "[replaced code]"},
                    dump->listed_at, &error);
    js_list_pc_ranges(dump->runtime, code, true, ranges, &error);
    if (code->compiler)
        append_lines(out, code, ranges, time);
    if (code->method)
        append_load(dump, out, code, &whole, time, &error);
    for (guint i = 0; !code->method && i < ranges->len; i++)
        append_load(dump, out, code, &g_array_index(ranges, struct js_pc_range, i), time, &error);
    return error ? g_string_truncate(out, 0) : out;
}

static bool write_all(const struct js_jitdump *dump, const void *bytes, size_t size,
                      js_error **error)
{
    for (ssize_t done; size && !*error; size -= done, bytes = (const char *)bytes + done) {
        done = write(dump->fd, bytes, size);
        if (done < 0)
            return js_fail_errno(error, "cannot write %s", dump->path);
    }
    return !*error;
}

static struct known_code summary_of(const struct js_code *code)
{
    return (struct known_code){{code->start, code->end}, code->id, g_str_hash(code->name)};
}

static void free_records(gpointer records)
{
    g_string_free(records, true);
}

/* Appends to NEW_CODES each code that the file lacks, and maps it to its bytes in RECORDS. */
static void read_new_code(struct js_jitdump *dump, const GPtrArray *codes, GPtrArray *new_codes,
                          GHashTable *records)
{
    uint64_t found_at = now();
    const struct known_code *known = (const struct known_code *)dump->known->data;
    for (guint i = 0, next = 0; i < codes->len; i++) {
        struct js_code *code = codes->pdata[i];
        struct known_code summary = summary_of(code);
        while (next < dump->known->len && known[next].range.end <= code->start)
            next++;
        bool overlaps = overlaps_known(dump, next, code);
        if (overlaps && memcmp(&known[next], &summary, sizeof summary) == 0)
            continue;
        g_ptr_array_add(new_codes, code);
        g_hash_table_insert(records, code, records_of(dump, code, overlaps, found_at));
    }
}

bool js_jitdump_update(struct js_jitdump *dump, js_error **error)
{
    uint64_t started_at = now();
    size_t skipped = 0;
    JS_USE_EPOCH(dump->runtime, &dump->epoch);
    const GPtrArray *codes = js_code_list_refresh(dump->runtime, &skipped, error);
    if (!codes)
        return false;
    g_autoptr(GPtrArray) new_codes = g_ptr_array_new();
    g_autoptr(GHashTable) unwritten =
        g_hash_table_new_full(nullptr, nullptr, nullptr, free_records);
    read_new_code(dump, codes, new_codes, unwritten);
    js_code_revalidate(dump->runtime, new_codes, nullptr);
    for (guint i = 0; i < new_codes->len; i++) {
        const GString *bytes = g_hash_table_lookup(unwritten, new_codes->pdata[i]);
        if (bytes->len && write_all(dump, bytes->str, bytes->len, error))
            g_hash_table_remove(unwritten, new_codes->pdata[i]);
    }
    g_array_set_size(dump->known, 0);
    for (guint i = 0; i < codes->len; i++) {
        struct known_code summary = summary_of(codes->pdata[i]);
        if (!g_hash_table_contains(unwritten, codes->pdata[i]))
            g_array_append_val(dump->known, summary);
    }
    dump->listed_at = started_at;
    return !*error;
}

/* perf finds the file by its mmap event, and expects the mapping process's pid in its name. */
struct js_jitdump *js_jitdump_create(struct js_runtime *runtime, const char *directory,
                                     js_error **error)
{
    g_autofree char *name = g_strdup_printf("jit-%d.dump", getpid());
    g_autofree char *relative = g_build_filename(directory, name, nullptr);
    struct js_jitdump *dump = g_new(struct js_jitdump, 1);
    *dump = (struct js_jitdump){.runtime = runtime,
                                .path = g_canonicalize_filename(relative, nullptr),
                                .fd = open(relative, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644),
                                .marker = MAP_FAILED};
    if (dump->fd < 0)
        js_fail_errno(error, "cannot write %s", relative);
    dump->known = g_array_new(false, false, sizeof(struct known_code));
    dump->listed_at = now();
    struct file_header header = {MAGIC, 1,        sizeof header, runtime->target->arch->elf_machine,
                                 0,     getpid(), now(),         0};
    if (!write_all(dump, &header, sizeof header, error)) {
        js_jitdump_destroy(dump);
        return nullptr;
    }
    dump->marker = mmap(nullptr, JS_PAGE_SIZE, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump->fd, 0);
    return dump;
}

const char *js_jitdump_path(const struct js_jitdump *dump)
{
    return dump->path;
}

void js_jitdump_destroy(struct js_jitdump *dump)
{
    if (dump->marker != MAP_FAILED)
        munmap(dump->marker, JS_PAGE_SIZE);
    if (dump->fd >= 0)
        close(dump->fd);
    js_epoch_clear(&dump->epoch);
    g_array_unref(dump->known);
    g_free(dump->path);
    g_free(dump);
}

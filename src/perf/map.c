#include "perf/map.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/append.h"
#include "base/escape.h"
#include "code/code_list.h"
#include "code/pc_ranges.h"
#include "java/names.h"
#include "target/proc.h"

/* Methods are spelled as in the JVM's own map, so that tools made for that one work. */
void js_append_perf_name(GString *out, const struct js_code *code, const char *range_name)
{
    gsize start = out->len;
    if (code->method && !range_name)
        js_append_signature(out, code->name, code->method->descriptor);
    else
        g_string_append(out, range_name ? range_name : code->name);
    js_make_printable_from(out, start);
}

/* Returns the methods of PC_RANGE, or nullptr if nothing is inlined there. */
static const struct js_inlining *inlining_of(struct js_arena *arena,
                                             const struct js_pc_range *pc_range)
{
    const struct js_inlining *inlining = pc_range->inlining;
    for (size_t i = pc_range->site ? pc_range->site->scope_count : 0; i-- > 0;) {
        struct js_inlining inner = {pc_range->site->scopes[i].method, inlining,
                                    inlining ? inlining->depth + 1 : 0};
        inlining = js_arena_copy(arena, &inner, sizeof inner);
    }
    return inlining && inlining->outer ? inlining : nullptr;
}

/*
 * Appends the methods outermost first, joined by "->", at which FlameGraph's scripts split frames.
 */
static void append_chain(GString *out, const struct js_code *code,
                         const struct js_inlining *inlining, size_t proved)
{
    if (inlining && inlining->outer) {
        append_chain(out, code, inlining->outer, proved);
        g_string_append_c(g_string_append_c(out, '-'), '>');
    }
    const char *name = inlining && inlining->outer ? inlining->method->full_name : code->name;
    js_append_bytes(out, name, strlen(name));
    if (inlining && proved && (size_t)inlining->depth >= proved)
        js_append_bytes(out, JS_GUESS_MARK, strlen(JS_GUESS_MARK));
}

/* printf would take a tenth of the time of a whole map. */
static void append_hex(GString *out, uint64_t number)
{
    char digits[2 * sizeof number + 1];
    char *first = digits + sizeof digits - 1;
    *first = ' ';
    do
        *--first = "0123456789abcdef"[number % 16];
    while (number /= 16);
    js_append_bytes(out, first, digits + sizeof digits - first);
}

static void begin_row(GString *out, uint64_t start, uint64_t end)
{
    append_hex(out, start);
    append_hex(out, end - start);
}

static void append_routines(GString *out, const struct js_code *code, const GArray *ranges)
{
    for (guint i = 0; i < ranges->len; i++) {
        const struct js_pc_range *pc_range = &g_array_index(ranges, struct js_pc_range, i);
        begin_row(out, pc_range->range.start, pc_range->range.end);
        js_append_perf_name(out, code, pc_range->name);
        g_string_append_c(out, '\n');
    }
}

static void append_chains(GString *out, struct js_arena *arena, const struct js_code *code,
                          const GArray *list)
{
    const struct js_pc_range *ranges = (const struct js_pc_range *)list->data;
    for (guint first = 0, next; first < list->len; first = next) {
        const struct js_inlining *inlining = inlining_of(arena, &ranges[first]);
        for (next = first + 1;
             next < list->len && js_is_same_inlining(inlining, inlining_of(arena, &ranges[next]));)
            next++;
        begin_row(out, ranges[first].range.start, ranges[next - 1].range.end);
        gsize start = out->len;
        append_chain(out, code, inlining, ranges[first].proved);
        js_make_printable_from(out, start);
        g_string_append_c(out, '\n');
    }
}

/* Where the rows of one js_code are in the text. */
struct rows {
    gsize start, end;
    bool is_partial;
};

static struct rows append_code(GString *out, struct js_runtime *runtime, const struct js_code *code,
                               bool shows_inlining, GArray *ranges)
{
    g_autoptr(js_error) error = nullptr;
    gsize start = out->len;
    if (code->method && !shows_inlining) {
        begin_row(out, code->start, code->end);
        js_append_perf_name(out, code, nullptr);
        g_string_append_c(out, '\n');
    } else {
        js_list_pc_ranges(runtime, code, false, g_array_set_size(ranges, 0), &error);
        if (code->method)
            append_chains(out, &runtime->epoch->arena, code, ranges);
        else
            append_routines(out, code, ranges);
    }
    return (struct rows){start, out->len, error != nullptr};
}

void js_append_perf_map(GString *out, struct js_runtime *runtime, const GPtrArray *codes,
                        bool shows_inlining, size_t *skipped)
{
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct js_pc_range));
    g_autofree struct rows *rows = g_new(struct rows, codes->len);
    gsize length = out->len;
    for (guint i = 0; i < codes->len; i++)
        rows[i] = append_code(out, runtime, codes->pdata[i], shows_inlining, ranges);

    g_autoptr(GPtrArray) valid = g_ptr_array_copy((GPtrArray *)codes, nullptr, nullptr);
    js_code_revalidate(runtime, valid, nullptr);
    for (guint i = 0, next_valid = 0; i < codes->len && next_valid < valid->len; i++) {
        if (codes->pdata[i] != valid->pdata[next_valid])
            continue;
        next_valid++;
        memmove(out->str + length, out->str + rows[i].start, rows[i].end - rows[i].start);
        length += rows[i].end - rows[i].start;
        *skipped += rows[i].is_partial;
    }
    g_string_truncate(out, length);
}

static char *map_in(const char *directory, int pid)
{
    return g_strdup_printf("%s/perf-%d.map", directory, pid);
}

/* perf enters a container's mount namespace, and uses the pid that the JVM has there. */
char *js_perf_map_path(struct js_target *target, js_error **error)
{
    if (!target->is_live)
        return map_in("/tmp", target->pid);
    g_autofree char *directory = js_process_path(target, "/tmp");
    int pid = js_proc_inner_id(target->pid);
    struct stat ours, theirs;
    if (stat("/tmp", &ours) == 0 && stat(directory, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
        ours.st_ino == theirs.st_ino)
        return map_in("/tmp", pid);
    /* A symbolic link would be resolved against our root, not the container's. */
    if (lstat(directory, &theirs) == 0 && S_ISDIR(theirs.st_mode))
        /* If the container has no map, perf tries our /tmp, with the pid in our namespace. */
        return access(directory, W_OK) == 0 ? map_in(directory, pid) : map_in("/tmp", target->pid);
    js_fail(error, JITSCOPE_ERROR_NOT_FOUND, "%s is not a directory. Name a file with -o",
            directory);
    return nullptr;
}

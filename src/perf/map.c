#include "perf/map.h"

#include <sys/stat.h>

#include "base/escape.h"
#include "java/names.h"
#include "target/proc.h"
#include "walk/survey.h"

/* Methods are spelled as in the JVM's own map, so that tools made for that one work. */
void js_append_perf_name(GString *out, const struct js_code *code, const char *part_name)
{
    gsize start = out->len;
    if (code->method && !part_name)
        js_append_signature(out, code->name, code->method->descriptor);
    else
        g_string_append(out, part_name ? part_name : code->name);
    js_make_printable_from(out, start);
}

static size_t inlined_count(const struct js_part *part)
{
    return MAX(part->site ? part->site->scope_count : part->method_count, 1) - 1;
}

static const struct js_method *method_at(const struct js_part *part, size_t index)
{
    return part->site ? part->site->scopes[index].method : part->methods[index];
}

/* Outermost first, with the arrow at which FlameGraph's scripts split a name into frames. */
static void append_chain(GString *out, const struct js_code *code, const struct js_part *part)
{
    gsize start = out->len;
    g_string_append(out, code->name);
    for (size_t i = inlined_count(part); i-- > 0;)
        g_string_append(g_string_append(out, "->"), method_at(part, i)->full_name);
    js_make_printable_from(out, start);
}

static bool have_same_chain(const struct js_part *a, const struct js_part *b)
{
    if (inlined_count(a) != inlined_count(b))
        return false;
    for (size_t i = 0; i < inlined_count(a); i++) {
        if (method_at(a, i) != method_at(b, i))
            return false;
    }
    return true;
}

static void begin_row(GString *out, uint64_t start, uint64_t end)
{
    char range[40];
    g_snprintf(range, sizeof range, "%" PRIx64 " %" PRIx64 " ", start, end - start);
    g_string_append(out, range);
}

static void append_parts(GString *out, const struct js_code *code, const GArray *list)
{
    const struct js_part *parts = (const struct js_part *)list->data;
    for (guint first = 0, next; first < list->len; first = next) {
        for (next = first + 1;
             code->method && next < list->len && have_same_chain(&parts[first], &parts[next]);)
            next++;
        begin_row(out, parts[first].range.start, parts[next - 1].range.end);
        if (code->method)
            append_chain(out, code, &parts[first]);
        else
            js_append_perf_name(out, code, parts[first].name);
        g_string_append_c(out, '\n');
    }
}

/* What the text holds of one code. */
struct rows {
    gsize start, end;
    bool lacks_parts;
};

static struct rows append_code(GString *out, struct js_runtime *runtime, const struct js_code *code,
                               bool shows_inlining, GArray *parts)
{
    g_autoptr(js_error) error = NULL;
    gsize start = out->len;
    if (code->method && !shows_inlining) {
        begin_row(out, code->start, code->end);
        js_append_perf_name(out, code, NULL);
        g_string_append_c(out, '\n');
    } else {
        js_cover_code(runtime, code, false, g_array_set_size(parts, 0), &error);
        append_parts(out, code, parts);
    }
    return (struct rows){start, out->len, error != NULL};
}

void js_append_perf_map(GString *out, struct js_runtime *runtime, const GPtrArray *codes,
                        bool shows_inlining, size_t *skipped)
{
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(struct js_part));
    g_autofree struct rows *rows = g_new(struct rows, codes->len);
    gsize length = out->len;
    for (guint i = 0; i < codes->len; i++)
        rows[i] = append_code(out, runtime, codes->pdata[i], shows_inlining, parts);

    g_autoptr(GPtrArray) confirmed = g_ptr_array_copy((GPtrArray *)codes, NULL, NULL);
    js_confirm(runtime, confirmed, NULL);
    for (guint i = 0, kept = 0; i < codes->len && kept < confirmed->len; i++) {
        if (codes->pdata[i] != confirmed->pdata[kept])
            continue;
        kept++;
        memmove(out->str + length, out->str + rows[i].start, rows[i].end - rows[i].start);
        length += rows[i].end - rows[i].start;
        *skipped += rows[i].lacks_parts;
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
    /* A link there would be resolved against our root, not the container's. */
    if (lstat(directory, &theirs) == 0 && S_ISDIR(theirs.st_mode))
        return map_in(directory, pid);
    js_fail(error, JITSCOPE_ERROR_NOT_FOUND, "%s is not a directory. Name a file with -o",
            directory);
    return NULL;
}

#include "perf/map.h"

#include <sys/stat.h>

#include "base/escape.h"
#include "java/names.h"

/* Methods are spelled as in the JVM's own map, so that tools made for that one work. */
void js_append_perf_map(GString *out, const GPtrArray *codes)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (guint i = 0; i < codes->len; i++) {
        const struct js_code *code = codes->pdata[i];
        char range[40];
        g_snprintf(range, sizeof range, "%" PRIx64 " %" PRIx64 " ", code->start,
                   code->end - code->start);
        if (code->method)
            js_append_signature(g_string_truncate(name, 0), code->name, code->method->descriptor);
        js_append_printable(g_string_append(out, range), code->method ? name->str : code->name);
        g_string_append_c(out, '\n');
    }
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
    int pid = js_process_inner_pid(target);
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

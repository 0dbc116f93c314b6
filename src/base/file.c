#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int js_open_regular(const char *path, js_error **error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        js_fail(error, JITSCOPE_ERROR_NOT_FOUND, "%s is %s", path,
                S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
        return -1;
    }
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        js_fail_errno(error, "cannot open %s", path);
    return fd;
}

bool js_output_open(struct js_output *output, const char *path, js_error **error)
{
    struct stat status;
    *output = (struct js_output){};
    /* Renaming over /dev/null or /dev/stderr would destroy it. */
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode) &&
        (!S_ISLNK(status.st_mode) || g_str_has_prefix(path, "/dev/")))
        return js_fail(error, JITSCOPE_ERROR_SYSTEM, "cannot write %s: it is not a regular file",
                       path);
    g_autofree char *temporary = g_strconcat(path, ".XXXXXX", nullptr);
    int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0644);
    if (fd < 0)
        return js_fail_errno(error, "cannot write %s", path);
    *output = (struct js_output){fdopen(fd, "w"), g_strdup(path), g_steal_pointer(&temporary)};
    if (output->file)
        return true;
    js_fail_errno(error, "cannot write %s", path);
    close(fd);
    return false;
}

bool js_output_commit(struct js_output *output, js_error **error)
{
    if (*error || !output->file)
        return false;
    bool is_written = !ferror(output->file) && fflush(output->file) == 0;
    if (!is_written || fclose(g_steal_pointer(&output->file)) != 0 ||
        rename(output->temporary, output->path) != 0)
        return js_fail_errno(error, "cannot write %s", output->path);
    g_clear_pointer(&output->temporary, g_free);
    return true;
}

void js_output_clear(struct js_output *output)
{
    if (output->file)
        fclose(output->file);
    if (output->temporary)
        unlink(output->temporary);
    g_free(output->temporary);
    g_free(output->path);
}

bool js_replace_file(const char *path, const char *contents, size_t size, js_error **error)
{
    g_auto(js_output) output = {};
    js_output_open(&output, path, error);
    if (output.file)
        fwrite(contents, 1, size, output.file);
    return js_output_commit(&output, error);
}

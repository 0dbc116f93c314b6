#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>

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

bool js_replace_file(const char *path, const char *contents, size_t size, js_error **error)
{
    struct stat status;
    /* Renaming over /dev/null or /dev/stderr would destroy it. */
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode) &&
        (!S_ISLNK(status.st_mode) || g_str_has_prefix(path, "/dev/")))
        return js_fail(error, JITSCOPE_ERROR_SYSTEM, "cannot write %s: it is not a regular file",
                       path);
    g_autoptr(GError) failure = NULL;
    if (g_file_set_contents_full(path, contents, (gssize)size,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                 0644, &failure))
        return true;
    return js_fail(error, JITSCOPE_ERROR_SYSTEM, "cannot write %s: %s", path, failure->message);
}

/* What the fuzzers share. */
#pragma once

#include <glib.h>
#include <jitscope.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* No output may hold broken UTF-8 or a control character. Frees TEXT, which may be nullptr. */
static inline void check_text(char *text)
{
    for (const char *at = text; at && *at; at = g_utf8_next_char(at)) {
        gunichar each = *at > 0 ? (gunichar)*at : g_utf8_get_char_validated(at, -1);
        if (each > 0x10FFFF || (each < ' ' && each != '\n') || (each >= 0x7F && each < 0xA0))
            g_error("the character %x is not printable, in: %.80s", each, MAX(at - 40, text));
    }
    free(text);
}

/* Frees ERROR, and returns whether there was none. */
static inline bool succeeds(jitscope_error *error)
{
    if (!error)
        return true;
    check_text(g_strdup(jitscope_error_message(error)));
    jitscope_error_free(error);
    return false;
}

/* The path of a file that holds DATA until the next call. */
static inline const char *as_file(const uint8_t *data, size_t size)
{
    static int fd;
    static char path[32];
    if (!fd)
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd = memfd_create("input", MFD_CLOEXEC));
    if (pwrite(fd, data, size, 0) != (ssize_t)size || ftruncate(fd, (off_t)size) != 0)
        g_error("cannot store the input");
    return path;
}

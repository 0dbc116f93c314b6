/* Reads its input as a jaotc library: the list of code, and the info blocks. */
#include <jitscope.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_BLOCKS = 16 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The caller frees it. NULL on any error. */
static char *report(jitscope_vm *vm, unsigned options, const char *query)
{
    char *text = NULL;
    jitscope_error_free(jitscope_report_code(vm, options, query, &text));
    return text;
}

/* Each row of the list starts with an address. */
static void read_blocks(jitscope_vm *vm, const char *list)
{
    const char *row = list;
    for (int count = 0; count < MAX_BLOCKS && (row = strstr(row, "\n0x")); count++) {
        char address[24];
        snprintf(address, sizeof address, "0x%llx", strtoull(++row, NULL, 16));
        free(report(vm, count % 2 ? JITSCOPE_JSON : 0, address));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("library", MFD_CLOEXEC);
    if (fd < 0 || write(fd, data, size) != (ssize_t)size)
        abort();
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    jitscope_vm *vm = NULL;
    jitscope_error_free(jitscope_open_library(path, &vm));
    char *list = vm ? report(vm, 0, NULL) : NULL;
    if (list)
        read_blocks(vm, list);
    free(list);
    jitscope_close(vm);
    close(fd);
    return 0;
}

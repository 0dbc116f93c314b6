/* Parses the segments and notes of an ELF core file. */
#pragma once

#include "arch/arch.h"
#include "base/error.h"

struct js_core_segment {
    uint64_t address, file_offset, file_size;
};

struct js_core_thread {
    int tid, signal;
    uint8_t general[JS_MAX_GENERAL_NOTE];
    bool has_vector;
    uint8_t vector[JS_MAX_VECTOR_NOTE];
};

struct js_core_file {
    int fd;
    const struct js_arch *arch; /* nullptr if the file ends within its header */
    uint64_t size, expected_size;
    /* The program headers are cut short, so EXPECTED_SIZE is only a lower bound. */
    bool has_truncated_headers;
    GArray *segments; /* of js_core_segment, sorted */
    GArray *threads;  /* of js_core_thread; the kernel puts a crashed thread first */
    GArray *mappings; /* of jitscope_mapping */
    GStringChunk *paths;
    int pid;
    uint64_t program_entry, program_headers, program_name, vdso;
    siginfo_t siginfo; /* of the first thread; zeros if there is none */
};

bool js_core_file_open(struct js_core_file *core, const char *path, js_error **error);
void js_core_file_close(struct js_core_file *core);

/* Returns the segment that holds the page at ADDRESS, or nullptr if it was not dumped. */
const struct js_core_segment *js_core_file_segment(const struct js_core_file *core,
                                                   uint64_t address);

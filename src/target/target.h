/*
 * A target gives the memory, threads and mapped files of a process, a core, a library's file or a
 * caller's callbacks. Memory is read through a cache: see cache.c.
 */
#pragma once

#include <string.h>

#include "arch/arch.h"
#include "base/arena.h"
#include "base/error.h"

enum { JS_PAGE_SIZE = 4096, JS_RECENT_PAGES = 256 };
/* js_peek_string() reads aligned chunks of this size, so it touches no page past the string. */
enum { JS_STRING_CHUNK = 64 };

struct js_target;
struct js_stop_rules;

struct js_mapping {
    uint64_t start, end, file_offset;
    char *path;
};

/* A copy of some of the target's memory. */
struct js_span {
    uint64_t start, size;
    const uint8_t *bytes;
};

struct js_target_ops {
    bool (*read_page)(struct js_target *target, uint64_t address, void *page, js_error **error);
    /* Appends each thread's tid, as an int. */
    bool (*threads)(struct js_target *target, GArray *tids, js_error **error);
    bool (*registers)(struct js_target *target, int tid, struct js_registers *registers,
                      js_error **error);
    /* Calls js_target_add_mapping() for each mapped file. */
    bool (*list_mappings)(struct js_target *target, js_error **error);
    /* Opens the file at the mapping's path, which may not be the build that was mapped. */
    int (*open_file)(struct js_target *target, const struct js_mapping *mapping, js_error **error);
    void (*destroy)(struct js_target *target);

    /* The remaining operations are optional. */
    /* Replaces read_page and the cache, in a target that wraps another. See js_target_span(). */
    const struct js_span *(*span)(struct js_target *target, uint64_t address, size_t size,
                                  js_error **error);
    /* Fills the bytes of all SPANS, and sets the size of an unreadable one to 0. */
    void (*read_spans)(struct js_target *target, struct js_span *const *spans, size_t count);
    bool (*write)(struct js_target *target, uint64_t address, const void *bytes, size_t size,
                  js_error **error);
    bool (*write_register)(struct js_target *target, int tid, int number, uint64_t value,
                           js_error **error);
    char *(*thread_name)(struct js_target *target, int tid);
    /* Stops threads by RULES. A second call stops those that the new RULES no longer spare. */
    bool (*pause)(struct js_target *target, const struct js_stop_rules *rules, js_error **error);
    /* See js_tracer_stop_woken(). */
    bool (*stop_woken)(struct js_target *target, int tid);
    /* See js_tracer_run_on(). */
    void (*run_on)(struct js_target *target, const GArray *runs, gint64 deadline);
    void (*resume)(struct js_target *target);
};

struct js_target {
    const struct js_target_ops *ops;
    const struct js_arch *arch; /* nullptr until an ELF header of the target has been read */
    char *description;          /* "process 4711", for messages */
    int pid;                    /* in our pid namespace or as a core records it; 0 if unknown */
    bool is_live;
    /* Set by jitscope_pause() or a report, for any kind of target. Only a process is resumed. */
    bool is_paused;
    bool has_cheap_registers;            /* every thread's registers are at hand */
    bool reads_missing_pages_from_files; /* as a core does */
    bool is_truncated;
    int crashed_tid, crash_signal;
    siginfo_t crash_siginfo; /* zeros if the core has none */

    struct js_memory memory;
    GHashTable *pages;   /* the cached fragments of each page, by page number */
    unsigned page_drops; /* cached memory is unchanged until this count changes */
    struct js_arena page_memory;
    struct js_span recent[JS_RECENT_PAGES];
    char text[JS_PAGE_SIZE + JS_STRING_CHUNK];

    GArray *mappings; /* of js_mapping, sorted; nullptr until needed */
    GHashTable *modules;
    unsigned module_drops; /* each js_module is valid until this count changes */
    /*
     * A mapped file that is not ELF, such as a CDS archive, may supply a core's missing pages if it
     * starts with these bytes.
     */
    GBytes *trusted_header;

    GPtrArray *warnings;
    guint warnings_given;
};

/* Calls one of the js_instruction_ops of TARGET's CPU on its memory. */
#define JS_DECODE(target, operation, ...)                                                          \
    (target)->arch->instructions->operation(&(target)->memory, __VA_ARGS__)

struct js_target *js_process_open(int pid, js_error **error);
struct js_target *js_core_open(const char *path, const char *sysroot, js_error **error);
struct js_target *js_callbacks_open(const struct jitscope_callbacks *callbacks, void *context);
/* Opens a shared library's file as if it were loaded at address 0. It has no threads. */
struct js_target *js_library_open(const char *path, js_error **error);

/* Returns the local path of a core's program, under the sysroot, or nullptr. */
char *js_core_program(struct js_target *target);
/* Returns a local path for PATH in the process's mount namespace. */
char *js_process_path(struct js_target *target, const char *path);
bool js_process_has_ended(struct js_target *target);
/* Whether SIGSTOP or the like has stopped the process. Do not call this during a pause. */
bool js_process_is_stopped(struct js_target *target);
/* Reads without the cache, as far as memory is mapped. Returns the number of bytes read. */
size_t js_process_read(struct js_target *target, uint64_t address, void *buffer, size_t size);

/* Implements js_target_ops.read_spans for a live process. */
void js_process_read_spans(int pid, struct js_span *const *spans, size_t count);
/*
 * Makes a target of callbacks prefetch straight from process PID, which is faster. If
 * BREAKS_ONLY_IN_MODULES, all memory outside programs and libraries is read that way too. Returns
 * false for any other kind of target.
 */
bool js_callbacks_prefetch_from(struct js_target *target, int pid, bool breaks_only_in_modules);

/* These two are for the implementations of a target. The target frees DESCRIPTION. */
void js_target_init(struct js_target *target, const struct js_target_ops *ops, char *description);
void js_target_add_mapping(struct js_target *target, uint64_t start, uint64_t end,
                           uint64_t file_offset, const char *path);

void js_target_destroy(struct js_target *target);
/* Drops the pages, mappings and modules that were read. */
void js_target_invalidate(struct js_target *target);
void js_target_drop_pages(struct js_target *target);
/* Records a warning for the user, unless the same one is recorded already. */
void js_target_warn(struct js_target *target, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Opens a regular file by the path that the target knows it by. */
int js_target_open_file(struct js_target *target, const char *path, js_error **error);

static inline bool js_require_pause(const struct js_target *target, js_error **error)
{
    return target->is_paused || js_fail(error, JITSCOPE_ERROR_USAGE,
                                        "the JVM is not paused: call jitscope_pause() first");
}

/*
 * Stops thread TID, or with 0 each thread, if the pause left it in a system call and it has run
 * since. Returns whether any had run.
 */
static inline bool js_target_stop_woken(struct js_target *target, int tid)
{
    return target->ops->stop_woken && target->ops->stop_woken(target, tid);
}

GArray *js_target_mappings(struct js_target *target, js_error **error);
const struct js_mapping *js_target_mapping_at(struct js_target *target, uint64_t address);

struct js_range {
    uint64_t start, end;
};

/* Caches these js_ranges ahead of use. Reading many at once from a process is far cheaper. */
void js_prefetch(struct js_target *target, const GArray *ranges);

static inline void js_add_range(GArray *ranges, uint64_t address, uint64_t size)
{
    struct js_range range = {address, address + size};
    g_array_append_val(ranges, range);
}

/*
 * Returns a span that holds these bytes, which must lie within one page. The span is valid until
 * the next read.
 */
const struct js_span *js_target_span(struct js_target *target, uint64_t address, size_t size,
                                     js_error **error);
/* On failure BUFFER is zeroed. */
bool js_read(struct js_target *target, uint64_t address, void *buffer, size_t size,
             js_error **error);
/* Returns a hash of ADDRESS and the SIZE bytes there. */
uint64_t js_read_hash(struct js_target *target, uint64_t address, uint64_t size, js_error **error);
bool js_write(struct js_target *target, uint64_t address, const void *bytes, size_t size,
              js_error **error);
/* Reads a C string of up to about 4 KB. The result is valid until the next call. */
const char *js_peek_string(struct js_target *target, uint64_t address, js_error **error);

static inline bool js_span_holds(const struct js_span *span, uint64_t address, size_t size)
{
    return address - span->start < span->size && size <= span->size - (address - span->start);
}

/* Returns the slot for ADDRESS in the direct-mapped cache that reads try first. */
static inline struct js_span *js_recent_span(struct js_target *target, uint64_t address)
{
    return &target->recent[address / JS_PAGE_SIZE % JS_RECENT_PAGES];
}

static inline uint64_t js_read_unsigned(struct js_target *target, uint64_t address, size_t width,
                                        js_error **error)
{
    uint64_t value = 0;
    const struct js_span *span = js_recent_span(target, address);
    if (!*error && js_span_holds(span, address, width))
        memcpy(&value, span->bytes + (address - span->start), width);
    else
        js_read(target, address, &value, width, error);
    return value;
}

static inline uint64_t js_read_word(struct js_target *target, uint64_t address, js_error **error)
{
    return js_read_unsigned(target, address, JS_WORD, error);
}

static inline int32_t js_read_i32(struct js_target *target, uint64_t address, js_error **error)
{
    return (int32_t)js_read_unsigned(target, address, sizeof(int32_t), error);
}

static inline uint16_t js_read_u16(struct js_target *target, uint64_t address, js_error **error)
{
    return (uint16_t)js_read_unsigned(target, address, sizeof(uint16_t), error);
}

static inline uint8_t js_read_u8(struct js_target *target, uint64_t address, js_error **error)
{
    return (uint8_t)js_read_unsigned(target, address, sizeof(uint8_t), error);
}

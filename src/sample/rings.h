/*
 * The perf ring buffers through which the kernel delivers records: one for each processor in use.
 */
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"

struct js_ring {
    int cpu, fd;
    struct perf_event_mmap_page *control;
    size_t size;

    /* The JVM's use of this processor, from PERF_RECORD_SWITCH. Times are in nanoseconds. */
    int running;        /* the tid that is running or was preempted last, or 0 */
    int64_t busy_since; /* 0 if no thread of the JVM is running */
    int64_t switched_at;
    int64_t busy; /* running time that no call sample stands for yet */
};

struct js_rings {
    GPtrArray *by_cpu; /* a js_ring for each processor, or nullptr if it has none yet */
    size_t size;       /* of each ring's data, in bytes */
    bool has_overflowed;
    alignas(uint64_t) uint8_t record[1 << 16]; /* a copy of a record that wraps around its ring */
};

int js_perf_event_open(struct perf_event_attr *attributes, int tid, int cpu);
/* Sets ERROR from the errno of a failed js_perf_event_open(), and returns false. */
bool js_explain_perf_failure(js_error **error);

/* Opens a ring for each of the ints in CPUS. The caller must clear RINGS even on failure. */
bool js_rings_open(struct js_rings *rings, const GArray *cpus, js_error **error);
void js_rings_clear(struct js_rings *rings);
struct js_ring *js_ring_for(struct js_rings *rings, int cpu, js_error **error);

typedef void js_record_visitor(struct js_ring *ring, const struct perf_event_header *record,
                               void *context);
void js_rings_drain(struct js_rings *rings, js_record_visitor *visit, void *context);

/* The buffers through which the kernel hands over perf records: one for each processor in use. */
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"

struct js_ring {
    int cpu, fd;
    struct perf_event_mmap_page *control;
    size_t size;

    /* What the JVM has done on this processor, by the records of its context switches. */
    int running;        /* the thread that has it or was preempted there last, or 0 */
    int64_t busy_since; /* in nanoseconds; 0 if none of its threads has it */
    int64_t switched_at;
    int64_t busy; /* that no sample of a call stands for yet */
};

struct js_rings {
    GPtrArray *by_cpu; /* nullptr where there is none yet */
    size_t size;       /* of each */
    bool has_overflowed;
    alignas(uint64_t) uint8_t record[1 << 16]; /* for one that wraps around its ring */
};

int js_perf_event_open(struct perf_event_attr *attributes, int tid, int cpu);
/* Fails with the cause that errno stands for. */
bool js_explain_perf_failure(js_error **error);

/* Opens one for each of the ints in CPUS. Clear RINGS even if it fails. */
bool js_rings_open(struct js_rings *rings, const GArray *cpus, js_error **error);
void js_rings_clear(struct js_rings *rings);
struct js_ring *js_ring_for(struct js_rings *rings, int cpu, js_error **error);

typedef void js_record_visitor(struct js_ring *ring, const struct perf_event_header *record,
                               void *context);
void js_rings_drain(struct js_rings *rings, js_record_visitor *visit, void *context);

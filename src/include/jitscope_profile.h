/* Profiles of a running JVM. The conventions are those of jitscope.h. */
#ifndef JITSCOPE_PROFILE_H
#define JITSCOPE_PROFILE_H

#include <jitscope.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Sampling. A recorder needs a jitscope_vm of its own, which must outlive it. */

typedef struct jitscope_recorder jitscope_recorder;

enum jitscope_record_option {
    JITSCOPE_RECORD_WALL = 1 << 0,    /* blocked threads too, by ptrace instead of perf events */
    JITSCOPE_RECORD_THREADS = 1 << 1, /* each stack starts with its thread's name */
    /* Sets DebugNonSafepoints in the JVM, so that code compiled from now on needs no guesses. */
    JITSCOPE_RECORD_DEBUG_INFO = 1 << 2,
};

#define JITSCOPE_MAX_RATE 10000

/*
 * Starts sampling VM. RATE is in samples a second, and OPTIONS is a set of jitscope_record_option.
 * Without JITSCOPE_RECORD_WALL, the recorder takes a file descriptor for each pair of a thread and
 * a processor, and runs a thread of its own.
 */
jitscope_error *jitscope_recorder_create(jitscope_vm *vm, unsigned rate, unsigned options,
                                         jitscope_recorder **recorder);
/*
 * Samples another JVM into the same profile. Any VM of a recorder may be closed early, after a call
 * to jitscope_recorder_step() that began when its process had already ended.
 */
jitscope_error *jitscope_recorder_add(jitscope_recorder *recorder, jitscope_vm *vm);
/* RECORDER may be NULL. */
void jitscope_recorder_destroy(jitscope_recorder *recorder);

struct jitscope_record_counts {
    uint64_t samples;
    uint64_t incomplete; /* the SAMPLES in which a label stands for some frames */
    uint64_t lost;       /* not in SAMPLES: time with no stack, which the profile labels */
};

/*
 * Samples for at most SECONDS or a tenth of a second, whichever is less, and returns early if a
 * signal comes. Call it in a loop, without sleeping, until jitscope_has_ended(). COUNTS are totals
 * since the start, and are set even on failure.
 */
jitscope_error *jitscope_recorder_step(jitscope_recorder *recorder, double seconds,
                                       struct jitscope_record_counts *counts);

/* Ends the sampling. Only from this call on do COUNTS include the time that has no sample. */
jitscope_error *jitscope_recorder_stop(jitscope_recorder *recorder,
                                       struct jitscope_record_counts *counts);

/*
 * For a program that was followed from its start, and used SECONDS of CPU time in all. Call it once
 * the sampling has ended, to count as lost whatever the profile lacks of that time. It does nothing
 * to a wall-clock profile.
 */
void jitscope_recorder_set_total(jitscope_recorder *recorder, double seconds,
                                 struct jitscope_record_counts *counts);

/* Ends the sampling, and replaces PATH. Its suffix picks the format: .html, .folded or .pb.gz. */
jitscope_error *jitscope_recorder_save(jitscope_recorder *recorder, const char *path);
/* Fails if PATH's suffix names no format, or if PATH cannot be written. It leaves PATH as it is. */
jitscope_error *jitscope_check_profile_path(const char *path);

/* Jitdumps. A jitdump needs a jitscope_vm of its own, which must outlive it. */

typedef struct jitscope_jitdump jitscope_jitdump;

/* Creates a jitdump file in DIRECTORY. Its timestamps use the clock of `perf record -k mono`. */
jitscope_error *jitscope_jitdump_create(jitscope_vm *vm, const char *directory,
                                        jitscope_jitdump **dump);
/* DUMP may be NULL. The file is not deleted. */
void jitscope_jitdump_destroy(jitscope_jitdump *dump);
const char *jitscope_jitdump_path(const jitscope_jitdump *dump);

/* Appends the code that is new since the last update. The JVM is not paused. */
jitscope_error *jitscope_jitdump_update(jitscope_jitdump *dump);

/* Rewrites the finished perf recording at PATH so that `perf inject --jit` applies DUMP to it. */
jitscope_error *jitscope_jitdump_link(jitscope_jitdump *dump, const char *path);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif

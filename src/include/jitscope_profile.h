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
 * RATE is in samples a second. Unless it samples the wall clock, it takes a file descriptor for
 * each thread and processor, and runs a thread of its own.
 */
jitscope_error *jitscope_recorder_create(jitscope_vm *vm, unsigned rate, unsigned options,
                                         jitscope_recorder **recorder);
/* Samples another JVM into the same profile. Any VM may be closed after a step that began once it
 * had ended. */
jitscope_error *jitscope_recorder_add(jitscope_recorder *recorder, jitscope_vm *vm);
/* RECORDER may be NULL. */
void jitscope_recorder_destroy(jitscope_recorder *recorder);

struct jitscope_record_counts {
    uint64_t samples;
    uint64_t incomplete; /* of those: a label stands for some of their frames */
    uint64_t lost;       /* not among them: time with no stack, which the profile shows as such */
};

/*
 * Samples for a short while: at most SECONDS or a tenth of a second, and less if a signal comes.
 * Call it in a loop, with no rest, until jitscope_has_ended(). COUNTS are since the start, and are
 * always set.
 */
jitscope_error *jitscope_recorder_step(jitscope_recorder *recorder, double seconds,
                                       struct jitscope_record_counts *counts);

/* Ends the sampling. Only now do COUNTS hold the time that no sample stands for. */
jitscope_error *jitscope_recorder_stop(jitscope_recorder *recorder,
                                       struct jitscope_record_counts *counts);

/*
 * For a program that was followed from its start, once the sampling has ended: counts as lost the
 * part of its SECONDS of CPU time that the profile lacks. It does nothing to a wall-clock profile.
 */
void jitscope_recorder_set_total(jitscope_recorder *recorder, double seconds,
                                 struct jitscope_record_counts *counts);

/* Ends the sampling, and replaces PATH. Its ending picks the format: .html, .folded or .pb.gz. */
jitscope_error *jitscope_recorder_save(jitscope_recorder *recorder, const char *path);
/* Fails if PATH names no format or cannot be written. It leaves PATH as it is. */
jitscope_error *jitscope_check_profile_path(const char *path);

/* Jitdumps. One needs a jitscope_vm of its own, which must outlive it. */

typedef struct jitscope_jitdump jitscope_jitdump;

/* The file goes in DIRECTORY. Its times are those of `perf record -k mono`. */
jitscope_error *jitscope_jitdump_create(jitscope_vm *vm, const char *directory,
                                        jitscope_jitdump **dump);
/* DUMP may be NULL. The file stays. */
void jitscope_jitdump_destroy(jitscope_jitdump *dump);
const char *jitscope_jitdump_path(const jitscope_jitdump *dump);

/* Adds the code that is new. The JVM is not paused. */
jitscope_error *jitscope_jitdump_update(jitscope_jitdump *dump);

/* Rewrites the finished perf recording at PATH so that `perf inject --jit` applies DUMP to it. */
jitscope_error *jitscope_jitdump_link(jitscope_jitdump *dump, const char *path);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif

#pragma once

#include "walk/walker.h"

struct jitscope_vm {
    struct js_target *target;
    struct js_runtime *runtime;
    struct js_walker walker;
    GPtrArray *surveyed; /* the js_codes that the last perf map met */
    bool is_paused;
    unsigned look; /* counts the calls to js_begin_look() */
    /* The caller may use what it got after jitscope_pause() until it calls that again. */
    bool is_callers_look;
    struct js_arena kept; /* holds that, once a look of our own has begun */
};

/* The result owns RUNTIME and its target. */
jitscope_vm *js_vm_create(struct js_runtime *runtime);

static inline bool js_require_pause(const jitscope_vm *vm, js_error **error)
{
    return vm->is_paused || js_fail(error, JITSCOPE_ERROR_USAGE,
                                    "the JVM is not paused: call jitscope_pause() first");
}

/* Pauses VM unless the caller has. Returns whether it is ours to resume. */
bool js_pause_for_report(jitscope_vm *vm, js_error **error);
void js_resume_if(jitscope_vm *vm, bool is_ours);

/* Drops all that was read and decoded. */
void js_begin_look(jitscope_vm *vm);
/*
 * Waits for a collection to end, and stops each thread that is not in the set SPARED. All is read
 * anew from here on, but what was decoded before stays in memory. See also js_stop_rules.
 */
bool js_pause_within_look(jitscope_vm *vm, GHashTable *spared, bool interrupts_syscalls,
                          js_error **error);
/* Whether a later pause could find the JVM, which is not paused, in another state. */
bool js_vm_can_run(const jitscope_vm *vm);
/* Fails if THREAD was left in a system call, and has run since it was walked. */
bool js_check_thread_unmoved(jitscope_vm *vm, const struct jitscope_thread *thread,
                             js_error **error);
/* Starts a look that lasts while the process runs on. Fails for any other kind of target. */
bool js_begin_following(jitscope_vm *vm, js_error **error);

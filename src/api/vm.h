#pragma once

#include "walk/walker.h"

struct jitscope_vm {
    struct js_target *target;
    struct js_runtime *runtime;
    struct js_walker walker;
    /* The frames of a pause must outlast reports and perf maps, so those have their own epochs. */
    struct js_epoch report_epoch, perf_map_epoch;
};

/* The result owns RUNTIME and its target. */
jitscope_vm *js_vm_create(struct js_runtime *runtime);

/* Returns the pause's epoch if VM is paused, and otherwise a fresh one. */
struct js_epoch *js_report_epoch(jitscope_vm *vm);
/* Pauses VM unless the caller has. Returns whether it is ours to resume. */
bool js_pause_for_report(jitscope_vm *vm, js_error **error);
void js_resume_if(jitscope_vm *vm, bool is_ours);

/*
 * Waits for a collection to end, and stops each thread that is not in the set SPARED. All is read
 * anew from here on, but what was decoded before stays in memory. See also js_stop_rules.
 */
bool js_pause_threads(jitscope_vm *vm, GHashTable *spared, bool interrupts_syscalls,
                      js_error **error);
/* Whether a later pause could find the JVM, which is not paused, in another state. */
bool js_vm_can_run(const jitscope_vm *vm);
/* Fails if THREAD was left in a system call, and has run since it was walked. */
bool js_check_thread_unmoved(jitscope_vm *vm, const struct jitscope_thread *thread,
                             js_error **error);
/* Resumes a process that is to be followed as it runs. Fails for any other kind of target. */
bool js_begin_following(jitscope_vm *vm, js_error **error);

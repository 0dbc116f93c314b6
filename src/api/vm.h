/* The definition of jitscope_vm, and the pause handling that the public functions share. */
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

/*
 * Returns the pause's epoch if VM is paused. Otherwise it restarts the report epoch and returns it.
 */
struct js_epoch *js_report_epoch(jitscope_vm *vm);
/* Pauses VM unless it is paused already. Pass the result to js_resume_after_report(). */
bool js_pause_for_report(jitscope_vm *vm, js_error **error);
void js_resume_after_report(jitscope_vm *vm, bool must_resume);

/*
 * Waits for a collection to end, and stops each thread that is not in the set SPARED. It drops the
 * cached pages and the epoch's caches, but what is in the epoch's arena stays valid.
 */
bool js_pause_threads(jitscope_vm *vm, GHashTable *spared, js_error **error);
/* Whether a search of the running JVM shows that no unmounted virtual thread is in a deadlock. */
bool js_rule_out_virtual_deadlock(jitscope_vm *vm);
/* Whether the JVM is running, so that a later pause could differ. VM must not be paused. */
bool js_vm_can_run(const jitscope_vm *vm);
/* If the pause left THREAD in a system call and it has run since, stops, lists and walks it anew.
 */
bool js_walk_again_if_woken(jitscope_vm *vm, struct jitscope_thread *thread);
/* Fails if the pause left THREAD in a system call, and the thread has run since it was walked. */
bool js_check_thread_unmoved(jitscope_vm *vm, const struct jitscope_thread *thread,
                             js_error **error);
/* Resumes a process that a recorder or jitdump will follow. Fails for any other kind of target. */
bool js_begin_following(jitscope_vm *vm, js_error **error);

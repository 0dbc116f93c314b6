#pragma once

#include "walk/walker.h"

struct jitscope_vm {
    struct js_target *target;
    struct js_runtime *runtime;
    struct js_walker walker;
    GPtrArray *surveyed; /* the js_codes that the last perf map met */
    bool is_paused;
    unsigned look; /* counts the calls to jitscope_pause() */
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
 * Stops each thread that is not in the set SPARED. All is read anew from here on, but what was
 * decoded before stays in memory.
 */
bool js_pause_within_look(jitscope_vm *vm, GHashTable *spared, js_error **error);
/* Starts a look that lasts while the process runs on. Fails for any other kind of target. */
bool js_begin_following(jitscope_vm *vm, js_error **error);

/* Caches the text of stacks and locals, since most of them repeat in a large JVM. */
#pragma once

#include "base/append.h"
#include "java/object.h"

/* Frees a GString. */
void js_free_text(gpointer text);

typedef void js_frames_writer(const void *context, const struct jitscope_thread *thread);

/*
 * Appends THREAD's frames to OUT. The text comes from CACHE, a table of GStrings, or else from
 * WRITE, and is cached if threads share those frames.
 */
void js_append_frames_cached(GString *out, GHashTable *cache, const struct jitscope_thread *thread,
                             js_frames_writer *write, const void *context);

/* A fixed-size cache of the text of recent locals. */
typedef struct js_local_memo js_local_memo;

js_local_memo *js_local_memo_create(void);
void js_local_memo_destroy(js_local_memo *memo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(js_local_memo, js_local_memo_destroy)

/*
 * Returns the slot for the text of VARIABLE with VALUE. If it holds nullptr, the caller fills it.
 */
GString **js_local_memo_slot(js_local_memo *memo, const struct js_variable *variable,
                             struct js_lvalue value);

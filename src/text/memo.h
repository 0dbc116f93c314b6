/* Most stacks and locals of a large JVM repeat, so their text is made once. */
#pragma once

#include "base/append.h"
#include "model/stack.h"

/* Frees a GString. */
void js_free_text(gpointer text);

typedef void js_frames_writer(const void *context, const struct jitscope_thread *thread);

/* Has WRITE append THREAD's frames to OUT, unless KNOWN, a table of GStrings, has their text. */
void js_append_once(GString *out, GHashTable *known, const struct jitscope_thread *thread,
                    js_frames_writer *write, const void *context);

/* Keeps the text of recent locals. Its size is fixed. */
typedef struct js_local_memo js_local_memo;

js_local_memo *js_local_memo_create(void);
void js_local_memo_destroy(js_local_memo *memo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(js_local_memo, js_local_memo_destroy)

/* Where the text of VARIABLE with VALUE is kept. If that is nullptr, the caller fills it. */
GString **js_local_memo_slot(js_local_memo *memo, const struct js_variable *variable,
                             struct jitscope_value value);

/* Most locals of a large JVM repeat a recent one, so what was last made for each is kept. */
#pragma once

#include "model/code.h"

struct js_local_memo;

/* FREE frees what is kept. */
struct js_local_memo *js_local_memo_create(GDestroyNotify free);
void js_local_memo_destroy(struct js_local_memo *memo);

typedef struct js_local_memo js_local_memo;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(js_local_memo, js_local_memo_destroy)

/* Where it is kept for VARIABLE with this VALUE. If that holds NULL, the caller fills it. */
gpointer *js_local_memo_slot(struct js_local_memo *memo, const struct js_variable *variable,
                             struct jitscope_value value);

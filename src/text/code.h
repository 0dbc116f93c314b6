/* The output of `jitscope code`: the list of all code, and the info block of one piece of code. */
#pragma once

#include "model/note.h"

/* Appends the jitscope_notes of CODE, in address order. */
bool js_code_notes(struct js_runtime *runtime, const struct js_code *code, GArray *notes,
                   js_error **error);

/* CODES are js_codes. OPTIONS may have JITSCOPE_JSON. */
void js_append_code_list(GString *out, const GPtrArray *codes, unsigned options);
bool js_append_code_blocks(GString *out, struct js_runtime *runtime, const GPtrArray *codes,
                           unsigned options, js_error **error);

/* Returns text such as "shop.Cart.total (Cart.java:41) bci 17", which the caller frees. */
char *js_scope_text(const struct js_scope *scope);

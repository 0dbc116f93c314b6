/* The info block of a piece of code, and the list of them all. */
#pragma once

#include "model/note.h"

/* Appends jitscope_notes, in address order. */
bool js_code_notes(struct js_runtime *runtime, const struct js_code *code, GArray *notes,
                   js_error **error);

/* CODES are js_codes. OPTIONS may have JITSCOPE_JSON. */
void js_append_code_list(GString *out, const GPtrArray *codes, unsigned options);
bool js_append_code_blocks(GString *out, struct js_runtime *runtime, const GPtrArray *codes,
                           unsigned options, js_error **error);

/* "shop.Cart.total (Cart.java:41) bci 17". The caller frees it. */
char *js_scope_text(const struct js_scope *scope);

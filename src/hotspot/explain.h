/* Explains a piece of code, a frame or an address from HotSpot's own records. */
#pragma once

#include "hotspot/oop_map.h"
#include "model/note.h"

bool hs_explain_code(struct js_runtime *runtime, const struct js_code *code, GArray *facts,
                     GArray *notes, js_error **error);
bool hs_explain_frame(struct js_runtime *runtime, const struct js_frame *frame, GArray *notes,
                      js_error **error);
const char *hs_explain_address(struct js_runtime *runtime, uint64_t address);

/* Returns "class shop.Cart" or "method shop.Cart.total", or nullptr if ADDRESS is neither. */
const char *hs_metadata_name(struct hs_vm *vm, uint64_t address);
const char *hs_root_name(const struct hs_vm *vm, const struct hs_oop_map_value *root);

/* Appends a note for each load in AOT code from a slot that stands for one of Graal's marks. */
void hs_note_aot_marks(struct hs_vm *vm, const struct hs_code *code, GArray *notes,
                       js_error **error);

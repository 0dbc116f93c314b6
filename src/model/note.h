/* Building lists of jitscope_notes. Each function takes its TEXT, and makes it printable. */
#pragma once

#include "model/runtime.h"

void js_note(struct js_runtime *runtime, GArray *notes, enum jitscope_note_kind kind,
             uint64_t address, char *text);

/* A note on the slot of FRAME or the register that LOCATION is in, if it is in either. */
void js_note_location(struct js_runtime *runtime, GArray *notes, const struct js_frame *frame,
                      const struct js_location *location, char *text);

/* A property of a piece of code as a whole. */
struct js_fact {
    const char *key;  /* in words: "osr bci" */
    const char *text; /* nullptr if the value is NUMBER */
    int64_t number;
};

void js_add_number_fact(GArray *facts, const char *key, int64_t number);
void js_add_text_fact(struct js_runtime *runtime, GArray *facts, const char *key, char *text);

/* By address, and otherwise as they were. */
void js_sort_notes(GArray *notes);

/*
 * Builds the lists of notes and facts that explain code and frames. Each function that has a TEXT
 * stores a printable copy and frees the original.
 */
#pragma once

#include "model/runtime.h"

void js_note(struct js_runtime *runtime, GArray *notes, enum jitscope_note_kind kind,
             uint64_t address, char *text);

/* Adds a note on the register or the slot of FRAME that LOCATION names, if it names either. */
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

/* Sorts by address. Notes at the same address keep their order. */
void js_sort_notes(GArray *notes);

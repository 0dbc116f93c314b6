/* Formats Java values as text, for the command and for GDB. */
#pragma once

#include "java/contents/contents.h"

constexpr int JS_MAX_VIEW_DEPTH = 64;

/* How much of one value's object graph is shown. */
struct js_view {
    struct js_runtime *runtime;
    unsigned depth; /* how many more levels of heap objects are expanded */
    size_t elements, characters;
    size_t members_left;              /* over the whole graph, so that none can flood the output */
    uint64_t open[JS_MAX_VIEW_DEPTH]; /* the objects being expanded, to detect cycles */
    size_t open_count;
};

/*
 * Returns whether to show OBJECT's members. If so, call js_view_leave() after them. An eliminated
 * object has no address by which a user could inspect it later, so it does not count towards the
 * depth.
 */
bool js_view_enter(struct js_view *view, const struct js_object *object);
void js_view_leave(struct js_view *view, const struct js_object *object);
/* The same for a JS_HOLDER, which does not count towards the depth either. */
bool js_view_enter_holder(struct js_view *view, const struct js_object *holder);
void js_view_leave_holder(struct js_view *view);
/* Counts one more member against the limit. Returns false if the limit was already reached. */
bool js_view_take_member(struct js_view *view);
/* Reads as much of OBJECT as will be shown. */
void js_view_read(const struct js_view *view, const struct js_object *object,
                  struct js_contents *contents);
/* Shortens a JS_FORMATTED text to what will be shown. Returns whether it was longer. */
bool js_view_cut_text(const struct js_view *view, GString *text);
/* Reads as much of a trace as will be shown. Returns nullptr, or else why it cannot be read. */
const char *js_view_read_trace(struct js_view *view, const struct js_object *throwable,
                               GArray *trace, bool *is_cut);

void js_append_value(GString *out, struct js_view *view, struct jitscope_value value);

/* Appends the shortest text that reads back as the same float or double. */
void js_append_real(GString *out, struct jitscope_value value);

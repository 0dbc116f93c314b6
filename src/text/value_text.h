/* Values as people read them, in the command and in GDB. */
#pragma once

#include "java/contents.h"

constexpr int JS_MAX_VIEW_DEPTH = 64;

/* How much of one value's object graph is shown. */
struct js_view {
    struct js_runtime *runtime;
    unsigned depth; /* levels of objects in the heap that are opened */
    size_t elements, characters;
    size_t members_left; /* in all, so that no graph can flood the output */
    uint64_t
        open[JS_MAX_VIEW_DEPTH]; /* the objects that are being shown, which a cycle meets again */
    size_t open_count;
};

/*
 * Whether OBJECT's members are to be shown. If so, call js_view_leave() after them. An eliminated
 * object has no address to look up later, so it takes up no depth.
 */
bool js_view_enter(struct js_view *view, const struct js_object *object);
void js_view_leave(struct js_view *view, const struct js_object *object);
/* Whether one more member is within the limit. */
bool js_view_take_member(struct js_view *view);
/* Reads as much of OBJECT as will be shown. */
void js_view_read(const struct js_view *view, const struct js_object *object,
                  struct js_contents *contents);

void js_append_value(GString *out, struct js_view *view, struct jitscope_value value);

/* The shortest text that reads back as the same float or double. */
void js_append_real(GString *out, struct jitscope_value value);

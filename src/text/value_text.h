/* Values as people read them, in the command and in GDB. */
#pragma once

#include "java/object.h"

/* How much of one value's object graph is shown. */
struct js_view {
    struct js_runtime *runtime;
    unsigned depth; /* levels of objects in the heap that are opened */
    size_t elements, characters;
    size_t members_left; /* in all, so that no graph can flood the output */
    /* An eliminated object has no address to look up later, so it is opened at any depth. */
    const struct js_eliminated *open_eliminated[16];
    size_t eliminated_depth;
};

/* Whether OBJECT's members are to be shown. If so, call js_view_leave() after them. */
bool js_view_enter(struct js_view *view, const struct js_object *object);
void js_view_leave(struct js_view *view, const struct js_object *object);
/* Whether member INDEX is within the limits. */
bool js_view_take_member(struct js_view *view, const struct js_object *object, size_t index);

void js_append_value(GString *out, struct js_view *view, struct jitscope_value value);

/* The shortest text that reads back as the same float or double. */
void js_append_real(GString *out, struct jitscope_value value);
void js_append_decimal(GString *out, int64_t number);

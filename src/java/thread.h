/* What the class library's own objects say about threads. */
#pragma once

#include "java/object.h"

/* Fills the name, state, id and parking of THREAD from its java.lang.Thread. */
void js_read_thread_object(const struct js_object *object, struct jitscope_thread *thread);

/*
 * Appends the address of each VirtualThread that can be reached from ROOTS, which are addresses
 * too, through the library's thread containers and collections.
 */
void js_find_virtual_threads(struct js_runtime *runtime, const GArray *roots, GArray *found);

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

/* A thread that is known only by its object: one that is virtual, or has ended. */
struct jitscope_thread *js_thread_of(const struct js_object *object);
/* The carrier takes on the lock that MOUNTED, which may be nullptr, is parked for. */
void js_set_mounted(struct jitscope_thread *carrier, const struct jitscope_thread *mounted);

/* Whether the Thread object holds the read lock of a ReentrantReadWriteLock's SYNC. */
bool js_holds_read_lock(struct js_runtime *runtime, uint64_t thread, uint64_t sync);

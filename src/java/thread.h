/*
 * Reads the state of threads from the JDK's own objects. Mirrors the fields of java.lang.Thread,
 * java.lang.VirtualThread, jdk.internal.vm.ThreadContainers and ReentrantReadWriteLock.
 */
#pragma once

#include "java/object.h"

/* Fills THREAD's name, state, id and park blocker from its java.lang.Thread. */
void js_read_thread_object(const struct js_object *object, struct jitscope_thread *thread);

/*
 * Appends the address of each VirtualThread that can be reached from the addresses in ROOTS,
 * through the JDK's thread containers and the collections that they use.
 * Returns false if an object on the way was unreadable.
 */
bool js_find_virtual_threads(struct js_runtime *runtime, const GArray *roots, GArray *found);

/* Creates a thread from its Thread object alone, for a virtual thread or one that has ended. */
struct jitscope_thread *js_thread_from_object(const struct js_object *object);
/*
 * Records that CARRIER runs MOUNTED, which may be nullptr. Unless CARRIER is in another kind of
 * wait, it is shown as parked for whatever MOUNTED is parked for.
 */
void js_set_mounted(struct jitscope_thread *carrier, const struct jitscope_thread *mounted);

/*
 * Whether the Thread object at THREAD holds a read lock. SYNC is the ReentrantReadWriteLock.Sync.
 */
bool js_holds_read_lock(struct js_runtime *runtime, uint64_t thread, uint64_t sync);

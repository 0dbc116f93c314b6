/*
 * Detects a thread that waits for another thread to finish a class's static initializer. Mirrors
 * InstanceKlass::initialize_impl in oops/instanceKlass.cpp.
 */
#pragma once

#include "hotspot/vm.h"

/* If THREAD is waiting for a class to be initialized, changes its wait to JS_WAITING_FOR_CLASS. */
void hs_find_awaited_class(struct hs_vm *vm, struct jitscope_thread *thread);

/* Threads that wait for another to finish a class's static initializer. */
#pragma once

#include "hotspot/vm.h"

/* If that is what THREAD is doing, replaces its wait. */
void hs_find_awaited_class(struct hs_vm *vm, struct jitscope_thread *thread);

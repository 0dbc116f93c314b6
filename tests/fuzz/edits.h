/*
 * Fuzzes a decoder on real JVMs: the cores that JITSCOPE_FUZZ_CORES lists. An input picks a core, a
 * subject in it, and changes to the bytes that the decoder reads for that subject.
 */
#pragma once

#include "api/vm.h"
#include "fuzzer.h"

/* A fuzzer defines these two. A subject is a uint64_t, such as the address of a class. */
void list_subjects(jitscope_vm *vm, GArray *subjects);
void decode(jitscope_vm *vm, uint64_t subject);

/* Reads and writes the target that a method is in, through a js_target or the user's callbacks. */
#pragma once

#include "jet/method.h"

/* On failure BUFFER is zeroed. */
bool jet_read(const jitscope_jet_method *method, uint64_t address, void *buffer, size_t size,
              js_error **error);
uint64_t jet_read_unsigned(const jitscope_jet_method *method, uint64_t address, size_t size,
                           js_error **error);
/* PC must be in METHOD. */
bool jet_decode(const jitscope_jet_method *method, uint64_t pc, struct jet_instruction *instruction,
                js_error **error);

bool jet_write(const jitscope_jet_method *method, uint64_t address, const void *bytes, size_t size,
               js_error **error);
/* Writes the thread's own register, so REG must be one that no younger frame has saved. */
bool jet_write_register(const jitscope_jet_method *method, const struct jitscope_jet_frame *frame,
                        int reg, uint64_t value, js_error **error);

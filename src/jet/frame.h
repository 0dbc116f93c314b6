/*
 * Finds the base of a method's frame, reads the frame and unwinds it. Corresponds to rt_unwind()
 * and rt_fix_handler_context() in vm/jitrino/src/jet/rt.cpp, but is exact at every instruction.
 */
#pragma once

#include "jet/point.h"

/* A running call of a method. */
struct jet_activation {
    const jitscope_jet_method *method;
    const struct jitscope_jet_frame *frame;
    struct jet_point point;
    uint64_t base;            /* the sp at the method's entry, which points at the return address */
    struct js_target *sample; /* holds the stack; nullptr to use the method's target */
};

/* POINT describes FRAME's ip. Pass nullptr to have the point computed. */
bool jet_activation_init(const jitscope_jet_method *method, const struct jitscope_jet_frame *frame,
                         const struct jet_point *point, struct jet_activation *activation,
                         js_error **error);

/* Reads the SIZE bytes that are in STORAGE now. */
struct jitscope_jet_place jet_load(const struct jet_activation *activation,
                                   struct jet_storage storage, size_t size, js_error **error);

bool jet_unwind(const struct jet_activation *activation, struct jitscope_jet_frame *caller,
                js_error **error);

/* The offset from the frame's base at which the prologue saves REG. */
static inline int32_t jet_spill_offset(const jitscope_jet_method *method, unsigned reg)
{
    return method->block.spill + (int32_t)reg * method->cpu->word;
}

static inline struct jet_storage jet_in_frame(int32_t offset)
{
    return (struct jet_storage){JITSCOPE_JET_NO_REGISTER, offset};
}

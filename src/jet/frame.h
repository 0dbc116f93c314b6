/* A point that a thread has reached: the frame's base, its contents and its caller. */
#pragma once

#include "jet/point.h"

struct jet_activation {
    const jitscope_jet_method *method;
    const struct jitscope_jet_frame *frame;
    struct jet_point point;
    uint64_t base;
    struct js_target *sample; /* holds the stack, or nullptr if the method's target does */
};

/* POINT is that of FRAME's ip, or nullptr if it has to be found. */
bool jet_activate(const jitscope_jet_method *method, const struct jitscope_jet_frame *frame,
                  const struct jet_point *point, struct jet_activation *activation,
                  js_error **error);

/* The SIZE bytes that are in STORAGE now. */
struct jitscope_jet_place jet_load(const struct jet_activation *activation,
                                   struct jet_storage storage, size_t size, js_error **error);

bool jet_unwind(const struct jet_activation *activation, struct jitscope_jet_frame *caller,
                js_error **error);

/* Where the prologue saves REG, from the frame's base. */
static inline int32_t jet_spill_offset(const jitscope_jet_method *method, unsigned reg)
{
    return method->block.spill + (int32_t)reg * method->cpu->word;
}

static inline struct jet_storage jet_in_frame(int32_t offset)
{
    return (struct jet_storage){JITSCOPE_JET_NO_REGISTER, offset};
}

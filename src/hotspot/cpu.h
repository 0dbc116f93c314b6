/* HotSpot's conventions on one CPU. Each table mirrors a folder of src/hotspot/cpu in OpenJDK. */
#pragma once

#include "arch/arch.h"

struct hs_code;
struct hs_rules;
struct hs_sender;
struct hs_vm;
struct js_walk;

/* The words of a frame that lie at a fixed distance from its frame pointer. */
enum hs_slot {
    /* Every frame ends with these, even one whose code keeps another value in that register. */
    HS_SLOT_FRAME_END, /* is just past the frame */
    HS_SLOT_RETURN_ADDRESS,
    HS_SLOT_SAVED_FP,

    /* The rest are the interpreter's. */
    HS_SLOT_SENDER_SP,
    HS_SLOT_METHOD,
    HS_SLOT_LOCALS,
    HS_SLOT_BYTECODE,
    HS_SLOT_MONITORS, /* is the lowest */
    HS_SLOT_COUNT
};

struct hs_cpu {
    const struct js_arch *arch;
    int thread_register; /* holds the JavaThread in all generated code */
    int locals_register; /* points at the interpreter's first local */
    int direct_call_size;

    /* Sets the offset of each hs_slot in words. */
    void (*place_slots)(const struct hs_rules *rules, int slots[static HS_SLOT_COUNT]);
    /* Finds the sender of a frame in CODE whose pc is not one that the VM describes. */
    void (*find_sender)(struct hs_vm *vm, const struct hs_code *code, const struct js_walk *walk,
                        struct hs_sender *sender);
};

#define HS_DECLARE_CPU(name) extern const struct hs_cpu hs_cpu_##name;
JS_CPUS(HS_DECLARE_CPU)

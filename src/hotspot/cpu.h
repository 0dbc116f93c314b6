/*
 * HotSpot's conventions on one CPU. Each hs_cpu mirrors a folder of src/hotspot/cpu in OpenJDK.
 *
 * To add a CPU, write frame_NAME.c after the model of frame_x86.c and list it in sources.am. That
 * file defines hs_cpu_NAME, which runtime.c chooses once NAME is in JS_CPUS (arch/cpus.h).
 */
#pragma once

#include "arch/arch.h"

struct hs_code;
struct hs_rules;
struct hs_sender;
struct hs_vm;
struct js_walk;

/* The words of a frame that lie at a fixed distance from its frame pointer. */
enum hs_slot {
    /* Every frame has these three, even if its code uses the frame pointer register for data. */
    HS_SLOT_FRAME_END, /* the first word past the frame */
    HS_SLOT_RETURN_ADDRESS,
    HS_SLOT_SAVED_FP,

    /* Only interpreted frames have the rest. */
    HS_SLOT_SENDER_SP, /* the caller's sp before the interpreter extended its frame */
    HS_SLOT_LAST_SP,
    HS_SLOT_METHOD,
    HS_SLOT_MIRROR, /* is 0 in a release that has none */
    HS_SLOT_PROFILE,
    HS_SLOT_POOL_CACHE,
    HS_SLOT_LOCALS,   /* points at the first local */
    HS_SLOT_BYTECODE, /* the saved bytecode pointer (bcp) */
    HS_SLOT_MONITORS, /* points at the newest monitor; the lowest fixed slot */
    HS_SLOT_COUNT
};

struct hs_cpu {
    const struct js_arch *arch;
    int thread_register;  /* holds the JavaThread in all generated code */
    int locals_register;  /* points at the interpreter's first local */
    int direct_call_size; /* of the instruction, in bytes */

    /* Sets the offset of each hs_slot in words. */
    void (*init_slots)(const struct hs_rules *rules, int slots[static HS_SLOT_COUNT]);
    /* Finds the sender of a frame in CODE that may be incomplete, since its pc is arbitrary. */
    void (*find_sender)(struct hs_vm *vm, const struct hs_code *code, const struct js_walk *walk,
                        struct hs_sender *sender);
};

#define HS_DECLARE_CPU(name) extern const struct hs_cpu hs_cpu_##name;
JS_CPUS(HS_DECLARE_CPU)

/*
 * The records that work items leave when a kernel of Graal's HSAIL back end deoptimizes. They hold
 * raw registers and stack slots, and name no methods or locals. jitscope.h's conventions apply.
 */
#ifndef JITSCOPE_HSAIL_H
#define JITSCOPE_HSAIL_H

#include <jitscope.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct jitscope_hsail_reference {
    unsigned bit;    /* of the oop map: the $d registers, then the stack slots */
    uint64_t offset; /* in the buffer */
    uint64_t value;
};

struct jitscope_hsail_item {
    uint64_t offset; /* of the item's slot in the buffer */
    int32_t work_item, pc_offset, action_and_reason;
    const char *action, *reason; /* NULL if the number has no name */
    unsigned action_number, reason_number, debug_id;
    bool is_resumed; /* the GC no longer updates the item's references */

    /*
     * The saved $s registers, $d registers and stack slots, or NULL if the item's frame is damaged.
     * A register or stack slot that the kernel never uses holds junk.
     */
    const int32_t *s;
    const uint64_t *d, *stack;

    bool knows_references;
    const struct jitscope_hsail_reference *references;
    size_t reference_count;
    const char *problem; /* why something is missing, or NULL */
};

struct jitscope_hsail {
    size_t header_size;
    int32_t deopt_occurred; /* if negative, the slots ran out for work item -1 - deopt_occurred */
    int32_t next_index, slot_count, span, work_index;
    unsigned s_count, d_count, stack_count;  /* of each item */
    const struct jitscope_hsail_item *items; /* by slot */
    size_t item_count;
    const char *problem; /* the first thing that is missing, here or in an item, or NULL */
};

/* BUFFER is an HSAILDeoptimizationInfo, and OOP_MAP the elements of its oop map array. */
jitscope_error *jitscope_hsail_decode(const void *buffer, size_t size, const void *oop_map,
                                      size_t oop_map_size, struct jitscope_hsail **records);

/* Like jitscope_hsail_decode(), but reads the buffer and the oop map from files. */
jitscope_error *jitscope_hsail_open(const char *buffer_path, const char *oop_map_path,
                                    struct jitscope_hsail **records);

/*
 * Like jitscope_hsail_decode(), but for a buffer at ADDRESS in a target. The oop map is found
 * through the buffer's JNI handle.
 */
jitscope_error *
jitscope_hsail_read(bool (*read)(void *context, uint64_t address, void *buffer, size_t size),
                    void *context, uint64_t address, struct jitscope_hsail **records);

/* RECORDS may be NULL. */
void jitscope_hsail_free(struct jitscope_hsail *records);

/* The output of `jitscope hsail`, for the caller to free(). OPTIONS is 0 or JITSCOPE_JSON. */
char *jitscope_hsail_report(const struct jitscope_hsail *records, unsigned options);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif

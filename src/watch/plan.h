/* Shares the debug registers of one thread among the traps that want them, first come first served.
 */
#pragma once

#include "target/hardware_breakpoint.h"
#include "watch/messages.h"

struct js_plan {
    struct js_trap traps[JS_DEBUG_REGISTERS];
    size_t count;
    bool is_incomplete; /* a required trap got no register */
};

struct js_planner {
    struct js_plan plan;
    struct js_messages *messages; /* nullptr to say nothing */
};

static inline struct js_trap js_trap_at(uint64_t pc)
{
    return (struct js_trap){pc, JS_TRAP_EXECUTE};
}

bool js_plan_has(const struct js_plan *plan, struct js_trap trap);
/* Adds TRAP if a register is free. Returns whether the plan has it. */
bool js_plan_offer(struct js_planner *planner, struct js_trap trap);
/* Does the same, but otherwise says that hits in WHAT may be missed. */
void js_plan_require(struct js_planner *planner, struct js_trap trap, const char *what);

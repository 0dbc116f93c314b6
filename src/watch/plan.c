#include "watch/plan.h"

bool js_plan_has(const struct js_plan *plan, struct js_trap trap)
{
    for (size_t i = 0; i < plan->count; i++) {
        if (plan->traps[i].address == trap.address && plan->traps[i].kind == trap.kind)
            return true;
    }
    return false;
}

bool js_plan_offer(struct js_planner *planner, struct js_trap trap)
{
    struct js_plan *plan = &planner->plan;
    if (!js_plan_has(plan, trap) && plan->count < JS_DEBUG_REGISTERS)
        plan->traps[plan->count++] = trap;
    return js_plan_has(plan, trap);
}

void js_plan_require(struct js_planner *planner, struct js_trap trap, const char *what)
{
    if (js_plan_offer(planner, trap))
        return;
    planner->plan.is_incomplete = true;
    if (planner->messages)
        js_say_gap(planner->messages,
                   "some or all hits in %s may be missed: the processor's %zu debug registers are "
                   "all in use",
                   what, JS_DEBUG_REGISTERS);
}

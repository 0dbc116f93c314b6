#include "walk/frame_names.h"

#include "code/pc_ranges.h"
#include "target/module.h"

/* A return address can lie just past the end of its function. */
static uint64_t address_inside(const struct js_frame *frame)
{
    return frame->pc - !frame->is_interrupted;
}

/* One blob can hold hundreds of stubs, so the name comes from the pc range. */
static const char *stub_name(struct js_runtime *runtime, const struct js_frame *frame)
{
    g_autoptr(js_error) ignored = nullptr;
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct js_pc_range));
    js_list_pc_ranges(runtime, frame->code, false, ranges, &ignored);
    for (guint i = 0; i < ranges->len; i++) {
        const struct js_pc_range *pc_range = &g_array_index(ranges, struct js_pc_range, i);
        if (address_inside(frame) < pc_range->range.end)
            return pc_range->name ? pc_range->name : frame->code->name;
    }
    return frame->code->name;
}

const char *js_frame_name(struct js_runtime *runtime, const struct jitscope_frame *frame)
{
    struct js_target *target = runtime->target;
    const struct js_frame *machine = frame->machine;
    if (machine->site)
        return js_frame_scope(frame)->method->full_name;
    if (machine->code && machine->code->method)
        return JS_CALL_STUBS;
    if (machine->code)
        return machine->code->kind == JITSCOPE_FRAME_STUB ? stub_name(runtime, machine)
                                                          : machine->code->name;
    if (machine->is_signal)
        return "<signal handler called>";
    struct js_module *module = js_module_at(target, address_inside(machine));
    return module ? js_module_function(target, module, address_inside(machine)) : nullptr;
}

const char *js_frame_library(struct js_target *target, const struct js_frame *frame)
{
    const struct js_mapping *mapping = js_target_mapping_at(target, address_inside(frame));
    return mapping ? mapping->path : nullptr;
}

uint64_t js_frame_offset(struct js_target *target, const struct js_frame *frame)
{
    const struct js_module *module = js_module_at(target, address_inside(frame));
    return module ? frame->pc - module->bias : 0;
}

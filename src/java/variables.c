#include "java/variables.h"

#include "java/recovery.h"

const struct js_variable *js_frame_find_variable(struct js_runtime *runtime,
                                                 const struct jitscope_frame *frame,
                                                 const char *name)
{
    const struct js_scope *scope = frame ? js_frame_scope(frame) : nullptr;
    if (scope)
        runtime->code->describe(runtime, frame->machine->site);
    for (size_t i = 0; scope && i < scope->variable_count; i++) {
        if (strcmp(scope->variables[i].name, name) == 0)
            return &scope->variables[i];
    }
    return nullptr;
}

static uint64_t address_of(const struct js_frame *frame, const struct js_location *location)
{
    struct js_saved_register base;
    if ((location->kind != JS_IN_MEMORY && location->kind != JS_IN_REGISTER) ||
        !js_frame_register(frame, location->reg, &base))
        return 0;
    uint64_t start = location->kind == JS_IN_MEMORY ? base.value : base.saved_at;
    return start ? start + location->offset : 0;
}

struct js_lvalue js_frame_read_variable(struct js_runtime *runtime, const struct js_frame *frame,
                                        const struct js_variable *variable)
{
    struct js_location location =
        js_location_resolve(runtime, frame, &variable->location, variable->descriptor);
    bool is_recovered =
        location.kind == JS_NOWHERE && js_recover_variable(runtime, frame, variable, &location);
    return (struct js_lvalue){
        js_location_read_resolved(runtime, frame, &location, variable->descriptor),
        is_recovered ? 0 : address_of(frame, &variable->location), is_recovered};
}

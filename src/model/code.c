#include "model/code.h"

#include <glib.h>
#include <inttypes.h>

#include "model/value.h"

struct js_location js_copy_of(struct jitscope_value value)
{
    if (value.kind == JITSCOPE_UNAVAILABLE)
        return js_nowhere(value.as.reason);
    if (value.kind == JITSCOPE_ELIMINATED)
        return (struct js_location){.kind = JS_ELIMINATED, .object = value.as.eliminated->object};
    struct js_location copy = {.kind = JS_CONSTANT, .is_copy = true, .bits = value.as.address};
    if (value.kind == JITSCOPE_FLOAT) {
        float single = (float)value.as.real;
        copy.bits = 0;
        memcpy(&copy.bits, &single, sizeof single);
    }
    return copy;
}

void js_scope_init(struct js_scope *scope, const struct js_method *method, int bci)
{
    scope->method = method;
    scope->position = (struct jitscope_position){
        .class_name = method->class_name,
        .method = method->name,
        .descriptor = method->descriptor,
        .file = method->source_file,
        .bci = bci,
        .line = bci < 0 ? 0 : js_method_line(method, bci),
    };
}

const char *js_location_name(const struct js_arch *arch, const struct js_location *location)
{
    static const char *const names[] = {[JS_CONSTANT] = "constant",
                                        [JS_IN_MEMORY] = "stack",
                                        [JS_ELIMINATED] = "eliminated",
                                        [JS_MERGED] = "merged"};
    if (location->is_copy)
        return "copy";
    return location->kind == JS_IN_REGISTER ? arch->register_names[location->reg]
                                            : names[location->kind];
}

char *js_location_text(const struct js_arch *arch, const struct js_location *location)
{
    static const char *const notes[] = {"", [JS_FIELD_REFERENCE] = ", compressed",
                                        [JS_FLOAT_IN_DOUBLE] = "", [JS_LOW_HALF] = ", low half"};
    const char *note = notes[location->encoding];
    if (location->kind == JS_IN_REGISTER && location->offset)
        return g_strdup_printf("%s, from byte %" PRId64, js_location_name(arch, location),
                               location->offset);
    switch (location->kind) {
    case JS_NOWHERE:
        return g_strdup(location->reason);
    case JS_CONSTANT:
        return g_strdup_printf("constant 0x%" PRIx64, location->bits);
    case JS_IN_MEMORY:
        return g_strdup_printf("[%s%+" PRId64 "]%s", arch->register_names[location->reg],
                               location->offset, note);
    case JS_ELIMINATED:
        return g_strdup_printf("eliminated %s", location->object->class->name);
    default:
        return g_strconcat(js_location_name(arch, location), note, nullptr);
    }
}

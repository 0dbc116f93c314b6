#include "model/code.h"

#include <glib.h>
#include <inttypes.h>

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

const char *js_location_name(const struct js_location *location)
{
    static const char *const names[] = {[JS_CONSTANT] = "constant",
                                        [JS_IN_MEMORY] = "stack",
                                        [JS_ELIMINATED] = "eliminated",
                                        [JS_CHOICE] = "merged"};
    return location->kind == JS_IN_REGISTER ? jitscope_register_name(location->reg)
                                            : names[location->kind];
}

char *js_location_text(const struct js_location *location)
{
    const char *note = location->encoding == JS_FIELD_REFERENCE ? ", compressed" : "";
    switch (location->kind) {
    case JS_NOWHERE:
        return g_strdup(location->reason);
    case JS_CONSTANT:
        return g_strdup_printf("constant 0x%" PRIx64, location->bits);
    case JS_IN_MEMORY:
        return g_strdup_printf("[%s%+" PRId64 "]%s", jitscope_register_name(location->reg),
                               location->offset, note);
    case JS_ELIMINATED:
        return g_strdup_printf("eliminated %s", location->object->class->name);
    default:
        return g_strconcat(js_location_name(location), note, NULL);
    }
}

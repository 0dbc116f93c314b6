#include "text/printed.h"

#include "text/value_json.h"

struct js_printed *js_parse_printed(const char *const *texts, struct js_arena *arena,
                                    js_error **error)
{
    size_t count = texts ? g_strv_length((char **)texts) : 0;
    struct js_printed *list = js_arena_new(arena, struct js_printed, count + 1);
    for (size_t i = 0; i < count && !*error; i++) {
        list[i].text = js_arena_string(arena, texts[i]);
        list[i].tree = js_parse_expression(list[i].text, arena, error);
    }
    return *error ? nullptr : list;
}

bool js_evaluate_printed(struct js_runtime *runtime, const struct jitscope_frame *frame,
                         struct js_printed *printed, struct jitscope_value *value)
{
    g_autoptr(js_error) error = nullptr;
    *value = js_evaluate_expression(runtime, frame, printed->tree, &error).value;
    if (error && error->code == JITSCOPE_ERROR_NOT_FOUND)
        return false;
    if (error)
        *value = js_failed_value(runtime, error);
    return printed->has_resolved = true;
}

const char *js_value_type(struct js_runtime *runtime, struct jitscope_value value)
{
    static const char *const names[] = {
        [JITSCOPE_BOOLEAN] = "boolean", [JITSCOPE_BYTE] = "byte",    [JITSCOPE_CHAR] = "char",
        [JITSCOPE_SHORT] = "short",     [JITSCOPE_INT] = "int",      [JITSCOPE_LONG] = "long",
        [JITSCOPE_FLOAT] = "float",     [JITSCOPE_DOUBLE] = "double"};
    if (value.kind < G_N_ELEMENTS(names))
        return names[value.kind];
    g_autoptr(js_error) error = nullptr;
    struct js_object object;
    return js_object_open(runtime, value, &object, &error) ? object.class->name : nullptr;
}

void js_append_value_report(GString *out, struct js_runtime *runtime, unsigned options,
                            const char *expression, struct jitscope_value value, unsigned depth)
{
    bool is_json = options & JITSCOPE_JSON;
    struct js_view view = {runtime, depth, .elements = is_json ? 100'000 : 1000,
                           .characters = 1 << 20, .members_left = is_json ? 1'000'000 : 10'000};
    if (is_json) {
        json_object *result = json_object_new_object();
        js_json_add_text(result, "name", expression);
        js_json_add_text(result, "type", js_value_type(runtime, value));
        js_json_add(result, "value", js_json_value(&view, value));
        js_append_json(out, result);
    } else {
        js_append_value(out, &view, value);
    }
    g_string_append_c(out, '\n');
}

#include "java/expression.h"

#include "model/heap.h"

constexpr int MAX_NESTING = 100;

struct parser {
    struct js_runtime *runtime;
    const struct jitscope_frame *frame;
    const char *start, *at;
    int nesting;
    js_error **error;
};

#define refuse(parser, ...) js_fail((parser)->error, JITSCOPE_ERROR_USAGE, __VA_ARGS__)

static struct jitscope_value parse_expression(struct parser *parser);

static bool take(struct parser *parser, char symbol)
{
    parser->at += strspn(parser->at, " \t");
    bool is_there = !*parser->error && *parser->at == symbol;
    parser->at += is_there && symbol;
    return is_there;
}

static const char *take_name(struct parser *parser)
{
    parser->at += strspn(parser->at, " \t");
    const char *start = parser->at;
    while (g_ascii_isalnum(*parser->at) || *parser->at == '_' || *parser->at == '$' ||
           (guchar)*parser->at > 127)
        parser->at++;
    if (parser->at == start)
        refuse(parser, "expected a name at \"%s\"", start);
    return js_arena_take(&parser->runtime->epoch->arena, g_strndup(start, parser->at - start));
}

const struct js_variable *js_frame_variable(struct js_runtime *runtime,
                                            const struct jitscope_frame *frame, const char *name)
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

static bool find_variable(const struct parser *parser, const char *name,
                          struct jitscope_value *value)
{
    const struct js_variable *variable = js_frame_variable(parser->runtime, parser->frame, name);
    if (variable)
        *value = js_location_read(parser->runtime, parser->frame->machine, &variable->location,
                                  variable->descriptor);
    return variable;
}

/* A field of the class that the frame's method is in. A hidden local might have that name too. */
static bool find_own_field(const struct parser *parser, const char *name,
                           struct jitscope_value *value)
{
    const struct js_scope *scope = parser->frame ? js_frame_scope(parser->frame) : nullptr;
    const struct js_class *class =
        scope && !parser->frame->machine->site->no_variables
            ? js_holder_class(parser->runtime, scope->method->holder, parser->error)
            : nullptr;
    if (!class)
        return false;
    struct js_object self = {.class = class};
    if (!js_object_has(&self, name))
        return js_static_field(parser->runtime, class, name, value);
    if (!find_variable(parser, "this", value))
        return false;
    if (js_object_open(parser->runtime, *value, &self, parser->error) &&
        js_object_as(&self, class->name))
        *value = js_object_field(&self, name);
    js_error_prefix(parser->error, "this");
    return true;
}

static struct jitscope_value parse_static(struct parser *parser, const char *first)
{
    struct jitscope_value value = js_unavailable(nullptr);
    g_autoptr(GString) name = g_string_new(first);
    g_autoptr(GPtrArray) classes = g_ptr_array_new();
    while (take(parser, '.')) {
        const char *next = take_name(parser);
        js_find_classes(parser->runtime, name->str, classes, parser->error);
        if (classes->len > 1)
            refuse(parser, "%u loaded classes are named %s", classes->len, name->str);
        else if (classes->len && !js_static_field(parser->runtime, classes->pdata[0], next, &value))
            refuse(parser, "%s has no static field %s", name->str, next);
        if (classes->len)
            return value;
        g_string_append_printf(name, ".%s", next);
    }
    const char *reason = parser->frame && parser->frame->machine->site
                             ? parser->frame->machine->site->no_variables
                             : nullptr;
    refuse(parser, "there is no variable, field or loaded class named %s%s%s", first,
           reason ? " here: " : "", reason ? reason : "");
    return value;
}

static struct jitscope_value parse_primary(struct parser *parser)
{
    struct jitscope_value value = {JITSCOPE_INT, .as.integer = 0};
    bool is_negative = take(parser, '-');
    if (is_negative || g_ascii_isdigit(*parser->at)) {
        if (!g_ascii_string_to_signed(take_name(parser), 10, 0, INT32_MAX, &value.as.integer,
                                      nullptr))
            refuse(parser, "expected a decimal int");
        value.as.integer *= is_negative ? -1 : 1;
        return value;
    }
    const char *name = take_name(parser);
    if (*parser->error || find_variable(parser, name, &value) ||
        find_own_field(parser, name, &value))
        return value;
    return parse_static(parser, name);
}

/* END is where the text of VALUE's expression ends. */
static bool open_value(const struct parser *parser, struct jitscope_value value, const char *end,
                       struct js_object *object)
{
    if (value.kind == JITSCOPE_REFERENCE && !value.as.address)
        refuse(parser, "it is null");
    bool is_open = !*parser->error && js_object_open(parser->runtime, value, object, parser->error);
    if (!is_open)
        js_error_prefix(parser->error, "%.*s", (int)(end - parser->start), parser->start);
    return is_open;
}

static struct jitscope_value parse_member(struct parser *parser, const struct js_object *object)
{
    struct jitscope_value value = {JITSCOPE_INT, .as.integer = (int64_t)object->count};
    const char *name = take_name(parser);
    if (js_object_has(object, name))
        return js_object_field(object, name);
    if (object->class->is_opaque)
        refuse(parser, "this runtime does not describe the fields of its objects");
    if (object->class->element ? strcmp(name, "length") != 0
                               : !js_static_field(parser->runtime, object->class, name, &value))
        refuse(parser, "%s has no field %s", object->class->name, name);
    return value;
}

static struct jitscope_value parse_element(struct parser *parser, const struct js_object *array)
{
    struct jitscope_value index = parse_expression(parser);
    if (!take(parser, ']'))
        refuse(parser, "expected ] at \"%s\"", parser->at);
    else if (!array->class->element)
        refuse(parser, "%s is not an array", array->class->name);
    else if (index.kind < JITSCOPE_BYTE || index.kind > JITSCOPE_INT)
        refuse(parser, "the index is %s",
               index.kind == JITSCOPE_UNAVAILABLE ? index.as.reason : "not an int");
    else if ((uint64_t)index.as.integer >= array->count)
        refuse(parser, "index %" PRId64 " is out of bounds for length %zu", index.as.integer,
               array->count);
    return *parser->error ? index : js_object_member(array, index.as.integer);
}

static struct jitscope_value parse_expression(struct parser *parser)
{
    if (++parser->nesting > MAX_NESTING)
        refuse(parser, "the expression is nested more than %d deep", MAX_NESTING);
    struct jitscope_value value = parse_primary(parser);
    for (;;) {
        const char *end = parser->at;
        bool is_member = take(parser, '.');
        struct js_object object;
        if ((!is_member && !take(parser, '[')) || !open_value(parser, value, end, &object))
            break;
        value = is_member ? parse_member(parser, &object) : parse_element(parser, &object);
    }
    parser->nesting--;
    return value;
}

struct jitscope_value js_evaluate_expression(struct js_runtime *runtime,
                                             const struct jitscope_frame *frame, const char *text,
                                             js_error **error)
{
    struct parser parser = {runtime, frame, text, text, 0, error};
    struct jitscope_value value = parse_expression(&parser);
    if (!take(&parser, '\0'))
        refuse(&parser, "only names, .field and [index] are understood, not \"%s\"", parser.at);
    return value;
}

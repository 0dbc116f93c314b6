#include "java/contents/contents.h"

#include "java/contents/walk.h"

/* Runs READER, in which the caller has set what it wants. Returns false if the class is unknown. */
static bool run(struct js_reader *reader, const struct js_object *object,
                struct js_contents *contents)
{
    *contents =
        (struct js_contents){.items = g_array_new(false, false, sizeof(struct jitscope_value)),
                             .text = g_string_new(nullptr)};
    reader->contents = contents;
    if (!object->class->element)
        return js_read_known(reader, object);
    contents->role = JS_ARRAY;
    js_walk_array(reader, object, 0, (int64_t)object->count);
    return true;
}

void js_contents_read(const struct js_object *object, size_t limit, struct js_contents *contents)
{
    struct js_reader reader = {object->runtime, .limit = limit};
    run(&reader, object, contents);
    if (reader.error) {
        contents->kind = JS_JUST_FIELDS;
        contents->role = JS_NO_ROLE;
        contents->problem = js_failed_value(object->runtime, reader.error).as.reason;
        jitscope_error_free(reader.error);
    }
}

void js_contents_clear(struct js_contents *contents)
{
    if (contents->items) {
        g_array_unref(contents->items);
        g_string_free(contents->text, true);
    }
}

bool js_contents_are_text(const struct js_object *object)
{
    return js_is_read_by(object->runtime, object->class, js_read_text);
}

/* Moves the reader's error, if it has one, to *ERROR. */
static bool finish(struct js_reader *reader, const struct js_object *object, js_error **error)
{
    g_autoptr(js_error) own = reader->error;
    return !own || js_fail(error, own->code, "%s: %s", object->class->name, own->message);
}

bool js_contents_element(const struct js_object *object, size_t index,
                         struct jitscope_value *element, js_error **error)
{
    struct js_reader reader = {object->runtime, .first = MIN(index, INT64_MAX), .limit = 1};
    g_auto(js_contents) contents = {};
    if (!run(&reader, object, &contents) || contents.kind != JS_SEQUENCE)
        js_refuse(&reader, "it has no elements that can be read by index");
    if (!finish(&reader, object, error))
        return false;
    if (!contents.items->len)
        return js_fail(error, JITSCOPE_ERROR_USAGE, "index %zu is out of bounds for length %zu",
                       index, contents.length);
    *element = js_contents_item(&contents, 0);
    return true;
}

enum js_presence js_contents_lookup(const struct js_object *object, struct js_contents_key key,
                                    struct jitscope_value *found, js_error **error)
{
    struct js_reader reader = {object->runtime, .limit = SIZE_MAX};
    g_auto(js_contents) contents = {};
    reader.key = js_make_key(&reader, key);
    if (!run(&reader, object, &contents) || contents.role < JS_LIST)
        js_refuse(&reader, "it is not a collection that can be searched");
    if (!reader.is_found && reader.doubt)
        js_refuse(&reader, "%s", reader.doubt);
    if (!finish(&reader, object, error))
        return JS_UNKNOWN_PRESENCE;
    if (!reader.is_found)
        return JS_ABSENT;
    *found = js_contents_item(&contents, contents.items->len - 1);
    return JS_PRESENT;
}

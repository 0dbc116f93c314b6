/* Reads strings, boxes, enum constants and classes. */
#include "java/contents/reader.h"
#include "model/heap.h"

void js_read_box(struct js_reader *reader, const struct js_object *box,
                 const struct js_known_class *)
{
    reader->contents->kind = JS_BOX;
    js_add_item(reader, js_object_field(box, "value"));
    if (js_contents_item(reader->contents, 0).kind >= JITSCOPE_REFERENCE)
        js_corrupt(&reader->error, "it holds no primitive");
}

void js_read_text(struct js_reader *reader, const struct js_object *text,
                  const struct js_known_class *)
{
    reader->contents->kind = JS_TEXT;
    js_object_string(text, reader->limit, reader->contents->text, &reader->contents->length,
                     &reader->error);
}

static void read_enum(struct js_reader *reader, const struct js_object *object,
                      const struct js_known_class *)
{
    struct js_object constant = *object;
    const struct js_class *class = js_enum_class(&constant);
    reader->contents->kind = JS_NAMED;
    g_string_printf(reader->contents->text, "%s.", (class ? class : object->class)->name);
    js_require_settled(reader,
                       js_append_string_field(reader, &constant, "name", reader->contents->text));
}

const struct js_class *js_enum_class(struct js_object *constant)
{
    const struct js_class *class = constant->class;
    if (!js_object_as(constant, "java.lang.Enum"))
        return nullptr;
    while (class && class->super != constant->class)
        class = class->super;
    return class;
}

static void read_class(struct js_reader *reader, const struct js_object *mirror,
                       const struct js_known_class *)
{
    const struct js_class *class =
        mirror->address ? js_mirrored_class(reader->runtime, mirror->address, &reader->error)
                        : nullptr;
    reader->contents->kind = JS_NAMED;
    g_string_printf(reader->contents->text, "class %s",
                    class ? class->name : "of a primitive type");
}

const struct js_known_class js_basic_classes[] = {
    {"lang.String", .read = js_read_text},
    {"lang.StringBuilder", .read = js_read_text},
    {"lang.StringBuffer", .read = js_read_text},
    {"lang.Boolean", .read = js_read_box},
    {"lang.Byte", .read = js_read_box},
    {"lang.Character", .read = js_read_box},
    {"lang.Short", .read = js_read_box},
    {"lang.Integer", .read = js_read_box},
    {"lang.Long", .read = js_read_box},
    {"lang.Float", .read = js_read_box},
    {"lang.Double", .read = js_read_box},
    {"lang.Enum", read_enum, .covers_subclasses = true},
    {"lang.Class", .read = read_class},
    {},
};

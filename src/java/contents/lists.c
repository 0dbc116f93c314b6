/* Reads the lists that hold their own elements, and sublists. */
#include "java/contents/walk.h"

/* The row names the array, and the size unless the array is always full. */
void js_read_array(struct js_reader *reader, const struct js_object *list,
                   const struct js_known_class *known)
{
    struct js_object array;
    if (!js_need_array(reader, list, known->field, &array))
        return;
    int64_t size = known->second_field ? js_get_integer(reader, list, known->second_field)
                                       : (int64_t)array.count;
    /* An insertion fills the next slot before it raises the size. */
    if ((size_t)size < array.count)
        js_require_settled(reader, !js_address_of(js_object_member(&array, size)));
    js_walk_array(reader, &array, 0, size);
}

static void read_linked_list(struct js_reader *reader, const struct js_object *list,
                             const struct js_known_class *)
{
    static const struct js_links links = {"size", {"first", "last"}, {"next", "prev"}};
    js_walk_links(reader, list, &links, false);
}

static bool is_stale(struct js_reader *reader, const struct js_object *sublist,
                     struct js_object root)
{
    if (js_object_has(sublist, "expectedArray"))
        return js_object_as(&root, "java.util.concurrent.CopyOnWriteArrayList") &&
               !js_is_same_object(js_get(sublist, "expectedArray"), js_get(&root, "array"));
    return js_object_as(&root, "java.util.AbstractList") &&
           js_get_integer(reader, sublist, "modCount") != js_get_integer(reader, &root, "modCount");
}

static size_t length_of(struct js_reader *reader, const struct js_object *list)
{
    g_auto(js_contents) contents = {.items =
                                        g_array_new(false, false, sizeof(struct jitscope_value)),
                                    .text = g_string_new(nullptr)};
    struct js_reader inner = {reader->runtime, &contents,
                              .views = reader->views + JS_MAX_VIEWS / 8};
    js_read_behind(&inner, list);
    if (inner.error)
        js_fail(&reader->error, inner.error->code, "%s", inner.error->message);
    jitscope_error_free(inner.error);
    return contents.length;
}

static void read_sublist(struct js_reader *reader, const struct js_object *sublist,
                         const struct js_known_class *known)
{
    struct js_object root;
    int64_t offset = js_get_integer(reader, sublist, "offset");
    int64_t size = js_get_integer(reader, sublist, "size");
    if (!js_need_field(reader, sublist, known->field, &root))
        return;
    if (is_stale(reader, sublist, root))
        js_refuse(reader, "its list has changed since the sublist was made");
    if (reader->is_reversed)
        offset = (int64_t)length_of(reader, &root) - offset - size;
    if (!reader->is_sublist)
        reader->contents->length = size;
    reader->is_sublist = true;
    reader->skip += offset;
    if (js_require_settled(reader, offset >= 0 && size >= 0))
        js_read_behind(reader, &root);
}

const struct js_known_class js_list_classes[] = {
    {"util.ArrayList", js_read_array, JS_LIST, "elementData", .second_field = "size"},
    {"util.Vector", js_read_array, JS_LIST, "elementData", .second_field = "elementCount"},
    {"util.Arrays$ArrayList", js_read_array, JS_LIST, .field = "a"},
    {"util.concurrent.CopyOnWriteArrayList", js_read_array, JS_LIST, .field = "array"},
    {"util.LinkedList", read_linked_list, .role = JS_LIST},
    {"util.ArrayList$SubList", read_sublist, JS_LIST, .field = "root|this$0"},
    {"util.AbstractList$*SubList", read_sublist, JS_LIST, .field = "root"},
    {"util.SubList", read_sublist, JS_LIST, .field = "l"},
    {"util.ImmutableCollections$SubList", read_sublist, JS_LIST, .field = "root"},
    {"util.concurrent.CopyOnWriteArrayList$COWSubList", read_sublist, JS_LIST, .field = "this$0|l"},
    {},
};

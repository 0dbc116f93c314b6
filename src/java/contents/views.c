/* Reads the collections that only show another one: wrappers, reversals, and the views of maps. */
#include "java/contents/walk.h"

void js_read_behind(struct js_reader *reader, const struct js_object *collection)
{
    if (++reader->views > JS_MAX_VIEWS)
        js_corrupt(&reader->error, "its wrappers do not end");
    else if (!js_read_known(reader, collection) || !js_contents_has_length(reader->contents))
        js_refuse(reader, "it is a view of a %s", collection->class->name);
}

/* The row names the collection behind the view, and maybe a flag that reverses it. */
void js_read_view(struct js_reader *reader, const struct js_object *view,
                  const struct js_known_class *known)
{
    struct js_object collection;
    if (known->second_field && js_object_has(view, known->second_field))
        reader->is_reversed ^= js_get_integer(reader, view, known->second_field);
    if (js_need_field(reader, view, known->field, &collection))
        js_read_behind(reader, &collection);
}

#define VIEW(pattern, role, ...) {"util." pattern, js_read_view, role, .field = __VA_ARGS__}
#define KEYS(pattern, ...) VIEW(pattern, JS_SET, __VA_ARGS__, .part = JS_KEYS)
#define VALUES(pattern, ...) VIEW(pattern, JS_COLLECTION, __VA_ARGS__, .part = JS_VALUES)
#define ENTRIES(pattern, ...) VIEW(pattern, JS_SET, __VA_ARGS__)
#define REVERSED(pattern, role, field) VIEW(pattern, role, field, .is_reversed = true)
#define MAP_VIEWS(map)                                                                             \
    KEYS(map "$KeySet", "this$0|m"), VALUES(map "$Value*[sn]", "this$0|m"),                        \
        ENTRIES(map "$EntrySet", "this$0|m")
#define WRAPPERS(kind)                                                                             \
    VIEW("Collections$" kind "*Collection", JS_COLLECTION, "c"),                                   \
        VIEW("Collections$" kind "*List", JS_LIST, "c"),                                           \
        VIEW("Collections$" kind "*Set", JS_SET, "c|s"),                                           \
        VIEW("Collections$" kind "*Map", JS_MAP, "m")

const struct js_known_class js_view_classes[] = {
    WRAPPERS("Unmodifiable"),
    WRAPPERS("Synchronized"),
    WRAPPERS("Checked"),
    VIEW("Collections$CheckedQueue", JS_QUEUE, "c"),
    VIEW("Collections$AsLIFOQueue", JS_QUEUE, "q"),
    VIEW("concurrent.CopyOnWriteArraySet", JS_SET, "al"),

    KEYS("HashSet", "map"),
    KEYS("LinkedHashSet", "map"),
    KEYS("TreeSet", "m"),
    KEYS("Collections$*SetFromMap", "m"),
    KEYS("concurrent.ConcurrentSkipListSet", "m"),

    MAP_VIEWS("HashMap"),
    MAP_VIEWS("TreeMap"),
    MAP_VIEWS("EnumMap"),
    MAP_VIEWS("Hashtable"),
    MAP_VIEWS("IdentityHashMap"),
    MAP_VIEWS("WeakHashMap"),
    MAP_VIEWS("concurrent.ConcurrentSkipListMap"),
    KEYS("LinkedHashMap$LinkedKeySet", "this$0", "reversed"),
    VALUES("LinkedHashMap$LinkedValues", "this$0", "reversed"),
    ENTRIES("LinkedHashMap$LinkedEntrySet", "this$0", .second_field = "reversed"),
    KEYS("concurrent.ConcurrentHashMap$KeySetView", "map"),
    VALUES("concurrent.ConcurrentHashMap$ValuesView", "map"),
    ENTRIES("concurrent.ConcurrentHashMap$EntrySetView", "map"),
    KEYS("AbstractMap$1", "this$0"),
    VALUES("AbstractMap$2", "this$0"),
    KEYS("SequencedMap$1SeqKeySet", "this$0"),
    VALUES("SequencedMap$1SeqValues", "this$0"),
    ENTRIES("SequencedMap$1SeqEntrySet", "this$0"),
    KEYS("ReverseOrderSortedMapView$1", "this$0"),
    VALUES("ReverseOrderSortedMapView$2", "this$0"),
    ENTRIES("ReverseOrderSortedMapView$3", "this$0"),
    ENTRIES("TreeMap$*EntrySetView", "this$0"),
    ENTRIES("ImmutableCollections$MapN$1", "this$0"),
    ENTRIES("Properties$EntrySet", "entrySet"),

    REVERSED("ReverseOrderListView", JS_LIST, "base"),
    REVERSED("ReverseOrderDequeView", JS_QUEUE, "base"),
    REVERSED("ReverseOrderSortedSetView", JS_SET, "base"),
    REVERSED("ReverseOrderSortedMapView", JS_MAP, "base"),
    REVERSED("LinkedList$ReverseOrderLinkedListView", JS_LIST, "list"),
    REVERSED("LinkedHashMap$ReversedLinkedHashMapView", JS_MAP, "base"),
    REVERSED("LinkedHashSet$1ReverseLinkedHashSetView", JS_SET, "this$0"),
    REVERSED("concurrent.CopyOnWriteArrayList$Reversed", JS_LIST, "base"),
    {},
};

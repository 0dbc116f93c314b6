#include "java/contents/contents.h"

#include "model/heap.h"

constexpr int MAX_STEPS = 1 << 24;
constexpr int MAX_TREE_DEPTH = 128;

struct reader {
    struct js_runtime *runtime;
    struct js_contents *contents;
    size_t limit;
    bool keys_only;
    size_t steps;
    js_error *error;
};

typedef void read_contents(struct reader *reader, const struct js_object *object);

static void read_object(struct reader *reader, const struct js_object *object);

/* Returns false on an error, and also, with no error, if VALUE is null. */
static bool open_value(struct reader *reader, struct jitscope_value value, struct js_object *object)
{
    if (++reader->steps > MAX_STEPS)
        js_corrupt(&reader->error, "it does not end");
    return !reader->error && (value.kind != JITSCOPE_REFERENCE || value.as.address) &&
           js_object_open(reader->runtime, value, object, &reader->error);
}

static bool open_field(struct reader *reader, const struct js_object *holder, const char *name,
                       struct js_object *object)
{
    return open_value(reader, js_object_field(holder, name), object);
}

static int64_t integer_field(struct reader *reader, const struct js_object *object,
                             const char *name)
{
    struct jitscope_value value = js_object_field(object, name);
    if (value.kind == JITSCOPE_INT || value.kind == JITSCOPE_LONG)
        return value.as.integer;
    js_corrupt(&reader->error, "it has no %s", name);
    return 0;
}

static void add_item(const struct reader *reader, struct jitscope_value value)
{
    g_array_append_val(reader->contents->items, value);
}

static bool wants_more(const struct reader *reader)
{
    return !reader->error &&
           js_contents_count(reader->contents) < MIN(reader->limit, reader->contents->length);
}

static void begin_collection(const struct reader *reader, bool is_map, int64_t length)
{
    reader->contents->kind = is_map && !reader->keys_only ? JS_MAPPING : JS_SEQUENCE;
    reader->contents->length = MAX(length, 0);
}

static void add_entry(const struct reader *reader, const struct js_object *entry)
{
    add_item(reader, js_object_field(entry, "key"));
    if (!reader->keys_only)
        add_item(reader, js_object_field(entry, js_object_has(entry, "val") ? "val" : "value"));
}

static void add_circular_array(struct reader *reader, const struct js_object *array, size_t first)
{
    for (size_t i = 0; wants_more(reader) && i < array->count; i++)
        add_item(reader, js_object_member(array, (first + i) % array->count));
}

static void read_array_list(struct reader *reader, const struct js_object *list)
{
    struct js_object array;
    begin_collection(reader, false, integer_field(reader, list, "size"));
    if (open_field(reader, list, "elementData", &array))
        add_circular_array(reader, &array, 0);
}

static void read_array_deque(struct reader *reader, const struct js_object *deque)
{
    struct js_object array;
    if (!open_field(reader, deque, "elements", &array) || !array.count)
        return;
    size_t head = integer_field(reader, deque, "head");
    begin_collection(
        reader, false,
        (int64_t)((integer_field(reader, deque, "tail") + array.count - head) % array.count));
    add_circular_array(reader, &array, head);
}

static void read_linked_list(struct reader *reader, const struct js_object *list)
{
    struct js_object node;
    begin_collection(reader, false, integer_field(reader, list, "size"));
    for (bool more = open_field(reader, list, "first", &node); more && wants_more(reader);
         more = open_field(reader, &node, "next", &node))
        add_item(reader, js_object_field(&node, "item"));
}

static void add_chain(struct reader *reader, struct jitscope_value first, const char *link)
{
    struct js_object node;
    for (bool more = open_value(reader, first, &node); more && wants_more(reader);
         more = open_field(reader, &node, link, &node))
        add_entry(reader, &node);
}

static void read_linked_hash_map(struct reader *reader, const struct js_object *map)
{
    begin_collection(reader, true, integer_field(reader, map, "size"));
    add_chain(reader, js_object_field(map, "head"), "after");
}

/*
 * Besides a chain of nodes, a ConcurrentHashMap's bin may be a TreeBin, a ReservationNode with no
 * entries, or a ForwardingNode whose entries a resize has split between two bins of the next table.
 */
static void add_bin(struct reader *reader, const struct js_object *table, size_t index)
{
    struct js_object bin, larger;
    struct jitscope_value first = js_object_member(table, index);
    if (!open_value(reader, first, &bin) || g_str_has_suffix(bin.class->name, "$ReservationNode"))
        return;
    if (!js_object_has(&bin, "nextTable")) {
        add_chain(reader, js_object_has(&bin, "first") ? js_object_field(&bin, "first") : first,
                  "next");
    } else if (open_field(reader, &bin, "nextTable", &larger) && larger.count == 2 * table->count) {
        add_bin(reader, &larger, index);
        add_bin(reader, &larger, index + table->count);
    }
}

static void add_table(struct reader *reader, const struct js_object *map)
{
    struct js_object table;
    bool has_table = open_field(reader, map, "table", &table);
    for (size_t i = 0; has_table && i < table.count && wants_more(reader); i++)
        add_bin(reader, &table, i);
}

static void read_hash_map(struct reader *reader, const struct js_object *map)
{
    begin_collection(reader, true, integer_field(reader, map, "size"));
    add_table(reader, map);
}

/* Computes the size as ConcurrentHashMap.sumCount() does. */
static void read_concurrent_hash_map(struct reader *reader, const struct js_object *map)
{
    uint64_t size = integer_field(reader, map, "baseCount");
    struct js_object cells, cell;
    bool has_cells = open_field(reader, map, "counterCells", &cells);
    for (size_t i = 0; has_cells && i < cells.count && !reader->error; i++) {
        if (open_value(reader, js_object_member(&cells, i), &cell))
            size += integer_field(reader, &cell, "value");
    }
    begin_collection(reader, true, (int64_t)size);
    add_table(reader, map);
}

static void add_subtree(struct reader *reader, struct jitscope_value root, int depth)
{
    struct js_object node;
    if (depth > MAX_TREE_DEPTH || !wants_more(reader) || !open_value(reader, root, &node))
        return;
    add_subtree(reader, js_object_field(&node, "left"), depth + 1);
    if (wants_more(reader))
        add_entry(reader, &node);
    add_subtree(reader, js_object_field(&node, "right"), depth + 1);
}

static void read_tree_map(struct reader *reader, const struct js_object *map)
{
    begin_collection(reader, true, integer_field(reader, map, "size"));
    add_subtree(reader, js_object_field(map, "root"), 0);
}

static void read_set(struct reader *reader, const struct js_object *set)
{
    struct js_object map;
    if (reader->keys_only || !open_field(reader, set, js_object_has(set, "m") ? "m" : "map", &map))
        return;
    reader->keys_only = true;
    read_object(reader, &map);
    if (reader->contents->kind != JS_SEQUENCE)
        reader->contents->kind = JS_JUST_FIELDS;
}

static void read_box(struct reader *reader, const struct js_object *box)
{
    reader->contents->kind = JS_BOX;
    add_item(reader, js_object_field(box, "value"));
    if (js_contents_item(reader->contents, 0).kind >= JITSCOPE_REFERENCE)
        js_corrupt(&reader->error, "it holds no primitive");
}

static void read_text(struct reader *reader, const struct js_object *text)
{
    reader->contents->kind = JS_TEXT;
    js_object_string(text, reader->limit, reader->contents->text, &reader->contents->length,
                     &reader->error);
}

static void read_enum(struct reader *reader, const struct js_object *constant)
{
    constexpr int MAX_NAME = 1000;
    struct js_object name;
    size_t length;
    if (open_field(reader, constant, "name", &name) &&
        js_object_string(&name, MAX_NAME, reader->contents->text, &length, &reader->error))
        reader->contents->kind = JS_NAMED;
}

static void read_class(struct reader *reader, const struct js_object *mirror)
{
    const struct js_class *class =
        mirror->address ? js_mirrored_class(reader->runtime, mirror->address, &reader->error)
                        : nullptr;
    reader->contents->kind = JS_NAMED;
    g_string_printf(reader->contents->text, "class %s",
                    class ? class->name : "of a primitive type");
}

static void read_throwable(struct reader *reader, const struct js_object *throwable)
{
    static const char *const names[] = {"message", "cause"};
    struct jitscope_value cause = js_object_field(throwable, "cause");
    reader->contents->kind = JS_PROPERTIES;
    reader->contents->names = names;
    add_item(reader, js_object_field(throwable, "detailMessage"));
    /* Throwable.cause refers to the throwable itself until a cause is set. */
    if (js_address_of(cause) && cause.as.address != throwable->address)
        add_item(reader, cause);
}

/* Reads the bytes from BUFFER's position to its limit. A direct buffer has no `hb` array. */
static void read_byte_buffer(struct reader *reader, const struct js_object *buffer)
{
    struct js_object array;
    uint64_t position = integer_field(reader, buffer, "position");
    begin_collection(reader, false, (int64_t)(integer_field(reader, buffer, "limit") - position));
    g_string_printf(reader->contents->text, "position %" PRIu64 " of %" PRId64, position,
                    integer_field(reader, buffer, "capacity"));
    if (open_field(reader, buffer, "hb", &array))
        add_circular_array(reader, &array, integer_field(reader, buffer, "offset") + position);
    else
        for (uint64_t at = integer_field(reader, buffer, "address") + position; wants_more(reader);
             at++)
            add_item(reader, js_load(reader->runtime, at, "B"));
}

#define READER(name, read) {name, sizeof(name) - 1, read}

static read_contents *reader_for(const char *class_name)
{
    static const struct {
        const char *name;
        size_t length;
        read_contents *read;
    } readers[] = {
        READER("lang.String", read_text),
        READER("lang.AbstractStringBuilder", read_text),
        READER("lang.Boolean", read_box),
        READER("lang.Byte", read_box),
        READER("lang.Character", read_box),
        READER("lang.Short", read_box),
        READER("lang.Integer", read_box),
        READER("lang.Long", read_box),
        READER("lang.Float", read_box),
        READER("lang.Double", read_box),
        READER("lang.Enum", read_enum),
        READER("lang.Class", read_class),
        READER("lang.Throwable", read_throwable),
        READER("nio.ByteBuffer", read_byte_buffer),
        READER("util.ArrayList", read_array_list),
        READER("util.LinkedList", read_linked_list),
        READER("util.ArrayDeque", read_array_deque),
        READER("util.HashMap", read_hash_map),
        READER("util.LinkedHashMap", read_linked_hash_map),
        READER("util.TreeMap", read_tree_map),
        READER("util.concurrent.ConcurrentHashMap", read_concurrent_hash_map),
        READER("util.HashSet", read_set),
        READER("util.TreeSet", read_set),
        READER("util.concurrent.ConcurrentHashMap$KeySetView", read_set),
    };
    if (strncmp(class_name, "java.", strlen("java.")) != 0)
        return nullptr;
    const char *name = class_name + strlen("java.");
    for (size_t i = 0, length = strlen(name); i < G_N_ELEMENTS(readers); i++) {
        if (length == readers[i].length && strcmp(name, readers[i].name) == 0)
            return readers[i].read;
    }
    return nullptr;
}

static void read_object(struct reader *reader, const struct js_object *object)
{
    struct js_object base = *object;
    for (const struct js_class *class = object->class, *subclass = nullptr; class;
         subclass = class, class = class->super) {
        read_contents *read = reader_for(class->name);
        if (!read)
            continue;
        if (read == read_enum && subclass)
            g_string_printf(reader->contents->text, "%s.", subclass->name);
        js_object_as(&base, class->name);
        read(reader, &base);
        return;
    }
}

void js_contents_read(const struct js_object *object, size_t limit, struct js_contents *contents)
{
    *contents =
        (struct js_contents){.items = g_array_new(false, false, sizeof(struct jitscope_value)),
                             .text = g_string_new(nullptr)};
    struct reader reader = {.runtime = object->runtime, .contents = contents, .limit = limit};
    if (object->class->element) {
        begin_collection(&reader, false, (int64_t)object->count);
        add_circular_array(&reader, object, 0);
        return;
    }
    read_object(&reader, object);
    if (reader.error || (js_contents_has_length(contents) && wants_more(&reader)))
        contents->kind = JS_JUST_FIELDS;
    jitscope_error_free(reader.error);
}

void js_contents_clear(struct js_contents *contents)
{
    if (contents->items) {
        g_array_unref(contents->items);
        g_string_free(contents->text, true);
    }
}

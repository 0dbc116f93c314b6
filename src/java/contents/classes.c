/* Chooses the reader for a class, once in each epoch. */
#include <fnmatch.h>

#include "java/contents/reader.h"
#include "model/heap.h"

struct choice {
    const struct js_known_class *known; /* nullptr if the class has no reader */
    const struct js_class *base;        /* the class or superclass that the row names */
    const char *problem;                /* why the row does not apply after all */
};

static const struct js_known_class *find_row(const char *name)
{
    static const struct js_known_class *const tables[] = {
        js_basic_classes,   js_list_classes,      js_hash_classes,   js_sorted_classes,
        js_queue_classes,   js_immutable_classes, js_enum_classes,   js_view_classes,
        js_buffer_classes,  js_throwable_classes, js_holder_classes, js_number_classes,
        js_locator_classes, js_time_classes,
    };
    /* Only the JDK's own loaders may define a class in a java package. */
    if (g_str_has_prefix(name, "java."))
        name += strlen("java.");
    else if (!g_str_has_prefix(name, "sun.nio.fs."))
        return nullptr;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const struct js_known_class *row = tables[i]; row->pattern; row++) {
            if (*row->pattern == *name && fnmatch(row->pattern, name, 0) == 0)
                return row;
        }
    }
    return nullptr;
}

const struct js_class *js_find_override(struct js_runtime *runtime, const struct js_class *class,
                                        const char *ancestor, const char *const *methods,
                                        const char **method, js_error **error)
{
    for (; class && !class->element && strcmp(class->name, ancestor) != 0; class = class->super) {
        g_autoptr(GPtrArray) found = g_ptr_array_new();
        for (size_t i = 0; methods[i] && js_find_methods(runtime, class, methods[i], found, error);
             i++) {
            if (found->len) {
                *method = methods[i];
                return class;
            }
        }
    }
    return nullptr;
}

static const char *check_overrides(struct js_runtime *runtime, const struct js_class *class,
                                   const struct js_class *base)
{
    static const char *const accessors[] = {
        "contains", "containsKey", "containsValue", "descendingIterator", "entrySet",     "get",
        "isEmpty",  "iterator",    "keySet",        "getOrDefault",       "listIterator", "size",
        "values",   nullptr};
    g_autoptr(js_error) error = nullptr;
    const char *method;
    if (js_find_override(runtime, class, base->name, accessors, &method, &error))
        return js_arena_printf(&runtime->epoch->arena, "its class has its own %s()", method);
    return error ? js_arena_string(&runtime->epoch->arena, error->message) : nullptr;
}

static struct choice choose(struct js_runtime *runtime, const struct js_class *class)
{
    for (const struct js_class *base = class; base; base = base->super) {
        const struct js_known_class *known = find_row(base->name);
        if (!known)
            continue;
        if (base == class || known->covers_subclasses)
            return (struct choice){known, .base = base};
        /* A subclass of a number or an atomic is mostly its own fields. */
        if (known->role <= JS_ARRAY)
            break;
        return (struct choice){known, base, check_overrides(runtime, class, base)};
    }
    return (struct choice){};
}

static const struct choice *choice_for(struct js_runtime *runtime, const struct js_class *class)
{
    static const struct js_cache_type cache_type = JS_HASH_TABLE_CACHE;
    GHashTable *cache = *(GHashTable **)js_epoch_cache(runtime->epoch, &cache_type);
    struct choice *choice = g_hash_table_lookup(cache, class);
    if (!choice) {
        choice = js_arena_new(&runtime->epoch->arena, struct choice, 1);
        *choice = choose(runtime, class);
        g_hash_table_insert(cache, (gpointer)class, choice);
    }
    return choice;
}

bool js_is_read_by(struct js_runtime *runtime, const struct js_class *class, js_read_contents *read)
{
    const struct js_known_class *known = choice_for(runtime, class)->known;
    return known && known->read == read;
}

bool js_read_known(struct js_reader *reader, const struct js_object *object)
{
    const struct choice *choice = choice_for(reader->runtime, object->class);
    const struct js_known_class *known = choice->known;
    if (!known)
        return false;
    if (choice->problem) {
        js_refuse(reader, "%s", choice->problem);
        return true;
    }
    if (!reader->contents->role)
        reader->contents->role = known->role;
    if (known->part)
        reader->part = known->part;
    reader->is_reversed ^= known->is_reversed;
    /* The upcast keeps a subclass's fields from hiding the JDK's. */
    struct js_object base = *object;
    if (!known->covers_subclasses)
        js_object_as(&base, choice->base->name);
    known->read(reader, &base, known);
    return true;
}

/* Reads a Throwable's message, cause and stack trace. */
#include "java/contents/reader.h"

constexpr char THROWABLE[] = "java.lang.Throwable";
constexpr char NULL_POINTER[] = "java.lang.NullPointerException";

/* The classes that override getMessage() and getCause(), or nullptr. */
struct overrides {
    const struct js_class *message, *cause;
};

static const struct js_class *overrider(struct js_reader *reader, const struct js_class *class,
                                        const char *name)
{
    const char *const names[] = {name, nullptr};
    return js_find_override(reader->runtime, class, THROWABLE, names, &name, &reader->error);
}

static struct overrides overrides_of(struct js_reader *reader, const struct js_class *class)
{
    static const struct js_cache_type cache_type = JS_HASH_TABLE_CACHE;
    struct js_epoch *epoch = reader->runtime->epoch;
    GHashTable *cache = *(GHashTable **)js_epoch_cache(epoch, &cache_type);
    const struct overrides *cached = g_hash_table_lookup(cache, class);
    if (cached)
        return *cached;
    struct overrides found = {overrider(reader, class, "getMessage"),
                              overrider(reader, class, "getCause")};
    if (!reader->error)
        g_hash_table_insert(cache, (gpointer)class,
                            js_arena_copy(&epoch->arena, &found, sizeof found));
    return found;
}

/* Since JDK 14, the VM words a NullPointerException's message when it is first asked for. */
static struct jitscope_value message_of(struct js_object throwable,
                                        const struct js_class *overrider)
{
    enum { COMPUTED = 2 };
    struct js_object base = throwable;
    js_object_as(&base, THROWABLE);
    struct jitscope_value message = js_get(&base, "detailMessage");
    if (!overrider)
        return message;
    if (strcmp(overrider->name, NULL_POINTER) != 0)
        return js_unavailable("its class has its own getMessage()");
    if (!js_is_null(message))
        return message;
    js_object_as(&throwable, NULL_POINTER);
    struct jitscope_value state = js_get(&throwable, "extendedMessageState");
    return state.kind == JITSCOPE_INT && state.as.integer == COMPUTED
               ? js_get(&throwable, "extendedMessage")
               : js_unavailable("the JVM has not worded it yet");
}

static struct jitscope_value cause_of(struct js_object throwable, const struct js_class *overrider)
{
    /* These override getCause() only to return a field. */
    static const char *const fields[][2] = {
        {THROWABLE, "cause"},
        {"java.io.UncheckedIOException", "cause"},
        {"java.lang.ClassNotFoundException", "ex"},
        {"java.lang.ExceptionInInitializerError", "exception"},
        {"java.lang.reflect.InvocationTargetException", "target"},
        {"java.lang.reflect.UndeclaredThrowableException", "undeclaredThrowable"},
        {"java.security.PrivilegedActionException", "exception"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (strcmp(overrider ? overrider->name : THROWABLE, fields[i][0]) != 0)
            continue;
        js_object_as(&throwable, fields[i][0]);
        struct jitscope_value cause = js_get(&throwable, fields[i][1]);
        /* Throwable.cause refers to the throwable itself until a cause is set. */
        return js_unmask(cause, js_value_of(&throwable));
    }
    return js_unavailable("its class has its own getCause()");
}

static void read_throwable(struct js_reader *reader, const struct js_object *object,
                           const struct js_known_class *)
{
    struct overrides overrides = overrides_of(reader, object->class);
    struct js_object base = *object, suppressed;
    js_object_as(&base, THROWABLE);
    js_add_property(reader, "message", message_of(*object, overrides.message));
    if (js_contents_item(reader->contents, 0).kind == JITSCOPE_UNAVAILABLE &&
        !js_is_null(js_get(&base, "detailMessage")))
        js_add_property(reader, "detailMessage", js_get(&base, "detailMessage"));
    struct jitscope_value cause = cause_of(*object, overrides.cause);
    if (!js_is_null(cause))
        js_add_property(reader, "cause", cause);
    /* The list is a shared immutable one until an exception is suppressed. */
    if (js_follow_field(reader, &base, "suppressedExceptions", &suppressed) &&
        strcmp(suppressed.class->name, "java.util.ArrayList") == 0)
        js_add_property(reader, "suppressed", js_value_of(&suppressed));
    reader->contents->is_throwable = true;
    /* The fields of a NullPointerException only hold its message. */
    struct js_object known = *object;
    reader->contents->first_own_field =
        js_object_as(&known, NULL_POINTER) ? known.count : base.count;
}

static const char *text_of(struct js_reader *reader, const struct js_object *holder,
                           const char *name)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    return js_append_string_field(reader, holder, name, text)
               ? js_arena_string(&reader->runtime->epoch->arena, text->str)
               : nullptr;
}

static void read_elements(struct js_reader *reader, const struct js_object *array, size_t limit,
                          GArray *trace)
{
    enum { NATIVE_LINE = -2 };
    struct js_object element;
    for (size_t i = 0; i < MIN(array->count, limit); i++) {
        if (!js_require_settled(reader, js_follow(reader, js_object_member(array, i), &element)))
            return;
        int line = (int)js_get_integer(reader, &element, "lineNumber");
        struct js_trace_element entry = {{.class_name = text_of(reader, &element, "declaringClass"),
                                          .method = text_of(reader, &element, "methodName"),
                                          .file = text_of(reader, &element, "fileName"),
                                          .bci = -1,
                                          .line = MAX(line, 0)},
                                         line == NATIVE_LINE};
        js_require_settled(reader, entry.position.class_name && entry.position.method);
        g_array_append_val(trace, entry);
    }
}

const char *js_contents_trace(const struct js_object *object, size_t limit, GArray *trace)
{
    struct js_reader reader = {.runtime = object->runtime};
    struct js_object throwable = *object, array;
    js_object_as(&throwable, THROWABLE);
    struct jitscope_value unassigned = js_get_static(&reader, throwable.class, "UNASSIGNED_STACK");
    if (!js_is_same_object(js_get(&throwable, "stackTrace"), unassigned) &&
        js_follow_array(&reader, &throwable, "stackTrace", &array))
        read_elements(&reader, &array, limit, trace);
    else if (js_follow_array(&reader, &throwable, "backtrace", &array))
        object->runtime->heap->read_backtrace(object->runtime, array.address, limit, trace,
                                              &reader.error);
    g_autoptr(js_error) error = reader.error;
    return error ? js_failed_value(object->runtime, error).as.reason : nullptr;
}

const struct js_known_class js_throwable_classes[] = {
    {"lang.Throwable", read_throwable, .covers_subclasses = true},
    {},
};

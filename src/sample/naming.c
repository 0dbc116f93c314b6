#include "sample/naming.h"

#include "java/names.h"
#include "sample/kernel.h"
#include "walk/frame_names.h"

struct name_cache {
    GHashTable *by_site, *by_pc; /* location indexes, plus one */
    GHashTable *by_method;       /* named_methods */
};

static void init_names(void *names)
{
    *(struct name_cache *)names =
        (struct name_cache){g_hash_table_new(nullptr, nullptr), g_hash_table_new(nullptr, nullptr),
                            g_hash_table_new_full(nullptr, nullptr, nullptr, g_free)};
}

static void clear_names(void *data)
{
    struct name_cache *names = data;
    g_hash_table_unref(names->by_site);
    g_hash_table_unref(names->by_pc);
    g_hash_table_unref(names->by_method);
}

static struct name_cache *name_cache(const struct js_naming *naming)
{
    static const struct js_cache_type type = {sizeof(struct name_cache), init_names, clear_names};
    return js_epoch_cache(naming->runtime->epoch, &type);
}

void js_naming_drop_native_names(const struct js_naming *naming)
{
    g_hash_table_remove_all(name_cache(naming)->by_pc);
}

void js_naming_init(struct js_naming *naming, struct js_runtime *runtime,
                    struct js_profile *profile)
{
    *naming =
        (struct js_naming){.runtime = runtime,
                           .profile = profile,
                           .by_kernel_pc = g_hash_table_new(nullptr, nullptr),
                           .lines = g_array_new(false, false, sizeof(struct js_profile_line))};
}

void js_naming_clear(struct js_naming *naming)
{
    g_hash_table_unref(naming->by_kernel_pc);
    g_clear_pointer(&naming->kernel, js_kernel_symbols_free);
    g_array_unref(naming->lines);
}

/* A table holds each index plus one, since a failed lookup gives 0. */
static bool find_location(GHashTable *table, gconstpointer key, uint32_t *location)
{
    gpointer value = g_hash_table_lookup(table, key);
    *location = GPOINTER_TO_UINT(value) - 1;
    return value;
}

static uint32_t cache_location(GHashTable *table, gconstpointer key, uint32_t location)
{
    constexpr int MAX_KEYS = 1 << 15; /* a long profile meets nearly every instruction */
    if (g_hash_table_size(table) == MAX_KEYS)
        g_hash_table_remove_all(table);
    g_hash_table_insert(table, (gpointer)key, js_key(location + 1));
    return location;
}

struct named_method {
    uint32_t name, guessed_name, file;
    const struct js_code *revalidated_with; /* the last code for which it was added to METHODS */
};

/* Strips the address or serial number from a generated class's name: they differ between runs. */
static char *stable_name(const char *name)
{
    if (!strpbrk(name, "0123456789"))
        return g_strdup(name);
    static GRegex *varying;
    if (g_once_init_enter(&varying))
        g_once_init_leave(
            &varying,
            g_regex_new("(?<=\\$\\$Lambda)\\$\\d+|[/+.]0x[0-9a-f]{8,}|/\\d+(?=\\.)|"
                        "(?<=\\$Proxy|jdk\\.proxy|GeneratedMethodAccessor|"
                        "GeneratedConstructorAccessor|SerializationConstructorAccessor)\\d+",
                        G_REGEX_RAW, 0, nullptr));
    return g_regex_replace_literal(varying, name, -1, 0, "", 0, nullptr);
}

static struct named_method *name_method(const struct js_naming *naming,
                                        const struct js_method *method)
{
    struct named_method *named = g_hash_table_lookup(name_cache(naming)->by_method, method);
    if (named)
        return named;
    g_autofree char *path = js_source_path(method->class_name, method->source_file);
    named = g_new0(struct named_method, 1);
    g_autofree char *name = stable_name(method->full_name);
    named->name = js_profile_string(naming->profile, name);
    named->file = js_profile_string(naming->profile, path);
    g_hash_table_insert(name_cache(naming)->by_method, (gpointer)method, named);
    return named;
}

static uint32_t guessed_name(const struct js_naming *naming, struct named_method *named)
{
    if (!named->guessed_name) {
        g_autofree char *name =
            g_strconcat(naming->profile->strings->pdata[named->name], JS_GUESS_MARK, nullptr);
        named->guessed_name = js_profile_string(naming->profile, name);
    }
    return named->guessed_name;
}

static uint32_t name_site(const struct js_naming *naming, const struct js_frame *frame,
                          GHashTable *methods)
{
    enum js_line_kind outermost =
        frame->kind == JITSCOPE_FRAME_INTERPRETED ? JS_LINE_INTERPRETED : JS_LINE_COMPILED;
    g_array_set_size(naming->lines, 0);
    for (size_t i = 0; i < frame->site->scope_count; i++) {
        const struct js_scope *scope = &frame->site->scopes[i];
        struct named_method *named = name_method(naming, scope->method);
        struct js_profile_line line = {
            scope->position.guess ? guessed_name(naming, named) : named->name, named->file,
            scope->position.line, scope->position.inlined ? JS_LINE_INLINED : outermost};
        g_array_append_val(naming->lines, line);
        if (named->revalidated_with != frame->code)
            g_hash_table_add(methods, (gpointer)scope->method);
        named->revalidated_with = frame->code;
    }
    return js_profile_location(naming->profile, (const struct js_profile_line *)naming->lines->data,
                               naming->lines->len);
}

static uint32_t name_address(const struct js_naming *naming, const struct js_frame *frame)
{
    struct js_target *target = naming->runtime->target;
    const char *name = js_frame_name(naming->runtime, &(struct jitscope_frame){frame, 0});
    if (name)
        return js_profile_plain_location(naming->profile, name,
                                         frame->code ? JS_LINE_STUB : JS_LINE_NATIVE);
    const char *library = js_frame_library(target, frame);
    g_autofree char *file = g_path_get_basename(library ? library : "unknown");
    g_autofree char *bracketed = g_strdup_printf(*file == '[' ? "%s" : "[%s]", file);
    return js_profile_plain_location(naming->profile, bracketed, JS_LINE_NATIVE);
}

uint32_t js_name_frame(struct js_naming *naming, const struct js_frame *frame, GHashTable *methods)
{
    uint32_t location;
    const struct name_cache *names = name_cache(naming);
    uint64_t pc = frame->pc - !frame->is_interrupted;
    if (!frame->site)
        return find_location(names->by_pc, js_key(pc), &location)
                   ? location
                   : cache_location(names->by_pc, js_key(pc), name_address(naming, frame));
    if (frame->kind == JITSCOPE_FRAME_INTERPRETED)
        g_hash_table_add(methods, (gpointer)frame->site->scopes->method);
    return find_location(names->by_site, frame->site, &location)
               ? location
               : cache_location(names->by_site, frame->site, name_site(naming, frame, methods));
}

void js_naming_load_kernel(struct js_naming *naming)
{
    if (!naming->kernel)
        naming->kernel = js_kernel_symbols_read();
}

uint32_t js_name_kernel_frame(struct js_naming *naming, uint64_t pc)
{
    uint32_t location;
    if (find_location(naming->by_kernel_pc, js_key(pc), &location))
        return location;
    js_naming_load_kernel(naming);
    const char *name = js_kernel_function(naming->kernel, pc);
    return cache_location(
        naming->by_kernel_pc, js_key(pc),
        js_profile_plain_location(naming->profile, name ? name : "[kernel]", JS_LINE_KERNEL));
}

uint32_t js_name_label(struct js_naming *naming, const char *text)
{
    return js_profile_plain_location(naming->profile, text, JS_LINE_LABEL);
}

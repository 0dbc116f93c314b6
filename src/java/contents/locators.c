/* Writes paths, files and URIs as their toString() does. */
#include "java/contents/reader.h"

static GString *begin_free_text(struct js_reader *reader)
{
    reader->contents->is_free_text = true;
    return js_begin_text(reader);
}

static void read_file(struct js_reader *reader, const struct js_object *file,
                      const struct js_known_class *)
{
    js_require_settled(reader,
                       js_append_string_field(reader, file, "path", begin_free_text(reader)));
}

/* A path is the bytes that the kernel takes. Its text is stored only once it has been asked for. */
static void read_path(struct js_reader *reader, const struct js_object *path,
                      const struct js_known_class *)
{
    constexpr size_t MAX_BYTES = 1 << 16;
    GString *out = begin_free_text(reader);
    struct js_object bytes;
    if (js_append_string_field(reader, path, "stringValue", out) ||
        !js_need_array(reader, path, "path", &bytes))
        return;
    if (bytes.count > MAX_BYTES)
        js_refuse(reader, "it is too long");
    for (size_t i = 0; i < bytes.count && !reader->error; i++) {
        struct jitscope_value byte = js_object_member(&bytes, i);
        js_require_settled(reader, byte.kind == JITSCOPE_BYTE);
        g_string_append_c(out, (char)byte.as.integer);
    }
    if (!g_utf8_validate_len(out->str, out->len, nullptr))
        js_refuse(reader, "its bytes are not UTF-8");
}

/* Appends a part with the text BEFORE and AFTER it. Returns false if there is no such part. */
static bool append_part(struct js_reader *reader, const struct js_object *uri, const char *before,
                        const char *name, const char *after)
{
    GString *out = reader->contents->text;
    if (js_is_null(js_get(uri, name)))
        return false;
    js_append_string_field(reader, uri, name, g_string_append(out, before));
    g_string_append(out, after);
    return true;
}

/* The parser keeps the brackets of an IPv6 host. */
static void append_authority(struct js_reader *reader, const struct js_object *uri)
{
    if (js_is_null(js_get(uri, "host"))) {
        append_part(reader, uri, "//", "authority", "");
        return;
    }
    g_string_append(reader->contents->text, "//");
    append_part(reader, uri, "", "userInfo", "@");
    append_part(reader, uri, "", "host", "");
    int64_t port = js_get_integer(reader, uri, "port");
    if (port != -1)
        g_string_append_printf(reader->contents->text, ":%" PRId64, port);
}

/* A URI that was derived from another has only its parts, until its text is asked for. */
static void read_uri(struct js_reader *reader, const struct js_object *uri,
                     const struct js_known_class *)
{
    if (js_append_string_field(reader, uri, "string", begin_free_text(reader)))
        return;
    append_part(reader, uri, "", "scheme", ":");
    if (js_is_null(js_get(uri, "path"))) {
        js_require_settled(reader, append_part(reader, uri, "", "schemeSpecificPart", ""));
    } else {
        append_authority(reader, uri);
        append_part(reader, uri, "", "path", "");
        append_part(reader, uri, "?", "query", "");
    }
    append_part(reader, uri, "#", "fragment", "");
}

const struct js_known_class js_locator_classes[] = {
    {"io.File", .read = read_file},
    {"sun.nio.fs.UnixPath", .read = read_path},
    {"net.URI", .read = read_uri},
    {},
};

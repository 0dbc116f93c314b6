#include "java/names.h"

#include <string.h>

#include "base/append.h"
#include "base/escape.h"

static const struct js_primitive_type primitives[] = {
    [JITSCOPE_BOOLEAN] = {'Z', "boolean", "java.lang.Boolean"},
    [JITSCOPE_BYTE] = {'B', "byte", "java.lang.Byte"},
    [JITSCOPE_CHAR] = {'C', "char", "java.lang.Character"},
    [JITSCOPE_SHORT] = {'S', "short", "java.lang.Short"},
    [JITSCOPE_INT] = {'I', "int", "java.lang.Integer"},
    [JITSCOPE_LONG] = {'J', "long", "java.lang.Long"},
    [JITSCOPE_FLOAT] = {'F', "float", "java.lang.Float"},
    [JITSCOPE_DOUBLE] = {'D', "double", "java.lang.Double"},
};

const struct js_primitive_type *js_primitive_type(enum jitscope_value_kind kind)
{
    return kind && kind < G_N_ELEMENTS(primitives) ? &primitives[kind] : nullptr;
}

enum jitscope_value_kind js_primitive_kind(const char *name)
{
    enum jitscope_value_kind kind = JITSCOPE_DOUBLE;
    while (kind && strcmp(primitives[kind].name, name) != 0)
        kind--;
    return kind;
}

enum jitscope_value_kind js_boxed_kind(const char *box)
{
    enum jitscope_value_kind kind = JITSCOPE_DOUBLE;
    while (kind && strcmp(primitives[kind].box, box) != 0)
        kind--;
    return kind;
}

static const char *primitive_name(char letter)
{
    if (letter == 'V')
        return "void";
    enum jitscope_value_kind kind = JITSCOPE_DOUBLE;
    while (kind && primitives[kind].letter != letter)
        kind--;
    return primitives[kind].name;
}

size_t js_descriptor_length(const char *descriptor)
{
    const char *element = descriptor + strspn(descriptor, "[");
    const char *last = element;
    if (*element == 'L')
        last = strchr(element, ';');
    else if (*element == 'V' || !primitive_name(*element))
        return 0;
    return last ? (size_t)(last - descriptor) + 1 : 0;
}

bool js_is_type_descriptor(const char *descriptor)
{
    return *descriptor && descriptor[js_descriptor_length(descriptor)] == '\0';
}

bool js_is_method_descriptor(const char *descriptor)
{
    if (*descriptor++ != '(')
        return false;
    for (size_t length; (length = js_descriptor_length(descriptor));)
        descriptor += length;
    return strcmp(descriptor, ")V") == 0 ||
           (*descriptor == ')' && js_is_type_descriptor(descriptor + 1));
}

/* A hidden class is Name+0x... inside the VM and Name/0x... outside it. */
static void append_class_name(GString *out, const char *name, size_t length)
{
    js_append_bytes(out, name, length);
    char *end = out->str + out->len;
    for (char *at = end - length; at < end; at++) {
        if (*at == '/')
            *at = '.';
        else if (*at == '+' && g_str_has_prefix(at, "+0x"))
            *at = '/';
    }
}

static void append_type(GString *out, const char *descriptor)
{
    size_t dimensions = strspn(descriptor, "[");
    const char *element = descriptor + dimensions;
    if (*element == 'L')
        append_class_name(out, element + 1, strcspn(element + 1, ";"));
    else
        g_string_append(out, primitive_name(*element));
    while (dimensions--)
        g_string_append(out, "[]");
}

const char *js_type_name(struct js_arena *arena, const char *descriptor)
{
    if (primitive_name(*descriptor))
        return primitive_name(*descriptor);
    g_autoptr(GString) name = g_string_new(nullptr);
    append_type(name, descriptor);
    return js_arena_string(arena, name->str);
}

const char *js_class_name(struct js_arena *arena, const char *internal_name)
{
    g_autoptr(GString) name = g_string_new(nullptr);
    append_class_name(name, internal_name, strlen(internal_name));
    return js_arena_string(arena, name->str);
}

const char *js_simple_name(const char *class_name)
{
    const char *start = class_name + strlen(class_name);
    while (start > class_name && start[-1] != '.' && (start[-1] != '$' || !*start))
        start--;
    return g_ascii_isdigit(*start) ? class_name : start;
}

char *js_source_path(const char *class_name, const char *source_file)
{
    if (!source_file)
        return nullptr;
    const char *last_dot = strrchr(class_name, '.');
    g_autofree char *package = g_strndup(class_name, last_dot ? last_dot + 1 - class_name : 0);
    g_autofree char *file = g_path_get_basename(source_file);
    g_strdelimit(package, ".", '/');
    g_autofree char *path = g_strconcat(package + strspn(package, "/"), file, nullptr);
    return js_printable(path);
}

void js_append_signature(GString *out, const char *full_name, const char *descriptor)
{
    append_type(out, js_return_descriptor(descriptor));
    g_string_append_c(out, ' ');
    g_string_append(out, full_name);
    g_string_append_c(out, '(');
    for (const char *at = descriptor + 1; *at != ')'; at += js_descriptor_length(at)) {
        if (at > descriptor + 1)
            g_string_append(out, ", ");
        append_type(out, at);
    }
    g_string_append_c(out, ')');
}

const char *js_return_descriptor(const char *descriptor)
{
    const char *at = descriptor + 1;
    while (*at != ')')
        at += js_descriptor_length(at);
    return at + 1;
}

static bool is_surrogate_pair(gunichar high, gunichar low)
{
    return (high & ~0x3FFU) == 0xD800 && (low & ~0x3FFU) == 0xDC00;
}

static gunichar join_surrogates(gunichar high, gunichar low)
{
    return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

static void append_character(GString *out, gunichar character)
{
    if (character)
        g_string_append_unichar(out, character);
    else
        g_string_append(out, "\xC0\x80");
}

/* g_utf16_to_utf8() will not do, because a Java string may hold NULs and unpaired surrogates. */
void js_append_utf16(GString *out, const uint16_t *units, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        gunichar character = units[i];
        if (i + 1 < count && is_surrogate_pair(character, units[i + 1]))
            character = join_surrogates(character, units[++i]);
        append_character(out, character);
    }
}

char *js_from_modified_utf8(const char *text)
{
    GString *out = g_string_new(nullptr);
    while (*text) {
        gunichar character = js_next_character(&text);
        const char *after = text;
        gunichar next = *text ? js_next_character(&after) : 0;
        if (is_surrogate_pair(character, next)) {
            character = join_surrogates(character, next);
            text = after;
        }
        append_character(out, character);
    }
    return g_string_free(out, false);
}

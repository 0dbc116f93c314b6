#include "java/class_file.h"

#include <string.h>

#include "base/arena.h"
#include "base/cursor.h"

struct parser {
    struct js_class_file *file;
    struct js_cursor *utf8_constants; /* by index in the constant pool */
    size_t constant_count;
};

static struct js_cursor take_bytes(struct js_cursor *cursor, size_t size)
{
    cursor->overrun |= size > js_cursor_left(cursor);
    struct js_cursor slice = {.bytes = cursor->bytes + cursor->position,
                              .size = MIN(size, js_cursor_left(cursor))};
    cursor->position += slice.size;
    return slice;
}

static void read_constants(const struct parser *parser, struct js_cursor *cursor)
{
    enum { UTF8 = 1, LONG = 5, DOUBLE = 6 };
    /* The size of each kind of constant after its tag, by tag (JVMS 4.4). */
    static const uint8_t sizes[] = {0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};
    for (size_t i = 1; i < parser->constant_count && !cursor->overrun; i++) {
        uint8_t tag = js_cursor_byte(cursor);
        if (tag == UTF8)
            parser->utf8_constants[i] = take_bytes(cursor, js_cursor_big(cursor, 2));
        else
            take_bytes(cursor, tag < sizeof sizes && sizes[tag] ? sizes[tag] : SIZE_MAX);
        i += tag == LONG || tag == DOUBLE;
    }
}

static bool is_named(const struct parser *parser, size_t index, const char *name)
{
    return index < parser->constant_count && parser->utf8_constants[index].size == strlen(name) &&
           memcmp(parser->utf8_constants[index].bytes, name, strlen(name)) == 0;
}

/*
 * Hashes line numbers without their bcis or order, because an agent that rewrites a method moves
 * its lines to other bytecodes.
 */
static uint64_t hash_line(uint64_t hash, uint64_t line)
{
    return hash + js_hash(js_hash(line) >> 16);
}

static void read_attributes(const struct parser *parser, struct js_cursor *cursor, bool is_in_code)
{
    for (size_t left = js_cursor_big(cursor, 2); left && !cursor->overrun; left--) {
        size_t name = js_cursor_big(cursor, 2);
        struct js_cursor body = take_bytes(cursor, js_cursor_big(cursor, 4));
        if (!is_in_code && is_named(parser, name, "Code")) {
            take_bytes(&body, 4);                           /* max_stack and max_locals */
            take_bytes(&body, js_cursor_big(&body, 4));     /* code */
            take_bytes(&body, js_cursor_big(&body, 2) * 8); /* exception_table */
            read_attributes(parser, &body, true);
        } else if (is_named(parser, name, "LineNumberTable")) {
            uint64_t hash = 0;
            for (size_t rows = js_cursor_big(&body, 2); rows && !body.overrun; rows--)
                hash = hash_line(hash, js_cursor_big(&body, 4) & UINT16_MAX);
            g_hash_table_add(parser->file->line_tables, js_key(hash));
        } else if (!parser->file->smap && is_named(parser, name, "SourceDebugExtension")) {
            parser->file->smap = g_strndup((const char *)body.bytes, body.size);
        }
    }
}

static void read_members(const struct parser *parser, struct js_cursor *cursor)
{
    for (size_t left = js_cursor_big(cursor, 2); left && !cursor->overrun; left--) {
        take_bytes(cursor, 6); /* access_flags, name_index and descriptor_index */
        read_attributes(parser, cursor, false);
    }
}

struct js_class_file *js_class_file_parse(GBytes *bytes)
{
    struct js_cursor cursor = {};
    cursor.bytes = g_bytes_get_data(bytes, &cursor.size);
    if (js_cursor_big(&cursor, 8) >> 32 != 0xCAFEBABE)
        return nullptr;
    size_t count = js_cursor_big(&cursor, 2);
    g_autofree struct js_cursor *utf8_constants = g_new0(struct js_cursor, count);
    struct parser parser = {g_new0(struct js_class_file, 1), utf8_constants, count};
    parser.file->line_tables = g_hash_table_new(nullptr, nullptr);
    read_constants(&parser, &cursor);
    take_bytes(&cursor, 6); /* access_flags, this_class and super_class */
    take_bytes(&cursor, js_cursor_big(&cursor, 2) * 2); /* interfaces */
    read_members(&parser, &cursor);                     /* fields */
    read_members(&parser, &cursor);                     /* methods */
    read_attributes(&parser, &cursor, false);
    if (cursor.overrun)
        g_clear_pointer(&parser.file, js_class_file_free);
    return parser.file;
}

void js_class_file_free(struct js_class_file *file)
{
    if (!file)
        return;
    g_free(file->smap);
    g_hash_table_unref(file->line_tables);
    g_free(file);
}

bool js_class_file_has_lines_of(const struct js_class_file *file, const struct js_method *method)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < method->line_count; i++)
        hash = hash_line(hash, method->lines[i].line);
    return g_hash_table_contains(file->line_tables, js_key(hash));
}

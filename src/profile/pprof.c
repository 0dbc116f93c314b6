/*
 * Writes a gzipped pprof profile: see pprof.proto. Concatenated protocol buffers are parsed as one
 * message, so the profile is written piece by piece and is never in memory as a whole.
 */
#include <unistd.h>
#include <zlib.h>

#include "profile/pprof.pb-c.h"
#include "profile/writers.h"

enum { MAPPING_ID = 1 };

struct writer {
    const struct js_profile *profile;
    gzFile file;
    GByteArray *packed;
    GArray *ids;
    GHashTable *functions; /* function ids, by name and file */
};

static void write_piece(const struct writer *writer, const Pprof__Profile *piece)
{
    g_byte_array_set_size(writer->packed, pprof__profile__get_packed_size(piece));
    gzfwrite(writer->packed->data, 1, pprof__profile__pack(piece, writer->packed->data),
             writer->file);
}

static void write_sample(const struct js_counted_stack *stack, void *context)
{
    const struct writer *writer = context;
    uint64_t *ids = (uint64_t *)g_array_set_size(writer->ids, stack->depth)->data;
    for (size_t i = 0; i < stack->depth; i++)
        ids[i] = stack->ids[i] + 1;
    int64_t values[] = {(int64_t)stack->count, (int64_t)stack->count * writer->profile->period};
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.location_id = ids;
    sample.n_location_id = stack->depth;
    sample.value = values;
    sample.n_value = G_N_ELEMENTS(values);
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    piece.sample = (Pprof__Sample *[]){&sample};
    piece.n_sample = 1;
    write_piece(writer, &piece);
}

static uint64_t function_id(const struct writer *writer, const struct js_profile_line *line)
{
    gpointer key = js_key((uint64_t)line->file << 32 | line->name);
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.id = GPOINTER_TO_SIZE(g_hash_table_lookup(writer->functions, key));
    if (function.id)
        return function.id;
    function.id = g_hash_table_size(writer->functions) + 1;
    function.name = line->name;
    function.filename = line->file;
    g_hash_table_insert(writer->functions, key, js_key(function.id));
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    piece.function = (Pprof__Function *[]){&function};
    piece.n_function = 1;
    write_piece(writer, &piece);
    return function.id;
}

static void write_location(const struct writer *writer, guint index)
{
    const struct js_profile_location *source = writer->profile->locations->pdata[index];
    g_autofree Pprof__Line *lines = g_new(Pprof__Line, source->line_count);
    g_autofree Pprof__Line **pointers = g_new(Pprof__Line *, source->line_count);
    for (size_t i = 0; i < source->line_count; i++) {
        pprof__line__init(pointers[i] = &lines[i]);
        lines[i].function_id = function_id(writer, &source->lines[i]);
        lines[i].line = source->lines[i].number;
    }
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = index + 1;
    location.mapping_id = MAPPING_ID;
    location.line = pointers;
    location.n_line = source->line_count;
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    piece.location = (Pprof__Location *[]){&location};
    piece.n_location = 1;
    write_piece(writer, &piece);
}

static Pprof__ValueType value_type(GPtrArray *strings, const char *type, const char *unit)
{
    Pprof__ValueType result = PPROF__VALUE_TYPE__INIT;
    result.type = strings->len;
    result.unit = strings->len + 1;
    g_ptr_array_add(strings, (char *)type);
    g_ptr_array_add(strings, (char *)unit);
    return result;
}

static void write_header(const struct writer *writer)
{
    const struct js_profile *profile = writer->profile;
    g_autoptr(GPtrArray) strings = g_ptr_array_copy(profile->strings, nullptr, nullptr);
    Pprof__ValueType count = value_type(strings, "samples", "count");
    Pprof__ValueType time = value_type(strings, profile->kind->name, profile->kind->unit);
    /* The only mapping tells readers that there is nothing left for them to symbolize. */
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = MAPPING_ID;
    mapping.has_functions = mapping.has_filenames = true;
    mapping.has_line_numbers = mapping.has_inline_frames = true;
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    piece.sample_type = (Pprof__ValueType *[]){&count, &time};
    piece.n_sample_type = 2;
    piece.mapping = (Pprof__Mapping *[]){&mapping};
    piece.n_mapping = 1;
    piece.string_table = (char **)strings->pdata;
    piece.n_string_table = strings->len;
    piece.time_nanos = profile->start;
    piece.duration_nanos = profile->duration;
    piece.period_type = &time;
    piece.period = profile->period;
    write_piece(writer, &piece);
}

bool js_write_pprof(const struct js_profile *profile, FILE *file, js_error **error)
{
    g_autoptr(GByteArray) packed = g_byte_array_new();
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GHashTable) functions = g_hash_table_new(nullptr, nullptr);
    struct writer writer = {profile, gzdopen(dup(fileno(file)), "w3"), packed, ids, functions};
    write_header(&writer);
    for (guint i = 0; i < profile->locations->len; i++)
        write_location(&writer, i);
    js_stack_counts_visit(profile->stacks, write_sample, &writer, error);
    int status = Z_ERRNO;
    gzerror(writer.file, &status);
    if (gzclose(writer.file) != Z_OK || status != Z_OK)
        js_fail_errno(error, "cannot write the profile");
    return !*error;
}

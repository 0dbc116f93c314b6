#include "perf/recording.h"

#include <linux/perf_event.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

enum { FEATURE_WORDS = 4, ALIGNMENT = 8 };

struct section {
    uint64_t offset, size;
};

/* After the data comes a struct section for each feature bit that is set, then their contents. */
struct file_header {
    char magic[8];
    uint64_t size, attribute_size;
    struct section attributes, data, event_types;
    uint64_t features[FEATURE_WORDS];
};

/* PERF_RECORD_MMAP2. The padded path follows, and then the sample_id fields of every event. */
struct mmap2_event {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, size, file_offset;
    uint8_t file_identity[24];
    uint32_t protection, flags;
};

struct rewrite {
    const struct js_runtime *runtime;
    const char *dump_path;
    FILE *out;
    bool has_marker;
};

static size_t padded_size(size_t length)
{
    return (length + ALIGNMENT) & ~(size_t)(ALIGNMENT - 1);
}

/* Writes the event that maps the jitdump. EXISTING is any mmap event, whose SAMPLE_ID is reused. */
static void write_marker(struct rewrite *rewrite, struct mmap2_event existing,
                         const char *sample_id, size_t sample_id_size)
{
    size_t path_size = padded_size(strlen(rewrite->dump_path));
    g_autofree char *path = g_strndup(rewrite->dump_path, path_size);
    struct mmap2_event marker = {.header = {PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER,
                                            sizeof marker + path_size + sample_id_size},
                                 .pid = getpid(),
                                 .tid = getpid(),
                                 .start = existing.start,
                                 .size = JS_PAGE_SIZE,
                                 .protection = existing.protection,
                                 .flags = existing.flags};
    fwrite(&marker, sizeof marker, 1, rewrite->out);
    fwrite(path, 1, path_size, rewrite->out);
    fwrite(sample_id, 1, sample_id_size, rewrite->out);
    rewrite->has_marker = true;
}

static bool holds_generated_code(const struct js_runtime *runtime, const struct mmap2_event *event)
{
    for (size_t i = 0; i < runtime->code_range_count; i++) {
        if (event->start < runtime->code_ranges[i].end &&
            runtime->code_ranges[i].start < event->start + event->size)
            return true;
    }
    return false;
}

/* Returns whether to copy this event. It writes the marker before the JVM's first mmap event. */
static bool filter_mapping(struct rewrite *rewrite, const char *bytes, size_t size)
{
    struct mmap2_event event;
    memcpy(&event, bytes, sizeof event);
    const char *path = bytes + sizeof event;
    size_t used = sizeof event + padded_size(strnlen(path, size - sizeof event));
    if (used > size || (int)event.pid != rewrite->runtime->target->pid)
        return true;
    if (!rewrite->has_marker)
        write_marker(rewrite, event, bytes + used, size - used);
    return !g_str_has_prefix(path, "//anon") || !holds_generated_code(rewrite->runtime, &event);
}

static bool copy_events(struct rewrite *rewrite, const char *data, size_t size)
{
    struct perf_event_header header;
    for (size_t at = 0; at < size; at += header.size) {
        if (size - at < sizeof header)
            return false;
        memcpy(&header, data + at, sizeof header);
        if (header.size < sizeof header || header.size > size - at)
            return false;
        if (header.type != PERF_RECORD_MMAP2 || header.size <= sizeof(struct mmap2_event) ||
            filter_mapping(rewrite, data + at, header.size))
            fwrite(data + at, 1, header.size, rewrite->out);
    }
    return true;
}

static bool copy_recording(struct rewrite *rewrite, const char *bytes, size_t size)
{
    struct file_header header;
    if (size < sizeof header)
        return false;
    memcpy(&header, bytes, sizeof header);
    size_t features = 0;
    for (int i = 0; i < FEATURE_WORDS; i++)
        features += __builtin_popcountg(header.features[i]);
    uint64_t at = header.data.offset + header.data.size;
    if (memcmp(header.magic, "PERFILE2", sizeof header.magic) != 0 ||
        header.size != sizeof header || header.data.offset > size ||
        header.data.size > size - header.data.offset ||
        features * sizeof(struct section) > size - at)
        return false;
    fwrite(bytes, 1, header.data.offset, rewrite->out);
    if (!copy_events(rewrite, bytes + header.data.offset, header.data.size))
        return false;
    uint64_t growth = ftello(rewrite->out) - at;
    for (; features--; at += sizeof(struct section)) {
        struct section section;
        memcpy(&section, bytes + at, sizeof section);
        section.offset += growth;
        fwrite(&section, sizeof section, 1, rewrite->out);
    }
    fwrite(bytes + at, 1, size - at, rewrite->out);
    header.data.size += growth;
    fseeko(rewrite->out, 0, SEEK_SET);
    fwrite(&header, sizeof header, 1, rewrite->out);
    return true;
}

bool js_link_recording(const struct js_runtime *runtime, const char *path, const char *dump_path,
                       js_error **error)
{
    g_autoptr(GError) failure = nullptr;
    g_autoptr(GMappedFile) original = g_mapped_file_new(path, false, &failure);
    if (!original)
        return js_fail(error, JITSCOPE_ERROR_NOT_FOUND, "%s", failure->message);
    g_auto(js_output) output = {};
    if (!js_output_open(&output, path, error))
        return false;
    fchmod(fileno(output.file), 0600); /* as perf does, since samples can hold stack memory */
    struct rewrite rewrite = {runtime, dump_path, output.file, false};
    if (!copy_recording(&rewrite, g_mapped_file_get_contents(original),
                        g_mapped_file_get_length(original)))
        js_corrupt(error, "%s is not a whole recording of perf's", path);
    else if (!rewrite.has_marker)
        js_fail(error, JITSCOPE_ERROR_NOT_FOUND, "%s has no mapping of process %d", path,
                runtime->target->pid);
    return js_output_commit(&output, error);
}

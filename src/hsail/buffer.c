/*
 * Decodes an HSAILDeoptimizationInfo: a header, then a slot for each work item that deoptimized.
 * Mirrors gpu_hsail.hpp and gpu_hsail_Frame.hpp, in src/gpu/hsail/vm of Graal's HotSpot of 2014.
 */
#include <unistd.h>

#include "base/arena.h"
#include "base/file.h"
#include "hsail/oop_map.h"
#include "jitscope_hsail.h"

enum { VTABLE_POINTER_SIZE = 8, SKIPPED_ITEM = -1 };

struct stored_header {
    uint64_t notice_safepoints;
    int32_t deopt_occurred, next_index, slot_count, span, work_index;
    uint64_t allocation[2], unused, oop_map_handle, never_ran, placeholder;
};

/* An HSAILKernelDeoptimization and the header of its HSAILFrame. The saved values follow. */
struct stored_slot {
    int32_t work_item, action_and_reason, pc_offset;
    struct hsail_counts counts;
};

static_assert(sizeof(struct stored_header) == 80);
static_assert(sizeof(struct stored_slot) == HSAIL_SLOT_HEADER);

struct records {
    struct jitscope_hsail result;
    struct js_arena arena;
};

struct decoder {
    struct js_memory memory;
    uint64_t address;
    struct hsail_oop_map map;
    struct hsail_counts counts;
    struct records *records;
};

static const char *const actions[8] = {"none", "maybe recompile", "reinterpret", "make not entrant",
                                       "make not compilable"};

static const char *const reasons[32] = {
    "none",
    "null check",
    "null assert",
    "range check",
    "class check",
    "array store check",
    "type-checked inlining",
    "optimized type check",
    "unloaded",
    "unresolved",
    "unreached",
    "handler not compiled",
    "constraint",
    "division by zero",
    "jsr mismatch",
    "predicate",
    "loop limit",
    "aliasing",
    "transfer to interpreter",
};

static bool read_at(const struct decoder *decoder, uint64_t offset, void *bytes, size_t size)
{
    return decoder->memory.read(decoder->memory.context, decoder->address + offset, bytes, size);
}

/* Takes ownership of TEXT. The first problem to be noted also becomes the overall problem. */
static const char *note_problem(const struct decoder *decoder, char *text)
{
    struct records *records = decoder->records;
    const char *message = js_arena_take(&records->arena, text);
    if (!records->result.problem)
        records->result.problem = message;
    return message;
}

#define PROBLEM(decoder, ...) note_problem(decoder, g_strdup_printf(__VA_ARGS__))
#define inconsistent(error, ...) js_corrupt(error, "the buffer is inconsistent: " __VA_ARGS__)

static bool check_header(const struct stored_header *header, js_error **error)
{
    if (header->deopt_occurred > 1)
        return inconsistent(error, "its deoptimization flag is %d", header->deopt_occurred);
    if (header->span < HSAIL_SLOT_HEADER || header->span % 4)
        return inconsistent(error, "a slot cannot have %d bytes", header->span);
    /* A work item increments next_index before the bounds check, so it can pass slot_count. */
    if (header->slot_count < 0 || header->next_index < 0 ||
        (header->next_index > header->slot_count && header->deopt_occurred >= 0))
        return inconsistent(error, "%d of its %d slots are claimed", header->next_index,
                            header->slot_count);
    int32_t claimed = MIN(header->next_index, header->slot_count);
    if (header->work_index < 0 || header->work_index > claimed)
        return inconsistent(error, "%d of its %d claimed slots are resumed", header->work_index,
                            claimed);
    return (int64_t)claimed * header->span <= HSAIL_MAX_BYTES ||
           js_corrupt(error, "the buffer's claimed slots are larger than %d MB",
                      HSAIL_MAX_BYTES >> 20);
}

static bool read_header(const struct decoder *decoder, size_t shift, struct stored_header *header,
                        js_error **error)
{
    if (!read_at(decoder, shift, header, sizeof *header))
        return js_fail(error, JITSCOPE_ERROR_UNREADABLE,
                       "the buffer is cut short: its header of %zu bytes cannot be read",
                       sizeof *header);
    return check_header(header, error);
}

/* Reads the oop map through HEADER's handle, or checks one that was given against HEADER. */
static bool match_oop_map(struct decoder *decoder, const struct stored_header *header,
                          js_error **error)
{
    if (!decoder->map.rows)
        return hsail_oop_map_read(&decoder->memory, header->oop_map_handle, header->span,
                                  &decoder->map, error);
    struct hsail_counts counts = decoder->map.counts;
    return header->span == hsail_span(counts) ||
           inconsistent(error,
                        "its slots have %d bytes, but the oop map's %d $s registers, %d $d "
                        "registers and %d stack slots need %d",
                        header->span, counts.s, counts.d, counts.stack, hsail_span(counts));
}

/* Without an oop map, the first slot supplies the register and stack counts for all slots. */
static bool use_first_slot_counts(struct decoder *decoder, const struct stored_header *header)
{
    struct stored_slot first = {};
    if (header->next_index && (!read_at(decoder, sizeof *header, &first, sizeof first) ||
                               hsail_span(first.counts) != header->span))
        return false;
    decoder->counts = first.counts;
    return true;
}

static bool find_header(struct decoder *decoder, struct stored_header *header, js_error **error)
{
    struct jitscope_hsail *result = &decoder->records->result;
    bool is_valid = read_header(decoder, 0, header, error);
    result->header_size = sizeof *header;
    if (!is_valid || !match_oop_map(decoder, header, error)) {
        /* A debug build of the VM puts a vtable pointer first. */
        g_autoptr(js_error) ignored = nullptr;
        struct stored_header shifted;
        if (read_header(decoder, VTABLE_POINTER_SIZE, &shifted, &ignored) &&
            match_oop_map(decoder, &shifted, &ignored)) {
            *header = shifted;
            result->header_size += VTABLE_POINTER_SIZE;
        } else if (is_valid && !decoder->map.rows && use_first_slot_counts(decoder, header)) {
            PROBLEM(decoder, "references are unknown: %s", (*error)->message);
        } else {
            return false;
        }
        js_error_clear(error);
    }
    if (decoder->map.rows)
        decoder->counts = decoder->map.counts;
    return true;
}

static void find_references(const struct decoder *decoder, size_t slot,
                            struct jitscope_hsail_item *item)
{
    const uint32_t *row = hsail_oop_map_row(&decoder->map, item->pc_offset);
    if (!row) {
        item->problem = PROBLEM(decoder, "the oop map has no row for pc offset %d, of slot %zu",
                                item->pc_offset, slot);
        return;
    }
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct jitscope_hsail_reference));
    uint64_t first = item->offset + HSAIL_SLOT_HEADER + sizeof *item->s * decoder->counts.s;
    for (int bit = 0; bit < decoder->counts.d + decoder->counts.stack; bit++) {
        /* The stack slots follow the $d registers. */
        struct jitscope_hsail_reference reference = {bit, first + sizeof *item->d * bit,
                                                     item->d[bit]};
        if (row[bit / 32] >> bit % 32 & 1)
            g_array_append_val(found, reference);
    }
    item->knows_references = true;
    item->references = js_arena_array(&decoder->records->arena, found);
    item->reference_count = found->len;
}

static void decode_item(const struct decoder *decoder, size_t slot, const uint8_t *bytes,
                        struct jitscope_hsail_item *item)
{
    struct stored_slot stored;
    memcpy(&stored, bytes, sizeof stored);
    uint32_t request = ~(uint32_t)stored.action_and_reason;
    item->work_item = stored.work_item;
    item->pc_offset = stored.pc_offset;
    item->action_and_reason = stored.action_and_reason;
    item->action = actions[item->action_number = request & 7];
    item->reason = reasons[item->reason_number = request >> 3 & 31];
    item->debug_id = request >> 8 & 0x7FFFFF;

    struct hsail_counts counts = decoder->counts;
    if (memcmp(&stored.counts, &counts, sizeof counts) != 0) {
        item->problem =
            stored.work_item == SKIPPED_ITEM
                ? "no work item wrote this slot"
                : PROBLEM(decoder,
                          "slot %zu is inconsistent: it has %d $s registers, %d $d registers and "
                          "%d stack slots, instead of %d, %d and %d",
                          slot, stored.counts.s, stored.counts.d, stored.counts.stack, counts.s,
                          counts.d, counts.stack);
        return;
    }
    struct js_arena *arena = &decoder->records->arena;
    size_t s_size = sizeof *item->s * counts.s;
    item->s = js_arena_copy(arena, bytes + sizeof stored, s_size);
    item->d = js_arena_copy(arena, bytes + sizeof stored + s_size,
                            sizeof *item->d * (counts.d + counts.stack));
    item->stack = item->d + counts.d;
    if (decoder->map.rows)
        find_references(decoder, slot, item);
}

static void decode_items(const struct decoder *decoder)
{
    struct jitscope_hsail *result = &decoder->records->result;
    size_t claimed = MIN(result->next_index, result->slot_count);
    g_autoptr(GArray) items = g_array_new(false, false, sizeof(struct jitscope_hsail_item));
    g_autofree uint8_t *bytes = claimed ? g_malloc(result->span) : nullptr;
    for (size_t slot = 0; slot < claimed; slot++) {
        struct jitscope_hsail_item item = {.offset = result->header_size + slot * result->span,
                                           .is_resumed = slot < (size_t)result->work_index};
        if (!read_at(decoder, item.offset, bytes, result->span))
            break;
        decode_item(decoder, slot, bytes, &item);
        g_array_append_val(items, item);
    }
    result->items = js_arena_array(&decoder->records->arena, items);
    result->item_count = items->len;
    uint64_t size = result->header_size + (uint64_t)result->slot_count * result->span;
    uint8_t last;
    if (items->len < claimed || !read_at(decoder, size - 1, &last, 1))
        PROBLEM(decoder,
                "the buffer is cut short: it should have %" PRIu64
                " bytes, and %u of its %zu claimed slots are whole",
                size, items->len, claimed);
}

/* Frees DECODER's oop map, even on failure. */
static jitscope_error *decode(struct decoder *decoder, struct jitscope_hsail **records)
{
    js_error *error = nullptr;
    struct stored_header header;
    decoder->records = g_new0(struct records, 1);
    struct jitscope_hsail *result = &decoder->records->result;
    if (find_header(decoder, &header, &error)) {
        result->deopt_occurred = header.deopt_occurred;
        result->next_index = header.next_index;
        result->slot_count = header.slot_count;
        result->span = header.span;
        result->work_index = header.work_index;
        result->s_count = (uint8_t)decoder->counts.s;
        result->d_count = (uint8_t)decoder->counts.d;
        result->stack_count = decoder->counts.stack;
        decode_items(decoder);
        *records = result;
    } else {
        jitscope_hsail_free(result);
    }
    hsail_oop_map_clear(&decoder->map);
    return error;
}

jitscope_error *jitscope_hsail_read(bool (*read)(void *, uint64_t, void *, size_t), void *context,
                                    uint64_t address, struct jitscope_hsail **records)
{
    return decode(&(struct decoder){{.read = read, .context = context}, .address = address},
                  records);
}

struct bytes {
    const uint8_t *data;
    size_t size;
};

static bool read_bytes(void *context, uint64_t offset, void *buffer, size_t size)
{
    const struct bytes *bytes = context;
    bool is_inside = offset <= bytes->size && size <= bytes->size - offset;
    if (is_inside)
        memcpy(buffer, bytes->data + offset, size);
    return is_inside;
}

jitscope_error *jitscope_hsail_decode(const void *buffer, size_t size, const void *oop_map,
                                      size_t oop_map_size, struct jitscope_hsail **records)
{
    js_error *error = nullptr;
    struct decoder decoder = {.memory = {read_bytes, .context = &(struct bytes){buffer, size}}};
    return hsail_oop_map_parse(oop_map, oop_map_size, &decoder.map, &error)
               ? decode(&decoder, records)
               : error;
}

static GMappedFile *map_file(const char *path, js_error **error)
{
    int fd = *error ? -1 : js_open_regular(path, error);
    if (fd < 0)
        return nullptr;
    g_autoptr(GError) failure = nullptr;
    GMappedFile *file = g_mapped_file_new_from_fd(fd, false, &failure);
    close(fd);
    if (!file)
        js_fail(error, JITSCOPE_ERROR_SYSTEM, "cannot read %s: %s", path, failure->message);
    return file;
}

jitscope_error *jitscope_hsail_open(const char *buffer_path, const char *oop_map_path,
                                    struct jitscope_hsail **records)
{
    js_error *error = nullptr;
    g_autoptr(GMappedFile) buffer = map_file(buffer_path, &error);
    g_autoptr(GMappedFile) oop_map = map_file(oop_map_path, &error);
    if (error)
        return error;
    return jitscope_hsail_decode(
        g_mapped_file_get_contents(buffer), g_mapped_file_get_length(buffer),
        g_mapped_file_get_contents(oop_map), g_mapped_file_get_length(oop_map), records);
}

void jitscope_hsail_free(struct jitscope_hsail *records)
{
    if (records)
        js_arena_clear(&((struct records *)records)->arena);
    g_free(records);
}

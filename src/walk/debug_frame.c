#include "walk/debug_frame.h"

constexpr uint64_t FIRST_ADDRESS = 0x7000'0000'0000'0000;
constexpr int ADDRESS_BITS = 32;

/* The start of a CIE or an FDE, in the 32-bit format. Only an FDE has a function. */
struct entry {
    uint32_t length, cie;
    uint64_t function;
};

struct row {
    int32_t function, entry;
};

static int compare_rows(gconstpointer left, gconstpointer right)
{
    const struct row *a = left;
    const struct row *b = right;
    return (a->function > b->function) - (a->function < b->function);
}

/*
 * Rewrites the section in place, and appends its search table. In .eh_frame a CIE's id is 0 instead
 * of -1, and an FDE gives the distance back to its CIE instead of an offset.
 */
static void convert_to_eh_frame(struct js_debug_frame *frame)
{
    GByteArray *bytes = frame->bytes;
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct row));
    struct entry entry;
    for (size_t at = 0; at + sizeof entry <= bytes->len; at += sizeof entry.length + entry.length) {
        memcpy(&entry, bytes->data + at, sizeof entry);
        if (entry.length < sizeof entry - sizeof entry.length)
            continue;
        bool is_cie = entry.cie == UINT32_MAX;
        /* The linker leaves 0 for a function that it has dropped. */
        if (!is_cie && entry.function && entry.function <= INT32_MAX && entry.cie < at)
            g_array_append_vals(rows, &(struct row){(int32_t)entry.function, (int32_t)at}, 1);
        entry.function += is_cie ? 0 : frame->module->bias;
        entry.cie = is_cie ? 0 : at + sizeof entry.length - entry.cie;
        memcpy(bytes->data + at, &entry, sizeof entry);
    }
    g_array_sort(rows, compare_rows);
    g_byte_array_append(bytes, (uint8_t[JS_WORD]){}, JS_WORD - bytes->len % JS_WORD);
    frame->table = frame->start + bytes->len;
    frame->count = rows->len;
    g_byte_array_append(bytes, (const uint8_t *)rows->data, rows->len * sizeof(struct row));
}

const struct js_debug_frame *js_debug_frame_of(GPtrArray *frames, struct js_target *target,
                                               const struct js_module *module)
{
    for (guint i = 0; i < frames->len; i++) {
        if (((const struct js_debug_frame *)frames->pdata[i])->module == module)
            return frames->pdata[i];
    }
    struct js_debug_frame *frame = g_new(struct js_debug_frame, 1);
    *frame = (struct js_debug_frame){FIRST_ADDRESS + ((uint64_t)frames->len << ADDRESS_BITS),
                                     js_module_debug_frame(target, module), .module = module};
    if (frame->bytes)
        convert_to_eh_frame(frame);
    g_ptr_array_add(frames, frame);
    return frame;
}

void js_debug_frame_free(gpointer frame)
{
    g_clear_pointer(&((struct js_debug_frame *)frame)->bytes, g_byte_array_unref);
    g_free(frame);
}

bool js_debug_frame_word(const GPtrArray *frames, uint64_t address, uint64_t *word)
{
    uint64_t index = (address - FIRST_ADDRESS) >> ADDRESS_BITS;
    const struct js_debug_frame *frame = index < frames->len ? frames->pdata[index] : nullptr;
    if (!frame || !frame->bytes || address - frame->start + sizeof *word > frame->bytes->len)
        return false;
    memcpy(word, frame->bytes->data + (address - frame->start), sizeof *word);
    return true;
}

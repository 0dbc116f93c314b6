#include "edits.h"

#include "base/cursor.h"
#include "reads.h"

constexpr int MAX_CORES = 32;
constexpr int MAX_EDITS = 32;

struct core {
    jitscope_vm *vm;
    GArray *subjects;
    GPtrArray **reads; /* for each subject, the js_ranges of each site; nullptr until needed */
};

struct edit {
    uint64_t address, value;
    size_t size;
};

static struct core cores[MAX_CORES];
static size_t core_count;

static struct edit edits[MAX_EDITS];
static size_t edit_count;

/* While a subject's reads are being listed. */
static struct trace {
    GPtrArray *reads;
    GHashTable *by_site, *seen;
} *trace;

static void note_read(uint64_t address, size_t size)
{
    if (!size || !g_hash_table_add(trace->seen, js_key(address)))
        return;
    gpointer site = js_key(reading_site());
    if (!g_hash_table_contains(trace->by_site, site)) {
        GArray *ranges = g_array_new(false, false, sizeof(struct js_range));
        g_ptr_array_add(trace->reads, ranges);
        g_hash_table_insert(trace->by_site, site, ranges);
    }
    js_add_range(g_hash_table_lookup(trace->by_site, site), address, size);
}

bool on_read(uint64_t address, uint8_t *bytes, size_t size)
{
    if (trace)
        note_read(address, size);
    bool is_near = trace;
    for (const struct edit *edit = edits; edit < edits + edit_count; edit++) {
        if (edit->address + 2 * (size_t)JS_PAGE_SIZE - address > size + 4 * (size_t)JS_PAGE_SIZE)
            continue;
        is_near = true;
        for (size_t i = 0; i < edit->size; i++) {
            if (edit->address + i - address < size)
                bytes[edit->address + i - address] = edit->value >> 8 * i;
        }
    }
    return is_near;
}

/* This does less than a new pause, which would also read the libraries' symbols again. */
static void decode_afresh(const struct core *core, size_t subject)
{
    jitscope_vm *vm = core->vm;
    js_epoch_restart(vm->runtime->epoch);
    g_ptr_array_set_size(vm->target->warnings, 0);
    expose_reads(vm->target);
    decode(vm, g_array_index(core->subjects, uint64_t, subject));
}

static const GPtrArray *reads_of(const struct core *core, size_t subject)
{
    if (!core->reads[subject]) {
        g_autoptr(GHashTable) by_site = g_hash_table_new(nullptr, nullptr);
        g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
        decode_afresh(core, subject); /* what is read only once must not count */
        trace = &(struct trace){core->reads[subject] = g_ptr_array_new(), by_site, seen};
        decode_afresh(core, subject);
        trace = nullptr;
    }
    return core->reads[subject];
}

/* Each place in the decoder is as likely as any other, however much it reads. */
static struct js_range choose_read(const GPtrArray *reads, unsigned site, unsigned index)
{
    const GArray *ranges = reads->pdata[site % reads->len];
    return g_array_index(ranges, struct js_range, index % ranges->len);
}

static struct edit take_edit(struct js_cursor *input, const GPtrArray *reads,
                             struct js_target *target)
{
    enum { ONE_BYTE, FOUR_BYTES, NUMBER, NEARBY, FLIPPED_BIT, SIBLING, OTHER, POINTER, KINDS };
    unsigned site = js_cursor_little(input, 2);
    struct js_range read = choose_read(reads, site, js_cursor_little(input, 2));
    unsigned kind = js_cursor_byte(input) % KINDS;
    uint64_t offset = js_cursor_byte(input) % (read.end - read.start);
    uint32_t operand = js_cursor_little(input, 4);
    if (kind == ONE_BYTE || kind == FOUR_BYTES)
        return (struct edit){read.start + offset, operand, kind == ONE_BYTE ? 1 : 4};

    /* The last three make cycles, and pass one kind of record for another. */
    g_autoptr(js_error) ignored = nullptr;
    uint64_t address = read.start + offset / JS_WORD * JS_WORD;
    size_t size = MIN(read.end - address, JS_WORD);
    uint64_t old = js_read_unsigned(target, address, size, &ignored);
    uint64_t other = choose_read(reads, kind == SIBLING ? site : operand >> 16, operand).start;
    uint64_t borrowed = js_read_unsigned(target, other, size, &ignored);
    const uint64_t values[] = {[NUMBER] = (int32_t)operand,
                               [NEARBY] = old + (int8_t)operand,
                               [FLIPPED_BIT] = old ^ UINT64_C(1) << operand % (8 * size),
                               [SIBLING] = borrowed,
                               [OTHER] = borrowed,
                               [POINTER] = other};
    return (struct edit){address, values[kind], size};
}

int LLVMFuzzerInitialize(int *, char ***)
{
    g_auto(GStrv) paths = g_strsplit(g_getenv("JITSCOPE_FUZZ_CORES"), ":", MAX_CORES);
    for (; paths[core_count]; core_count++) {
        struct core *core = &cores[core_count];
        if (jitscope_open_core(paths[core_count], nullptr, &core->vm) || jitscope_pause(core->vm))
            g_error("cannot open %s", paths[core_count]);
        core->subjects = g_array_new(false, false, sizeof(uint64_t));
        list_subjects(core->vm, core->subjects);
        g_assert(core->subjects->len);
        core->reads = g_new0(GPtrArray *, core->subjects->len);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct js_cursor input = {.bytes = data, .size = size};
    const struct core *core = &cores[js_cursor_byte(&input) % core_count];
    size_t subject = js_cursor_little(&input, 2) % core->subjects->len;
    edit_count = 0;
    const GPtrArray *reads = reads_of(core, subject);
    while (js_cursor_left(&input) && edit_count < MAX_EDITS) {
        struct edit edit = take_edit(&input, reads, core->vm->target);
        edits[edit_count++] = edit;
    }
    decode_afresh(core, subject);
    return 0;
}

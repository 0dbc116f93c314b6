#include "hotspot/gc/zgc.h"

constexpr int MAX_ENTRIES = 1 << 24;
/* Generational pointers have one of four remap bits set; each generation flips between two sets. */
enum { YOUNG, OLD, GENERATIONS };
enum { REMAP_SHIFT = 12, REMAP_MASK = 0xF << REMAP_SHIFT, REMEMBERED_MASK = 0x30 };

struct hs_zgc {
    bool is_generational;
    bool pages_forward; /* JDK 11: each page holds its own forwarding table */
    uint64_t offset_mask;
    uint64_t good_mask, weak_bad_mask;     /* the addresses of these */
    uint64_t forwarding_maps[GENERATIONS]; /* by granule; only the first without generations */
    uint64_t page_map;
    uint64_t forwarding_size, forwarding_start, forwarding_shift, forwarding_entries;
};

struct names {
    struct hs_vm *vm;
    char prefix; /* 21 to 23 call the older collector's types X... */
    js_error **error;
};

/* Each '?' in PATTERN is the prefix. */
static struct hs_field field(const struct names *names, const char *pattern)
{
    char *name = (char *)js_arena_string(&names->vm->runtime.epoch->arena, pattern);
    return hs_vmstructs_field(names->vm->vmstructs, g_strdelimit(name, "?", names->prefix));
}

static uint64_t offset(const struct names *names, const char *pattern)
{
    struct hs_field found = field(names, pattern);
    return hs_field_offset(names->vm, &found, names->error);
}

static uint64_t word(const struct names *names, uint64_t object, const char *pattern)
{
    return js_read_word(names->vm->target, object + offset(names, pattern), names->error);
}

/* The generations are not exported. Each starts with its id and two pointers into the ZHeap. */
static void find_generations(const struct names *names, struct hs_zgc *zgc, uint64_t heap)
{
    struct js_target *target = names->vm->target;
    uint64_t allocator = heap + offset(names, "?Heap::_page_allocator");
    uint64_t page_table = heap + offset(names, "?Heap::_page_table");
    uint64_t end = heap + MIN(hs_vmstructs_size(names->vm->vmstructs, "ZHeap"), 1 << 20);
    for (uint64_t at = heap; at < end && !*names->error; at += JS_WORD) {
        if (js_read_word(target, at, names->error) != allocator ||
            js_read_word(target, at + JS_WORD, names->error) != page_table)
            continue;
        uint8_t id = js_read_u8(target, at - JS_WORD, names->error);
        uint64_t map = word(names, at + 2 * JS_WORD, "?GranuleMapForForwarding::_map");
        uint64_t map_size = js_read_word(target, at + 2 * JS_WORD, names->error);
        if (id < GENERATIONS && map_size && map)
            zgc->forwarding_maps[id] = map;
    }
    if (!zgc->forwarding_maps[YOUNG] || !zgc->forwarding_maps[OLD])
        js_fail(names->error, JITSCOPE_ERROR_UNSUPPORTED, "cannot find ZGC's forwarding tables");
}

static unsigned remap_index(uint64_t colour)
{
    return __builtin_ctzg((colour & REMAP_MASK) | JS_BIT(REMAP_SHIFT + 3)) - REMAP_SHIFT;
}

/* The places of the colour bits are not exported, but the good colour and its shift are. */
static void check_colours(const struct names *names, const struct hs_zgc *zgc, uint64_t globals)
{
    struct js_target *target = names->vm->target;
    uint64_t good = js_read_word(target, zgc->good_mask, names->error);
    uint64_t shift = js_read_word(
        target, word(names, globals, "?GlobalsForVMStructs::_?PointerLoadShift"), names->error);
    if (good & ~(uint64_t)REMAP_MASK || shift != REMAP_SHIFT + 1 + remap_index(good))
        hs_fail_untested(names->vm, "ZGC's pointers", names->error);
}

struct hs_zgc *hs_zgc_open(struct hs_vm *vm, js_error **error)
{
    struct hs_zgc *zgc = g_new0(struct hs_zgc, 1);
    bool has_both = hs_vmstructs_size(vm->vmstructs, "XHeap");
    struct names names = {vm, has_both && !vm->flags.generational_zgc ? 'X' : 'Z', error};
    uint64_t globals = word(&names, 0, "?GlobalsForVMStructs::_instance_p");
    uint64_t heap = hs_get_static(vm, HS_HEAP, error) + offset(&names, "?CollectedHeap::_heap");
    zgc->is_generational = field(&names, "?GlobalsForVMStructs::_?PointerLoadGoodMask").is_present;
    zgc->pages_forward = field(&names, "?Page::_forwarding").is_present;
    if (zgc->is_generational) {
        zgc->good_mask = word(&names, globals, "?GlobalsForVMStructs::_?PointerLoadGoodMask");
        zgc->page_map = word(&names, heap + offset(&names, "?Heap::_page_table"),
                             "?GranuleMapForPageTable::_map");
        find_generations(&names, zgc, heap);
        if (vm->layout.rules.is_untested)
            check_colours(&names, zgc, globals);
    } else {
        zgc->good_mask = word(&names, globals, "?GlobalsForVMStructs::_?AddressGoodMask");
        zgc->weak_bad_mask = word(&names, globals, "?GlobalsForVMStructs::_?AddressWeakBadMask");
    }
    if (zgc->pages_forward) {
        zgc->offset_mask = hs_vmstructs_constant(vm->vmstructs, "ZAddressOffsetMask", 0);
        zgc->page_map = word(&names, heap, "?Heap::_pagetable");
        zgc->forwarding_start = offset(&names, "?Page::_virtual");
        zgc->forwarding_shift = offset(&names, "?Page::_type");
        zgc->forwarding_entries = offset(&names, "?Page::_forwarding");
        return zgc;
    }
    zgc->offset_mask = js_read_word(
        vm->target, word(&names, globals, "?GlobalsForVMStructs::_?AddressOffsetMask"), error);
    if (!zgc->is_generational)
        zgc->forwarding_maps[0] = word(&names, heap + offset(&names, "?Heap::_forwarding_table"),
                                       "?GranuleMapForForwarding::_map");
    zgc->forwarding_size =
        hs_vmstructs_size(vm->vmstructs, names.prefix == 'X' ? "XForwarding" : "ZForwarding");
    zgc->forwarding_start = offset(&names, "?Forwarding::_virtual");
    zgc->forwarding_shift = offset(&names, "?Forwarding::_object_alignment_shift");
    zgc->forwarding_entries = offset(&names, "?Forwarding::_entries");
    return zgc;
}

/* The hash table that says where the objects of one page went. */
struct forwarding {
    uint64_t page_start, entries, count;
    unsigned alignment_shift;
};

static uint64_t granule_entry(const struct hs_vm *vm, uint64_t map, uint64_t heap_offset,
                              js_error **error)
{
    return js_read_word(vm->target,
                        map + (heap_offset >> hs_constant(vm, HS_Z_GRANULE_SHIFT, error)) * JS_WORD,
                        error);
}

static bool page_forwarding(const struct hs_vm *vm, uint64_t heap_offset, struct forwarding *table,
                            js_error **error)
{
    enum { RELOCATING = 1, SMALL_PAGE = 0, SMALL_SHIFT = 3, MEDIUM_SHIFT = 12 };
    const struct hs_zgc *zgc = vm->zgc;
    uint64_t entry = granule_entry(vm, zgc->page_map, heap_offset, error);
    if (!(entry & RELOCATING))
        return false;
    uint64_t page = entry - RELOCATING;
    table->page_start = js_read_word(vm->target, page + zgc->forwarding_start, error);
    bool is_small = js_read_u8(vm->target, page + zgc->forwarding_shift, error) == SMALL_PAGE;
    table->alignment_shift = is_small ? SMALL_SHIFT : MEDIUM_SHIFT;
    table->entries = js_read_word(vm->target, page + zgc->forwarding_entries, error);
    table->count = js_read_word(vm->target, page + zgc->forwarding_entries + JS_WORD, error);
    return true;
}

static bool find_forwarding(const struct hs_vm *vm, int generation, uint64_t heap_offset,
                            struct forwarding *table, js_error **error)
{
    const struct hs_zgc *zgc = vm->zgc;
    if (zgc->pages_forward)
        return page_forwarding(vm, heap_offset, table, error);
    uint64_t address = granule_entry(vm, zgc->forwarding_maps[generation], heap_offset, error);
    if (!address)
        return false;
    table->page_start = js_read_word(vm->target, address + zgc->forwarding_start, error);
    table->alignment_shift = js_read_u8(vm->target, address + zgc->forwarding_shift, error) % 64;
    table->count = js_read_word(vm->target, address + zgc->forwarding_entries, error);
    table->entries = address + zgc->forwarding_size;
    return true;
}

/* Thomas Wang's 32-bit mix, which ZGC uses. */
static uint32_t hash(uint32_t key)
{
    key = ~key + (key << 15);
    key ^= key >> 12;
    key *= 5;
    key ^= key >> 4;
    key *= 2057;
    return key ^ key >> 16;
}

/* Returns ADDRESS itself if the object there has not moved. */
static uint64_t forward(const struct hs_vm *vm, int generation, uint64_t address, js_error **error)
{
    const struct hs_zgc *zgc = vm->zgc;
    uint64_t heap_offset = address & zgc->offset_mask;
    struct forwarding table;
    if (!find_forwarding(vm, generation, heap_offset, &table, error))
        return address;
    if (vm->layout.rules.is_untested)
        hs_fail_untested(vm, "objects that ZGC has moved", error);
    if (table.count > MAX_ENTRIES)
        js_corrupt(error, "ZGC's forwarding table is damaged");
    uint64_t index = (heap_offset - table.page_start) >> table.alignment_shift;
    for (uint64_t probe = 0; probe < table.count && !*error; probe++) {
        uint64_t slot = (hash(index) + probe) % table.count;
        uint64_t entry = js_read_word(vm->target, table.entries + slot * JS_WORD, error);
        if (entry == (zgc->pages_forward ? UINT64_MAX : 0))
            break;
        if (entry >> (zgc->pages_forward ? 42 : 46) == index)
            return address - heap_offset + ((entry >> !zgc->pages_forward) & zgc->offset_mask);
    }
    return address;
}

static uint64_t locate_in_one_generation(const struct hs_vm *vm, uint64_t pointer, js_error **error)
{
    if (pointer & js_read_word(vm->target, vm->zgc->weak_bad_mask, error))
        pointer = forward(vm, 0, pointer, error);
    return (pointer & vm->zgc->offset_mask) | js_read_word(vm->target, vm->zgc->good_mask, error);
}

/* A bit for each generation that has moved objects since COLOUR was good. */
static unsigned stale_generations(const struct hs_vm *vm, uint64_t colour, js_error **error)
{
    return remap_index(colour) ^ remap_index(js_read_word(vm->target, vm->zgc->good_mask, error));
}

uint64_t hs_zgc_locate_field(struct hs_vm *vm, uint64_t pointer, js_error **error)
{
    if (!vm->zgc->is_generational)
        return locate_in_one_generation(vm, pointer, error);
    uint64_t address = pointer >> (REMAP_SHIFT + 1 + remap_index(pointer));
    unsigned stale = stale_generations(vm, pointer, error);
    if (!address || !stale)
        return address;
    struct forwarding table;
    bool is_young = stale == JS_BIT(YOUNG) ||
                    (stale != JS_BIT(OLD) && (pointer & REMEMBERED_MASK) != REMEMBERED_MASK &&
                     find_forwarding(vm, YOUNG, address & vm->zgc->offset_mask, &table, error));
    return forward(vm, is_young ? YOUNG : OLD, address, error);
}

/* What a thread's private copies of the collector's state say about one of its frames. */
struct frame_state {
    unsigned stale_generations; /* at least these */
    bool is_mended;
};

static struct frame_state read_frame_state(const struct hs_vm *vm, const struct js_frame *frame)
{
    /* Neither is exported: the masks come early in a Thread, as a good one and its inverse. */
    enum { FIRST_MASK = 40, LAST_MASK = 128, POLL_DATA_SIZE = 16, ARMED = 1 };
    g_autoptr(js_error) error = nullptr;
    uint64_t thread = frame && !frame->is_in_heap ? frame->thread->handle : 0;
    for (uint64_t at = thread + FIRST_MASK; thread && at < thread + LAST_MASK; at += JS_WORD) {
        uint64_t good = js_read_word(vm->target, at, &error);
        if (__builtin_popcountg(good) != 1 ||
            js_read_word(vm->target, at + JS_WORD, &error) != (good ^ REMAP_MASK))
            continue;
        /* The polling word is the stack's watermark: frames below it have been mended. */
        uint64_t poll = at - thread >= FIRST_MASK + POLL_DATA_SIZE
                            ? at - POLL_DATA_SIZE
                            : (thread + hs_offset(vm, HS_THREAD_STATE, &error) + JS_WORD) & ~7UL;
        uint64_t watermark = js_read_word(vm->target, poll, &error);
        unsigned stale = stale_generations(vm, good, &error);
        if (!error)
            return (struct frame_state){stale,
                                        !stale && watermark != ARMED && frame->sp <= watermark};
    }
    return (struct frame_state){};
}

/* A generational root has no colour, so an old copy's address can also be a new object's. */
uint64_t hs_zgc_locate_root(struct hs_vm *vm, uint64_t pointer, const struct js_frame *frame,
                            js_error **error)
{
    const struct hs_zgc *zgc = vm->zgc;
    if (!zgc->is_generational)
        return locate_in_one_generation(vm, pointer, error);
    uint64_t moved[GENERATIONS] = {forward(vm, YOUNG, pointer, error),
                                   forward(vm, OLD, pointer, error)};
    if (moved[YOUNG] == pointer && moved[OLD] == pointer)
        return pointer;
    struct frame_state state = read_frame_state(vm, frame);
    if (state.is_mended)
        return pointer;
    int generation = moved[YOUNG] == pointer ? OLD : YOUNG;
    bool moved_once = moved[!generation] == pointer;
    if (moved_once && (state.stale_generations & JS_BIT(generation) ||
                       !granule_entry(vm, zgc->page_map, pointer & zgc->offset_mask, error)))
        return moved[generation];
    js_fail(error, JITSCOPE_ERROR_UNREADABLE, "the collector may have moved the object");
    return 0;
}

#include "hotspot/gc/zgc.h"

constexpr int MAX_ENTRIES = 1 << 24;
/*
 * A generational pointer has one of four remap bits set. Each generation flips one bit of that
 * remap bit's index when it starts to relocate.
 */
enum { YOUNG, OLD, GENERATIONS };
enum { REMAP_SHIFT = 12, REMAP_MASK = 0xF << REMAP_SHIFT, REMEMBERED_MASK = 0x30 };

struct hs_zgc {
    bool is_generational;
    bool is_table_in_page; /* JDK 11: each page holds its own forwarding table */
    uint64_t offset_mask;
    uint64_t good_mask, weak_bad_mask;     /* the addresses of the masks, which change */
    uint64_t forwarding_maps[GENERATIONS]; /* by granule; non-generational ZGC uses only [0] */
    uint64_t page_map;
    uint64_t forwarding_size, forwarding_start, forwarding_shift, forwarding_entries;
};

/* Looks up ZGC's fields in VMStructs by name. */
struct resolver {
    struct hs_vm *vm;
    char prefix; /* 'Z', or 'X' for non-generational ZGC in JDK 21 to 23 */
    js_error **error;
};

/* Each '?' in PATTERN stands for the resolver's prefix. */
static struct hs_field find_field(const struct resolver *resolver, const char *pattern)
{
    char *name = (char *)js_arena_string(&resolver->vm->runtime.epoch->arena, pattern);
    return hs_vmstructs_field(resolver->vm->vmstructs, g_strdelimit(name, "?", resolver->prefix));
}

static uint64_t field_offset(const struct resolver *resolver, const char *pattern)
{
    struct hs_field found = find_field(resolver, pattern);
    return hs_field_offset(resolver->vm, &found, resolver->error);
}

static uint64_t read_field(const struct resolver *resolver, uint64_t object, const char *pattern)
{
    return js_read_word(resolver->vm->target, object + field_offset(resolver, pattern),
                        resolver->error);
}

/*
 * The ZGenerations are not exported, so the ZHeap is scanned for them. Each starts with its id,
 * pointers to the page allocator and the page table, and then its forwarding table.
 */
static void find_generations(const struct resolver *resolver, struct hs_zgc *zgc, uint64_t heap)
{
    struct js_target *target = resolver->vm->target;
    uint64_t allocator = heap + field_offset(resolver, "?Heap::_page_allocator");
    uint64_t page_table = heap + field_offset(resolver, "?Heap::_page_table");
    uint64_t end = heap + MIN(hs_vmstructs_size(resolver->vm->vmstructs, "ZHeap"), 1 << 20);
    for (uint64_t at = heap; at < end && !*resolver->error; at += JS_WORD) {
        if (js_read_word(target, at, resolver->error) != allocator ||
            js_read_word(target, at + JS_WORD, resolver->error) != page_table)
            continue;
        uint8_t id = js_read_u8(target, at - JS_WORD, resolver->error);
        uint64_t map = read_field(resolver, at + 2 * JS_WORD, "?GranuleMapForForwarding::_map");
        uint64_t map_size = js_read_word(target, at + 2 * JS_WORD, resolver->error);
        if (id < GENERATIONS && map_size && map)
            zgc->forwarding_maps[id] = map;
    }
    if (!zgc->forwarding_maps[YOUNG] || !zgc->forwarding_maps[OLD])
        js_fail(resolver->error, JITSCOPE_ERROR_UNSUPPORTED, "cannot find ZGC's forwarding tables");
}

static unsigned remap_index(uint64_t colour)
{
    return __builtin_ctzg((colour & REMAP_MASK) | JS_BIT(REMAP_SHIFT + 3)) - REMAP_SHIFT;
}

/*
 * The positions of the colour bits are not exported. On an untested release, check the assumed
 * positions against the good mask and the load shift, which are exported.
 */
static void check_colours(const struct resolver *resolver, const struct hs_zgc *zgc,
                          uint64_t globals)
{
    struct js_target *target = resolver->vm->target;
    uint64_t good = js_read_word(target, zgc->good_mask, resolver->error);
    uint64_t shift = js_read_word(
        target, read_field(resolver, globals, "?GlobalsForVMStructs::_?PointerLoadShift"),
        resolver->error);
    if (good & ~(uint64_t)REMAP_MASK || shift != REMAP_SHIFT + 1 + remap_index(good))
        hs_fail_untested(resolver->vm, "ZGC's pointers", resolver->error);
}

struct hs_zgc *hs_zgc_open(struct hs_vm *vm, js_error **error)
{
    struct hs_zgc *zgc = g_new0(struct hs_zgc, 1);
    bool has_both = hs_vmstructs_size(vm->vmstructs, "XHeap");
    struct resolver resolver = {vm, has_both && !vm->flags.generational_zgc ? 'X' : 'Z', error};
    uint64_t globals = read_field(&resolver, 0, "?GlobalsForVMStructs::_instance_p");
    uint64_t heap =
        hs_get_static(vm, HS_HEAP, error) + field_offset(&resolver, "?CollectedHeap::_heap");
    zgc->is_generational =
        find_field(&resolver, "?GlobalsForVMStructs::_?PointerLoadGoodMask").is_present;
    zgc->is_table_in_page = find_field(&resolver, "?Page::_forwarding").is_present;
    if (zgc->is_generational) {
        zgc->good_mask =
            read_field(&resolver, globals, "?GlobalsForVMStructs::_?PointerLoadGoodMask");
        zgc->page_map = read_field(&resolver, heap + field_offset(&resolver, "?Heap::_page_table"),
                                   "?GranuleMapForPageTable::_map");
        find_generations(&resolver, zgc, heap);
        if (vm->layout.rules.is_untested)
            check_colours(&resolver, zgc, globals);
    } else {
        zgc->good_mask = read_field(&resolver, globals, "?GlobalsForVMStructs::_?AddressGoodMask");
        zgc->weak_bad_mask =
            read_field(&resolver, globals, "?GlobalsForVMStructs::_?AddressWeakBadMask");
    }
    if (zgc->is_table_in_page) {
        zgc->offset_mask = hs_vmstructs_constant(vm->vmstructs, "ZAddressOffsetMask", 0);
        zgc->page_map = read_field(&resolver, heap, "?Heap::_pagetable");
        zgc->forwarding_start = field_offset(&resolver, "?Page::_virtual");
        zgc->forwarding_shift = field_offset(&resolver, "?Page::_type");
        zgc->forwarding_entries = field_offset(&resolver, "?Page::_forwarding");
        return zgc;
    }
    zgc->offset_mask = js_read_word(
        vm->target, read_field(&resolver, globals, "?GlobalsForVMStructs::_?AddressOffsetMask"),
        error);
    if (!zgc->is_generational)
        zgc->forwarding_maps[0] =
            read_field(&resolver, heap + field_offset(&resolver, "?Heap::_forwarding_table"),
                       "?GranuleMapForForwarding::_map");
    zgc->forwarding_size =
        hs_vmstructs_size(vm->vmstructs, resolver.prefix == 'X' ? "XForwarding" : "ZForwarding");
    zgc->forwarding_start = field_offset(&resolver, "?Forwarding::_virtual");
    zgc->forwarding_shift = field_offset(&resolver, "?Forwarding::_object_alignment_shift");
    zgc->forwarding_entries = field_offset(&resolver, "?Forwarding::_entries");
    return zgc;
}

/* A ZForwarding: the hash table that says where the objects of one page have moved. */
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
    if (zgc->is_table_in_page)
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

/* Returns the new address of the object at ADDRESS, or ADDRESS if the object has not moved. */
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
        if (entry == (zgc->is_table_in_page ? UINT64_MAX : 0))
            break;
        if (entry >> (zgc->is_table_in_page ? 42 : 46) == index)
            return address - heap_offset + ((entry >> !zgc->is_table_in_page) & zgc->offset_mask);
    }
    return address;
}

static uint64_t locate_non_generational(const struct hs_vm *vm, uint64_t pointer, js_error **error)
{
    if (pointer & js_read_word(vm->target, vm->zgc->weak_bad_mask, error))
        pointer = forward(vm, 0, pointer, error);
    return (pointer & vm->zgc->offset_mask) | js_read_word(vm->target, vm->zgc->good_mask, error);
}

/* Returns a bit for each generation that has started to relocate since COLOUR was good. */
static unsigned stale_generations(const struct hs_vm *vm, uint64_t colour, js_error **error)
{
    return remap_index(colour) ^ remap_index(js_read_word(vm->target, vm->zgc->good_mask, error));
}

uint64_t hs_zgc_locate_field(struct hs_vm *vm, uint64_t pointer, js_error **error)
{
    if (!vm->zgc->is_generational)
        return locate_non_generational(vm, pointer, error);
    uint64_t address = pointer >> (REMAP_SHIFT + 1 + remap_index(pointer));
    unsigned stale = stale_generations(vm, pointer, error);
    if (!address || !stale)
        return address;
    /* If both generations are stale, choose one as ZBarrier::remap_generation does. */
    struct forwarding table;
    bool is_young = stale == JS_BIT(YOUNG) ||
                    (stale != JS_BIT(OLD) && (pointer & REMEMBERED_MASK) != REMEMBERED_MASK &&
                     find_forwarding(vm, YOUNG, address & vm->zgc->offset_mask, &table, error));
    return forward(vm, is_young ? YOUNG : OLD, address, error);
}

/* What a thread's own copy of the good mask, and its stack watermark, say about one frame. */
struct frame_state {
    unsigned stale_generations; /* other generations may be stale too */
    bool is_processed;          /* the GC has already healed the frame's references */
};

static struct frame_state read_frame_state(const struct hs_vm *vm, const struct js_frame *frame)
{
    /*
     * Neither the masks nor the polling word are exported. The masks come early in a Thread, and
     * are recognized as a good mask followed by its inverse.
     */
    enum { FIRST_MASK = 40, LAST_MASK = 128, POLL_DATA_SIZE = 16, ARMED = 1 };
    g_autoptr(js_error) error = nullptr;
    uint64_t thread = frame && !frame->is_in_heap ? frame->thread->handle : 0;
    for (uint64_t at = thread + FIRST_MASK; thread && at < thread + LAST_MASK; at += JS_WORD) {
        uint64_t good = js_read_word(vm->target, at, &error);
        if (__builtin_popcountg(good) != 1 ||
            js_read_word(vm->target, at + JS_WORD, &error) != (good ^ REMAP_MASK))
            continue;
        /*
         * The polling word holds the watermark. The GC has processed the frames at lower addresses.
         */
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

/*
 * In generational ZGC a root has no colour, so one address can be both a moved object's old address
 * and a new object's. Fails if neither the frame's state nor the page table tells which is meant.
 */
uint64_t hs_zgc_locate_root(struct hs_vm *vm, uint64_t pointer, const struct js_frame *frame,
                            js_error **error)
{
    const struct hs_zgc *zgc = vm->zgc;
    if (!zgc->is_generational)
        return locate_non_generational(vm, pointer, error);
    uint64_t moved[GENERATIONS] = {forward(vm, YOUNG, pointer, error),
                                   forward(vm, OLD, pointer, error)};
    if (moved[YOUNG] == pointer && moved[OLD] == pointer)
        return pointer;
    struct frame_state state = read_frame_state(vm, frame);
    if (state.is_processed)
        return pointer;
    int generation = moved[YOUNG] == pointer ? OLD : YOUNG;
    bool moved_once = moved[!generation] == pointer;
    if (moved_once && (state.stale_generations & JS_BIT(generation) ||
                       !granule_entry(vm, zgc->page_map, pointer & zgc->offset_mask, error)))
        return moved[generation];
    js_fail(error, JITSCOPE_ERROR_UNREADABLE, "the collector may have moved the object");
    return 0;
}

#include "hotspot/monitors.h"

#include "hotspot/gc/heap.h"
#include "hotspot/site.h"
#include "java/object.h"

constexpr int MAX_MONITORS = 1 << 24;
constexpr int MAX_LOCK_STACK = 64;
constexpr int MAX_CANDIDATES = 4096;
constexpr uint64_t BIASED_THREAD_ALIGNMENT = 1024;

/* The ways in which a lock can identify its owner. Fields that do not apply are 0. */
struct owner {
    uint64_t thread, stack_address;
    int64_t id;
    struct js_holder holder;
};

static GHashTable *index_monitors(struct hs_vm *vm, js_error **error)
{
    GHashTable *index = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    uint64_t list = hs_offset(vm, HS_MONITORS_IN_USE, error);
    for (uint64_t monitor = hs_get(vm, list, HS_MONITOR_LIST_HEAD, error);
         monitor && g_hash_table_size(seen) < MAX_MONITORS &&
         g_hash_table_add(seen, js_key(monitor));
         monitor = hs_get(vm, monitor, HS_MONITOR_NEXT, error)) {
        g_autoptr(js_error) ignored = nullptr;
        gpointer object = js_key(hs_get_object(vm, monitor, HS_MONITOR_OBJECT, &ignored));
        /* The newest monitor comes first. An older one for the same object has been deflated. */
        if (!g_hash_table_contains(index, object))
            g_hash_table_insert(index, object, js_key(monitor));
    }
    return index;
}

/*
 * IN_HEADER is the mark word without its tag, which is normally the ObjectMonitor's address. With
 * UseObjectMonitorTable the tag says only that a monitor exists, so the in-use list is searched.
 */
static uint64_t find_monitor(struct hs_vm *vm, uint64_t object, uint64_t in_header,
                             js_error **error)
{
    g_autoptr(js_error) ignored = nullptr;
    if (hs_get_object(vm, in_header, HS_MONITOR_OBJECT, &ignored) == object)
        return in_header;
    if (!hs_caches(vm)->monitors)
        hs_caches(vm)->monitors = index_monitors(vm, error);
    return GPOINTER_TO_SIZE(hs_cache_lookup(hs_caches(vm)->monitors, object));
}

static struct owner owner_of_monitor(const struct hs_vm *vm, uint64_t monitor, js_error **error)
{
    int64_t value = (int64_t)hs_get(vm, monitor, HS_MONITOR_OWNER, error);
    if (value == hs_constant(vm, HS_ANONYMOUS_OWNER, error) && !*error)
        return (struct owner){.stack_address =
                                  hs_has(vm, HS_MONITOR_STACK_LOCKER)
                                      ? hs_get(vm, monitor, HS_MONITOR_STACK_LOCKER, error)
                                      : 0,
                              .holder = {.is_locked = true, .is_anonymous = true}};
    if (value <= hs_constant(vm, HS_DEFLATER_MARKER, error))
        return (struct owner){};
    /*
     * Since JDK 24 the owner is a thread id. Before, it is a JavaThread or a BasicLock's address.
     */
    return hs_has(vm, HS_THREAD_OWNER_ID) ? (struct owner){.id = value, .holder.is_locked = true}
                                          : (struct owner){value, value, .holder.is_locked = true};
}

static struct owner owner_of_object(struct hs_vm *vm, uint64_t object, js_error **error)
{
    uint64_t mark = js_read_word(vm->target, object, error);
    int64_t tag = (int64_t)mark & hs_constant(vm, HS_MARK_LOCK_MASK, error);
    if (vm->flags.biased_locking && ((int64_t)mark & hs_constant(vm, HS_MARK_BIAS_MASK, error)) ==
                                        hs_constant(vm, HS_MARK_BIASED, error))
        return (struct owner){mark & -BIASED_THREAD_ALIGNMENT, .holder.is_biased = true};
    if (tag == hs_constant(vm, HS_MARK_LOCKED, error))
        return (struct owner){.stack_address = mark,
                              .holder = {.is_locked = true, .is_anonymous = true}};
    uint64_t monitor = tag == hs_constant(vm, HS_MARK_MONITOR, error)
                           ? find_monitor(vm, object, mark - tag, error)
                           : 0;
    return monitor ? owner_of_monitor(vm, monitor, error) : (struct owner){};
}

/* Appends the uint64_t address of each object that THREAD has locked without an ObjectMonitor. */
static void list_lock_stack(struct hs_vm *vm, const struct jitscope_thread *thread, GArray *objects)
{
    if (!thread->handle || !hs_has(vm, HS_THREAD_LOCK_STACK))
        return;
    g_autoptr(js_error) error = nullptr;
    uint64_t stack = thread->handle + hs_offset(vm, HS_THREAD_LOCK_STACK, &error);
    uint64_t base = stack + hs_offset(vm, HS_LOCK_STACK_BASE, &error);
    uint64_t top = thread->handle + hs_get(vm, stack, HS_LOCK_STACK_TOP, &error);
    /* The GC updates the lock stack when it processes the top of the thread's stack. */
    struct js_frame top_frame = {.sp = thread->anchor.sp, .thread = thread};
    for (uint64_t at = base; at < top && at < base + MAX_LOCK_STACK * JS_WORD && !error;
         at += JS_WORD) {
        uint64_t bits = js_read_word(vm->target, at, &error);
        uint64_t object = hs_locate(&vm->runtime, bits, JS_PLAIN, &top_frame, &error);
        g_array_append_val(objects, object);
    }
}

static bool contains(const GArray *objects, uint64_t object)
{
    for (guint i = 0; i < objects->len; i++) {
        if (g_array_index(objects, uint64_t, i) == object)
            return true;
    }
    return false;
}

static bool is_owner(struct hs_vm *vm, const struct owner *owner,
                     const struct jitscope_thread *thread, uint64_t object)
{
    if ((owner->thread && owner->thread == thread->handle) ||
        (owner->id && owner->id == thread->owner_id) ||
        hs_range_has(thread->stack, owner->stack_address))
        return true;
    if (!owner->holder.is_anonymous || !object)
        return false;
    g_autoptr(GArray) locked = g_array_new(false, false, sizeof(uint64_t));
    list_lock_stack(vm, thread, locked);
    return contains(locked, object);
}

struct js_holder hs_holder_of(struct js_runtime *runtime, struct jitscope_thread *const *threads,
                              size_t count, uint64_t object, uint64_t monitor)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    g_autoptr(js_error) error = nullptr;
    struct owner owner =
        monitor ? owner_of_monitor(vm, monitor, &error) : owner_of_object(vm, object, &error);
    if (error)
        return (struct js_holder){.is_locked = true, .is_anonymous = true};
    for (size_t i = 0; i < count && !owner.holder.thread; i++) {
        if (is_owner(vm, &owner, threads[i], object))
            owner.holder.thread = threads[i];
    }
    return owner.holder;
}

struct search {
    struct hs_vm *vm;
    const struct js_frame *frame;
    GArray *objects;
    bool has_biased;
};

static struct js_holder holder_in_frame(const struct search *search, uint64_t object)
{
    struct jitscope_thread *thread = (struct jitscope_thread *)search->frame->thread;
    return hs_holder_of(&search->vm->runtime, &thread, 1, object, 0);
}

static void try_object(struct search *search, uint64_t address)
{
    struct js_runtime *runtime = &search->vm->runtime;
    g_autoptr(js_error) ignored = nullptr;
    struct js_object object;
    if (address < runtime->heap_start || address >= runtime->heap_end ||
        contains(search->objects, address) ||
        !js_object_open(runtime, js_reference(address), &object, &ignored))
        return;
    struct js_holder holder = holder_in_frame(search, address);
    search->has_biased |= holder.thread && holder.is_biased;
    if (holder.thread && !holder.is_biased)
        g_array_append_val(search->objects, address);
}

/*
 * Tries BITS as one plain reference and as two compressed ones. FRAME is nullptr for a constant
 * that is embedded in the code.
 */
static void try_bits(struct search *search, uint64_t bits, const struct js_frame *frame)
{
    struct js_runtime *runtime = &search->vm->runtime;
    g_autoptr(js_error) ignored = nullptr;
    try_object(search, hs_locate(runtime, bits, JS_PLAIN, frame, &ignored));
    for (int half = 0; frame && search->vm->flags.compressed_oops && half < 2;
         half++, bits >>= 32) {
        js_error_clear(&ignored);
        try_object(search, hs_locate(runtime, (uint32_t)bits, JS_FIELD_REFERENCE, frame, &ignored));
    }
}

static void try_words(struct search *search, struct js_range range, const struct js_frame *frame,
                      js_error **error)
{
    for (uint64_t at = range.start, left = MAX_CANDIDATES; at < range.end && left--; at += JS_WORD)
        try_bits(search, js_read_word(search->vm->target, at, error), frame);
}

/*
 * Replaces the contents of MONITORS by the js_monitors of the safepoint at PC, outermost first.
 * Leaves out a monitor that the code is only about to lock.
 */
static void list_monitors_at(struct hs_vm *vm, const struct hs_code *code, uint64_t pc,
                             GArray *monitors)
{
    g_autoptr(js_error) error = nullptr;
    const struct hs_pc_info *pc_info = pc ? hs_pc_info_at(vm, pc, &error) : nullptr;
    g_array_set_size(monitors, 0);
    if (!pc_info || !pc_info->site || pc_info->code != code)
        return;
    vm->runtime.code->describe(&vm->runtime, pc_info->site);
    for (size_t i = pc_info->site->scope_count; i-- > 0;) {
        const struct js_scope *scope = &pc_info->site->scopes[i];
        g_array_append_vals(monitors, scope->monitors,
                            scope->monitor_count -
                                (!i && scope->monitor_count && scope->is_locking));
    }
}

/*
 * A biased mark word is the same whether or not the object is locked, so the debug info must
 * decide. A monitor is held at this pc if every safepoint ahead lists it, since each monitorenter
 * has a safepoint in its slow path. Fails if a neighbouring safepoint lists more than can be
 * proved.
 */
static bool add_biased_locks(struct search *search, js_error **error)
{
    const struct hs_site *site = (const struct hs_site *)search->frame->site;
    const struct hs_code *code = (const struct hs_code *)search->frame->code;
    g_autoptr(GArray) monitors = g_array_new(false, false, sizeof(struct js_monitor));
    guint fewest = site->ahead_count ? G_MAXUINT : 0;
    guint most = 0;
    for (size_t i = site->neighbour_count; i-- > 0;) {
        list_monitors_at(search->vm, code, site->neighbours[i], monitors);
        most = MAX(most, monitors->len);
        fewest = i < site->ahead_count ? MIN(fewest, monitors->len) : fewest;
    }
    guint proved = 0;
    for (; proved < fewest; proved++) {
        const struct js_monitor *monitor = &g_array_index(monitors, struct js_monitor, proved);
        if (monitor->is_eliminated)
            continue;
        uint64_t object = js_address_of(
            js_location_read(&search->vm->runtime, search->frame, &monitor->owner, "L"));
        if (!object || !holder_in_frame(search, object).thread)
            break;
        if (!contains(search->objects, object))
            g_array_append_val(search->objects, object);
    }
    return proved >= most ||
           js_fail(error, JITSCOPE_ERROR_UNREADABLE,
                   "it is between safepoints, where a biased lock looks the same as a free one");
}

/*
 * Compiled code needs a reference to each object that it has locked, in order to unlock it. So
 * every word of the frame, every register and every embedded constant is tried as a reference, and
 * the mark word of that object tells whether this thread owns it.
 */
bool hs_locked_objects(struct js_runtime *runtime, const struct js_frame *frame, GArray *objects,
                       js_error **error)
{
    struct search search = {hs_vm_of(runtime), frame, objects, false};
    const struct hs_code *code = (const struct hs_code *)frame->code;
    try_words(&search, (struct js_range){frame->sp, frame->base}, frame, error);
    for (int i = 0; i < __builtin_popcountg(frame->known); i++)
        try_bits(&search, frame->registers[i].value, frame);
    try_words(&search, code->oops, nullptr, error);
    return search.has_biased ? add_biased_locks(&search, error) : !*error;
}

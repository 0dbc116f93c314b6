/* Gives a debugger the library's walks, one frame at a time, and the symbols that go with them. */
#include "debugger/debugger.h"
#include "target/module.h"
#include "threads/thread_list.h"

/* The walks that were made since the program stopped. */
struct walks {
    GPtrArray *threads; /* nullptr until needed */
    bool is_updated;    /* jitscope_debugger_update() has run */
    GHashTable *frames; /* by frame_key: the js_frames that the debugger can ask about next */
};

struct frame_key {
    uint64_t pc, sp;
};

static guint hash_key(gconstpointer key)
{
    return g_int64_hash(&((const struct frame_key *)key)->sp);
}

static gboolean equal_keys(gconstpointer left, gconstpointer right)
{
    return memcmp(left, right, sizeof(struct frame_key)) == 0;
}

static void init_walks(void *walks)
{
    ((struct walks *)walks)->frames = g_hash_table_new_full(hash_key, equal_keys, g_free, nullptr);
}

static void clear_walks(void *data)
{
    struct walks *walks = data;
    g_clear_pointer(&walks->threads, g_ptr_array_unref);
    g_hash_table_unref(walks->frames);
}

static const struct js_cache_type walks_type = {sizeof(struct walks), init_walks, clear_walks};

static struct walks *walks_of(const jitscope_debugger *debugger)
{
    return js_epoch_cache(debugger->runtime->epoch, &walks_type);
}

static bool list_threads(jitscope_debugger *debugger, js_error **error)
{
    if (!js_require_pause(debugger->target, error))
        return false;
    if (walks_of(debugger)->threads)
        return true;
    walks_of(debugger)->threads = g_ptr_array_new();
    if (!js_list_threads(debugger->runtime, JS_FOR_DEBUGGER, walks_of(debugger)->threads, error)) {
        g_clear_pointer(&walks_of(debugger)->threads, g_ptr_array_unref);
        return false;
    }
    g_hash_table_remove_all(debugger->handles);
    for (guint i = 0; i < walks_of(debugger)->threads->len; i++) {
        const struct jitscope_thread *thread = walks_of(debugger)->threads->pdata[i];
        g_hash_table_insert(debugger->handles, js_key(thread->tid), js_key(thread->handle));
    }
    return true;
}

static void index_frame(jitscope_debugger *debugger, uint64_t pc, uint64_t sp,
                        const struct js_frame *frame)
{
    struct frame_key key = {pc, sp};
    g_hash_table_insert(walks_of(debugger)->frames, g_memdup2(&key, sizeof key), (gpointer)frame);
}

/*
 * The debugger finds a thread's top frame and each caller of native code by itself, so those frames
 * are indexed at once. set_caller() indexes the others as the debugger reaches them.
 */
static void walk_thread(jitscope_debugger *debugger, struct jitscope_thread *thread)
{
    js_walk_thread(debugger->walker, thread);
    for (size_t i = 0; i < thread->walked.machine_frame_count; i++) {
        const struct js_frame *frame = &thread->walked.machine_frames[i];
        if (frame->code && (i == 0 || !frame[-1].code))
            index_frame(debugger, frame->pc, frame->sp, frame);
    }
}

jitscope_error *jitscope_debugger_update(jitscope_debugger *debugger, int focus,
                                         const char *const **stale, const char *const **fresh)
{
    js_error *error = nullptr;
    /*
     * Drop earlier walks: made while the debugger was unwinding, they could not ask for registers.
     */
    js_epoch_drop_caches(debugger->runtime->epoch, &walks_type);
    if (!list_threads(debugger, &error))
        return error;
    const struct jitscope_thread *stepped = nullptr;
    for (guint i = 0; i < walks_of(debugger)->threads->len; i++) {
        struct jitscope_thread *thread = walks_of(debugger)->threads->pdata[i];
        if (thread->tid == focus) {
            stepped = thread;
            thread->has_last_java_frame = false;
            thread->may_run_java = true;
        }
    }
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    js_thread_cache_select(debugger->thread_cache, debugger->runtime, walks_of(debugger)->threads,
                           chosen);
    for (guint i = 0; i < chosen->len; i++)
        walk_thread(debugger, chosen->pdata[i]);
    walks_of(debugger)->is_updated = true;
    g_autofree uint64_t *symbols_hashes = g_new(uint64_t, chosen->len);
    g_ptr_array_set_size(debugger->stale, 0);
    g_ptr_array_set_size(debugger->fresh, 0);
    /* The stale files have to go even if new ones cannot be written. */
    g_autoptr(js_error) problem = nullptr;
    if (!js_symbol_set_update(debugger->symbols, chosen, stepped, symbols_hashes, debugger->stale,
                              debugger->fresh, &problem))
        js_target_warn(debugger->target, "some Java frames have no symbols: %s", problem->message);
    for (guint i = 0; i < chosen->len; i++)
        js_thread_cache_set_hash(debugger->thread_cache, chosen->pdata[i], symbols_hashes[i]);
    g_ptr_array_add(debugger->stale, nullptr);
    g_ptr_array_add(debugger->fresh, nullptr);
    *stale = (const char *const *)debugger->stale->pdata;
    *fresh = (const char *const *)debugger->fresh->pdata;
    return nullptr;
}

bool jitscope_debugger_claims(const jitscope_debugger *debugger, uint64_t pc)
{
    const struct js_runtime *runtime = debugger->runtime;
    return runtime->code->owns(runtime, pc) || js_is_shadow(debugger->target->arch, pc);
}

static uint64_t handle_of(const jitscope_debugger *debugger, int tid)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(debugger->handles, js_key(tid)));
}

/*
 * Whether the thread register still holds the handle that TID had when threads were last listed. A
 * debugger unwinds several times in each step, and listing all threads would dominate that time.
 */
static bool has_known_handle(const jitscope_debugger *debugger, int tid,
                             const struct jitscope_registers *registers)
{
    int number = debugger->runtime->thread_register;
    return handle_of(debugger, tid) && registers->known[number] &&
           registers->value[number] == handle_of(debugger, tid);
}

jitscope_error *jitscope_debugger_walk(jitscope_debugger *debugger, int tid,
                                       const struct jitscope_registers *registers, bool innermost)
{
    js_error *error = nullptr;
    if (!js_require_pause(debugger->target, &error) ||
        (!has_known_handle(debugger, tid, registers) && !list_threads(debugger, &error)))
        return error;
    struct jitscope_thread *segment =
        js_arena_new(&debugger->runtime->epoch->arena, struct jitscope_thread, 1);
    segment->options = JS_FOR_DEBUGGER;
    segment->handle = handle_of(debugger, tid);
    for (guint i = 0; walks_of(debugger)->is_updated && i < walks_of(debugger)->threads->len; i++) {
        struct jitscope_thread *thread = walks_of(debugger)->threads->pdata[i];
        if (thread->tid == tid && !thread->is_walked) /* the thread cache skipped it */
            walk_thread(debugger, thread);
    }
    struct frame_key key = {registers->value[JS_PC], registers->value[JS_SP]};
    if (g_hash_table_contains(walks_of(debugger)->frames, &key))
        return nullptr;
    struct js_registers start;
    js_registers_import(&start, registers);
    js_walk_segment(debugger->walker, segment, &start, innermost ? JS_INTERRUPTED : JS_CALLED_OUT);
    if (segment->walked.machine_frame_count && !segment->walked.machine_frames->code)
        js_fail(&error, JITSCOPE_ERROR_USAGE, "a walk must start in generated code");
    else if (segment->walked.machine_frame_count)
        index_frame(debugger, key.pc, key.sp, segment->walked.machine_frames);
    else
        js_corrupt(&error, "%s", segment->problem);
    return error;
}

static void set_caller(jitscope_debugger *debugger, const struct js_frame *frame, uint64_t pc,
                       struct jitscope_unwind_info *info)
{
    for (js_register_set left = debugger->target->arch->unwound; left; left &= left - 1) {
        int number = __builtin_ctzg(left);
        struct js_saved_register saved = {};
        info->caller.known[number] = js_frame_register(frame, number, &saved);
        info->caller.value[number] = saved.value;
    }
    info->caller.value[JS_PC] = pc;
    if (frame->code)
        index_frame(debugger, pc, frame->sp, frame);
}

/*
 * GDB requires frame bases to be in stack order. So a frame in the heap takes the base of the
 * nearest younger frame that is on the stack.
 */
static uint64_t stack_base_of(const struct js_frame *frame)
{
    while (frame->is_in_heap && frame > frame->thread->walked.machine_frames)
        frame--;
    return frame->base;
}

static void unwind_to_caller(jitscope_debugger *debugger, const struct js_frame *frame,
                             struct jitscope_unwind_info *info)
{
    const struct jitscope_thread *thread = frame->thread;
    const struct js_frame *caller = frame + 1;
    if (caller == thread->walked.machine_frames + thread->walked.machine_frame_count) {
        info->problem = thread->problem ? thread->problem : "the stack ends here";
        return;
    }
    /*
     * A caller in the heap has no return address on the stack that GDB must see, so it needs no raw
     * frame, only its shadow.
     */
    uint64_t shadow = caller->is_in_heap ? js_symbol_set_shadow(debugger->symbols, caller) : 0;
    set_caller(debugger, caller, shadow ? shadow : caller->pc, info);
}

static const struct js_frame *find_frame(jitscope_debugger *debugger, uint64_t pc, uint64_t sp,
                                         js_error **error)
{
    const struct js_frame *frame =
        js_require_pause(debugger->target, error)
            ? g_hash_table_lookup(walks_of(debugger)->frames, &(struct frame_key){pc, sp})
            : nullptr;
    if (!frame)
        js_fail(error, JITSCOPE_ERROR_NOT_FOUND, "no walk has met this frame");
    return frame;
}

jitscope_error *jitscope_debugger_unwind(jitscope_debugger *debugger, uint64_t pc, uint64_t sp,
                                         struct jitscope_unwind_info *info)
{
    js_error *error = nullptr;
    const struct js_frame *frame = find_frame(debugger, pc, sp, &error);
    if (!frame)
        return error;
    uint64_t shadow = js_is_shadow(debugger->target->arch, pc)
                          ? 0
                          : js_symbol_set_shadow(debugger->symbols, frame);
    *info = (struct jitscope_unwind_info){
        .frame_base = stack_base_of(frame),
        .code_start = (frame->is_in_heap ? frame->sp : frame->code->start) +
                      js_is_shadow(debugger->target->arch, pc),
        .has_shadow = shadow,
        .is_entry = frame->is_entry,
        .is_approximate = frame->site && frame->site->scopes->position.approximate,
        .has_variables = frame->site && !frame->site->no_variables,
    };
    if (shadow)
        set_caller(debugger, frame, shadow, info);
    else
        unwind_to_caller(debugger, frame, info);
    return nullptr;
}

bool jitscope_debugger_unwind_native(jitscope_debugger *debugger,
                                     const struct jitscope_registers *registers, bool innermost,
                                     struct jitscope_unwind_info *info)
{
    g_autoptr(js_error) error = nullptr;
    struct js_walk walk = {.thread = &(struct jitscope_thread){},
                           .arrival = innermost ? JS_INTERRUPTED : JS_CALLED_OUT};
    js_registers_import(&walk.registers, registers);
    const struct js_module *module = js_module_at(debugger->target, walk.registers.value[JS_PC]);
    if (!module || !js_require_pause(debugger->target, &error))
        return false;
    *info = (struct jitscope_unwind_info){.frame_base = walk.registers.value[JS_SP] + JS_WORD,
                                          .code_start = module->mapping->start};
    if (!js_native_step(debugger->walker->native, &walk, &error) || walk.is_over) {
        info->problem = js_arena_string(&debugger->runtime->epoch->arena,
                                        error ? error->message : "the stack ends here");
        return true;
    }
    info->frame_base = walk.registers.value[JS_SP];
    for (js_register_set left = debugger->target->arch->unwound; left; left &= left - 1) {
        int number = __builtin_ctzg(left);
        info->caller.known[number] = js_registers_has(&walk.registers, number);
        info->caller.value[number] = walk.registers.value[number];
    }
    return walk.arrival != JS_INTERRUPTED;
}

jitscope_error *jitscope_debugger_frame(jitscope_debugger *debugger, uint64_t pc, uint64_t sp,
                                        size_t inlined, const jitscope_frame **frame)
{
    js_error *error = nullptr;
    struct jitscope_frame found = {find_frame(debugger, pc, sp, &error), inlined};
    if (!found.machine)
        return error;
    if (inlined >= (found.machine->site ? found.machine->site->scope_count : 1))
        js_fail(&error, JITSCOPE_ERROR_USAGE, "fewer methods than that are inlined there");
    else
        *frame = js_arena_copy(&debugger->runtime->epoch->arena, &found, sizeof found);
    return error;
}

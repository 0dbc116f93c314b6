#include "watch/coverage.h"

#include "hotspot/code_cache.h"
#include "hotspot/interpreter.h"
#include "hotspot/loaded_classes.h"
#include "hotspot/steering.h"
#include "watch/running_frames.h"

/* Witnesses take over after this many diversions with no hit, within this time. */
constexpr unsigned MAX_IDLE_DIVERSIONS = 50;
constexpr gint64 IDLE_WINDOW = 50 * G_TIME_SPAN_MILLISECOND;
constexpr gint64 MIN_SEARCH_PERIOD = G_TIME_SPAN_SECOND;

#define USE_FRESH_EPOCH(coverage)                                                                  \
    js_epoch_restart(&(coverage)->scratch);                                                        \
    js_target_drop_pages((coverage)->vm->target);                                                  \
    JS_USE_EPOCH(&(coverage)->vm->runtime, &(coverage)->scratch)

static struct js_compilation *compilation_at(const struct js_coverage *coverage, guint index)
{
    return coverage->compilations.entrant->pdata[index];
}

static guint compilation_count(const struct js_coverage *coverage)
{
    return coverage->compilations.entrant->len;
}

/* Frames of retired code run on, so its witnesses stay until those frames have been examined. */
static void drop_compilation(struct js_coverage *coverage, guint index)
{
    struct js_compilation *compilation = compilation_at(coverage, index);
    gint64 now = g_get_monotonic_time();
    if (compilation->uses_witnesses && !compilation->retired_at) {
        compilation->retired_at = now;
        coverage->has_unseen_frames = coverage->has_new_plan = true;
    } else if (!compilation->uses_witnesses || now - compilation->retired_at > G_TIME_SPAN_SECOND) {
        g_ptr_array_remove_index(coverage->compilations.entrant, index);
        coverage->has_new_plan = true;
    }
}

static void drop_retired(struct js_coverage *coverage)
{
    for (guint i = compilation_count(coverage); i-- > 0;) {
        if (js_compilation_is_retired(coverage->vm, compilation_at(coverage, i)))
            drop_compilation(coverage, i);
    }
}

static void add_class(struct js_coverage *coverage, uint64_t klass, js_error **error)
{
    bool has_points = js_points_search(&coverage->points, klass, error);
    js_carriers_note_class(coverage->carriers, klass, has_points);
    coverage->has_new_plan |= has_points;
    coverage->has_new_classes = true;
}

static struct js_compilation *add_code(struct js_coverage *coverage, const struct hs_code *code)
{
    struct js_compilation *added = js_compilations_add(&coverage->compilations, code);
    coverage->has_new_plan |= added != nullptr;
    return added;
}

static bool search_classes(struct js_coverage *coverage, js_error **error)
{
    guint known = coverage->points.all->len;
    g_autoptr(GArray) klasses = g_array_new(false, false, sizeof(uint64_t));
    hs_list_klasses(coverage->vm, klasses, error);
    for (guint i = 0; i < klasses->len && !*error; i++) {
        if (!js_points_know(&coverage->points, g_array_index(klasses, uint64_t, i)))
            add_class(coverage, g_array_index(klasses, uint64_t, i), error);
    }
    js_carriers_update(coverage->carriers, error);
    return coverage->points.all->len > known;
}

static bool search_code(struct js_coverage *coverage, js_error **error)
{
    g_autoptr(GPtrArray) codes = g_ptr_array_new();
    size_t skipped = 0; /* these are being made or freed, so nothing runs them */
    bool has_found = false;
    if (coverage->points.all->len)
        hs_list_code(&coverage->vm->runtime, codes, &skipped, error);
    for (guint i = 0; i < codes->len; i++)
        has_found |= add_code(coverage, codes->pdata[i]) != nullptr;
    return has_found;
}

static bool misses_code(const struct js_coverage *coverage)
{
    return !coverage->hooks.new_code && coverage->vm->flags.compiles;
}

/* The JVM runs meanwhile, so a search fails if a class is unloaded under it. It is then repeated.
 */
static bool search(struct js_coverage *coverage, bool wants_code, js_error **error)
{
    constexpr int MAX_TRIES = 5;
    bool has_found = false;
    for (int tries = 0; tries == 0 || (*error && tries < MAX_TRIES); tries++) {
        js_error_clear(error);
        USE_FRESH_EPOCH(coverage);
        if (search_classes(coverage, error)) {
            g_ptr_array_set_size(coverage->compilations.entrant, 0);
            g_hash_table_remove_all(coverage->compilations.verdicts);
            has_found = wants_code = true;
        }
        has_found |= wants_code && search_code(coverage, error);
        drop_retired(coverage);
    }
    coverage->has_unseen_frames |= has_found;
    return has_found;
}

bool js_coverage_init(struct js_coverage *coverage, struct js_walker *walker,
                      const struct js_location_spec *spec, struct js_messages *messages,
                      js_error **error)
{
    struct hs_vm *vm = hs_vm_of(walker->runtime);
    *coverage = (struct js_coverage){vm, walker, messages, .hooks = hs_find_hooks(vm)};
    js_points_init(&coverage->points, vm, spec, messages);
    coverage->carriers = js_carriers_create(&coverage->points);
    js_compilations_init(&coverage->compilations, &coverage->points, coverage->carriers);
    coverage->misses_classes = !coverage->hooks.new_class;
    if (misses_code(coverage))
        js_say_gap(messages, "libjvm has no symbol table, so hits in code that is compiled from "
                             "now on are missed until a search finds that code");
    if (vm->library_count)
        js_say_gap(messages, "hits in ahead-of-time code are missed");
    search(coverage, true, error);
    if (!*error && coverage->compilations.has_reached_point) {
        USE_FRESH_EPOCH(coverage);
        js_check_unmounted_frames(coverage);
    }
    return !*error;
}

void js_coverage_clear(struct js_coverage *coverage)
{
    js_compilations_clear(&coverage->compilations);
    js_carriers_free(coverage->carriers);
    js_points_clear(&coverage->points);
    js_epoch_clear(&coverage->scratch);
}

static void say_failure(const struct js_coverage *coverage, const js_error *error)
{
    if (error && !js_process_has_ended(coverage->vm->target))
        js_say_gap(coverage->messages, "hits may be missed: %s", error->message);
}

void js_coverage_search(struct js_coverage *coverage)
{
    g_autoptr(js_error) error = nullptr;
    search(coverage, true, &error);
    say_failure(coverage, error);
}

static bool drop_stale(struct js_coverage *coverage)
{
    g_autoptr(js_error) ignored = nullptr; /* the next update tries again */
    USE_FRESH_EPOCH(coverage);
    bool has_dropped = js_points_drop_stale(&coverage->points);
    coverage->has_new_plan |= has_dropped;
    drop_retired(coverage);
    js_carriers_update(coverage->carriers, &ignored);
    return has_dropped;
}

void js_coverage_poll(struct js_coverage *coverage)
{
    constexpr int REST_FACTOR = 50; /* a thread that hits during a search has to wait for it */
    gint64 start = g_get_monotonic_time();
    bool is_due =
        (coverage->misses_classes || misses_code(coverage)) && start >= coverage->next_search;
    if (coverage->lacks_registers) {
        js_compilations_take_turns(&coverage->compilations);
        coverage->lacks_registers = false;
        coverage->has_new_plan = true;
    }
    if (!drop_stale(coverage) && !is_due)
        return;
    g_autoptr(js_error) error = nullptr;
    if (search(coverage, misses_code(coverage), &error))
        js_say_gap(coverage->messages,
                   "the place was loaded, redefined or compiled unseen, so hits may be missing");
    say_failure(coverage, error);
    gint64 end = g_get_monotonic_time();
    coverage->next_search = end + MAX(MIN_SEARCH_PERIOD, (end - start) * REST_FACTOR);
}

bool js_coverage_is_compiler(const struct js_coverage *coverage, uint64_t handle)
{
    g_autoptr(js_error) error = nullptr;
    return coverage->hooks.new_code && js_read_word(coverage->vm->target, handle, &error) ==
                                           coverage->hooks.compiler_thread_vtable;
}

/* A thread that awaits a return is short of registers, and can often do without the one for OSR. */
static bool may_enter_osr(const struct js_coverage *coverage,
                          const struct js_covered_thread *thread, const struct js_compilation *osr)
{
    gint64 trapped_since = osr->is_main ? 0 : G_MAXINT64;
    for (guint i = 0; i < compilation_count(coverage); i++) {
        const struct js_compilation *each = compilation_at(coverage, i);
        if (each->method == osr->method && !each->is_osr && !each->uses_witnesses)
            trapped_since = MIN(trapped_since, each->added_at);
    }
    return !js_running_frames_rule_out_osr(thread->frames, osr->method, trapped_since);
}

static void trap_compilations(const struct js_coverage *coverage,
                              const struct js_covered_thread *thread, struct js_planner *planner)
{
    const struct js_compilation *osr = nullptr;
    for (guint i = 0; i < compilation_count(coverage); i++) {
        const struct js_compilation *each = compilation_at(coverage, i);
        for (size_t j = 0;
             each->uses_witnesses && !each->retired_at && j < each->exposure.witness_count; j++)
            js_plan_require(planner, js_trap_at(each->exposure.witnesses[j]), each->name);
        if (each->uses_witnesses || each->is_waiting)
            continue;
        if (each->is_osr && may_enter_osr(coverage, thread, each))
            osr = each;
        if (!each->is_osr && !each->is_main)
            js_plan_require(planner, js_trap_at(each->entry), each->name);
    }
    if (osr && coverage->hooks.osr_lookup)
        js_plan_require(planner, js_trap_at(coverage->hooks.osr_lookup), osr->name);
    else if (osr)
        js_say_gap(coverage->messages, "hits in %s are missed: OSR cannot be refused", osr->name);
}

static void trap_extras(struct js_coverage *coverage, const struct js_covered_thread *thread,
                        struct js_planner *planner)
{
    for (guint i = 0; i < compilation_count(coverage) && !coverage->is_suspended; i++) {
        const struct js_compilation *each = compilation_at(coverage, i);
        for (size_t j = 0; each->retired_at && j < each->exposure.witness_count; j++)
            js_plan_offer(planner, js_trap_at(each->exposure.witnesses[j]));
    }
    if (coverage->hooks.new_class && !js_plan_offer(planner, js_trap_at(coverage->hooks.new_class)))
        coverage->misses_classes = true;
    for (guint i = 0; i < compilation_count(coverage) && !coverage->is_suspended; i++) {
        const struct js_compilation *each = compilation_at(coverage, i);
        if (each->is_main && !each->is_osr && !each->uses_witnesses)
            js_plan_offer(planner, js_trap_at(each->entry));
    }
    js_running_frames_trap_extras(thread->frames, planner);
}

struct js_plan js_coverage_plan(struct js_coverage *coverage, struct js_covered_thread *thread)
{
    struct js_planner planner = {.messages = coverage->is_reporting ? coverage->messages : nullptr};
    if (thread->is_compiler) {
        g_autoptr(js_error) error = nullptr;
        uint64_t code_field =
            thread->replaced_method + hs_offset(coverage->vm, HS_METHOD_CODE, &error);
        js_plan_offer(&planner, js_trap_at(coverage->hooks.new_code));
        if (thread->replaced_method)
            js_plan_offer(&planner, (struct js_trap){code_field, JS_TRAP_WRITE});
        return planner.plan;
    }
    if (!coverage->is_suspended) {
        for (guint i = 0; i < coverage->points.all->len; i++) {
            struct js_trap trap = {js_point_at(&coverage->points, i)->opcode, JS_TRAP_ACCESS};
            js_plan_require(&planner, trap, "some of the place's bytecodes");
        }
        js_running_frames_trap(thread->frames, &planner);
        trap_compilations(coverage, thread, &planner);
    }
    trap_extras(coverage, thread, &planner);
    coverage->has_run_compiled |= planner.plan.is_incomplete;
    coverage->lacks_registers |= planner.plan.is_incomplete && coverage->is_reporting;
    return planner.plan;
}

/*
 * The VM makes a method's old code not entrant and clears Method::_code, and only then installs the
 * new code. So the two can share one register, which changes hands at that write.
 */
static void finish_replacement(struct js_coverage *coverage, struct js_covered_thread *thread)
{
    for (guint i = compilation_count(coverage); thread->replaced_method && i-- > 0;) {
        struct js_compilation *each = compilation_at(coverage, i);
        if (each->method != thread->replaced_method || each->is_osr)
            continue;
        if (each->is_waiting)
            each->is_waiting = false;
        else
            drop_compilation(coverage, i);
        coverage->has_new_plan = true;
    }
    thread->replaced_method = 0;
}

static void react_to_code(struct js_coverage *coverage, struct js_covered_thread *thread,
                          uint64_t blob, js_error **error)
{
    USE_FRESH_EPOCH(coverage);
    const struct hs_code *code =
        coverage->points.all->len ? hs_blob(coverage->vm, blob, error) : nullptr;
    js_carriers_update(coverage->carriers, error);
    struct js_compilation *added = code ? add_code(coverage, code) : nullptr;
    if (!added)
        return;
    drop_retired(coverage);
    uint64_t old_code = hs_get(coverage->vm, code->method->address, HS_METHOD_CODE, error);
    for (guint i = 0; i < compilation_count(coverage) && !code->model.is_osr; i++) {
        if (compilation_at(coverage, i)->blob == old_code) {
            added->is_waiting = true;
            thread->replaced_method = added->method;
        }
    }
}

static void react_to_class(struct js_coverage *coverage, uint64_t klass, js_error **error)
{
    USE_FRESH_EPOCH(coverage);
    if (!hs_is_array_klass(coverage->vm, klass, error) && !*error)
        add_class(coverage, klass, error);
}

static void count_diversion(struct js_coverage *coverage, struct js_compilation *compilation)
{
    gint64 now = g_get_monotonic_time();
    compilation->rank = now;
    if (now - compilation->counted_from > IDLE_WINDOW) {
        compilation->counted_from = now;
        compilation->diversions = 0;
    }
    if (++compilation->diversions >= MAX_IDLE_DIVERSIONS && compilation->exposure.witness_count)
        compilation->uses_witnesses = coverage->has_new_plan = coverage->has_run_compiled = true;
}

static void divert(struct js_coverage *coverage, struct js_compilation *compilation,
                   struct js_registers *registers)
{
    if (!compilation->adapter)
        compilation->adapter = hs_interpreter_adapter(coverage->vm, compilation->method);
    if (compilation->adapter) {
        hs_divert_call(registers, compilation->method, compilation->adapter);
    } else {
        coverage->has_run_compiled = true;
        js_say_gap(coverage->messages, "hits in %s are missed: its c2i adapter cannot be found",
                   compilation->name);
    }
    count_diversion(coverage, compilation);
}

static void react_to_osr(struct js_coverage *coverage, struct js_registers *registers)
{
    bool refuses = false;
    for (guint i = 0; i < compilation_count(coverage); i++) {
        struct js_compilation *each = compilation_at(coverage, i);
        if (each->is_osr && !each->uses_witnesses &&
            each->method == hs_native_argument(registers, 1)) {
            refuses = true;
            count_diversion(coverage, each);
        }
    }
    if (refuses)
        hs_refuse_osr(coverage->vm, registers);
}

static bool is_witness(const struct js_compilation *compilation, uint64_t pc)
{
    for (size_t i = 0; compilation->uses_witnesses && i < compilation->exposure.witness_count;
         i++) {
        if (compilation->exposure.witnesses[i] == pc)
            return true;
    }
    return false;
}

static bool react_in_compiled_code(struct js_coverage *coverage,
                                   const struct js_covered_thread *thread,
                                   struct js_registers *registers, struct js_hit *hit)
{
    uint64_t pc = registers->value[JS_PC];
    for (guint i = 0; i < compilation_count(coverage); i++) {
        struct js_compilation *each = compilation_at(coverage, i);
        bool is_entry = pc == each->entry && !each->is_osr;
        if ((!is_entry && !is_witness(each, pc)) || !js_compilation_holds(coverage->vm, each, pc))
            continue;
        if (!is_entry) {
            each->rank = g_get_monotonic_time();
            hit->top.pc += coverage->vm->cpu->direct_call_size;
            return true;
        }
        js_running_frames_note_call(thread->frames, each->method);
        divert(coverage, each, registers);
        break;
    }
    return false;
}

/* A method is reached only from its entry, and not by a loop back to its first bytecode. */
static bool react_in_interpreter(struct js_coverage *coverage, const struct js_registers *registers,
                                 struct js_hit *hit)
{
    struct hs_vm *vm = coverage->vm;
    g_autoptr(js_error) error = nullptr;
    const struct hs_codelet *codelet = hs_codelet_at(vm, registers->value[JS_PC], &error);
    bool is_entry = codelet && codelet->kind == HS_METHOD_ENTRY_CODELET;
    if (!codelet || (!coverage->points.spec->line && !is_entry))
        return false;
    uint64_t slot = hs_slot_address(vm, registers->value[JS_FP], HS_SLOT_METHOD);
    uint64_t method = js_read_word(vm->target, slot, &error);
    uint64_t next = hs_dispatched_opcode(vm, registers);
    for (guint i = 0; i < coverage->points.all->len; i++) {
        const struct js_point *point = js_point_at(&coverage->points, i);
        if (point->method == method && point->opcode == next &&
            (point->opcode == point->bytecode || point->bytecode == hs_bytecode_pointer(registers)))
            hit->point = point;
    }
    hit->was_never_compiled =
        is_entry || !(coverage->has_run_compiled || coverage->compilations.has_pruned_point);
    return hit->point;
}

enum js_reaction js_coverage_react(struct js_coverage *coverage, struct js_covered_thread *thread,
                                   struct js_registers *registers, struct js_hit *hit)
{
    g_autoptr(js_error) error = nullptr;
    uint64_t pc = registers->value[JS_PC];
    if (thread->is_compiler || pc == coverage->hooks.new_class) {
        finish_replacement(coverage, thread);
        if (pc == coverage->hooks.new_code)
            react_to_code(coverage, thread, hs_native_argument(registers, 0), &error);
        else if (pc == coverage->hooks.new_class)
            react_to_class(coverage, hs_native_argument(registers, 0), &error);
        say_failure(coverage, error);
        return JS_NEWS;
    }
    *hit = (struct js_hit){.top = {registers->value[JS_SP], pc, registers->value[JS_FP]}};
    if (pc == coverage->hooks.osr_lookup) {
        react_to_osr(coverage, registers);
        return JS_NO_HIT;
    }
    if (js_running_frames_react(thread->frames, coverage, registers) ||
        !(react_in_interpreter(coverage, registers, hit) ||
          react_in_compiled_code(coverage, thread, registers, hit)))
        return JS_NO_HIT;
    for (guint i = 0; i < compilation_count(coverage); i++)
        compilation_at(coverage, i)->diversions = 0;
    return JS_HIT;
}

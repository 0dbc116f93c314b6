#include "hotspot/sampling.h"

#include "hotspot/code_cache.h"
#include "target/module.h"

static void describe_anchor(const struct hs_vm *vm, struct js_sampling *sampling)
{
    g_autoptr(js_error) error = nullptr;
    sampling->sp_word = hs_offset(vm, HS_ANCHOR_SP, &error) / JS_WORD;
    sampling->pc_word = hs_offset(vm, HS_ANCHOR_PC, &error) / JS_WORD;
    sampling->fp_word = hs_offset(vm, HS_ANCHOR_FP, &error) / JS_WORD;
    uint64_t offset = hs_offset(vm, HS_THREAD_ANCHOR, &error);
    if (!error && MAX(sampling->sp_word, MAX(sampling->pc_word, sampling->fp_word)) < 3)
        sampling->anchor_offset = offset;
}

static struct js_range interpreter_range(const struct hs_vm *vm)
{
    g_autoptr(js_error) error = nullptr;
    uint64_t queue = hs_get_static(vm, HS_INTERPRETER, &error);
    uint64_t start = hs_get(vm, queue, HS_QUEUE_BUFFER, &error);
    return (struct js_range){start, start + hs_get(vm, queue, HS_QUEUE_END, &error)};
}

static struct js_identity identify_code(const struct js_code *model)
{
    const struct hs_code *code = (const struct hs_code *)model;
    return (struct js_identity){code->blob, code->identity};
}

/* A later class often gets the very same addresses, so the names are hashed too. */
static struct js_identity identify_method(const struct js_method *model)
{
    const struct hs_method *method = (const struct hs_method *)model;
    uint64_t hash = js_hash(g_str_hash(model->full_name)) ^ g_str_hash(model->descriptor);
    return (struct js_identity){method->address, js_hash(hash) ^ method->const_method};
}

/* What may be frames in copies of stacks. */
struct candidates {
    struct js_range interpreter;
    GHashTable *pcs, *methods; /* sets of addresses */
};

static uint64_t word_in(const struct js_span *span, uint64_t address)
{
    uint64_t word = 0;
    if (js_span_holds(span, address, sizeof word))
        memcpy(&word, span->bytes + (address - span->start), sizeof word);
    return word;
}

static void add_candidate(const struct hs_vm *vm, const struct js_span *span, uint64_t pc,
                          uint64_t fp, const struct candidates *candidates)
{
    if (hs_range_has(candidates->interpreter, pc))
        g_hash_table_add(candidates->methods,
                         js_key(word_in(span, hs_slot_address(vm, fp, HS_SLOT_METHOD))));
    else if (hs_owns(&vm->runtime, pc))
        g_hash_table_add(candidates->pcs, js_key(pc));
}

/* A walk would take too long, so any word that points into generated code is taken for a pc. */
static void scan_stack(const struct hs_vm *vm, const struct js_copied_stack *stack,
                       const struct candidates *candidates)
{
    const struct js_span *span = &stack->span;
    add_candidate(vm, span, stack->pc, stack->fp, candidates);
    for (uint64_t end = span->start + JS_WORD; end <= span->start + span->size; end += JS_WORD) {
        uint64_t saved_fp = hs_slot_address(vm, hs_fp_of_frame(vm, end), HS_SLOT_SAVED_FP);
        add_candidate(vm, span, word_in(span, hs_return_address_slot(vm, end)),
                      word_in(span, saved_fp), candidates);
    }
}

static int compare_addresses(gconstpointer left, gconstpointer right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Frees SET, and returns its members as sorted uint64_ts. */
static GArray *take_sorted(GHashTable *set)
{
    guint count;
    g_autofree gpointer *keys = g_hash_table_get_keys_as_array(set, &count);
    GArray *addresses = g_array_sized_new(false, false, sizeof(uint64_t), count);
    g_array_sort(g_array_append_vals(addresses, keys, count), compare_addresses);
    g_hash_table_unref(set);
    return addresses;
}

/* Another thread is using SHARED, so this copies only the parts that never change. */
static struct hs_vm *copy_vm(const struct hs_vm *shared, struct js_target *target)
{
    struct hs_vm *vm = g_new0(struct hs_vm, 1);
    vm->target = vm->runtime.target = target;
    vm->runtime.epoch = &vm->runtime.pause_epoch;
    vm->vmstructs = shared->vmstructs;
    vm->layout = shared->layout;
    vm->heap_count = shared->heap_count;
    memcpy(vm->heaps, shared->heaps, sizeof vm->heaps);
    memcpy(vm->slots, shared->slots, sizeof vm->slots);
    return vm;
}

static void identify_frames(const struct js_runtime *runtime, struct js_target *target,
                            const GArray *stacks, GArray *identities)
{
    g_autofree struct hs_vm *vm = copy_vm((const struct hs_vm *)runtime, target);
    struct candidates candidates = {interpreter_range(vm), g_hash_table_new(nullptr, nullptr),
                                    g_hash_table_new(nullptr, nullptr)};
    for (guint i = 0; i < stacks->len; i++)
        scan_stack(vm, &g_array_index(stacks, struct js_copied_stack, i), &candidates);
    g_autoptr(GArray) pcs = take_sorted(candidates.pcs);
    g_autoptr(GArray) methods = take_sorted(candidates.methods);
    hs_identify_code_at(vm, pcs, identities);
    for (guint i = 0; i < methods->len; i++) {
        g_autoptr(js_error) error = nullptr;
        const struct hs_method *method = hs_method(vm, g_array_index(methods, uint64_t, i), &error);
        if (method)
            g_array_append_vals(identities, (struct js_identity[]){identify_method(&method->model)},
                                1);
    }
    js_epoch_clear(vm->runtime.epoch);
}

/*
 * Returns the address of the value of ClassLoadingService's PerfCounter, which exists even without
 * UsePerfData. The layout of PerfData is not exported, so its name is checked.
 */
static uint64_t find_unloaded_class_count(struct js_target *target, const struct js_module *libjvm)
{
    enum { NAME = JS_WORD, VALUE_POINTER = 5 * JS_WORD };
    g_autoptr(js_error) error = nullptr;
    uint64_t counter = js_read_word(
        target,
        js_module_variable(target, libjvm, "_ZN19ClassLoadingService23_classes_unloaded_countE"),
        &error);
    const char *name = js_peek_string(target, js_read_word(target, counter + NAME, &error), &error);
    return g_strcmp0(name, "java.cls.unloadedClasses") == 0
               ? js_read_word(target, counter + VALUE_POINTER, &error)
               : 0;
}

static bool add_counter(struct js_sampling *sampling, struct js_unloading_counter counter)
{
    counter.size = counter.size ?: sizeof(uint32_t);
    if (counter.address)
        sampling->counters[sampling->counter_count++] = counter;
    return counter.address;
}

/*
 * Since JDK 20, code or a class is freed only by a GC whose marking both starts and ends after it
 * last ran, which advances CodeCache::_gc_epoch twice. Before JDK 20, the sweeper needs two more
 * traversals, or only one if a GC has unloaded the code, which CodeCache::_unloading_cycle shows.
 * Before JDK 12 there is no such cycle, and unloaded OSR code needs no new traversal.
 *
 * Since JDK 16, Metaspace counts each chunk that it takes back, under the lock that reuse needs.
 */
static void find_unloading_counters(const struct hs_vm *vm, const struct js_module *libjvm,
                                    struct js_sampling *sampling)
{
    struct js_target *target = vm->target;
    bool has_sweeper = vm->layout.rules.has_sweeper;
    struct js_unloading_counter passes = {.code_steps = 1};
    struct js_unloading_counter cycle = {.size = 1, .code_steps = 1, .wraps = true};
    struct js_unloading_counter classes = {.counts_classes = true};
    struct js_unloading_counter redefinitions = {.counts_redefinitions = true};
    passes.address = js_module_variable(target, libjvm,
                                        has_sweeper ? "_ZN14NMethodSweeper11_traversalsE"
                                                    : "_ZN9CodeCache9_gc_epochE");
    if (has_sweeper)
        cycle.address = js_module_variable(target, libjvm, "_ZN9CodeCache16_unloading_cycleE");
    classes.address =
        js_module_variable(target, libjvm,
                           "_ZN9metaspace13InternalStats32_num_chunks_returned_to_freelistE")
            ?: find_unloaded_class_count(target, libjvm);
    classes.code_steps = has_sweeper && !cycle.address ? JS_STEPS_TO_FREE_CODE : 0;
    redefinitions.address =
        js_module_variable(target, libjvm, "_ZN11JvmtiExport19_redefinition_countE");
    if (!redefinitions.address) {
        redefinitions.address =
            js_module_variable(target, libjvm, "_ZN11JvmtiExport22_has_redefined_a_classE");
        redefinitions.size = sizeof(bool);
    }
    add_counter(sampling, cycle);
    if (!add_counter(sampling, passes) || !add_counter(sampling, classes) ||
        !add_counter(sampling, redefinitions))
        sampling->counter_count = 0;
    sampling->frees_methods_like_code = !has_sweeper;
    sampling->identify_code = identify_code;
    sampling->identify_method = identify_method;
    sampling->identify_frames = identify_frames;
}

void hs_describe_sampling(struct js_runtime *runtime, struct js_sampling *sampling)
{
    const struct hs_vm *vm = hs_vm_of(runtime);
    describe_anchor(vm, sampling);
    const struct js_module *libjvm = js_find_module(vm->target, "/libjvm", nullptr);
    if (libjvm)
        find_unloading_counters(vm, libjvm, sampling);
    sampling->debug_info_flag = vm->flags.debug_non_safepoints_at;
}

#include "hotspot/sampling.h"

#include "hotspot/identity.h"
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

static void add_counter(struct js_sampling *sampling, struct js_unloading_counter counter)
{
    counter.size = counter.size ?: sizeof(uint32_t);
    if (counter.address)
        sampling->counters[sampling->counter_count++] = counter;
}

/*
 * Since JDK 20, code or a class is freed only by a GC whose marking both starts and ends after it
 * last ran, which advances CodeCache::_gc_epoch twice. Before JDK 20, the sweeper needs two more
 * traversals, or only one if a GC unloads the code during a sweep: see _unloading_cycle.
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
    struct js_unloading_counter cycle = {.size = 1, .is_cycle = true};
    struct js_unloading_counter finished = {.counts_finished_passes = true};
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
    if (!passes.address || !classes.address || !redefinitions.address)
        return;
    if (cycle.address)
        finished.address = js_module_variable(target, libjvm,
                                              "_ZN14NMethodSweeper28_total_nof_code_cache_sweepsE");
    const struct js_unloading_counter all[] = {passes, cycle, finished, classes, redefinitions};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        add_counter(sampling, all[i]);
    sampling->frees_methods_like_code = !has_sweeper;
    sampling->identify_code = hs_identify_code;
    sampling->identify_method = hs_identify_method;
    sampling->identify_frames = hs_identify_frames;
}

void hs_describe_sampling(struct js_runtime *runtime, struct js_sampling *sampling)
{
    const struct hs_vm *vm = hs_vm_of(runtime);
    describe_anchor(vm, sampling);
    const struct js_module *libjvm = js_find_module(vm->target, "/libjvm", "gHotSpotVMStructs");
    if (libjvm)
        find_unloading_counters(vm, libjvm, sampling);
    sampling->debug_info_flag = vm->flags.debug_non_safepoints_at;
}

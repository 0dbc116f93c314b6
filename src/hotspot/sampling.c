#include "hotspot/sampling.h"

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
 * Since JDK 20, code is freed only by a GC whose marking both starts and ends after the code last
 * ran, which advances CodeCache::_gc_epoch twice. Before JDK 20, the sweeper needs two more
 * traversals, or only one if a GC has unloaded the code, which CodeCache::_unloading_cycle shows.
 */
static void find_unloading_counters(const struct hs_vm *vm, struct js_sampling *sampling)
{
    struct js_unloading_counter *counters = sampling->counters;
    const struct js_module *libjvm = js_find_module(vm->target, "/libjvm", nullptr);
    if (!libjvm)
        return;
    bool has_sweeper = vm->layout.rules.has_sweeper;
    const char *name =
        has_sweeper ? "_ZN14NMethodSweeper11_traversalsE" : "_ZN9CodeCache9_gc_epochE";
    uint64_t unloading =
        has_sweeper ? js_module_variable(vm->target, libjvm, "_ZN9CodeCache16_unloading_cycleE")
                    : 0;
    counters[0] = (struct js_unloading_counter){js_module_variable(vm->target, libjvm, name),
                                                sizeof(uint32_t), 2};
    counters[1] = (struct js_unloading_counter){unloading, sizeof(uint8_t), 1};
    sampling->counters_cover_methods = counters[0].address && (unloading || !has_sweeper);
}

void hs_describe_sampling(struct js_runtime *runtime, struct js_sampling *sampling)
{
    const struct hs_vm *vm = hs_vm_of(runtime);
    describe_anchor(vm, sampling);
    find_unloading_counters(vm, sampling);
    sampling->debug_info_flag = vm->flags.debug_non_safepoints_at;
}

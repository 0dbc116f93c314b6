/* Opens a HotSpot VM and presents it as a runtime. */
#include "hotspot/backtrace.h"
#include "hotspot/between_safepoints.h"
#include "hotspot/cds.h"
#include "hotspot/code_cache.h"
#include "hotspot/constant_pool.h"
#include "hotspot/continuation.h"
#include "hotspot/counters.h"
#include "hotspot/explain.h"
#include "hotspot/flags.h"
#include "hotspot/frame.h"
#include "hotspot/gc/heap.h"
#include "hotspot/graal/aot_code.h"
#include "hotspot/interpreter.h"
#include "hotspot/monitors.h"
#include "hotspot/pc_ranges.h"
#include "hotspot/revalidate.h"
#include "hotspot/sampling.h"
#include "hotspot/site.h"
#include "hotspot/threads.h"
#include "hotspot/variables.h"
#include "hotspot/virtual_threads.h"
#include "hotspot/vm_error.h"
#include "java/class_files.h"

static void destroy(struct js_runtime *runtime)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    g_clear_pointer(&vm->vmstructs, hs_vmstructs_free);
    for (size_t i = 0; i < vm->library_count; i++) {
        hs_library_clear(vm->libraries[i]);
        g_free(vm->libraries[i]);
    }
    g_clear_pointer(&vm->codelets, g_array_unref);
    js_arena_clear(&vm->codelet_names);
    g_clear_pointer(&vm->class_files, js_class_files_free);
    g_free(vm->zgc);
    jitscope_error_free(vm->heap_problem);
    g_free(vm);
}

static const struct js_code_ops code_ops = {
    .owns = hs_owns,
    .code_at = hs_model_code_at,
    .list_code = hs_list_code,
    .revalidate = hs_revalidate,
    .list_pc_ranges = hs_list_pc_ranges,
    .list_sites = hs_list_sites,
    .list_breakpoint_sites = hs_list_breakpoint_sites,
    .list_next_safepoints = hs_list_next_safepoints,
    .site_at = hs_site_at,
    .describe = hs_describe_site,
    .read_pool_entry = hs_read_pool_entry,
    .read_pool_class = hs_read_pool_class,
    .explain_code = hs_explain_code,
    .explain_address = hs_explain_address,
};

static const struct js_frame_ops frame_ops = {
    .step = hs_step,
    .locate = hs_locate,
    .explain_frame = hs_explain_frame,
    .interpreter_monitors = hs_interpreter_monitors,
    .may_be_deoptimized = hs_may_be_deoptimized,
};

static const struct js_thread_ops thread_ops = {
    .list = hs_list_threads,
    .may_have_virtual = hs_may_have_virtual_threads,
    .list_virtual = hs_list_virtual_threads,
    .identify = hs_identify_thread,
    .begin_virtual = hs_begin_virtual,
    .locked_objects = hs_locked_objects,
    .holder_of = hs_holder_of,
    .describe_crash = hs_describe_crash,
    .describe_sampling = hs_describe_sampling,
};

static const struct js_heap_ops heap_ops = {
    .class_of = hs_class_of,
    .holder_class = hs_holder_class,
    .mirrored_class = hs_mirrored_class,
    .find_classes = hs_find_classes,
    .statics_of = hs_statics_of,
    .resolve_handle = hs_resolve_handle,
    .array_length = hs_array_length,
    .references_move = hs_references_move,
    .find_class_names = hs_find_class_names,
    .interfaces_of = hs_interfaces_of,
    .has_begun_initializing = hs_has_begun_initializing,
    .find_methods = hs_find_methods,
    .returned_field = hs_returned_field,
    .read_backtrace = hs_read_backtrace,
};

/*
 * The VM generates its interpreter after the flags, the heap and the code cache are final, so an
 * interpreter proves that those can be read.
 */
static bool has_started(struct hs_vm *vm, js_error **error)
{
    vm->call_stub_return = hs_get_static(vm, HS_CALL_STUB_RETURN, error);
    uint64_t interpreter = hs_get_static(vm, HS_INTERPRETER, error);
    if (interpreter && vm->call_stub_return && hs_get(vm, interpreter, HS_QUEUE_END, error))
        return true;
    return hs_fail_starting(vm->target, error);
}

static struct hs_vm *create(struct js_target *target, struct hs_vmstructs *vmstructs)
{
    struct hs_vm *vm = g_new0(struct hs_vm, 1);
    vm->runtime =
        (struct js_runtime){&code_ops, &frame_ops, &thread_ops, &heap_ops, .destroy = destroy};
    js_runtime_init(&vm->runtime, target);
    vm->target = target;
    vm->vmstructs = vmstructs;
    return vm;
}

/* The VM's layout must already be set, since the frame slots depend on the release. */
static void choose_cpu(struct hs_vm *vm)
{
#define ADDRESS_OF_CPU(name) &hs_cpu_##name,
    static const struct hs_cpu *const all[] = {JS_CPUS(ADDRESS_OF_CPU)};
    const struct hs_cpu *const *cpu = all;
    while (cpu + 1 < all + G_N_ELEMENTS(all) && (*cpu)->arch != vm->target->arch)
        cpu++;
    vm->cpu = *cpu;
    vm->cpu->init_slots(&vm->layout.rules, vm->slots);
    vm->runtime.thread_register = vm->cpu->thread_register;
}

static struct js_runtime *finish_open(struct hs_vm *vm, const js_error *error)
{
    if (!error)
        return &vm->runtime;
    js_runtime_destroy(&vm->runtime);
    return nullptr;
}

struct js_runtime *hs_open_library(struct js_target *target, js_error **error)
{
    struct hs_vm *vm = create(target, nullptr);
    hs_layout_init_for_library(&vm->layout);
    choose_cpu(vm);
    hs_offset(vm, HS_HEAP, &vm->heap_problem);
    hs_add_library_file(vm, error);
    js_error_prefix(error, "%s", target->description);
    return finish_open(vm, *error);
}

struct js_runtime *hs_open(struct js_target *target, js_error **error)
{
    struct hs_vmstructs *vmstructs = hs_vmstructs_read(target, error);
    if (!vmstructs)
        return nullptr;
    struct hs_vm *vm = create(target, vmstructs);
    if (hs_layout_init(&vm->layout, target, vmstructs, error) && has_started(vm, error)) {
        choose_cpu(vm);
        /* Pages that were cached before has_started() may date from earlier in the start-up. */
        js_target_drop_pages(target);
        hs_read_flags(vm, error);
        hs_trust_cds_archive(vm);
        hs_code_cache_init(vm, error);
        hs_heap_init(vm);
    }
    return finish_open(vm, *error);
}

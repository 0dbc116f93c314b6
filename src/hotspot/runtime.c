/* Opens a HotSpot VM and presents it as a runtime. */
#include "hotspot/cds.h"
#include "hotspot/code_cache.h"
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
#include "hotspot/sampling.h"
#include "hotspot/site.h"
#include "hotspot/stale.h"
#include "hotspot/threads.h"
#include "hotspot/variables.h"
#include "hotspot/virtual_threads.h"
#include "hotspot/vm_error.h"
#include "java/class_files.h"

static void forget(struct js_runtime *runtime)
{
    struct hs_caches *caches = &hs_vm_of(runtime)->caches;
    GHashTable **tables[] = {&caches->symbols,
                             &caches->classes,
                             &caches->class_names,
                             &caches->methods,
                             &caches->blobs,
                             &caches->pc_infos,
                             &caches->approximate_sites,
                             &caches->interpreter_sites,
                             &caches->variable_lists,
                             &caches->flow_graphs,
                             &caches->complete_frame_branches};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_clear_pointer(tables[i], g_hash_table_unref);
        if (runtime->ops)
            *tables[i] = g_hash_table_new(nullptr, nullptr);
    }
    g_clear_pointer(&caches->class_index, g_hash_table_unref);
    g_clear_pointer(&caches->monitors, g_hash_table_unref);
    g_clear_pointer(&caches->guests, g_hash_table_unref);
    g_clear_pointer(&caches->routines, g_array_unref);
    memset(caches->hits, 0, sizeof caches->hits);
    caches->continuation_entry = nullptr;
    caches->standard_opcodes = nullptr;
    caches->heap_state = HS_UNCHECKED;
}

static void destroy(struct js_runtime *runtime)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    runtime->ops = nullptr;
    forget(runtime);
    js_arena_clear(&runtime->arena);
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

static const struct js_runtime_ops hotspot_ops = {
    .forget = forget,
    .destroy = destroy,
    .threads = hs_list_threads,
    .virtual_threads = hs_list_virtual_threads,
    .identify = hs_identify_thread,
    .owns = hs_owns,
    .code_at = hs_model_code_at,
    .list_code = hs_list_code,
    .list_sites = hs_list_sites,
    .site_at = hs_site_at,
    .list_pc_ranges = hs_list_pc_ranges,
    .drop_stale = hs_drop_stale,
    .list_breakpoint_sites = hs_list_breakpoint_sites,
    .explain_code = hs_explain_code,
    .explain_frame = hs_explain_frame,
    .explain_address = hs_explain_address,
    .begin_virtual = hs_begin_virtual,
    .step = hs_step,
    .describe = hs_describe_site,
    .interpreter_monitors = hs_interpreter_monitors,
    .locked_objects = hs_locked_objects,
    .holder_of = hs_holder_of,
    .may_be_deoptimized = hs_may_be_deoptimized,
    .describe_crash = hs_describe_crash,
    .describe_sampling = hs_describe_sampling,
    .class_of = hs_class_of,
    .holder_class = hs_holder_class,
    .mirrored_class = hs_mirrored_class,
    .find_classes = hs_find_classes,
    .statics_of = hs_statics_of,
    .resolve_handle = hs_resolve_handle,
    .array_length = hs_array_length,
    .locate = hs_locate,
    .references_move = hs_references_move,
};

/* The interpreter is generated after the flags, the heap and the code cache are final. */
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
    vm->runtime.ops = &hotspot_ops;
    vm->runtime.target = vm->target = target;
    vm->vmstructs = vmstructs;
    forget(&vm->runtime);
    return vm;
}

static struct js_runtime *unless_failed(struct hs_vm *vm, const js_error *error)
{
    if (!error)
        return &vm->runtime;
    destroy(&vm->runtime);
    return nullptr;
}

struct js_runtime *hs_open_library(struct js_target *target, js_error **error)
{
    struct hs_vm *vm = create(target, nullptr);
    hs_layout_init_for_library(&vm->layout);
    hs_offset(vm, HS_HEAP, &vm->heap_problem);
    hs_add_library_file(vm, error);
    js_error_prefix(error, "%s", target->description);
    return unless_failed(vm, *error);
}

struct js_runtime *hs_open(struct js_target *target, js_error **error)
{
    struct hs_vmstructs *vmstructs = hs_vmstructs_read(target, error);
    if (!vmstructs)
        return nullptr;
    struct hs_vm *vm = create(target, vmstructs);
    if (hs_layout_init(&vm->layout, target, vmstructs, error) && has_started(vm, error)) {
        /* Pages read before that check may date from earlier in the start-up. */
        js_target_drop_pages(target);
        hs_read_flags(vm, error);
        hs_trust_cds_archive(vm);
        hs_code_cache_init(vm, error);
        hs_heap_init(vm);
    }
    return unless_failed(vm, *error);
}
